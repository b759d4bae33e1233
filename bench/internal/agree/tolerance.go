package agree

import (
	"fmt"
	"math"
	"slices"
)

// Errors sums up those of several results. One result's error is the largest relative one of any element.
type Errors struct{ Median, Worst float64 }

// ErrorsOf takes results of the given width, joined end to end. The worst is NaN if an element is, or if the lengths differ.
func ErrorsOf(got, want []float64, width int) Errors {
	if len(got) != len(want) {
		return Errors{math.NaN(), math.NaN()}
	}
	each := make([]float64, len(want)/width)
	for i, w := range want {
		each[i/width] = max(each[i/width], math.Abs(got[i]-w)/math.Abs(w))
	}
	slices.Sort(each)
	return Errors{each[len(each)/2], slices.Max(each)}
}

func (e Errors) String() string {
	if e.Median == e.Worst {
		return fmt.Sprintf("error %.1e", e.Worst)
	}
	return fmt.Sprintf("median error %.1e, worst %.1e", e.Median, e.Worst)
}

// Loosest goes through rising tolerances until one gives an error above its bound, and returns the one before, with
// its errors. So it never takes a tolerance at which errors happen to cancel, unless all the tighter ones serve too.
func Loosest(ladder []float64, bound Errors, errorsAt func(tolerance float64) (Errors, error)) (tolerance float64, found Errors, _ error) {
	for i, rung := range ladder {
		e, err := errorsAt(rung)
		switch {
		case err != nil:
			return 0, e, err
		case e.Median <= bound.Median && e.Worst <= bound.Worst:
			tolerance, found = rung, e
		case i == 0:
			return 0, e, fmt.Errorf("the tolerance %g gives the %v, against the %v", rung, e, bound)
		default:
			return tolerance, found, nil
		}
	}
	return tolerance, found, nil
}
