package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// At an event or a stop a solve pauses, and the state may jump. The true time of that lags the solve's
// clock by a 0 that has derivatives. So the state glides there by the old slope, jumps, and glides back by the new one.

// noticeStop makes a stop due if the solve has reached it. An event comes first.
func (s solver) noticeStop(now progress) progress {
	if s.hasStops {
		reached := aot.StopGradient(s.stop(now.segment)).Sub(now.time).Le(now.rest)
		now.due = aot.Where(now.due.Eq(aStep).And(reached), aStop, now.due)
	}
	return now
}

// pause does what is due, which is not a step.
func (s solver) pause(now progress) progress {
	if s.endsAtEvent() {
		return aot.Cond(now.due.Eq(nothingMore), func() progress { return now }, func() progress { return s.cross(now) })
	}
	return s.cross(now)
}

// eitherPause calls the function for an event or that for a stop.
func eitherPause[T any](m model, isEvent aot.Array, event, stop func() T) T {
	switch {
	case !m.hasStops:
		return event()
	case m.event == nil:
		return stop()
	default:
		return aot.Cond(isEvent, event, stop)
	}
}

// cross takes the state through an event or a stop. That counts as a step.
func (s solver) cross(now progress) progress {
	at := s.place(now.segment, now.time, now.y, now.trails)
	timing := s.timingOf(now.due, now.lookout.leapt, now.segment, at)
	before := s.onSide(justBefore, timing, at)
	lag := s.lagOf(timing, before)
	y := before.stateAfter(lag)
	y = eitherPause(s.model, now.due.Eq(anEvent), func() aot.Array { return apply(s.jump, now.time.Add(lag), y) }, func() aot.Array { return apply(s.atStop, now.segment, y) })

	next, stopped := now, now.due.Eq(aStop)
	next.segment = now.segment.Add(stopped.As(aot.I64))
	next.steps = now.steps.Add(1)
	next.status = aot.Where(next.steps.Gt(s.limit), StepLimit, aot.Where(common.Finite(y), now.status, Stalled))
	resume := func() progress {
		next, after := next, s.onSide(justAfter, timing, s.place(next.segment, now.time, y, nil))
		next.y, next.trails = after.resumed(lag), s.noTrails()
		next.slope, next.due = s.slope.call(after.arguments(after.t, next.y)), now.due.ZerosLike()
		if s.event != nil {
			next.lookout = s.lookAfterPause(next, stopped)
		}
		return s.noticeStop(next)
	}
	if !s.endsAtEvent() {
		return resume()
	}
	return eitherPause(s.model, now.due.Eq(anEvent), func() progress {
		next := next
		next.y, next.due = y, now.due.Graph().Full(aot.I32, nothingMore)
		return next
	}, resume)
}

// apply calls a jump, if there is one.
func apply(jump *function, when, y aot.Array) aot.Array {
	if jump == nil {
		return y
	}
	return jump.call(when, y)
}

// The sides of an event's surface, as signs of its function.
const justBefore, justAfter = 1, -1

// onSide returns p with its slope seen from one side of the event's surface, if the pause is on that surface and p is too.
// The slope may jump there, as it does for friction or a thermostat.
func (s solver) onSide(side float64, k timing, p place) place {
	if s.event == nil {
		return p
	}
	t, y := aot.StopGradient(p.t), aot.StopGradient(p.y)
	l := aot.StopGradient(s.levelAt(t, y))
	// Each of the time and the state moves by a multiple of an amount that is too small to matter.
	inTime := roundings(t.Abs().Add(s.times.At(0).Abs()), 4).Mul(l.byTime.Sign())
	// The absolute tolerance may be far too much for a state in small units, so it counts no more than the step overshot.
	overshoot := l.g.Abs().Div(l.byState.Abs().Mul(s.absolute).Sum().Mul(eventDepth))
	absolute := aot.Where(overshoot.Gt(0), aot.Minimum(overshoot, 1), 1).Mul(s.absolute)
	inState := y.Abs().Mul(s.relative).Add(absolute).Mul(eventDepth).Add(roundings(y, 4)).Mul(l.byState.Sign())
	multiple := aot.Sub(side, l.g.Div(inTime.Mul(l.byTime).Add(inState.Dot(l.byState))))
	on := k.onSurface.And(isFinite(multiple))
	if side == justAfter {
		on = on.And(l.g.Eq(0)) // any other state is past the surface, or has jumped away from it
	}
	p.aside = &[2]aot.Array{aot.Where(on, inTime.Mul(multiple), 0), aot.Where(on, inState.Mul(multiple), 0)}
	return p
}
