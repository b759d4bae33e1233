package opt

import "github.com/aotc/aotc/frontend/aot"

// GradientDescent minimises f from x0 by steps down the gradient, with a strong-Wolfe
// line search. It honours bounds.
func GradientDescent[X any](x0 X, s Settings, f func(X) aot.Array) Result[X] {
	return minimize(x0, s, f, memoryless("GradientDescent", func(p problem, m metric, at point) aot.Array {
		return m.apply(p.downhill(at))
	}))
}
