package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
)

// A dampedStep is a step, and the Levenberg-Marquardt parameter that gives it.
type dampedStep struct{ step, damping aot.Array }

// trustRegionStep minimises the norm of r step - target among the steps that are about
// as long as the radius or shorter. It finds the damping that gives that length by
// Newton's method on the length's reciprocal, after Moré.
func trustRegionStep(r, target, radius aot.Array) dampedStep {
	type state struct {
		dampedStep
		next, low, high, done aot.Array
	}
	g, n, zero := r.Graph(), r.Dim(0), radius.ZerosLike()
	first := state{dampedStep{target.ZerosLike(), zero}, zero, zero, target.Dot(r).Norm().Div(radius), g.Zeros(aot.Bool)}
	last := aot.While(first, func(s state) aot.Array { return s.done.Not() }, func(s state) state {
		damping := s.next
		q, damped := linalg.QR(aot.Concat(0, r, g.Eye(r.DType(), n).Mul(damping.Sqrt())))
		step := linalg.SolveUpper(damped, target.Dot(q.Slice(0, 0, n)))
		length := step.Norm()
		short := length.Le(radius)
		low, high := aot.Where(short, s.low, damping), aot.Where(short, damping, s.high)
		slope := linalg.SolveLower(damped.Transpose(), step.Div(length)).Square().Sum()
		next := damping.Add(length.Sub(radius).Div(radius).Div(slope))
		next = aot.Where(next.Gt(low).And(next.Lt(high)), next, aot.Maximum(high.Mul(1e-3), low.Sqrt().Mul(high.Sqrt())))
		done := length.Le(radius.Mul(1.1)).And(damping.Eq(0).Or(length.Ge(radius.Mul(0.9))))
		return state{dampedStep{step, damping}, next, low, high, done}
	}, aot.MaxSteps(10))
	// With no gradient there is no damping to find, and no step to take.
	step := aot.Where(first.high.Eq(0), 0, last.step)
	// If no damping was found, the step must still keep to the region.
	excess := step.Norm().Div(radius)
	return dampedStep{aot.Where(excess.Gt(1.1), step.Div(excess), step), last.damping}
}
