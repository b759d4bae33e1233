package linalg

import "github.com/aotc/aotc/frontend/aot"

// Cholesky returns the lower triangular l for which l lᵀ is the symmetric part of a.
func Cholesky(a aot.Array) aot.Array {
	needSquare("Cholesky", a)
	scale := headroom(a.Diagonal()).Sqrt()
	a = a.Mul(aot.Outer(scale, scale))
	return aot.CustomJVP(a.Add(a.Transpose()).Mul(0.5), func(a aot.Array) aot.Array {
		// This builds lᵀ, a row at a time.
		return aot.For(a.Dim(0), a.ZerosLike(), func(j, upper aot.Array) aot.Array {
			row := a.At(j).Sub(column(upper, j).Dot(upper))
			return upper.Set(aot.Where(indices(a, 0).Ge(j), row.Div(row.At(j).Sqrt()), 0), j)
		}).Transpose()
	}, func(_, l, da aot.Array) aot.Array {
		// dl is l times the lower triangle of l⁻¹ da l⁻ᵀ, with its diagonal halved.
		// Two of the three l's are divided by their size, which cancels, to keep that product in range.
		roots := aot.StopGradient(l.Diagonal().Sqrt())
		unit := l.Div(roots.Max().Mul(roots.Min()))
		inner := SolveLower(unit, SolveLower(l, da).Transpose())
		return unit.Dot(inner.Tril(-1).Add(inner.Diagonal().Mul(0.5).Diag()))
	}).Div(scale.Unsqueeze(1))
}
