package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// GradientDescent minimises f from x0 by steps down the gradient, with a strong-Wolfe
// line search. It honours bounds.
func GradientDescent[X any](x0 X, s Settings, f func(X) aot.Array) Result[X] {
	m := memoryless("GradientDescent", func(p problem, m metric, at point) aot.Array { return m.apply(p.downhill(at)) })
	m.escape = followValley
	return minimize(x0, s, f, m)
}

// followValley returns a lower point some way along a narrow valley, or else the walk's own. On the floor
// of one, no step down the gradient shows a gain, however far off the minimum is. A few steps of L-BFGS find its direction.
func followValley(p problem, w walk) point {
	type state struct {
		point
		metric  metric
		history history
	}
	steps := aot.Where(w.trail.steepest.Le(p.tol(w.x)), int64(0), int64(2*historyLength))
	last := aot.For(steps, state{w.point, w.metric, newHistory(w.x)}, func(_ aot.Array, s state) state {
		next := p.search(s.point, quasiNewton(p, s.history, s.metric, s.point), w.value.Abs().Mul(math.Sqrt(common.Epsilon(w.x))))
		secant := p.secant(s.point, next)
		return state{next, s.metric.learn(secant), remember(s.history, secant)}
	})
	size := aot.Maximum(w.x.Abs(), aot.Minimum(w.trail.stride, 1))
	far := last.x.Sub(w.x).Abs().Gt(size.Mul(relativeTol(size))).Any()
	lower := last.value.Lt(w.value.Sub(w.value.Abs().Mul(relativeTol(size))))
	return common.Choose(far.And(lower), last.point, w.point)
}
