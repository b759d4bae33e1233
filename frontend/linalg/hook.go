package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/hook"
	"github.com/aotc/aotc/ir"
)

// A JAX program calls these kernels by themselves, as LAPACK offers them, and a stiff solve uses one factorisation many times.
// They are shared as package aot shares its own.
func init() {
	hook.Linalg = hook.Factors[aot.Array]{
		LU:                func(a aot.Array) []aot.Array { return factorise(a).arrays() },
		Divider:           func(a aot.Array) func(aot.Array) aot.Array { return factorise(a).divide },
		SolveUnit:         solveUnit,
		CholeskyCotangent: choleskyCotangent,
	}
}

// solveUnit is SolveLower or SolveUpper for a triangle whose diagonal is taken as 1.
func solveUnit(t, b aot.Array, lower bool) aot.Array {
	whole, forward, transposed := t.Tril(-1), ir.SolveUnitLower, ir.SolveUnitUpper
	if !lower {
		whole, forward, transposed = t.Triu(1), transposed, forward
	}
	return solveColumns(whole.Add(identity(t)), b,
		func(b aot.Array) aot.Array { return substitute(forward, t, b) },
		func(b aot.Array) aot.Array { return substitute(transposed, t.Transpose(), b) })
}

// choleskyCotangent solves the transpose of the equation that Cholesky's tangent does.
func choleskyCotangent(l, dl aot.Array) aot.Array {
	change := func(da aot.Array) aot.Array { return symmetric(da.Tril(0)).Mul(2).Dot(l).Tril(0) }
	return symmetric(aot.LinearSolve(change, dl.Tril(0), cotangentOf(l), tangentOf(l)))
}
