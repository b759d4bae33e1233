package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A solver that makes no headway may be at a minimum to rounding. Or it may be on a plateau, at
// a maximum or a kink, or be taking steps far too short for some unknown. A survey tells these
// apart with no assumption about units. It nudges each unknown downhill, by a few of its last
// digits at first and then further, until that unknown's slope turns uphill. All are nudged at
// once, so the number of gradients does not depend on the number of unknowns.

const (
	firstNudge = 256 // in units of the last place
	// roundedWithin is how many such units may part an unknown from where its slope is 0.
	// It is far less than the nudge, so that the jump in slope at a kink does not pass.
	roundedWithin = 8
	// maxNudges is enough to cross the range of the floats, and then to close in.
	maxNudges = 128
)

// A survey is what was found around a point. The vectors have an element for each unknown.
type survey struct {
	findings
	from  point
	slope aot.Array // a vector: the magnitude of the gradient, within the box
	first aot.Array // a vector: the first nudge
}

// findings are the part of a survey that changes with each nudge.
type findings struct {
	best           point
	moved          aot.Array // whether best is another point, and a better one
	noise          aot.Array // in the objective's values
	grain          aot.Array // how much rounding x would change the value at a minimum
	jointlyRounded aot.Array // whether rounding x accounts for the slope along the first nudges, taken together

	rounded  aot.Array // a vector: its slope is 0, or no more than rounding x accounts for
	distance aot.Array // a vector: its last nudge
	uphill   aot.Array // a vector: its slope there, in the direction of the nudge
}

// survey nudges the unknowns that are in doubt. Those with no slope go one way or the other, by the
// attempt. A point is lower only if it beats the value bar.
func (p problem) survey(from point, inDoubt, attempt, bar aot.Array) survey {
	type state struct {
		findings
		nudge        aot.Array // a vector, with 0 for those that have finished
		round, going aot.Array
	}
	g, zero := from.x.Graph(), bar.ZerosLike()
	way := p.way(from, attempt)
	s := survey{from: from, slope: aot.Where(inDoubt, p.downhill(from).Abs(), 0)}
	s.first = aot.Maximum(from.x.Abs(), leastNormal(zero)).Mul(firstNudge * common.Epsilon(zero))
	start := state{
		findings{from, g.Zeros(aot.Bool), zero, zero, g.Zeros(aot.Bool), s.slope.Eq(0), way.ZerosLike(), way.ZerosLike()},
		aot.Where(inDoubt.And(p.blocked(from.x, way).Not()), s.first, 0), g.Zeros(aot.I64), g.Ones(aot.Bool),
	}
	s.findings = aot.While(start, func(now state) aot.Array { return now.going }, func(now state) state {
		s, open := s, now.nudge.Gt(0)
		s.findings = now.findings
		at := p.at(p.project(from.x.Add(way.Mul(now.nudge))))
		// A bound stops an unknown as a level stretch would.
		uphill := aot.Where(p.blocked(at.x, way), aot.Maximum(at.grad.Mul(way), 0), at.grad.Mul(way))
		s.distance, s.uphill = aot.Where(open, now.nudge, s.distance), aot.Where(open, uphill, s.uphill)
		// The first nudge's effect may have been cancelled by another unknown's, so the second counts too.
		explained := s.change().Mul(s.first.Div(s.distance)).Mul(1.0 * roundedWithin / firstNudge)
		s.rounded = s.rounded.Or(open.And(now.round.Lt(2)).And(s.slope.Le(explained)).And(explained.Lt(math.Inf(1))))
		nudge := aot.Where(open, s.nextNudge(), 0)
		return state{s.compare(at, bar, now.round), nudge, now.round.Add(1), nudge.Gt(0).Any()}
	}, aot.MaxSteps(maxNudges)).findings
	return s
}

// change returns how much each slope changed.
func (s survey) change() aot.Array { return s.uphill.Add(s.slope).Abs() }

// turned reports which slopes turned uphill, or died away.
func (s survey) turned() aot.Array { return s.uphill.Gt(0).Or(s.uphill.Eq(0).And(s.slope.Gt(0))) }

// sudden reports which did so at the first nudge.
func (s survey) sudden() aot.Array { return s.turned().And(s.distance.Eq(s.first)) }

// nextNudge aims at where each slope would turn or, if there was none, at where the value would show a change.
func (s survey) nextNudge() aot.Array {
	change, fastest := s.change(), fastestGrowth(s.slope)
	// A value of 0 gives no hint of that, and then a quarter of the digits at a time will not overshoot.
	visible := aot.Where(s.from.value.Eq(0), math.Sqrt(fastest)/2, rounding(s.from.value).Div(change.Mul(s.distance)).Sqrt())
	aim := aot.Where(change.Eq(0), fastest, aot.Where(s.slope.Eq(0), visible, s.slope.Div(change)))
	next := s.distance.Mul(aot.Where(aim.Lt(fastest), aot.Maximum(aim.Mul(2), growth), fastest))
	// An unknown that has no effect is followed no further than its own size.
	limit := aot.Where(s.slope.Eq(0).And(change.Eq(0)), aot.Maximum(s.from.x.Abs(), 1), math.Inf(1))
	return aot.Where(s.turned().Or(change.IsNaN()).Or(s.distance.Ge(limit)), 0, aot.Minimum(next, limit))
}

// way returns 1 or -1 for each unknown: downhill, or where there is no slope, a pattern that depends on the attempt.
func (p problem) way(from point, attempt aot.Array) aot.Array {
	odd := from.x.Graph().Iota(aot.I64, from.x.Dim(0)).Rem(2).Eq(1)
	attempt = attempt.Rem(maxStrikes)
	up := aot.Where(from.grad.Eq(0), attempt.Eq(0).Or(attempt.Eq(1).And(odd)), from.grad.Lt(0))
	return aot.Where(up, from.x.OnesLike(), -1)
}

// compare takes in the value at a nudged point.
func (s survey) compare(at point, bar, round aot.Array) findings {
	step, rise := at.x.Sub(s.from.x), at.value.Sub(s.from.value)
	// These are the changes in value that the slopes at either end account for.
	before, after := along(s.from.grad, step), along(at.grad, step)
	sound := common.Finite(at.value).And(common.Finite(after))
	s.grain = aot.Where(round.Eq(0), after.Sub(before).Div(firstNudge*firstNudge), s.grain)
	s.jointlyRounded = aot.Where(round.Eq(0), before.Neg().Le(s.grain.Mul(firstNudge*roundedWithin)), s.jointlyRounded)
	// While the nudges are small, a rise that neither accounts for is noise, unless it is so large as to be a wall.
	most := aot.Maximum(before, after)
	unexplained := rise.Sub(most).Sub(most.Abs().Div(2))
	wall := aot.Maximum(s.from.value.Abs().Mul(math.Sqrt(common.Epsilon(rise))), before.Abs().Mul(firstNudge))
	s.noise = aot.Where(sound.And(round.Lt(3)), aot.Maximum(s.noise, aot.Minimum(unexplained.Mul(4), wall)), s.noise)
	noise := aot.Maximum(s.noise, rounding(s.from.value))

	lower := at.value.Lt(aot.Minimum(bar, s.best.value).Sub(noise)).And(aot.Minimum(before, after).Mul(4).Le(rise))
	// On a plateau the values show nothing, but the slope steepens by far more than its noise could.
	steeper := along(at.grad.Sub(s.from.grad.Mul(100)), aot.Where(s.rounded, 0, step)).Lt(0).And(at.value.Le(s.best.value.Add(noise)))
	better := sound.And(lower.Or(steeper))
	s.best, s.moved = common.Choose(better, at, s.best), s.moved.Or(better)
	return s.findings
}

// along returns the product of a gradient and a step. What does not move may have any slope.
func along(grad, step aot.Array) aot.Array { return aot.Where(step.Eq(0), 0, grad.Mul(step)).Sum() }
