package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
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
	common.Tracer.Require(a.Graph(), common.Tracer.Size(a.Dim(1)), common.Tracer.Size(a.Dim(0)), "factorising "+a.String())
}

// householder returns a's factors, with no derivative.
func householder(a aot.Array) [2]aot.Array {
	return [2]aot.Array(common.Builtin(ir.QR, "mn", defineQR, a))
}

func defineQR(params []aot.Array) []aot.Array {
	a := params[0]
	units, r := reflections(a)
	q, _ := aot.Scan(indices(a, 1).Unsqueeze(1).Eq(indices(a, 0)).As(a.DType()), units,
		func(q, unit aot.Array) (aot.Array, aot.None) { return reflect(q, unit), aot.None{} }, aot.Reversed())
	return []aot.Array{q.Transpose(), r}
}

func defineTriangularise(params []aot.Array) []aot.Array {
	units, r := reflections(params[0])
	sides, _ := aot.Scan(params[1].Transpose(), units, func(sides, unit aot.Array) (aot.Array, aot.None) { return reflect(sides, unit), aot.None{} })
	return []aot.Array{r, sides.Slice(1, 0, r.Dim(0)).Transpose()}
}

func reflect(rows, unit aot.Array) aot.Array { return rows.Sub(aot.Outer(rows.Dot(unit).Mul(2), unit)) }

// reflections returns the unit vectors of those that make a triangular, and that triangle. It works on the transpose,
// so that the long axis is contiguous.
func reflections(a aot.Array) (_, r aot.Array) {
	n, i := a.Dim(1), indices(a, 0)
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
	return units, columns.Slice(1, 0, n).Transpose().Triu(0)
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
	return fit(a.Mul(scale), b.Mul(bScale)).Mul(perRow(scale, b).Div(bScale))
}

// fit is LeastSquares for columns that have headroom. Only its derivative forms q.
func fit(a, b aot.Array) aot.Array {
	return aot.CustomJVP([2]aot.Array{a, asColumns(b)}, func(ab [2]aot.Array) aot.Array {
		reduced := common.Builtin(ir.Triangularise, "mn mk", defineTriangularise, ab[0], ab[1])
		return substituteUpper(reduced[0], reduced[1])
	}, func(ab [2]aot.Array, x aot.Array, change [2]aot.Array) aot.Array {
		a, b, da, db := ab[0], ab[1], change[0], change[1]
		q, r := scaledQR(a)
		// The residual is projected from b, since b - a x would have the errors of x in it.
		residual := b.Sub(q.Dot(q.Transpose().Dot(b)))
		moved := SolveLower(r.Transpose(), da.Transpose())
		return SolveUpper(r, q.Transpose().Dot(db.Sub(da.Dot(x))).Add(moved.Dot(residual)))
	}).Reshape(append([]aot.Size{a.Dim(1)}, b.Shape()[1:]...)...)
}

// solveByQR solves a square system. That leaves no residual to weigh, so the rows may be scaled too.
func solveByQR(a, b aot.Array) aot.Array {
	s, qr := withBalance(a, func(scaled aot.Array) []aot.Array {
		qr := householder(scaled)
		return qr[:]
	})
	q, r := qr[0], qr[1]
	return s.linearSolve(a, b,
		func(b aot.Array) aot.Array { return substituteUpper(r, q.Transpose().Dot(b)) },
		func(b aot.Array) aot.Array { return q.Dot(substituteLower(r.Transpose(), b)) })
}
