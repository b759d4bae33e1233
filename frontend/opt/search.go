package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	sufficientDecrease = 1e-4
	maxTrials          = 50
	growth             = 4   // of the step, until a minimum is bracketed
	flatEnough         = 0.9 // the share of the first slope that may be left
	// A step that is this many times longer or shorter than the first is of an unknown order of
	// magnitude, which is then searched for instead.
	outOfScale = 256
)

// A sample is the objective's value and slope at some step along a line.
type sample struct{ step, value, slope aot.Array }

// search looks along a direction for a point that meets the strong Wolfe conditions.
// It lengthens the step until a minimum is bracketed, and then narrows the bracket by
// cubic interpolation. A step to where the objective is not finite counts as too long.
// If no trial meets the conditions it returns the best, which may be from itself.
//
// Close to a minimum, differences in value drown in the noise, and only slopes can be trusted.
func (p problem) search(from point, direction, noise aot.Array) point {
	type state struct {
		best       point
		near, far  sample // the ends of the bracket; near is best's
		step, done aot.Array
	}
	zero := from.value.ZerosLike()
	origin := sample{zero, from.value, p.slope(from, direction)}
	first := state{from, origin, sample{zero.Add(math.Inf(1)), zero, zero}, zero.Add(1), origin.slope.Lt(0).Not()}
	return aot.While(first, func(s state) aot.Array { return s.done.Not() }, func(s state) state {
		at := p.at(p.project(from.x.Add(direction.Mul(s.step))))
		trial := sample{s.step, at.value, p.slope(at, direction)}
		// The decrease is sufficient by the values, or by the slopes where the values are level.
		foretold := from.grad.Dot(at.x.Sub(from.x))
		lower := trial.value.Sub(from.value).Le(foretold.Mul(sufficientDecrease))
		level := trial.value.Le(from.value.Add(noise)).And(trial.slope.Le(origin.slope.Mul(2*sufficientDecrease - 1)))
		// A plateau far beyond the minimum is level too. There the value should have fallen, or the gradient has died away.
		alive := s.step.Eq(1).Or(at.grad.Mul(direction).Abs().Sum().Gt(origin.slope.Mul(-common.Epsilon(zero))))
		level = level.And(foretold.Ge(noise.Mul(-outOfScale))).And(alive)
		better := common.Finite(trial.value).And(common.Finite(trial.slope)).And(lower.Or(level)).And(trial.value.Le(s.near.value.Add(noise)))
		overshot := trial.slope.Mul(s.far.step.Sub(s.near.step)).Ge(0)

		s.best = common.Choose(better, at, s.best)
		s.near, s.far = common.Choose(better, trial, s.near), common.Choose(better, common.Choose(overshot, s.near, s.far), trial)
		flat := better.And(trial.slope.Abs().Le(origin.slope.Mul(-flatEnough)))
		s.step = aot.Cond(flat, func() aot.Array { return s.near.step }, func() aot.Array { return nextStep(origin, s.near, s.far) })
		s.done = s.step.Eq(s.near.step).Or(s.step.Eq(s.far.step))
		return s
	}, aot.MaxSteps(maxTrials)).best
}

// slope returns the objective's slope along the projection of a line into the box.
func (p problem) slope(at point, direction aot.Array) aot.Array {
	return aot.Where(p.blocked(at.x, direction), 0, at.grad.Mul(direction)).Sum()
}

// nextStep returns the step to try, given the ends of the bracket.
func nextStep(origin, near, far sample) aot.Array {
	// A step may grow to where the slope, changing as it has so far, would have changed by its own size.
	straight := origin.slope.Div(near.slope.Sub(origin.slope)).Abs().Clamp(growth, fastestGrowth(near.step))
	longer := near.step.Mul(aot.Where(near.step.Lt(outOfScale), growth, straight))
	shorter := far.step.Mul(aot.Maximum(far.step, common.Epsilon(far.step)))
	within := aot.Where(far.step.Gt(near.step.Mul(outOfScale)).And(near.step.Gt(0)), near.step.Mul(far.step.Div(near.step).Sqrt()), interpolate(near, far))
	return aot.Where(far.step.IsInf(), longer, aot.Where(near.step.Eq(0).And(far.step.Lt(1.0/outOfScale)), shorter, within))
}

// fastestGrowth is that of a step over which the slope has not changed at all. The next then
// changes it in no more than half of its digits, unless it meets a wall.
func fastestGrowth(x aot.Array) float64 { return 1 / math.Sqrt(common.Epsilon(x)) }

// interpolate returns the minimum of the cubic through two samples, kept away from both.
func interpolate(near, far sample) aot.Array {
	width := far.step.Sub(near.step)
	// In units that make the near slope -1 and the width 1, the objective's scale cannot overflow.
	unit := aot.Div(-1, near.slope.Mul(width))
	slope, rise := far.slope.Mul(width).Mul(unit), far.value.Sub(near.value).Mul(unit)
	z := slope.Sub(1).Sub(rise.Mul(3))
	root := z.Square().Add(slope).Sqrt()
	share := root.Add(z).Add(1).Div(slope.Add(1).Add(root.Mul(2)))
	share = aot.Where(share.IsNaN(), 0.25, share.Clamp(0.1, 0.9))
	return near.step.Add(width.Mul(share))
}
