// Package gmm is GradBench's Gaussian mixture model: its log posterior, with a
// Wishart prior on each component's precision, and the gradient of that.
package gmm

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

//go:generate go tool aotc build

// Params describe k components in d dimensions. The precision of each is QᵀQ, where
// Q is lower triangular.
type Params struct {
	Alpha aot.Array `aot:"f64[k]"`           // the logarithms of the weights
	Mu    aot.Array `aot:"f64[k,d]"`         // the means
	Q     aot.Array `aot:"f64[k,d]"`         // the logarithms of Q's diagonal
	L     aot.Array `aot:"f64[k,d*(d-1)/2]"` // what is below it, column by column
}

// Objective returns the log posterior for the points x, under a prior with parameters m and gamma.
//
//aotc:export x:f64[n,d] m:f64 gamma:f64
func Objective(p Params, x, m, gamma aot.Array) (objective aot.Array) {
	g, n, k, d := x.Graph(), x.Dim(0), p.Mu.Dim(0), x.Dim(1)
	factors := triangles(p.Q.Exp(), p.L)
	type component struct{ mean, factor aot.Array }
	distances := aot.Vmap(component{p.Mu, factors}, func(c component) aot.Array {
		return x.Sub(c.mean).Dot(c.factor.Transpose()).Square().Sum(1)
	})
	likelihood := distances.Mul(-0.5).Add(p.Alpha.Add(p.Q.Sum(1)).Unsqueeze(1)).LogSumExp(0).Sum()

	dims := g.Full(aot.F64, d)
	likelihood = likelihood.Sub(p.Alpha.LogSumExp().Add(dims.Mul(math.Log(2*math.Pi) / 2)).Mul(n))
	freedom := m.Add(d.Add(1))
	multiGamma := freedom.Sub(g.Iota(aot.F64, d)).Div(2).Lgamma().Sum().Add(dims.Mul(d.Sub(1)).Mul(math.Log(math.Pi) / 4))
	normaliser := freedom.Mul(d).Mul(gamma.Div(math.Sqrt2).Log()).Sub(multiGamma).Mul(k)
	return likelihood.Add(normaliser).Sub(factors.Square().Sum().Mul(gamma.Square()).Div(2)).Add(p.Q.Sum().Mul(m))
}

// Gradient returns the derivatives of Objective by the parameters.
//
//aotc:export x:f64[n,d] m:f64 gamma:f64
func Gradient(p Params, x, m, gamma aot.Array) (grad Params) {
	return aot.Grad(p, func(p Params) aot.Array { return Objective(p, x, m, gamma) })
}

// triangles returns a lower triangular matrix for each row of diagonal and below.
func triangles(diagonal, below aot.Array) aot.Array {
	g, d := diagonal.Graph(), diagonal.Dim(1)
	column := g.Iota(aot.I64, d)
	row := column.Unsqueeze(1)
	packed := column.Mul(d).Sub(column.Mul(column.Add(1)).Div(2)).Add(row.Sub(column)).Add(d.Sub(1))
	index := aot.Where(row.Gt(column), packed, row)
	return aot.Vmap(aot.Concat(1, diagonal, below), func(elements aot.Array) aot.Array {
		return aot.Where(row.Ge(column), elements.At(index), 0)
	})
}
