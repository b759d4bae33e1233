package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// An lu is a matrix's rows, in the given order, as a product of triangles.
type lu struct {
	packed aot.Array // the upper one, and the lower one without its diagonal of ones
	order  aot.Array
	sign   aot.Array // of the permutation
}

// factorise eliminates with partial pivoting. The factors have no derivative.
func factorise(a aot.Array) lu {
	f := common.Builtin(ir.LU, "nn", func(params []aot.Array) []aot.Array { return eliminate(params[0]).arrays() }, a)
	return lu{f[0], f[1], f[2]}
}

func (f lu) arrays() []aot.Array { return []aot.Array{f.packed, f.order, f.sign} }

// factoriseBalanced returns a's balance, and the factors of a divided by that. An ordinary matrix is not copied.
func factoriseBalanced(a aot.Array) (balance, lu) {
	s, f := withBalance(a, func(scaled aot.Array) []aot.Array { return factorise(scaled).arrays() })
	return s, lu{f[0], f[1], f[2]}
}

func eliminate(a aot.Array) lu {
	i := indices(a, 0)
	return aot.For(a.Dim(0), lu{a, i, a.Graph().Ones(a.DType())}, func(j aot.Array, f lu) lu {
		best := aot.Where(i.Ge(j), column(f.packed, j).Abs(), -1).ArgMax(0)
		m, later := swap(f.packed, j, best), i.Gt(j)
		factors := quotient(column(m, j), m.At(j, j)).Unsqueeze(1)
		reduced := aot.Where(later, m.Sub(factors.Mul(m.At(j))), aot.Where(i.Eq(j), factors, m))
		return lu{aot.Where(later.Unsqueeze(1), reduced, m), swap(f.order, j, best), aot.Where(best.Eq(j), f.sign, f.sign.Neg())}
	})
}

// divide applies the matrix's inverse to b. It is not to be differentiated.
func (f lu) divide(b aot.Array) aot.Array {
	return substituteUpper(f.packed, substitute(ir.SolveUnitLower, f.packed, b.At(f.order)))
}

func (f lu) divideTransposed(b aot.Array) aot.Array {
	return b.ZerosLike().Set(substitute(ir.SolveUnitUpper, f.packed.Transpose(), substituteLower(f.packed.Transpose(), b)), f.order)
}

// solve solves a x = b, where f is a's factors.
func (f lu) solve(a, b aot.Array) aot.Array {
	return solveColumns(a, b, f.divide, f.divideTransposed)
}

// solveBalanced solves a x = b, where f is the factors of a divided by s.
func (f lu) solveBalanced(s balance, a, b aot.Array) aot.Array {
	return s.linearSolve(a, b, f.divide, f.divideTransposed)
}

// Solve solves a x = b by LU factorisation with partial pivoting.
func Solve(a, b aot.Array) aot.Array {
	needSystem("Solve", a, b)
	s, f := factoriseBalanced(a)
	return f.solveBalanced(s, a, b)
}

// Inverse returns the inverse of a. To apply it to a few vectors, Solve is faster and more accurate.
func Inverse(a aot.Array) aot.Array {
	needSquare("Inverse", a)
	return Solve(a, identity(a))
}
