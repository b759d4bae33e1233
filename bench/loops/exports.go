package loops

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/plain"
)

//go:generate go tool aotc build

// Prices maps BlackScholes.
//
//aotc:export spot:f64[n] strike:f64[n] rate:f64 vol:f64[n] expiry:f64[n]
func Prices(spot, strike, rate, vol, expiry aot.Array) (prices aot.Array) {
	return plain.Map(BlackScholes, spot, strike, rate, vol, expiry)
}

// Recurrences are the functions whose steps must run in order.
var Recurrences = []func(p []float64, n int) float64{Pendulum, GARCH, Kepler}

// Recurrence returns the value of one of Recurrences.
//
//aotc:export which:i64 p:f64[m]
func Recurrence(which, p aot.Array, n aot.Dim) (value aot.Array) {
	return choose(which, func(f func([]float64, int) float64) aot.Array { return plain.Call(f, p, n)[0] })
}

// RecurrenceGrad also returns its gradient.
//
//aotc:export which:i64 p:f64[m]
func RecurrenceGrad(which, p aot.Array, n aot.Dim) (value, grad aot.Array) {
	both := choose(which, func(f func([]float64, int) float64) (both [2]aot.Array) {
		both[0], both[1] = aot.ValueAndGrad(p, func(p aot.Array) aot.Array { return plain.Call(f, p, n)[0] })
		return both
	})
	return both[0], both[1]
}

func choose[Y any](which aot.Array, of func(func([]float64, int) float64) Y) Y {
	var cases []func() Y
	for _, f := range Recurrences {
		cases = append(cases, func() Y { return of(f) })
	}
	return aot.Switch(which, cases...)
}

// LLSQGrad returns the gradient of LLSQ.
//
//aotc:export x:f64[m]
func LLSQGrad(x aot.Array, n aot.Dim) (grad aot.Array) {
	return aot.Grad(x, func(x aot.Array) aot.Array { return plain.Call(LLSQ, x, n)[0] })
}

// LSEGrad returns the gradient of LSE.
//
//aotc:export x:f64[n]
func LSEGrad(x aot.Array) (grad aot.Array) {
	return aot.Grad(x, func(x aot.Array) aot.Array { return plain.Call(LSE, x)[0] })
}

// KMeansDir returns the gradient of KMeans over its Hessian, which is diagonal.
//
//aotc:export centroids:f64[k,d] points:f64[n,d]
func KMeansDir(centroids, points aot.Array) (dir aot.Array) {
	grad, diagonal := aot.JVP(centroids, centroids.OnesLike(), func(centroids aot.Array) aot.Array {
		return aot.Grad(centroids, func(centroids aot.Array) aot.Array { return plain.Call(KMeans, centroids, points)[0] })
	})
	return grad.Div(diagonal)
}
