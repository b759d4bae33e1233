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

// withBalance returns a's balance, and what factor gives for a divided by it. Neither has a derivative.
func withBalance(a aot.Array, factor func(scaled aot.Array) []aot.Array) (balance, []aot.Array) {
	a = aot.StopGradient(a)
	needed := extreme(a.Abs().Max(0)).Or(extreme(a.Abs().Max(1)))
	all := common.Tracer.Shortcut(a.Graph(), needed, func() []aot.Array {
		rows, columns := equilibrate(exponent(a).As(aot.F32)) // which holds them exactly, in half the memory
		rows, columns = rows.As(a.DType()), columns.As(a.DType())
		s := balance{aot.Where(needed, rows, 0), aot.Where(needed, columns, 0), needed}
		return append([]aot.Array{s.rows, s.columns}, factor(ldexp(a, s.elements().Neg()))...)
	}, func() []aot.Array {
		none := a.Diagonal().ZerosLike()
		return append([]aot.Array{none, none}, factor(a)...)
	})
	return balance{all[0], all[1], needed}, all[2:]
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
	return solveColumns(a, b,
		func(b aot.Array) aot.Array { return s.solve(b, divide) },
		func(b aot.Array) aot.Array { return s.transposed().solve(b, divideTransposed) })
}

// solve solves a system of the matrix, given a function that solves one of the balanced matrix.
func (s balance) solve(b aot.Array, inner func(b aot.Array) aot.Array) aot.Array {
	g, top := b.Graph(), b.Abs().Max(0)
	needed := s.needed.Or(extreme(top))
	return common.Tracer.Shortcut(g, needed, func() []aot.Array {
		// Each column is centred in the range, but its largest element keeps room to grow by the condition number.
		e := exponent(b).Sub(perRow(s.rows, b))
		high, low := e.Max(0), aot.Where(b.Eq(0), math.Inf(1), e).Min(0)
		shift := finiteOrZero(aot.Maximum(high.Add(low).Div(2).Round(), high.Sub(common.ByPrecision(b, 104, 970))))
		shift = aot.Where(needed, shift, 0)
		x := inner(ldexp(b, perRow(s.rows, b).Add(shift).Neg()))
		return []aot.Array{ldexp(x, shift.Sub(perRow(s.columns, b)))}
	}, func() []aot.Array { return []aot.Array{inner(b)} })[0]
}
