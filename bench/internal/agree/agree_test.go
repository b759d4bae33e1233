package agree_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/bench/internal/agree"
)

func TestJSON(t *testing.T) {
	for _, c := range []struct {
		got, want string
		same      bool
	}{
		{`1.000000001`, `1`, true},
		{`1.0000001e-20`, `1e-20`, false},
		{`[1, 1e-17]`, `[1, 0]`, true},
		{`[1, 1e-10]`, `[1, 0]`, false},
		{`[[1], [2, 3]]`, `[[1, 2], [3]]`, false},
		{`[1]`, `1`, false},
		{`[null]`, `[null]`, false},
		{`{"a": [1], "b": 2}`, `{"b": 2.0, "a": [1]}`, true},
		{`{"a": 1, "b": 2}`, `{"a": 1}`, false},
		{`{"a": 1e12, "b": 2}`, `{"a": 1e12, "b": 2.001}`, false},
	} {
		if err := agree.JSON([]byte(c.got), []byte(c.want), 1e-8); (err == nil) != c.same {
			t.Errorf("%s against %s: %v", c.got, c.want, err)
		}
	}
}

func TestNumbersThatAreNotFiniteNeverAgree(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		for _, pair := range [][2]float64{{bad, 1}, {1, bad}, {bad, bad}} {
			if agree.Numbers(pair[:1], pair[1:], 1e-8) == nil {
				t.Errorf("%v agrees with %v", pair[0], pair[1])
			}
		}
	}
}

func TestInNormJudgesByTheLargest(t *testing.T) {
	want := []float64{100, 1}
	if err := agree.InNorm([]float64{100, 1.5}, want, 0.01); err != nil {
		t.Error(err)
	}
	if agree.InNorm([]float64{100, 2.5}, want, 0.01) == nil {
		t.Error("an error of 1.5% of the largest number passed")
	}
}
