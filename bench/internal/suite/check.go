package suite

import (
	"fmt"

	"github.com/aotc/aotc/bench/internal/agree"
)

// A check compares one of aotc's results with a peer's.
type check func(got, want []float64) error

var (
	exactly  = elementwise(0)
	inSingle = inNorm(1e-4)
	inDouble = inNorm(1e-9)
)

func elementwise(tolerance float64) check {
	return func(got, want []float64) error { return agree.Numbers(got, want, tolerance) }
}

func inNorm(tolerance float64) check {
	return func(got, want []float64) error { return agree.InNorm(got, want, tolerance) }
}

// eachAgrees checks results one by one, since a loss dwarfs its gradient. Ours are joined end to end.
func eachAgrees(ours []float64, theirs [][]float64, agrees check) error {
	for i, want := range theirs {
		n := min(len(want), len(ours))
		if err := agrees(ours[:n], want); err != nil {
			return fmt.Errorf("result %d: %w", i, err)
		}
		ours = ours[n:]
	}
	if len(ours) > 0 {
		return fmt.Errorf("the peer's results lack the last %d numbers", len(ours))
	}
	return nil
}

// split cuts joined results apart.
func split(joined []float64, lengths ...int) (parts [][]float64, err error) {
	for _, n := range lengths {
		if n > len(joined) {
			return nil, fmt.Errorf("result %d has %d numbers, want %d", len(parts), len(joined), n)
		}
		parts, joined = append(parts, joined[:n]), joined[n:]
	}
	if len(joined) > 0 {
		return nil, fmt.Errorf("the results have %d numbers too many", len(joined))
	}
	return parts, nil
}
