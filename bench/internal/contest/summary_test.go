package contest_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/aotc/aotc/bench/internal/contest"
)

func TestSavedRunsAreJudgedByTheirMedian(t *testing.T) {
	for target, want := range map[contest.Target]string{
		contest.Faster(2):   "| 2× | 1× to 8×, in 3 of 4 runs | ≥ 2× | met |",
		contest.Faster(2.5): "| 2× | 1× to 8×, in 3 of 4 runs | ≥ 2.5× | **missed** |",
		contest.AtMost(0.4): "| 0.5× | 0.125× to 1×, in 3 of 4 runs | ≤ 0.4× | **missed** |",
		contest.Cost():      "| 0.5× | 0.125× to 1×, in 3 of 4 runs |  |  |",
	} {
		var all []contest.Result
		var log strings.Builder
		for _, theirs := range []float64{80, 10, 20} {
			path := filepath.Join(t.TempDir(), "run.json")
			r, err := row(target, scripted(&log, "a", 10), scripted(&log, "b", theirs)).Run(1)
			if err != nil {
				t.Fatal(err)
			}
			resized := r
			resized.Size = "m"
			if err := contest.Save(path, []contest.Result{r, resized}); err != nil {
				t.Fatal(err)
			}
			run, err := contest.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, run...)
		}
		want = "| work | n | 10 ns | b: 20 ns " + want + "  |"
		if got := contest.Summarize(all); len(got) != 2 || got[0].Line(4) != want {
			t.Errorf("got %d rows, starting with %s; want 2, starting with %s", len(got), got[0].Line(4), want)
		}
	}
}

func TestRunsWithOtherNotesAreOneRow(t *testing.T) {
	var results []contest.Result
	for _, note := range []string{"5% of it", "6% of it"} {
		r, err := contest.Row{Name: "row", Size: "large", SetUp: func() (contest.Match, error) {
			return contest.Match{Ours: func() (float64, error) { return 1, nil }, Note: note}, nil
		}}.Run(1)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, r)
	}
	if rows := contest.Summarize(results); len(rows) != 1 || !strings.Contains(rows[0].Line(2), "| large, 5% of it |") {
		t.Errorf("got the rows %v", rows)
	}
}
