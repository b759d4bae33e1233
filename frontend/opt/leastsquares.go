package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
)

// LeastSquares minimises the sum of the squares of the residuals, which may have any
// shape, by the Levenberg-Marquardt method in a scaled trust region. Value is that sum.
//
// It has converged when a Gauss-Newton step would change the residuals by at most Tol of
// their norm, or when rounding leaves nothing to gain. With a Tol, it is also enough that
// the step would change each unknown by at most Tol of both its size and its distance from
// x0. Iters counts the steps tried. It refuses bounds.
func LeastSquares[X any](x0 X, s Settings, residuals func(X) aot.Array) Result[X] {
	start, unravel := flatten("LeastSquares", x0)
	f := flatResiduals(residuals, unravel)
	last := fit{"LeastSquares", s, f, false}.run(start)
	// In this unit, the Hessian that the derivatives need is in range whatever the residuals' own is.
	lengths := last.jacobian.Norm(0)
	unit := orOne(common.Largest(lengths).Sqrt().Mul(orOne(lengths).Min().Sqrt()))
	p := problem{f: func(x aot.Array) aot.Array { return f(x).Div(unit).Square().Sum() }}
	x := p.optimum(point{x: last.x, grad: last.x.ZerosLike()}, direct)
	return Result[X]{unravel(x), f(x).Square().Sum(), last.iters, last.status.Eq(Converged), last.status}
}

// flatResiduals returns the residuals as a function from vector to vector.
func flatResiduals[X any](residuals func(X) aot.Array, unravel func(aot.Array) X) func(aot.Array) aot.Array {
	return func(x aot.Array) aot.Array { return residuals(unravel(x)).Reshape(-1).As(x.DType()) }
}

// Root finds an x near x0 at which f, a tree like it, is zero. It takes Newton steps
// within LeastSquares's trust region. With a Tol, it has converged when no element of f
// exceeds that in magnitude; see [Settings]. Value is the sum of their squares. It refuses bounds.
func Root[X any](x0 X, s Settings, f func(X) X) Result[X] {
	start, unravel := flatten("Root", x0)
	flat := func(x aot.Array) aot.Array {
		y, _ := aot.Ravel(f(unravel(x)))
		return y
	}
	last := fit{"Root", s, flat, true}.run(start)
	x := common.SilentRoot(last.x, flat,
		func(x, b aot.Array) aot.Array { return linalg.Solve(aot.Jacobian(x, flat), b) },
		func(x, b aot.Array) aot.Array { return linalg.Solve(aot.Jacobian(x, flat).Transpose(), b) })
	return Result[X]{unravel(x), flat(x).Square().Sum(), last.iters, last.status.Eq(Converged), last.status}
}
