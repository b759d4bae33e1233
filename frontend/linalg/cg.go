package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// CGSettings bounds ConjugateGradients. A nil field means its default. It may gain fields.
type CGSettings struct {
	// MaxIter is 100 plus 20 times the number of unknowns by default.
	MaxIter aot.Operand
	// Tol bounds the norm of the residual, relative to b's. By default the solver goes
	// on to the precision of the type, and accepts half of its digits.
	Tol aot.Operand
}

// ConjugateGradients solves matvec(x) = b for a linear function that is symmetric and
// positive definite. b may have any shape. If the tolerance is not met, x is NaN.
func ConjugateGradients(matvec func(x aot.Array) aot.Array, b aot.Array, s CGSettings) aot.Array {
	common.NeedFloats("ConjugateGradients", b.DType())
	g, t, eps := b.Graph(), b.DType(), common.Epsilon(b)
	limit := common.Setting(g, aot.I64, s.MaxIter, b.Reshape(-1).Dim(0).Mul(20).Add(100))
	aim, accepted := common.Setting(g, t, s.Tol, eps).Square(), common.Setting(g, t, s.Tol, math.Sqrt(eps)).Square()
	return aot.LinearSolve(matvec, b, func(b aot.Array) aot.Array {
		type state struct{ x, residual, direction, size aot.Array }
		scale := b.Norm()
		b = quotient(b, scale)
		last := aot.While(state{b.ZerosLike(), b, b, b.Square().Sum()}, func(s state) aot.Array { return s.size.Gt(aim) }, func(s state) state {
			product := matvec(s.direction)
			step := s.size.Div(s.direction.Mul(product).Sum())
			residual := s.residual.Sub(product.Mul(step))
			size := residual.Square().Sum()
			return state{s.x.Add(s.direction.Mul(step)), residual, residual.Add(s.direction.Mul(size.Div(s.size))), size}
		}, aot.MaxSteps(limit))
		return aot.Where(last.size.Le(accepted), last.x.Mul(scale), math.NaN())
	}, nil)
}
