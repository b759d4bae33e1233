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
	solve := func(_, b aot.Array) aot.Array {
		shift := finiteOrZero(exponent(b.Abs().Max()))
		b = ldexp(b, shift.Neg())
		size := b.Square().Sum()
		first := descent{b.ZerosLike(), b, b, size, g.Ones(t), g.Zeros(aot.I64)}
		last := aot.While(first,
			func(d descent) aot.Array { return d.size.Gt(aim.Mul(size)).And(d.steps.Lt(limit)) },
			func(d descent) descent { return d.step(matvec) })
		return aot.Where(last.size.Le(accepted.Mul(size)), ldexp(last.x, shift.Add(exponent(last.gain))), math.NaN())
	}
	return common.SilentRoot(solve(b, b), func(x aot.Array) aot.Array { return matvec(x).Sub(b) }, solve, nil)
}

// A descent is the state of conjugate gradients on the matrix times gain.
type descent struct {
	x, residual, direction aot.Array
	size                   aot.Array // the residual's squared norm
	gain                   aot.Array // a power of two
	steps                  aot.Array
}

// step moves to the minimum along the direction. If the first product shows the matrix to be
// huge or tiny, it only sets the gain.
func (d descent) step(matvec func(aot.Array) aot.Array) descent {
	image := matvec(d.direction.Mul(d.gain))
	curvature := d.direction.Mul(image).Sum()
	// The range is cut in three, and the gain takes either end to the middle.
	far := common.ByPrecision(image, 0x1p40, 0x1p340)
	tiny := curvature.Abs().Lt(1 / far)
	retry := d.steps.Eq(0).And(d.gain.Eq(1)).And(tiny.Or(curvature.Abs().Lt(far).Not()))

	length := aot.Where(retry, 0, d.size.Div(curvature))
	residual := aot.Where(retry, d.residual, d.residual.Sub(image.Mul(length)))
	size := residual.Square().Sum()
	return descent{
		x:         d.x.Add(d.direction.Mul(length)),
		residual:  residual,
		direction: residual.Add(d.direction.Mul(aot.Where(retry, 0, size.Div(d.size)))),
		size:      size,
		gain:      aot.Where(retry, aot.Where(tiny, d.gain.Mul(far*far), d.gain.Div(far*far)), d.gain),
		steps:     aot.Where(retry, d.steps, d.steps.Add(1)),
	}
}
