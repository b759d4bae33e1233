// Package model is a network that Flax defines, and a loss around it that Go does.
//
// period.jax is from ../export.py, and aotc import wrote period_jax.go for it.
package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
)

//go:generate go tool aotc build

// LossGrad returns the mean squared relative error of the network's periods, and its gradient.
//
//aotc:export x:f32[n,2] measured:f32[n]
func LossGrad(g *aot.Graph, params PeriodParams, x, measured aot.Array) (loss aot.Array, grad PeriodParams) {
	return aot.ValueAndGrad(params, func(params PeriodParams) aot.Array {
		return Period(g, params, x).Div(measured).Sub(1).Square().Mean()
	})
}

// Tune fits the network to some measurements, by steps of Adam whose rate falls to 0.
//
//aotc:export x:f32[n,2] measured:f32[n] rate:f32 steps:i64
func Tune(g *aot.Graph, params PeriodParams, x, measured, rate, steps aot.Array) (tuned PeriodParams) {
	type state struct {
		params PeriodParams
		adam   opt.AdamState[PeriodParams]
	}
	return aot.For(steps, state{params, opt.NewAdam(params)}, func(i aot.Array, s state) state {
		_, grad := LossGrad(g, s.params, x, measured)
		left := steps.Sub(i).As(aot.F32).Div(steps.As(aot.F32))
		s.params, s.adam = opt.Adam(s.params, grad, s.adam, opt.AdamSettings{Rate: rate.Mul(left)})
		return s
	}).params
}
