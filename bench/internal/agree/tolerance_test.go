package agree_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/bench/internal/agree"
)

func TestTheWorstErrorIsRelativeToEachElement(t *testing.T) {
	want := []float64{1000, -0x1p-30}
	if got := agree.WorstError([]float64{1001, -0x3p-31}, want); got != 0.5 {
		t.Errorf("got %v, want 0.5", got)
	}
	for _, bad := range [][]float64{{math.NaN(), -0x1p-30}, {1000}} {
		if got := agree.WorstError(bad, want); !math.IsNaN(got) {
			t.Errorf("%v gave %v, want NaN", bad, got)
		}
	}
}

func TestALuckyToleranceIsNotChosen(t *testing.T) {
	for _, c := range []struct {
		errors []float64
		want   float64 // or -1 for none
	}{
		{[]float64{0.1, 1, 2, 0.1}, 1},
		{[]float64{0.1, math.NaN(), 0.1, 0.1}, 0},
		{[]float64{0.1, 0.2, 0.3, 0.4}, 3},
		{[]float64{2, 0.1, 0.1, 0.1}, -1},
	} {
		got, itsError, err := agree.Loosest([]float64{0, 1, 2, 3}, 1, func(rung float64) (float64, error) { return c.errors[int(rung)], nil })
		if (err != nil) != (c.want < 0) || err == nil && (got != c.want || itsError != c.errors[int(got)]) {
			t.Errorf("%v gave %v with the error %v, %v; want %v", c.errors, got, itsError, err, c.want)
		}
	}
}
