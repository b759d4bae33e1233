package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

// A timing is what sets the time of a pause, and so the derivatives of its lag. For an event that is the level of its function.
// If that jumps through 0, as where a threshold follows a schedule, it is the stop at which it does so, and is otherwise unknown.
type timing struct {
	byStop    aot.Array // bool
	bound     aot.Array // i64: the place of that stop among the bounds
	onSurface aot.Array // bool: whether it is an event, whose function did not jump
	steady    aot.Array // bool: and the rate at which that falls is known
}

// timingOf returns that of the event or stop which is due at a place.
func (s solver) timingOf(due, leapt, segment aot.Array, at place) timing {
	k := timing{byStop: due.Eq(aStop), bound: segment.Add(1), onSurface: due.Eq(anEvent).And(leapt.Not())}
	if s.event == nil {
		return k
	}
	k.steady = k.onSurface.And(s.fallsSteadily(k, at))
	if !s.hasStops {
		return k
	}
	// A jump is found to within one step of the least length, and the place's time is up to a margin from the clock's.
	isAt := func(bound aot.Array) aot.Array {
		stop := aot.StopGradient(s.bounds().At(bound))
		return leapt.And(at.t.Sub(stop).Abs().Le(s.margin(stop).Add(s.leastStep(at.t)).Mul(2)))
	}
	ahead := k.byStop.Or(isAt(k.bound))
	k.byStop, k.bound = ahead.Or(isAt(segment)), aot.Where(ahead, k.bound, segment)
	return k
}

// fallsSteadily reports whether the event's function falls at much the same rate from twice as far before its
// surface. That of a tank which runs dry does not: the rate tends to 0, and so does all that would be divided by it.
func (s solver) fallsSteadily(k timing, at place) aot.Array {
	const most = 0.1 // a square root changes by 0.4
	at.t, at.y = aot.StopGradient(at.t), aot.StopGradient(at.y)
	return at.either(func(trail) aot.Array { return k.onSurface }, func() aot.Array {
		l := s.levelAt(at.t, at.y)
		rate := func(side float64) aot.Array { return l.rate(s.onSide(side, k, at).slopeAt(at.t, at.y)) }
		near, far := rate(justBefore), rate(2*justBefore)
		return far.Sub(near).Abs().Gt(near.Abs().Mul(most)).Not()
	})
}

// lagOf returns the lag of a pause.
func (m model) lagOf(k timing, at place) aot.Array {
	return eitherPause(m, k.byStop.Not(), func() aot.Array { return m.eventLag(k, at) }, func() aot.Array { return lag(m.bounds().At(k.bound)) })
}

// eventLag returns the 0 whose derivatives keep the event's function level.
func (m model) eventLag(k timing, at place) aot.Array {
	zero := at.t.ZerosLike()
	fall := aot.StopGradient(k.fall(m.levelAt(at.t, at.y), at.slopeAfter(zero)))
	return aot.CustomRoot(zero,
		func(lag aot.Array) aot.Array { return m.event.silent().call(at.t.Add(lag), at.glide(lag)) },
		func(_, change aot.Array) aot.Array { return change.Div(fall) }, nil)
}

// fall returns the rate at which the event's function passes through 0. It is NaN if that is not known.
func (k timing) fall(l level, slope aot.Array) aot.Array {
	return l.rate(slope).Mul(aot.Where(k.steady, l.g.OnesLike(), math.NaN()))
}
