package opt

import "github.com/aotc/aotc/frontend/aot"

// historyLength is the number of steps that L-BFGS remembers.
const historyLength = 10

// A history is a ring of the latest steps, and of the changes in gradient over them.
type history struct {
	steps, changes aot.Array // [historyLength, n]
	weights        aot.Array // 1/(step·change) for each, or 0 for one that is of no use
	count          aot.Array // of all the steps so far
}

// LBFGS minimises f from x0 by the limited-memory BFGS method, with a strong-Wolfe
// line search. It honours bounds.
func LBFGS[X any](x0 X, s Settings, f func(X) aot.Array) Result[X] {
	return minimize(x0, s, f, method[history]{name: "LBFGS", start: newHistory, direction: quasiNewton, learn: remember})
}

func newHistory(x aot.Array) history {
	g := x.Graph()
	ring := g.Zeros(x.DType(), historyLength, x.Dim(0))
	return history{ring, ring, g.Zeros(x.DType(), historyLength), g.Zeros(aot.I64)}
}

// quasiNewton applies the inverse Hessian that the history implies, by the two-loop recursion.
func quasiNewton(p problem, h history, m metric, at point) aot.Array {
	type state struct{ direction, shares aot.Array }
	downhill, held := p.downhill(at), p.held(at)
	stored := aot.Minimum(h.count, historyLength)
	back := aot.For(stored, state{downhill, h.weights}, func(i aot.Array, s state) state {
		j := h.count.Sub(i).Sub(1).Rem(historyLength)
		share := h.steps.At(j).Dot(s.direction).Mul(h.weights.At(j))
		return state{aot.Where(held, 0, s.direction.Sub(h.changes.At(j).Mul(share))), s.shares.Set(share, j)}
	})
	direction := aot.For(stored, m.apply(back.direction), func(i, direction aot.Array) aot.Array {
		j := h.count.Sub(stored).Add(i).Rem(historyLength)
		share := back.shares.At(j).Sub(h.changes.At(j).Dot(direction).Mul(h.weights.At(j)))
		return aot.Where(held, 0, direction.Add(h.steps.At(j).Mul(share)))
	})
	return p.inward(at.x, direction)
}

// remember stores a step, or zeros if it is of no use. Every step takes a place, so that the
// solvers of a Vmap all use the same part of their rings.
func remember(h history, s secant) history {
	j, kept := h.count.Rem(historyLength), func(v aot.Array) aot.Array { return aot.Where(s.useful, v, 0) }
	return history{h.steps.Set(kept(s.step), j), h.changes.Set(kept(s.change), j), h.weights.Set(kept(aot.Div(1, s.curvature)), j), h.count.Add(1)}
}
