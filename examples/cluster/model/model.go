// Package model fits an exponential decay to a series of measurements.
package model

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/random"
)

//go:generate go tool aotc build

// replicas is the size of the bootstrap. It gives a standard error to about 1/√(2·32), or an eighth.
const replicas = 32

// Params give the curve y = Height exp(-Rate t).
type Params struct {
	Height aot.Array `aot:"f64"`
	Rate   aot.Array `aot:"f64"`
}

func (p Params) curve(t aot.Array) aot.Array { return t.Mul(p.Rate).Neg().Exp().Mul(p.Height) }

// Fit finds the curve of least squares. Its standard errors come from a parametric bootstrap: it is
// fitted again to copies of itself with noise, which is drawn from the seed.
//
//aotc:export seed:u64 t:f64[n] y:f64[n]
func Fit(g *aot.Graph, seed, t, y aot.Array) (best, stdErr Params) {
	n := t.OnesLike().Sum()
	aot.Assert(n.Ge(3), "a fit needs at least 3 points")
	span := t.Max().Sub(t.Min())
	aot.Assert(span.Gt(0), "a fit needs more than one time")
	solve := func(start Params, y aot.Array) opt.Result[Params] {
		return opt.LeastSquares(start, opt.Settings{MaxIter: 200}, func(p Params) aot.Array { return p.curve(t).Sub(y) })
	}
	fit := solve(Params{Height: y.Mean(), Rate: span.ZerosLike()}, y)
	aot.Assert(fit.Converged, "the fit did not converge")

	noise := random.Normal(random.NewKey(g, seed), aot.F64, replicas, t.Dim(0)).Mul(fit.Value.Div(n.Sub(2)).Sqrt())
	again := aot.Vmap(noise.Add(fit.X.curve(t)), func(y aot.Array) opt.Result[Params] { return solve(fit.X, y) })
	aot.Assert(again.Converged.All(), "a fit of the bootstrap did not converge")
	spread := func(x aot.Array) aot.Array { return x.Sub(x.Mean()).Norm().Div(math.Sqrt(replicas - 1)) }
	stdErr = Params{spread(again.X.Height), spread(again.X.Rate)}
	assertFinite("the standard errors are not finite", stdErr.Height, stdErr.Rate)
	return fit.X, stdErr
}

// LossGrad returns the sum of the squared errors of the curve p, and its gradient.
//
//aotc:export t:f64[n] y:f64[n]
func LossGrad(p Params, t, y aot.Array) (loss aot.Array, grad Params) {
	loss, grad = aot.ValueAndGrad(p, func(p Params) aot.Array { return p.curve(t).Sub(y).Square().Sum() })
	// One such record would otherwise spoil the sum of them all.
	assertFinite("the loss or its gradient is not finite", loss, grad.Height, grad.Rate)
	return loss, grad
}

func assertFinite(message string, values ...aot.Array) {
	for _, x := range values {
		aot.Assert(x.IsNaN().Or(x.IsInf()).Not(), message)
	}
}
