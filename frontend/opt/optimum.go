package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
)

// optimum gives a minimum the derivatives that keep its gradient zero. An element
// that presses against a bound moves with the bound instead.
func (p problem) optimum(at point, dense bool) aot.Array {
	held := p.held(at)
	whole := func(x aot.Array) aot.Array {
		if !p.bounded {
			return x
		}
		return aot.Where(held, p.project(at.x), x)
	}
	// For a held element the equation is x = at.x, which keeps the Jacobian symmetric.
	residual := func(x aot.Array) aot.Array {
		return aot.Where(held, x.Sub(at.x), aot.Grad(x, func(x aot.Array) aot.Array { return p.f(whole(x)) }))
	}
	return whole(aot.CustomRoot(at.x, residual, func(x, b aot.Array) aot.Array {
		if dense {
			return linalg.Solve(aot.Jacobian(x, residual), b)
		}
		return linalg.ConjugateGradients(func(v aot.Array) aot.Array {
			_, pullback := aot.VJP(x, residual)
			return pullback(v)
		}, b, linalg.CGSettings{})
	}, nil))
}
