package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
)

// Settings bounds an adaptive method. A nil field means its default. It may gain fields.
type Settings struct {
	// A step's error in each element is kept near AbsTol + RelTol |y|, and likewise in each
	// derivative that is taken. Both are 1e-8 for F64 and 1e-5 for F32 by default.
	RelTol, AbsTol aot.Operand
	// MaxSteps counts all the steps that are tried. It is 100,000 by default. A derivative has as many of its own.
	MaxSteps aot.Operand
}

// Result is the answer of an adaptive method. It may gain fields.
type Result[Y any] struct {
	Y      Y         // the state at each time, along a new first axis; NaN at those not reached
	Steps  aot.Array // i64: those tried for Y, whether or not they were accepted
	Status aot.Array // i32: Done, StepLimit or Stalled
}

// The values of Result.Status.
const (
	Done      = 0 // every time was reached
	StepLimit = 1 // MaxSteps steps were not enough
	Stalled   = 2 // the step became too small, as it does where f is not finite
)

// DormandPrince integrates dy/dt = f(t, y) by the adaptive Runge-Kutta method of order
// 5(4), which suits equations that are not stiff. Steps end on each of the times.
//
// Each derivative is solved for with steps of its own, to the same tolerances, and is NaN if that
// fails. Steps and Status speak of Y alone. A Callback in f that has results is made for those steps too.
func DormandPrince[Y any](f func(t aot.Array, y Y) Y, y0 Y, times aot.Array, settings Settings) Result[Y] {
	s := newSystem("DormandPrince", f, y0, times)
	e := newEquation(s.slope, s.start, times.At(0))
	silent := equation{e.f.Silent(), e.params}
	later, steps, status := silent.betweenTimes(s.start, times, func(start, times aot.Array) []aot.Array {
		p := newProblem(times, settings)
		return adaptive.Solve(slices.Concat([]aot.Array{start}, e.params), adaptive.Method{
			Value:   func(x []aot.Array) []aot.Array { return p.at(e, x).solve() },
			Forward: func(x []aot.Array) []aot.Array { return p.at(silent, x).solve() },
			Adjoint: func(x, counts, dy, wanted []aot.Array) []aot.Array {
				return p.at(silent, x).adjoint(dy[0], counts[0], wanted[1:])
			},
		})
	})
	return Result[Y]{s.trajectory(later), steps, status}
}
