package routines

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
)

// Cholesky factorises a positive definite matrix.
//
//aotc:export a:f64[n,n]
func Cholesky(a aot.Array) (l aot.Array) { return linalg.Cholesky(a) }

// LogDet is an LU factorisation and little else.
//
//aotc:export a:f64[n,n]
func LogDet(a aot.Array) (sign, logarithm aot.Array) { return linalg.LogDet(a) }

// QR returns both factors.
//
//aotc:export a:f64[m,n]
func QR(a aot.Array) (q, r aot.Array) { return linalg.QR(a) }

// Eigh decomposes a symmetric matrix.
//
//aotc:export a:f64[n,n]
func Eigh(a aot.Array) (values, vectors aot.Array) { return linalg.Eigh(a) }

// SVD returns the thin decomposition.
//
//aotc:export a:f64[m,n]
func SVD(a aot.Array) (u, s, vt aot.Array) { return linalg.SVD(a) }

// CholeskySolves solves a batch of positive definite systems.
//
//aotc:export a:f64[k,n,n] b:f64[k,n]
func CholeskySolves(a, b aot.Array) (x aot.Array) {
	return aot.Vmap([2]aot.Array{a, b}, func(system [2]aot.Array) aot.Array {
		l := linalg.Cholesky(system[0])
		return linalg.SolveUpper(l.Transpose(), linalg.SolveLower(l, system[1]))
	})
}

// CholeskyGrad differentiates a weighted sum of the factor's elements.
//
//aotc:export a:f64[n,n] weights:f64[n,n]
func CholeskyGrad(a, weights aot.Array) (grad aot.Array) {
	return aot.Grad(a, func(a aot.Array) aot.Array { return linalg.Cholesky(a).Mul(weights).Sum() })
}

// SolveGrad differentiates a weighted sum of the solution's elements by the matrix.
//
//aotc:export a:f64[n,n] b:f64[n] weights:f64[n]
func SolveGrad(a, b, weights aot.Array) (grad aot.Array) {
	return aot.Grad(a, func(a aot.Array) aot.Array { return linalg.Solve(a, b).Dot(weights) })
}

// QRGrad differentiates a weighted sum of both factors' elements.
//
//aotc:export a:f64[m,n] ofQ:f64[m,n] ofR:f64[n,n]
func QRGrad(a, ofQ, ofR aot.Array) (grad aot.Array) {
	return aot.Grad(a, func(a aot.Array) aot.Array {
		q, r := linalg.QR(a)
		return q.Mul(ofQ).Sum().Add(r.Mul(ofR).Sum())
	})
}
