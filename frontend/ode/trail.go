package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// The slope of a stiff equation multiplies the state's small error by a huge rate, and may have no right
// digit. So a glide to an output, a stop or an event follows the curve of the last long step, if that was stiff.

// A trail is the curve of such a step.
type trail struct {
	h     aot.Array // 0 if there is none
	since aot.Array // the time that has passed since its end
	rise  aot.Array // of the state
	bends []aot.Array
}

// noTrails returns the trails of a solve that has just started or resumed. An implicit method has one, and an explicit one none.
func (s solver) noTrails() []trail {
	if !s.implicit() {
		return nil
	}
	zero := s.span.ZerosLike()
	return []trail{{zero, zero, s.start.ZerosLike(), s.noBends()}}
}

const (
	// trailDamping is the damping from which a curve's slope is the better one. Its error is about 30 times the state's, over the step's length.
	trailDamping = 30
	// trailReach is how far past its end a curve is used, as a part of its length. A step that is shorter would magnify the error that it inherits.
	trailReach = 1.0 / 8
)

// after returns the trail once a step of length h has been accepted from the state y.
func (t trail) after(h, y aot.Array, out outcome) trail {
	t.since = t.since.Add(h)
	fresh := trail{aot.Where(out.damping.Gt(trailDamping), h, 0), h.ZerosLike(), out.y.Sub(y), out.bends}
	return common.Choose(t.since.Abs().Le(t.h.Abs().Mul(trailReach)), t, fresh)
}

// riseIn returns how much the state changes in a lag.
func (t trail) riseIn(lag aot.Array) aot.Array {
	curve := rodas{}.curve(t.h, [2]aot.Array{t.rise.ZerosLike(), t.rise}, [2]aot.Array{}, t.bends)
	now := t.since.Div(t.h).Add(1)
	return curve(now.Add(lag.Div(t.h))).Sub(curve(now))
}

// A place is where a solve is, with all that says where it is heading.
type place struct {
	slope  function
	t, y   aot.Array
	trails []trail
}

// place returns the one at the given time, which is kept within its segment.
func (m model) place(segment, t, y aot.Array, trails []trail) place {
	return place{m.slope.silent(), m.inside(segment)(t), y, trails}
}

// either follows the trail if there is one, and otherwise the slope.
func (p place) either(byTrail func(trail) aot.Array, bySlope func() aot.Array) aot.Array {
	if len(p.trails) == 0 {
		return bySlope()
	}
	return aot.Cond(p.trails[0].h.Ne(0), func() aot.Array { return byTrail(p.trails[0]) }, bySlope)
}

// glide returns the state after a lag.
func (p place) glide(lag aot.Array) aot.Array {
	return p.either(func(t trail) aot.Array { return p.y.Add(t.riseIn(lag)) }, func() aot.Array { return glide(p.slope, p.t, p.y, lag) })
}

// stateAfter is glide that does nothing if the lag has no derivative.
func (p place) stateAfter(lag aot.Array) aot.Array {
	return aot.Cond(moves(lag), func() aot.Array { return p.glide(lag) }, func() aot.Array { return p.y })
}

// slopeAfter returns the slope after a lag.
func (p place) slopeAfter(lag aot.Array) aot.Array {
	return p.either(func(t trail) aot.Array {
		_, slope := aot.JVP(lag, lag.OnesLike(), t.riseIn)
		return slope
	}, func() aot.Array { return p.slope.call(p.t.Add(lag), place{p.slope, p.t, p.y, nil}.stateAfter(lag)) })
}
