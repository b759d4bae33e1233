package agree

import (
	"fmt"
	"math"
)

// WorstError returns the largest relative error of any element. It is NaN if an element is, or if the lengths differ.
func WorstError(got, want []float64) (worst float64) {
	if len(got) != len(want) {
		return math.NaN()
	}
	for i, w := range want {
		worst = max(worst, math.Abs(got[i]-w)/math.Abs(w))
	}
	return worst
}

// Loosest goes through rising tolerances until one gives an error above the bound, and returns the one before, with
// its error. So it never takes a tolerance at which errors happen to cancel, unless all the tighter ones serve too.
func Loosest(ladder []float64, bound float64, errorAt func(tolerance float64) (float64, error)) (tolerance, itsError float64, _ error) {
	for i, rung := range ladder {
		off, err := errorAt(rung)
		switch {
		case err != nil:
			return 0, 0, err
		case off <= bound:
			tolerance, itsError = rung, off
		case i == 0:
			return 0, 0, fmt.Errorf("at the tolerance %g the error is %.1e, want at most %.1e", rung, off, bound)
		default:
			return tolerance, itsError, nil
		}
	}
	return tolerance, itsError, nil
}
