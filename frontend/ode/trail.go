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
	// trailStray is how many allowances a step may stray from the curve. More means that the slope has a kink or a jump between them.
	trailStray = 4
)

// after returns the trail once a step of length h has been accepted from the state y.
func (t trail) after(h, y aot.Array, out outcome, allowed tolerance) trail {
	stray := allowed.excess(change{y, out.y, out.slope, out.y.Sub(y).Sub(t.riseIn(h))})
	t.since = t.since.Add(h)
	fresh := trail{aot.Where(out.damping.Gt(trailDamping), h, 0), h.ZerosLike(), out.y.Sub(y), out.bends}
	return common.Choose(t.since.Abs().Le(t.h.Abs().Mul(trailReach)).And(stray.Le(trailStray)), t, fresh)
}

// riseIn returns how much the state changes in a lag.
func (t trail) riseIn(lag aot.Array) aot.Array {
	curve := rodas{}.curve(t.h, [2]aot.Array{t.rise.ZerosLike(), t.rise}, [2]aot.Array{}, t.bends)
	now := t.since.Div(t.h).Add(1)
	return curve(now.Add(lag.Div(t.h))).Sub(curve(now))
}
