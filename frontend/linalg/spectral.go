package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Eigh returns the eigenvalues of a's symmetric part in ascending order, and a unit eigenvector for each as
// a column. The first large element of each vector is positive. All are NaN if an element is not finite.
//
// The derivative of a vector is NaN if its eigenvalue is repeated, to within rounding. The first derivative of the
// values is right even then, for a function that does not tell the repeated ones apart.
func Eigh(a aot.Array) (values, vectors aot.Array) {
	needSquare("Eigh", a)
	type result struct{ values, vectors aot.Array }
	r := aot.CustomJVP(a, func(a aot.Array) result {
		// Where the two triangles agree, halving them could only lose a subnormal bit.
		found := common.Builtin(ir.Eigh, "nn", defineEigh, aot.Where(a.Eq(a.Transpose()), a, symmetric(a)))
		order := found[0].ArgSort(0)
		rows := found[1].At(order)
		return result{found[0].At(order), rows.Mul(orientation(rows)).Transpose()}
	}, func(_ aot.Array, r result, da aot.Array) result {
		moved := symmetric(da).Dot(r.vectors)
		turn := overGaps(r.vectors.Transpose().Dot(moved), r.values.Sub(r.values.Unsqueeze(1)), r.values)
		return result{r.vectors.Mul(moved).Sum(0), r.vectors.Dot(turn)}
	})
	return r.values, r.vectors
}

// SVD returns the thin singular value decomposition a = u diag(s) vt, with the lesser of a's two sizes as the
// number of values. They descend. The first large element of each row of vt is positive. All are NaN if an element is not finite.
//
// The derivatives are as Eigh's. A value of 0 counts as repeated for the vectors of the longer side.
func SVD(a aot.Array) (u, s, vt aot.Array) {
	needMatrix("SVD", a)
	type result struct{ u, s, vt aot.Array }
	r := aot.CustomJVP(a, func(a aot.Array) result {
		found := common.Builtin(ir.SVD, "mn", defineSVD, a)
		order := found[0].Neg().ArgSort(0)
		ut, vt := found[1].At(order), found[2].At(order)
		return result{ut.Mul(orientation(vt)).Transpose(), found[0].At(order), vt.Mul(orientation(vt))}
	}, func(_ aot.Array, r result, da aot.Array) result {
		u, s, v := r.u, r.s, r.vt.Transpose()
		right, left := da.Dot(v), da.Transpose().Dot(u)
		within := u.Transpose().Dot(right)
		// The symmetric part of the change turns both sets of vectors alike, and the rest turns them against each other.
		alike := overGaps(symmetric(within), s.Sub(s.Unsqueeze(1)), s)
		against := overGaps(within.Sub(within.Transpose()).Mul(0.5), s.Add(s.Unsqueeze(1)), s)
		du := u.Dot(alike.Add(against)).Add(outOfSpan(right, u, within, s))
		dv := v.Dot(alike.Sub(against)).Add(outOfSpan(left, v, within.Transpose(), s))
		return result{du, u.Mul(right).Sum(0), dv.Transpose()}
	})
	return r.u, r.s, r.vt
}

func symmetric(a aot.Array) aot.Array { return a.Mul(0.5).Add(a.Transpose().Mul(0.5)) }

// orientation returns, as a column, the sign of the first large element of each row. Taking the
// largest would leave the sign to rounding wherever a matrix has a symmetry.
func orientation(rows aot.Array) aot.Array {
	const large = 0.9 // of the largest
	places, least := indices(rows, 1), rows.Abs().Max(1).Mul(large).Unsqueeze(1)
	first := func(chosen aot.Array) aot.Array { return aot.Where(chosen, places, rows.Dim(1)).Min(1) }
	return aot.Where(first(rows.Neg().Ge(least)).Lt(first(rows.Ge(least))), -1, least.Squeeze(1).OnesLike()).Unsqueeze(1)
}

// distinct returns the differences between some values, with NaN for those that are within rounding of 0.
func distinct(gaps, values aot.Array) aot.Array {
	// Values that are equal come out up to a few roundings of the largest apart, and more in a larger matrix.
	const roundings = 8
	n := values.Graph().Full(values.DType(), values.Dim(0))
	noise := common.Largest(aot.StopGradient(values)).Mul(n.Sqrt().Mul(roundings * common.Epsilon(values)))
	return gaps.Mul(aot.Where(gaps.Abs().Le(noise), math.NaN(), noise.OnesLike()))
}

// overGaps divides a matrix by the gaps between values, and has zeros on its diagonal.
func overGaps(m, gaps, values aot.Array) aot.Array {
	return aot.Where(m.Graph().Eye(aot.Bool, m.Dim(0)), 0, m.Div(distinct(gaps, values)))
}

// outOfSpan returns the part of the change in some singular vectors that leaves their span. There is none if they span everything.
func outOfSpan(moved, vectors, within, values aot.Array) aot.Array {
	spare := moved.Graph().Full(aot.I64, vectors.Dim(0).Sub(vectors.Dim(1))).Gt(0)
	return aot.Where(spare, moved.Sub(vectors.Dot(within)).Div(distinct(values, values)), 0)
}
