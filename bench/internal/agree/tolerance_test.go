package agree_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/bench/internal/agree"
)

func TestErrorsAreRelativeToEachElement(t *testing.T) {
	want := []float64{1000, -0x1p-30, 1, 1, 4, 4}
	if got := agree.ErrorsOf([]float64{1001, -0x3p-31, 1, 1, 5, 4}, want, 2); got != (agree.Errors{Median: 0.25, Worst: 0.5}) {
		t.Errorf("got %v, want 0.25 and 0.5", got)
	}
	for _, bad := range [][]float64{{1000, -0x1p-30, math.NaN(), 1, 4, 4}, {1000}} {
		if got := agree.ErrorsOf(bad, want, 2); !math.IsNaN(got.Worst) {
			t.Errorf("%v gave %v, want NaN", bad, got)
		}
	}
}

func TestALuckyToleranceIsNotChosen(t *testing.T) {
	bound, good := agree.Errors{Median: 1, Worst: 3}, agree.Errors{Median: 0.1, Worst: 0.2}
	for _, c := range []struct {
		errors []agree.Errors
		want   float64 // or -1 for none
	}{
		{[]agree.Errors{good, bound, {2, 2}, good}, 1},
		{[]agree.Errors{good, good, good, {0.1, 4}}, 2},
		{[]agree.Errors{good, {0.1, math.NaN()}, good, good}, 0},
		{[]agree.Errors{good, good, good, good}, 3},
		{[]agree.Errors{{2, 4}, good, good, good}, -1},
	} {
		got, found, err := agree.Loosest([]float64{0, 1, 2, 3}, bound, func(rung float64) (agree.Errors, error) { return c.errors[int(rung)], nil })
		if (err != nil) != (c.want < 0) || err == nil && (got != c.want || found != c.errors[int(got)]) {
			t.Errorf("%v gave %v with the %v, %v; want %v", c.errors, got, found, err, c.want)
		}
	}
}
