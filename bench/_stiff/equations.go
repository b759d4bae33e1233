// Package stiff solves three classic stiff equations, alone and in batches. bench/c/stiff.h has them in C.
// They take long to compile, so the underscore keeps them out of ./..., and only the benchmarks build them.
package stiff

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
)

type equation struct {
	start []float64
	end   float64
	rates func(p, y aot.Array) aot.Array
}

// robertson is a reaction among three species, whose rates are nine orders of magnitude apart.
var robertson = equation{[]float64{1, 0, 0}, 1e5, func(p, y aot.Array) aot.Array {
	a, b, c := p.At(0).Mul(y.At(0)), p.At(1).Mul(y.At(1).Square()), p.At(2).Mul(y.At(1)).Mul(y.At(2))
	return aot.Stack(0, c.Sub(a), a.Sub(b).Sub(c), b)
}}

// hires is Schäfer's model of a plant's response to light, in eight species.
var hires = equation{[]float64{1, 0, 0, 0, 0, 0, 0, 0.0057}, 321.8122, func(p, y aot.Array) aot.Array {
	k, r := p.At(0), p.At(1).Mul(y.At(5)).Mul(y.At(7))
	flow := func(rate aot.Operand, from int) aot.Array { return y.At(from).Mul(rate) }
	return aot.Stack(0,
		flow(0.43, 1).Sub(flow(k, 0)).Add(flow(8.32, 2)).Add(p.At(2)),
		flow(k, 0).Sub(flow(8.75, 1)),
		flow(0.43, 3).Sub(flow(10.03, 2)).Add(flow(0.035, 4)),
		flow(8.32, 1).Add(flow(k, 2)).Sub(flow(1.12, 3)),
		flow(0.43, 5).Sub(flow(1.745, 4)).Add(flow(0.43, 6)),
		flow(0.69, 3).Sub(r).Add(flow(k, 4)).Sub(flow(0.43, 5)).Add(flow(0.69, 6)),
		r.Sub(flow(1.81, 6)),
		flow(1.81, 6).Sub(r))
}}

// vanDerPol is an oscillator that creeps, and twice jumps, when its parameter is near 1000.
var vanDerPol = equation{[]float64{2, 0}, 2000, func(p, y aot.Array) aot.Array {
	x, v := y.At(0), y.At(1)
	return aot.Stack(0, v, p.At(0).Mul(aot.Sub(1, x.Square())).Mul(v).Sub(x))
}}

// final returns the state at the end, which is NaN if the solve fails.
func (e equation) final(p aot.Array, s ode.Settings) aot.Array {
	g := p.Graph()
	problem := ode.Problem[aot.Array]{Slope: func(_, y aot.Array) aot.Array { return e.rates(p, y) }, Stiff: true}
	return ode.Solve(problem, g.Const(e.start), g.Const([]float64{0, e.end}), s).Y.At(1)
}

// gradient returns the derivative of the first element of the final state by each parameter, times that parameter.
func (e equation) gradient(p aot.Array, s ode.Settings) aot.Array {
	return aot.Grad(p, func(p aot.Array) aot.Array { return e.final(p, s).At(0) }).Mul(p)
}

func within(relTol, absTol aot.Array) ode.Settings {
	return ode.Settings{RelTol: relTol, AbsTol: absTol}
}

// each applies f to each row of parameters.
func each(f func(p, relTol, absTol aot.Array) aot.Array, p, relTol, absTol aot.Array) aot.Array {
	return aot.Vmap(p, func(p aot.Array) aot.Array { return f(p, relTol, absTol) })
}
