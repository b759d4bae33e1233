package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A solve holds its clock still, since steps that slid along with an output, a stop or an event would slide over any jump
// in the slope. The derivatives by such a time come from a glide: a step whose length is 0, but has derivatives. It
// changes no value, and as it is a step of the classical Runge-Kutta method, its derivatives are exact up to the fourth.

// lag returns a 0 that has the derivatives of t.
func lag(t aot.Array) aot.Array { return t.Sub(aot.StopGradient(t)) }

// moves reports whether any derivative of x that is being taken forward is not 0.
func moves(x aot.Array) aot.Array {
	return adaptive.Worst(func(d ...aot.Array) aot.Array { return common.Largest(d[0]) }, x).Ne(0)
}

// eachGlideStage runs f for each stage of a step of length h. It is given the stage's distance from
// the start, which the stage before it covers, and the weight of its slope. Glides are rare, so this is a loop.
func eachGlideStage[S any](h aot.Array, first S, f func(s S, distance, weight aot.Array) S) S {
	column := func(x ...float64) aot.Array { return h.Graph().Const(x).As(h.DType()) }
	last, _ := aot.Scan(first, [2]aot.Array{column(0, 0.5, 0.5, 1), column(1.0/6, 1.0/3, 1.0/3, 1.0/6)}, func(s S, row [2]aot.Array) (S, aot.None) {
		return f(s, row[0].Mul(h), row[1].Mul(h)), aot.None{}
	})
	return last
}

// glide returns the state h after the time t, at which it was y.
func glide(slope func(t, y aot.Array) aot.Array, t, y, h aot.Array) aot.Array {
	type state struct{ slope, y aot.Array }
	return eachGlideStage(h, state{y.ZerosLike(), y}, func(s state, distance, weight aot.Array) state {
		k := slope(t.Add(distance), y.Add(s.slope.Mul(distance)))
		return state{k, s.y.Add(k.Mul(weight))}
	}).y
}

// A place is where a solve is, with all that says where it is heading.
type place struct {
	slope  function
	t, y   aot.Array
	trails []trail
	// aside, if set, is added to the time and the state that the slope is given.
	aside *[2]aot.Array
}

// place returns the one at the given time, which is kept within its segment.
func (m model) place(segment, t, y aot.Array, trails []trail) place {
	return place{slope: m.slope.silent(), t: m.inside(segment)(t), y: y, trails: trails}
}

// arguments returns those of the slope, for a time and a state near p's.
func (p place) arguments(t, y aot.Array) (_, _ aot.Array) {
	if p.aside == nil {
		return t, y
	}
	return t.Add(p.aside[0]), y.Add(p.aside[1])
}

func (p place) slopeAt(t, y aot.Array) aot.Array { return p.slope.call(p.arguments(t, y)) }

// either follows the trail if there is one, and otherwise the slope.
func (p place) either(byTrail func(trail) aot.Array, bySlope func() aot.Array) aot.Array {
	if len(p.trails) == 0 {
		return bySlope()
	}
	return aot.Cond(p.trails[0].h.Ne(0), func() aot.Array { return byTrail(p.trails[0]) }, bySlope)
}

// glide returns the state after a lag.
func (p place) glide(lag aot.Array) aot.Array {
	return p.either(func(t trail) aot.Array { return p.y.Add(t.riseIn(lag)) }, func() aot.Array { return glide(p.slopeAt, p.t, p.y, lag) })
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
	}, func() aot.Array {
		p.trails = nil
		return p.slopeAt(p.t.Add(lag), p.stateAfter(lag))
	})
}

// resumed returns the state at p's time, given that p's state is that of a lag later.
func (p place) resumed(lag aot.Array) aot.Array {
	p.t = p.t.Add(lag)
	return p.stateAfter(lag.Neg())
}
