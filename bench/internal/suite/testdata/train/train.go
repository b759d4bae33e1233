// Package model is a network's training step, written without aot.Call. The benchmarks of
// compile time build it in one package with the sampler of ../hmc.
package model

import "github.com/aotc/aotc/frontend/aot"

// A Layer is a residual block with layer normalisation.
type Layer struct {
	W       aot.Array `aot:"f32[d,d]"`
	B, Gain aot.Array `aot:"f32[d]"`
}

// A Network has twelve of them.
type Network = [12]Layer

func (l Layer) apply(x aot.Array) aot.Array {
	normal := x.Sub(x.Mean(-1).Unsqueeze(-1)).Div(x.Variance(-1).Add(1e-5).Sqrt().Unsqueeze(-1))
	return x.Add(normal.Mul(l.Gain).Dot(l.W).Add(l.B).Tanh())
}

// Train takes one step of Adam on the cross-entropy. The gradient's running mean is m, and that of its square is v.
//
//aotc:export m:like(p) v:like(p) x:f32[n,d] labels:i32[n]
func Train(p, m, v Network, x, labels aot.Array) (loss aot.Array, nextP, nextM, nextV Network) {
	loss, grad := aot.ValueAndGrad(p, func(p Network) aot.Array {
		h := x
		for _, l := range p {
			h = l.apply(h)
		}
		return h.LogSumExp(-1).Sub(h.TakeAlong(-1, labels.Unsqueeze(-1)).Squeeze(-1)).Mean()
	})
	m = aot.MapTree(func(a ...aot.Array) aot.Array { return a[0].Mul(0.9).Add(a[1].Mul(0.1)) }, m, grad)
	v = aot.MapTree(func(a ...aot.Array) aot.Array { return a[0].Mul(0.999).Add(a[1].Square().Mul(0.001)) }, v, grad)
	return loss, aot.MapTree(func(a ...aot.Array) aot.Array { return a[0].Sub(a[1].Div(a[2].Sqrt().Add(1e-8)).Mul(0.003)) }, p, m, v), m, v
}
