package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Cholesky returns the lower triangular l for which l lᵀ is the symmetric part of a.
func Cholesky(a aot.Array) aot.Array {
	needSquare("Cholesky", a)
	factor := func(a aot.Array) aot.Array { return common.Builtin(ir.Cholesky, "nn", defineCholesky, a)[0] }
	return aot.CustomJVP(a, factor, func(a, l, da aot.Array) aot.Array {
		scale := headroom(a.Diagonal()).Sqrt()
		l, da = l.Mul(scale.Unsqueeze(1)), da.Mul(aot.Outer(scale, scale))
		// The tangent solves dl lᵀ + l dlᵀ = da. As a solution it has derivatives of every order.
		change := func(dl aot.Array) aot.Array {
			half := dl.Tril(0).Dot(l.Transpose())
			return half.Add(half.Transpose()).Tril(0)
		}
		return aot.LinearSolve(change, symmetric(da).Tril(0), tangentOf(l), cotangentOf(l)).Div(scale.Unsqueeze(1))
	})
}

// tangentOf returns the kernel that turns a change of a matrix into that of its factor l, and cotangentOf its transpose.
func tangentOf(l aot.Array) func(da aot.Array) aot.Array {
	return func(da aot.Array) aot.Array {
		return common.Builtin(ir.CholeskyTangent, "nn nn", defineTangent, l, da)[0]
	}
}

func cotangentOf(l aot.Array) func(dl aot.Array) aot.Array {
	return func(dl aot.Array) aot.Array {
		return common.Builtin(ir.CholeskyCotangent, "nn nn", defineCotangent, l, dl)[0]
	}
}

// defineCholesky builds lᵀ, a row at a time.
func defineCholesky(params []aot.Array) []aot.Array {
	scale := headroom(params[0].Diagonal()).Sqrt()
	a := params[0].Mul(aot.Outer(scale, scale))
	a = a.Add(a.Transpose()).Mul(0.5)
	upper := aot.For(a.Dim(0), a.ZerosLike(), func(j, upper aot.Array) aot.Array {
		row := a.At(j).Sub(column(upper, j).Dot(upper))
		return upper.Set(aot.Where(indices(a, 0).Ge(j), row.Div(row.At(j).Sqrt()), 0), j)
	})
	return []aot.Array{upper.Transpose().Div(scale.Unsqueeze(1))}
}

// defineTangent is l times the half of l⁻¹ da l⁻ᵀ.
func defineTangent(params []aot.Array) []aot.Array {
	l, unit, da := params[0], unitFactor(params[0]), params[1].Tril(0)
	inner := substituteLower(unit, substituteLower(l, da.Add(da.Tril(-1).Transpose())).Transpose())
	return []aot.Array{unit.Dot(half(inner)).Tril(0)}
}

// defineCotangent is the transpose of defineTangent.
func defineCotangent(params []aot.Array) []aot.Array {
	l, unit := params[0], unitFactor(params[0])
	inner := half(unit.Transpose().Dot(params[1].Tril(0)))
	whole := substituteUpper(l.Transpose(), substituteUpper(unit.Transpose(), inner).Transpose())
	return []aot.Array{whole.Tril(0).Add(whole.Transpose().Tril(-1))}
}

// half returns the lower triangle of a, with its diagonal halved.
func half(a aot.Array) aot.Array { return a.Tril(-1).Add(a.Diagonal().Mul(0.5).Diag()) }

// unitFactor divides l by its size. That cancels between two of the three l's in a derivative, and keeps their product in range.
func unitFactor(l aot.Array) aot.Array {
	roots := l.Diagonal().Sqrt()
	return l.Div(roots.Max().Mul(roots.Min()))
}
