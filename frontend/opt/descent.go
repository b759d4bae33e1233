package opt

import "github.com/aotc/aotc/frontend/aot"

// GradientDescent minimises f from x0 by steps down the gradient, with a strong-Wolfe
// line search. It honours bounds.
func GradientDescent[X any](x0 X, s Settings, f func(X) aot.Array) Result[X] {
	// The memory is the inverse curvature along the last step, or 0 if that is not known.
	return minimize(x0, s, f, method[aot.Array]{
		name: "GradientDescent", curvature: 0.9,
		start: func(_ problem, x aot.Array) aot.Array { return x.Graph().Zeros(x.DType()) },
		direction: func(p problem, scale aot.Array, at point) aot.Array {
			return aot.Where(scale.Gt(0), p.downhill(at).Mul(scale), cautious(p.downhill(at)))
		},
		learn: func(_ problem, _ aot.Array, from, to point) aot.Array {
			step := to.x.Sub(from.x)
			curvature := step.Dot(to.grad.Sub(from.grad))
			return aot.Where(curvature.Gt(0), step.Dot(step).Div(curvature), 0)
		},
	})
}
