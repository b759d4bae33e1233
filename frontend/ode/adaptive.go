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
	Status aot.Array // i32: Done, or why not
}

// The values of Result.Status.
const (
	Done      = 0 // every time was reached
	StepLimit = 1 // MaxSteps steps were not enough
	Stalled   = 2 // the step became too small, as it does where f is not finite
	Stiff     = 3 // the problem is plainly stiff, and Solve was not told so
	PiledUp   = 4 // an event came too soon after another for the tolerances to tell them apart
)

// DormandPrince integrates dy/dt = f(t, y) by the adaptive Runge-Kutta method of order
// 5(4), which suits equations that are not stiff. Steps end on each of the times.
//
// Each derivative is solved for with steps of its own, to the same tolerances, and is NaN if that
// fails. Steps and Status speak of Y alone. A Callback in f that has results is made for those steps too.
func DormandPrince[Y any](f func(t aot.Array, y Y) Y, y0 Y, times aot.Array, settings Settings) Result[Y] {
	s := newSystem("DormandPrince", f, y0, times)
	return s.integrate(newSolver(dormandPrince{}, times, settings), Problem[Y]{Slope: f}.model(s))
}

// integrate runs an adaptive solve, and gives it its derivatives.
func (s system[Y]) integrate(solver solver, m model) Result[Y] {
	silent := m.silent()
	out := adaptive.Solve(slices.Concat([]aot.Array{s.start, s.times}, m.params), adaptive.Method{
		Value:   func(x []aot.Array) []aot.Array { return solver.at(m, x).solve() },
		Forward: func(x []aot.Array) []aot.Array { return solver.at(silent, x).solve() },
		Adjoint: func(x, counts, dy, wanted []aot.Array) []aot.Array {
			adjoint := func() []aot.Array { return solver.at(silent, x).adjoint(dy[0], counts[0], wanted[2:]) }
			if !solver.mayUseSensitivities(m, s.start) {
				return adjoint()
			}
			return bySensitivities(x, wanted, dy[0], func(x []aot.Array) aot.Array { return solver.at(silent, x).solve()[0] }, adjoint)
		},
	})
	if m.firstOutput() == 0 {
		return Result[Y]{aot.Vmap(out[0], s.unravel), out[1], out[2]}
	}
	return Result[Y]{s.trajectory(out[0]), out[1], out[2]}
}
