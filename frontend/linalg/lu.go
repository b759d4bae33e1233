package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// An lu is a matrix's rows, in the given order, as a product of triangles.
type lu struct {
	packed aot.Array // the upper one, and the lower one without its diagonal of ones
	order  aot.Array
	sign   aot.Array // of the permutation
}

func swap(x, i, j aot.Array) aot.Array {
	first, second := x.At(i), x.At(j)
	return x.Set(second, i).Set(first, j)
}

// quotient is x/pivot, or 0 if the pivot is.
func quotient(x, pivot aot.Array) aot.Array { return aot.Where(pivot.Eq(0), 0, x.Div(pivot)) }

// factorise eliminates with partial pivoting. The factors have no derivative.
func factorise(a aot.Array) lu {
	i := indices(a, 0)
	return aot.For(a.Dim(0), lu{aot.StopGradient(a), i, a.Graph().Ones(a.DType())}, func(j aot.Array, f lu) lu {
		best := aot.Where(i.Ge(j), column(f.packed, j).Abs(), -1).ArgMax(0)
		m, later := swap(f.packed, j, best), i.Gt(j)
		factors := quotient(column(m, j), m.At(j, j)).Unsqueeze(1)
		reduced := aot.Where(later, m.Sub(factors.Mul(m.At(j))), aot.Where(i.Eq(j), factors, m))
		return lu{aot.Where(later.Unsqueeze(1), reduced, m), swap(f.order, j, best), aot.Where(best.Eq(j), f.sign, f.sign.Neg())}
	})
}

// solve solves a x = b, where f is a's factors.
func (f lu) solve(a, b aot.Array) aot.Array {
	lower, upper := f.packed.Tril(-1).Add(a.Graph().Eye(a.DType(), a.Dim(0))), f.packed.Triu(0)
	return aot.LinearSolve(a.Dot, b, func(b aot.Array) aot.Array {
		return substitute(upper, substitute(lower, b.At(f.order), true), false)
	}, func(b aot.Array) aot.Array {
		return b.ZerosLike().Set(substitute(lower.Transpose(), substitute(upper.Transpose(), b, true), false), f.order)
	})
}

func (f lu) inverse(a aot.Array) aot.Array { return f.solve(a, a.Graph().Eye(a.DType(), a.Dim(0))) }

// logSlope returns the change in log |det a| for a change da.
func (f lu) logSlope(a, da aot.Array) aot.Array { return f.inverse(a).Transpose().Mul(da).Sum() }

// Solve solves a x = b by LU factorisation with partial pivoting.
func Solve(a, b aot.Array) aot.Array {
	needSquare("Solve", a)
	needRightSide("Solve", a, b)
	return factorise(a).solve(a, b)
}

// Inverse returns the inverse of a. To apply it to a few vectors, Solve is faster and more accurate.
func Inverse(a aot.Array) aot.Array {
	needSquare("Inverse", a)
	return factorise(a).inverse(a)
}

// LogDet returns the sign of a's determinant and the logarithm of its magnitude.
// They are 0 and -Inf for a singular matrix.
func LogDet(a aot.Array) (sign, logarithm aot.Array) {
	needSquare("LogDet", a)
	f := factorise(a)
	pivots := f.packed.Diagonal()
	return pivots.Sign().Prod().Mul(f.sign), aot.CustomJVP(a,
		func(aot.Array) aot.Array { return pivots.Abs().Log().Sum() },
		func(a, _, da aot.Array) aot.Array { return f.logSlope(a, da) })
}

// Det returns the determinant of a. Its first two derivatives are right for a singular
// matrix too, and so are the higher ones unless the rank falls short by three or more,
// where they are NaN.
func Det(a aot.Array) aot.Array {
	needSquare("Det", a)
	f := factorise(a)
	pivots := f.packed.Diagonal()
	det := pivots.Prod().Mul(f.sign)
	// Second derivatives by way of the inverse lose digits in proportion to the condition number.
	regular := pivots.Abs().Min().Gt(pivots.Abs().Max().Mul(math.Pow(common.Epsilon(a), 0.25)))
	return aot.CustomJVP(a, func(aot.Array) aot.Array { return det }, func(a, det, da aot.Array) aot.Array {
		return aot.Cond(regular,
			func() aot.Array { return f.logSlope(a, da).Mul(det) },
			func() aot.Array { return aot.Grad(a, eliminatedDet).Mul(da).Sum() })
	})
}

// eliminatedDet is a determinant that can be differentiated step by step near a
// singular matrix. Complete pivoting leaves the small pivots for last, and the last
// two are never divided by. Two more rows and columns of the identity ensure that
// there are two.
func eliminatedDet(a aot.Array) aot.Array {
	type state struct{ m, det, kink aot.Array }
	g, n := a.Graph(), a.Dim(0)
	i := g.Iota(aot.I64, n.Add(2))
	m := a.Pad(0, 0, 2).Pad(1, 0, 2).Add(i.Ge(n).As(a.DType()).Diag())
	last := aot.For(n, state{m, g.Ones(a.DType()), g.Zeros(a.DType())}, func(j aot.Array, s state) state {
		best := aot.Where(i.Ge(j).Unsqueeze(1).And(i.Ge(j)), s.m.Abs(), -1).Reshape(-1).ArgMax(0)
		row, col := best.Div(n.Add(2)), best.Rem(n.Add(2))
		m := swap(swap(s.m, j, row).Transpose(), j, col) // transposing keeps the determinant
		pivot := m.At(j, j)
		det := s.det.Mul(aot.Where(row.Eq(j).Eq(col.Eq(j)), pivot, pivot.Neg()))
		// After a zero pivot, a third derivative would be finite and wrong. This term has none.
		kink := s.kink.Add(aot.Where(pivot.Eq(0), pivot.Pow(2.5).Mul(0), 0))
		return state{m.Sub(aot.Outer(aot.Where(i.Gt(j), quotient(column(m, j), pivot), 0), m.At(j))), det, kink}
	}, aot.Checkpoint())
	corner := func(r, c int) aot.Array { return last.m.At(n.Add(r), n.Add(c)) }
	return corner(0, 0).Mul(corner(1, 1)).Sub(corner(0, 1).Mul(corner(1, 0))).Mul(last.det).Add(last.kink)
}
