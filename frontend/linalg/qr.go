package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// QR factorises an m by n matrix, where m >= n, by Householder reflections. The n
// columns of q are orthonormal, and r is square and upper triangular. The signs are
// LAPACK's. The derivative needs a's columns to be independent.
func QR(a aot.Array) (q, r aot.Array) {
	needTall("QR", a)
	scale := headroom(a.Abs().Max(0))
	q, r = scaledQR(a.Mul(scale))
	return q, r.Div(scale)
}

// scaledQR is QR for a matrix whose columns have headroom.
func scaledQR(a aot.Array) (q, r aot.Array) {
	qr := aot.CustomJVP(a, householder, func(_ aot.Array, qr [2]aot.Array, da aot.Array) [2]aot.Array {
		q, r := qr[0], qr[1]
		moved := SolveLower(r.Transpose(), da.Transpose()).Transpose() // da r⁻¹
		within := q.Transpose().Dot(moved)
		// Of the change within q's span, a skew part turns q and the rest, a triangle, goes to r.
		triangle := within.Triu(0).Add(within.Tril(-1).Transpose())
		return [2]aot.Array{moved.Sub(q.Dot(triangle)), triangle.Dot(r)}
	})
	return qr[0], qr[1]
}

// needTall refuses a matrix that is known to be wide. One that turns out so fails its call.
func needTall(name string, a aot.Array) {
	needMatrix(name, a)
	if spare, known := a.Dim(0).Sub(a.Dim(1)).Static(); known && spare < 0 {
		common.Refuse("factorise its transpose", "%s: needs at least as many rows as columns, not %s", name, a)
	}
}

// householder works on the transpose, so that the long axis is contiguous.
func householder(a aot.Array) [2]aot.Array {
	n, i := a.Dim(1), indices(a, 0)
	reflect := func(rows, unit aot.Array) aot.Array { return rows.Sub(aot.Outer(rows.Dot(unit).Mul(2), unit)) }
	columns, units := aot.Scan(a.Transpose(), indices(a, 1), func(columns, j aot.Array) (aot.Array, aot.Array) {
		// What is left of a column may be far smaller than the whole was.
		rest := aot.Where(i.Ge(j), columns.At(j), 0)
		rest = rest.Mul(headroom(rest.Abs().Max()))
		head, tail := rest.At(j), aot.Where(i.Gt(j), rest, 0)
		below := tail.Norm()
		length := aot.Stack(0, head, below).Norm()
		lead := head.Add(aot.Where(head.Lt(0), length.Neg(), length))
		unit := aot.Where(below.Eq(0), 0, aot.Where(i.Eq(j), lead, tail).Div(aot.Stack(0, lead, below).Norm()))
		return reflect(columns, unit), unit
	})
	q, _ := aot.Scan(indices(a, 1).Unsqueeze(1).Eq(i).As(a.DType()), units,
		func(q, unit aot.Array) (aot.Array, aot.None) { return reflect(q, unit), aot.None{} }, aot.Reversed())
	return [2]aot.Array{q.Transpose(), columns.Slice(1, 0, n).Transpose().Triu(0)}
}

// LeastSquares returns the x that minimises the norm of a x - b. The columns of a must be
// independent, so it needs at least as many rows.
func LeastSquares(a, b aot.Array) aot.Array {
	needTall("LeastSquares", a)
	needRightSide("LeastSquares", a, b)
	if a.Dim(0) == a.Dim(1) {
		return solveByQR(a, b)
	}
	scale, bScale := headroom(a.Abs().Max(0)), headroom(b.Abs().Max(0))
	q, r := scaledQR(a.Mul(scale))
	return SolveUpper(r, q.Transpose().Dot(b.Mul(bScale))).Mul(perRow(scale, b).Div(bScale))
}

// solveByQR solves a square system. That leaves no residual to weigh, so the rows may be scaled too.
func solveByQR(a, b aot.Array) aot.Array {
	s, scaled := balanced(a)
	qr := householder(scaled)
	q, r := qr[0], qr[1]
	return s.linearSolve(a, b,
		func(b aot.Array) aot.Array { return substitute(r, q.Transpose().Dot(b), false) },
		func(b aot.Array) aot.Array { return q.Dot(substitute(r.Transpose(), b, true)) })
}
