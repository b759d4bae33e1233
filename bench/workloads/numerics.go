package workloads

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
)

// Solve solves a dense system.
//
//aotc:export a:f64[n,n] b:f64[n]
func Solve(a, b aot.Array) (x aot.Array) { return linalg.Solve(a, b) }

// Sort sorts a vector.
//
//aotc:export x:f64[n]
func Sort(x aot.Array) (sorted aot.Array) { return x.Sort(0) }

// ArgSort returns the order of a vector.
//
//aotc:export x:f64[n]
func ArgSort(x aot.Array) (order aot.Array) { return x.ArgSort(0) }

// CumSum returns running sums.
//
//aotc:export x:f64[n]
func CumSum(x aot.Array) (sums aot.Array) { return x.CumSum(0) }

// Hessian returns the second derivatives of Rosenbrock's function plus a smooth maximum of linear ones.
//
//aotc:export x:f64[n] a:f64[m,n]
func Hessian(x, a aot.Array) (hessian aot.Array) {
	return aot.Hessian(x, func(x aot.Array) aot.Array {
		head, tail := x.Slice(0, 0, x.Dim(0).Sub(1)), x.Slice(0, 1, x.Dim(0))
		return tail.Sub(head.Square()).Square().Add(aot.Sub(1, head).Square()).Mean().Add(a.Dot(x).LogSumExp())
	})
}
