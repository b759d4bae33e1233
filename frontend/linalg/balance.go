package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A balance has the exponents of the powers of two by which a square matrix's rows and columns
// are divided, to make the largest element of each about 1. For a matrix that is ordinary they are all 0.
type balance struct{ rows, columns, needed aot.Array }

// extreme reports whether any of the magnitudes, other than 0, is so far from 1 that a product
// or quotient of four such might leave the range.
func extreme(top aot.Array) aot.Array {
	far := common.ByPrecision(top, 0x1p24, 0x1p200)
	return top.Gt(far).Or(top.Lt(1 / far).And(top.Gt(0))).Any()
}

// balanced returns a's balance, and a divided by it. Neither has a derivative.
func balanced(a aot.Array) (balance, aot.Array) {
	type result struct {
		balance
		matrix aot.Array
	}
	a = aot.StopGradient(a)
	needed := extreme(a.Abs().Max(0)).Or(extreme(a.Abs().Max(1)))
	r := aot.Cond(needed, func() result {
		rows, columns := equilibrate(exponent(a))
		s := balance{rows, columns, needed}
		return result{s, ldexp(a, s.elements().Neg())}
	}, func() result {
		none := a.Diagonal().ZerosLike()
		return result{balance{none, none, needed}, a}
	})
	return r.balance, r.matrix
}

// equilibrate returns exponents for the rows and columns, given those of the elements.
//
// Where there are zeros, it matters whether the rows, the columns or both were out of scale to begin
// with: the wrong guess can leave a matrix all but singular. So each is tried. The sum of the
// exponents bounds the determinant, and the least sum leaves the best matrix.
func equilibrate(e aot.Array) (rows, columns aot.Array) {
	guesses := finiteOrZero(aot.Stack(0, e.Diagonal().ZerosLike(), e.Max(0), e.Diagonal().Div(2).Round()))
	rows = finiteOrZero(e.Sub(guesses.Unsqueeze(1)).Max(2))
	columns = finiteOrZero(e.Sub(rows.Unsqueeze(2)).Max(1))
	totals := rows.Add(columns).Sum(1)
	best := func(x aot.Array) aot.Array {
		return aot.Where(totals.At(0).Eq(totals.Min()), x.At(0), aot.Where(totals.At(1).Eq(totals.Min()), x.At(1), x.At(2)))
	}
	return best(rows), best(columns)
}

// elements returns the exponent for each element of the matrix.
func (s balance) elements() aot.Array { return s.rows.Unsqueeze(1).Add(s.columns) }

// total returns the exponent for the determinant.
func (s balance) total() aot.Array { return s.rows.Add(s.columns).Sum() }

func (s balance) transposed() balance { return balance{s.columns, s.rows, s.needed} }

// linearSolve solves a x = b, given functions that apply the inverse of the balanced matrix and of its transpose.
func (s balance) linearSolve(a, b aot.Array, divide, divideTransposed func(aot.Array) aot.Array) aot.Array {
	return aot.LinearSolve(a.Dot, b,
		func(b aot.Array) aot.Array { return s.solve(b, divide) },
		func(b aot.Array) aot.Array { return s.transposed().solve(b, divideTransposed) })
}

// solve solves a system of the matrix, given a function that solves one of the balanced matrix.
func (s balance) solve(b aot.Array, inner func(b aot.Array) aot.Array) aot.Array {
	type side struct{ b, shift aot.Array }
	top := b.Abs().Max(0)
	needed := s.needed.Or(extreme(top))
	scaled := aot.Cond(needed, func() side {
		// Each column is centred in the range, but its largest element keeps room to grow by the condition number.
		e := exponent(b).Sub(perRow(s.rows, b))
		high, low := e.Max(0), aot.Where(b.Eq(0), math.Inf(1), e).Min(0)
		shift := finiteOrZero(aot.Maximum(high.Add(low).Div(2).Round(), high.Sub(common.ByPrecision(b, 104, 970))))
		return side{ldexp(b, perRow(s.rows, b).Add(shift).Neg()), shift}
	}, func() side { return side{b, top.ZerosLike()} })
	x := inner(scaled.b)
	return aot.Cond(needed, func() aot.Array { return ldexp(x, scaled.shift.Sub(perRow(s.columns, b))) }, func() aot.Array { return x })
}
