// Package model fits any of a list of curves to data.
package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/plain"
)

//go:generate go tool aotc build

// Predict returns the values at x of the curve of that number, with parameters b.
//
//aotc:export curve:i32 b:f64[p] x:f64[n]
func Predict(curve, b, x aot.Array) (y aot.Array) {
	var cases []func() aot.Array
	for _, c := range Curves {
		cases = append(cases, func() aot.Array {
			return aot.Vmap(x, func(x aot.Array) aot.Array { return plain.Call(c.Y, b.Pad(0, 1, 0), x)[0] })
		})
	}
	return aot.Switch(curve, cases...)
}

// Fit finds the parameters that bring the curve nearest to y, and their standard errors.
//
//aotc:export curve:i32 start:f64[p] x:f64[n] y:f64[n]
func Fit(curve, start, x, y aot.Array) (result opt.Result[aot.Array], stdErr aot.Array) {
	residuals := func(b aot.Array) aot.Array { return Predict(curve, b, x).Sub(y) }
	result = opt.LeastSquares(start, opt.Settings{MaxIter: 2000, Tol: 1e-15}, residuals)
	return result, opt.Covariance(result.X, residuals).Diagonal().Sqrt()
}
