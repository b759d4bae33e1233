// Package agree checks that two programs computed the same thing.
package agree

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
)

// floor is the fraction of an array's largest element below which an element is judged
// as if it were that large. One that cancels to nearly zero has no right digits.
const floor = 1e-4

// Numbers returns an error unless each of got is within a relative tolerance of the one
// in want. Numbers that are not finite agree with nothing.
func Numbers(got, want []float64, tolerance float64) error {
	return within(got, want, tolerance, floor)
}

// InNorm is [Numbers] with every error taken relative to the largest of want. That is
// all that rounding promises of a factorisation, a transform, or sums whose terms cancel.
func InNorm(got, want []float64, tolerance float64) error { return within(got, want, tolerance, 1) }

func within(got, want []float64, tolerance, floor float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d numbers, want %d", len(got), len(want))
	}
	largest := 0.0
	for _, w := range want {
		largest = max(largest, math.Abs(w))
	}
	if math.IsNaN(largest) || math.IsInf(largest, 0) {
		return fmt.Errorf("the reference holds %v", largest)
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= tolerance*max(math.Abs(w), floor*largest)) {
			return fmt.Errorf("number %d is %v, want %v to within %g", i, got[i], w, tolerance)
		}
	}
	return nil
}

// JSON is [Numbers] for numbers in nested arrays and objects, whose keys and lengths must be the same.
func JSON(got, want json.RawMessage, tolerance float64) error {
	var g, w any
	if err := json.Unmarshal(got, &g); err != nil {
		return err
	}
	if err := json.Unmarshal(want, &w); err != nil {
		return err
	}
	return values(g, w, tolerance)
}

func values(got, want any, tolerance float64) error {
	wantFields, ok := want.(map[string]any)
	if !ok {
		var p pairs
		if err := p.add(got, want); err != nil {
			return err
		}
		return Numbers(p.got, p.want, tolerance)
	}
	gotFields, _ := got.(map[string]any)
	keys := slices.Sorted(maps.Keys(wantFields))
	if gotKeys := slices.Sorted(maps.Keys(gotFields)); !slices.Equal(gotKeys, keys) {
		return fmt.Errorf("got the keys %v, want %v", gotKeys, keys)
	}
	for _, key := range keys {
		if err := values(gotFields[key], wantFields[key], tolerance); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// pairs are the elements of two nested arrays of the same shape.
type pairs struct{ got, want []float64 }

func (p *pairs) add(got, want any) error {
	switch want := want.(type) {
	case float64:
		if got, ok := got.(float64); ok {
			p.got, p.want = append(p.got, got), append(p.want, want)
			return nil
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if err := p.add(got[i], want[i]); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return fmt.Errorf("the results differ in shape, or are not numeric, after %d numbers", len(p.got))
}
