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
func glide(slope function, t, y, h aot.Array) aot.Array {
	type state struct{ slope, y aot.Array }
	return eachGlideStage(h, state{y.ZerosLike(), y}, func(s state, distance, weight aot.Array) state {
		k := slope.call(t.Add(distance), y.Add(s.slope.Mul(distance)))
		return state{k, s.y.Add(k.Mul(weight))}
	}).y
}
