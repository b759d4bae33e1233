package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

func (f lu) det() wide {
	w := product(f.packed.Diagonal())
	return wide{w.mantissa.Mul(f.sign), w.exponent}
}

// LogDet returns the sign of a's determinant and the logarithm of its magnitude.
// They are 0 and -Inf for a singular matrix.
func LogDet(a aot.Array) (sign, logarithm aot.Array) {
	needSquare("LogDet", a)
	s, f := factoriseBalanced(a)
	pivots := f.packed.Diagonal()
	return pivots.Sign().Prod().Mul(f.sign), aot.CustomJVP(a,
		func(aot.Array) aot.Array { return pivots.Abs().Log().Sum().Add(s.total().Mul(math.Ln2)) },
		func(a, _, da aot.Array) aot.Array {
			return f.solveBalanced(s, a, identity(a)).Transpose().Mul(da).Sum()
		})
}

// Det returns the determinant of a. Its first two derivatives are right for a singular
// matrix too, and so are the higher ones unless the rank falls short by three or more,
// where they are NaN.
func Det(a aot.Array) aot.Array {
	needSquare("Det", a)
	s, f := factoriseBalanced(a)
	return aot.CustomJVP(a, func(aot.Array) aot.Array {
		det := f.det()
		return ldexp(det.mantissa, det.exponent.Add(s.total()))
	}, func(a, _, da aot.Array) aot.Array { return cofactors(s, a).Mul(da).Sum() })
}

// cofactors returns the gradient of a's determinant. Each is scaled back by itself, since it
// may fit where the determinant does not.
func cofactors(s balance, a aot.Array) aot.Array {
	_, shift, slopes := aot.ValueAndGradAux(ldexp(a, s.elements().Neg()), func(scaled aot.Array) (aot.Array, aot.Array) {
		det := blockDet(scaled)
		return det.mantissa, det.exponent
	})
	return ldexp(slopes, shift.Add(s.total()).Sub(s.elements()))
}

// blockDet is the determinant as that of a leading block, times that of its 2 by 2
// Schur complement. Complete pivoting leaves the two smallest pivots to the complement,
// which is never inverted, so the formula is smooth at a singular matrix. Two rows and
// columns of the identity in front ensure that there are two.
func blockDet(a aot.Array) wide {
	g, n := a.Graph(), a.Dim(0)
	p := completePivots(aot.StopGradient(a))
	m := a.At(p.rows.Unsqueeze(1), p.columns).Pad(0, 2, 0).Pad(1, 2, 0).Add(g.Ones(a.DType(), 2).Pad(0, 0, n).Diag())
	top, bottom := m.Slice(0, 0, n), m.Slice(0, n, n.Add(2))
	lead := top.Slice(1, 0, n)
	f := factorise(lead)
	whole := f.det()
	leadDet := aot.CustomJVP(lead,
		func(aot.Array) aot.Array { return whole.mantissa },
		func(lead, det, change aot.Array) aot.Array {
			return f.solve(lead, identity(lead)).Transpose().Mul(change).Sum().Mul(det)
		})
	s := bottom.Slice(1, n, n.Add(2)).Sub(bottom.Slice(1, 0, n).Dot(f.solve(lead, top.Slice(1, n, n.Add(2)))))
	det := s.At(0, 0).Mul(s.At(1, 1)).Sub(s.At(0, 1).Mul(s.At(1, 0))).Mul(leadDet).Mul(p.sign)
	// If the block is singular too, the first two derivatives are 0. This 0 has no third.
	total := a.Sum()
	flat := total.Sub(aot.StopGradient(total)).Pow(2.5).Mul(0)
	return wide{aot.Where(f.packed.Diagonal().Eq(0).Any(), flat, det), whole.exponent}
}

type pivoting struct{ rows, columns, sign aot.Array }

// completePivots returns the orders in which each step of elimination takes the largest element left.
func completePivots(a aot.Array) pivoting {
	type state struct {
		m aot.Array
		pivoting
	}
	i, n := indices(a, 0), a.Dim(0)
	return aot.For(n, state{a, pivoting{i, i, a.Graph().Ones(a.DType())}}, func(j aot.Array, s state) state {
		left := aot.Where(i.Ge(j).Unsqueeze(1).And(i.Ge(j)), s.m.Abs(), -1)
		row := left.Max(1).ArgMax(0)
		col := left.At(row).ArgMax(0)
		m := s.m.At(swap(i, j, row).Unsqueeze(1), swap(i, j, col))
		sign := aot.Where(row.Eq(j).Eq(col.Eq(j)), s.sign, s.sign.Neg())
		return state{m.Sub(aot.Outer(quotient(column(m, j), m.At(j, j)), m.At(j))), pivoting{swap(s.rows, j, row), swap(s.columns, j, col), sign}}
	}).pivoting
}
