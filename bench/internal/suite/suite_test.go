package suite_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/internal/suite"
)

func meanNamed(t *testing.T, name string, results []contest.Result) contest.Result {
	for _, mean := range suite.Means(results) {
		if mean.Name == name {
			return mean
		}
	}
	t.Fatalf("there is no %s", name)
	return contest.Result{}
}

func TestAMeanIsOfItsOwnGroupAndJudgedOnlyWhenWhole(t *testing.T) {
	s, err := suite.New(t.Context(), suite.Config{Det: true})
	if err != nil {
		t.Fatal(err)
	}
	var results []contest.Result
	for _, row := range s.Rows() {
		ratio := 1000.0
		if strings.HasPrefix(row.Name, "gradbench/") && row.Name != "gradbench/det" || strings.HasPrefix(row.Name, "workloads/2/") {
			ratio = 1.5
		}
		results = append(results, contest.Result{Row: row, Ratio: ratio})
	}
	if mean := meanNamed(t, "gradbench/mean", results); !mean.Missed() || !(math.Abs(mean.Ratio-1.5) < 1e-12) {
		t.Errorf("of all: got %s", mean.Line())
	}
	one, two := meanNamed(t, "workloads/1/mean", results), meanNamed(t, "workloads/2/mean", results)
	if one.Missed() || !two.Missed() || !strings.Contains(two.Size, "22 of 22") {
		t.Errorf("of the workloads: got %s and %s", one.Line(), two.Line())
	}
	for i := range results {
		if results[i].Name == "gradbench/ba" {
			results[i].Ratio = 0
		}
	}
	if mean := meanNamed(t, "gradbench/mean", results); mean.Missed() || !strings.Contains(mean.Size, "9 of 10") {
		t.Errorf("without ba: got %s", mean.Line())
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}
