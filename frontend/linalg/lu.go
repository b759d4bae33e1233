package linalg

import "github.com/aotc/aotc/frontend/aot"

// An lu is a matrix's rows, in the given order, as a product of triangles.
type lu struct {
	packed aot.Array // the upper one, and the lower one without its diagonal of ones
	order  aot.Array
	sign   aot.Array // of the permutation
}

// factorise eliminates with partial pivoting. The factors have no derivative.
func factorise(a aot.Array) lu { return aot.Call(aot.StopGradient(a), eliminate) }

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

func (f lu) lower() aot.Array { return f.packed.Tril(-1).Add(identity(f.packed)) }
func (f lu) upper() aot.Array { return f.packed.Triu(0) }

// divide applies the matrix's inverse to b. It is not to be differentiated.
func (f lu) divide(b aot.Array) aot.Array {
	return substitute(f.upper(), substitute(f.lower(), b.At(f.order), true), false)
}

func (f lu) divideTransposed(b aot.Array) aot.Array {
	return b.ZerosLike().Set(substitute(f.lower().Transpose(), substitute(f.upper().Transpose(), b, true), false), f.order)
}

// solve solves a x = b, where f is a's factors.
func (f lu) solve(a, b aot.Array) aot.Array {
	return aot.LinearSolve(a.Dot, b, f.divide, f.divideTransposed)
}

// solveBalanced solves a x = b, where f is the factors of a divided by s.
func (f lu) solveBalanced(s balance, a, b aot.Array) aot.Array {
	return s.linearSolve(a, b, f.divide, f.divideTransposed)
}

// Solve solves a x = b by LU factorisation with partial pivoting.
func Solve(a, b aot.Array) aot.Array {
	needSquare("Solve", a)
	needRightSide("Solve", a, b)
	s, scaled := balanced(a)
	return factorise(scaled).solveBalanced(s, a, b)
}

// Inverse returns the inverse of a. To apply it to a few vectors, Solve is faster and more accurate.
func Inverse(a aot.Array) aot.Array {
	needSquare("Inverse", a)
	return Solve(a, identity(a))
}
