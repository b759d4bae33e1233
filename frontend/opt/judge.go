package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// sound reports whether a walk can go on.
func (w walk) sound() aot.Array { return common.Finite(w.value).And(common.Finite(w.trail.steepest)) }

// judge gives the status of a walk that has halted.
func (d descent[M]) judge(s stage) stage {
	sound, met := s.sound(), d.met(s.walk)
	// An unknown that has never had a slope may be at a maximum. A Tol is doubted only if none has.
	untried := s.trail.untried
	if d.Tol != nil {
		untried = untried.And(s.trail.steepest.Eq(0)).And(s.trail.stride.Eq(0))
	}
	doubtful := aot.Where(met, untried, d.exhausted(s.iters).Not().Or(d.small(s.walk)))
	s.status = d.status(s.iters, sound, met, met.ZerosLike())
	s = aot.Cond(sound.And(doubtful), func() stage { return d.review(s, met) }, func() stage { return s })
	if d.escape == nil {
		return s
	}
	return aot.Cond(s.status.Eq(Converged).And(doubtful.Or(d.Tol == nil)), func() stage {
		lower := d.escape(d.problem, s.walk)
		found := lower.value.Lt(s.value)
		s := d.jump(s, lower, found)
		s.status = aot.Where(found, d.status(s.iters, sound, found.Not(), found.Not()), s.status)
		return s
	}, func() stage { return s })
}

// review surveys the unknowns, and either stops or prepares to go on. If the tolerance is met, only the untried are in doubt.
func (d descent[M]) review(s stage, met aot.Array) stage {
	// With no steps left, a point within the tolerance is not to be faulted for a lower one close by.
	bar := aot.Where(d.exhausted(s.iters).And(met.Not()), math.Inf(-1), aot.Minimum(s.value, s.record.value))
	found := d.survey(s.point, s.trail.whichUntried(s.point).Or(met.Not()), s.record.strikes, bar)
	s.record = s.record.add(found, found.best.value, d.excused(s, found))
	size := common.Largest(s.x)
	// One survey has to be enough if no steps are left. So it is at 0, where the value may go on falling for ever.
	confirmed := s.record.settled.And(s.record.out().Or(d.exhausted(s.iters)))
	atZero := s.trail.fallen.And(size.Lt(d.negligible(s))).And(found.jointlyRounded)
	solved := aot.Where(met, confirmed, confirmed.And(found.blind(size).Not()).Or(atZero))
	stalled := s.stuck.And(s.record.out())

	s.noise, s.metric = found.noise, s.metric.revise(found.units(), s.stuck)
	s = d.jump(s, found.best, found.moved)
	s.status = d.status(s.iters, s.sound(), solved, stalled)
	return s
}

// negligible returns a distance too short to matter. A minimum at 0 has no digits to judge by, so the
// way that has been come is the measure.
func (d descent[M]) negligible(s stage) aot.Array {
	return aot.Minimum(s.trail.stride, 1).Mul(d.tol(s.x))
}

// excused reports which unknowns are near enough to where their slopes turn, though not to rounding.
func (d descent[M]) excused(s stage, found survey) aot.Array {
	arrived := s.trail.whichFallen(d.downhill(s.point).Abs()).And(found.distance.Le(d.negligible(s)))
	// If the line search is stuck, a gain that the values' noise hides is out of reach.
	hidden := s.stuck.And(found.gains().Le(found.noise))
	// A start that was all but right has no way behind it to measure by, and may have few steps allowed.
	warm := d.exhausted(s.iters).And(found.distance.Le(aot.Minimum(s.x.Abs(), 1).Mul(d.tol(s.x))))
	return arrived.Or(hidden).Or(warm).Or(found.noisy(s.record.strikes.Ge(maxStrikes - 1)))
}

// jump moves to another point, if moved is true. It is a step like any other, though no line search led to it.
func (d descent[M]) jump(s stage, to point, moved aot.Array) stage {
	moved = moved.And(d.exhausted(s.iters).Not())
	to = common.Choose(moved, to, s.point)
	s.trail = d.arrive(s.trail.stepped(common.Largest(to.x.Sub(s.x))), to)
	s.point, s.iters, s.idle, s.stuck = to, s.iters.Add(moved.As(aot.I64)), s.idle.ZerosLike(), s.stuck.ZerosLike()
	return s
}
