package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
)

// optimum gives a minimum the derivatives that keep its gradient zero. An element
// that presses against a bound moves with the bound instead.
func (p problem) optimum(at point, solve symmetricSolver) aot.Array {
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
	return whole(common.SilentRoot(at.x, residual, func(x, b aot.Array) aot.Array { return solve(residual, x, b) }, nil))
}

// A symmetricSolver returns the v for which the Jacobian of f at x, which is symmetric, times v is b.
type symmetricSolver func(f func(aot.Array) aot.Array, x, b aot.Array) aot.Array

// direct forms the Jacobian.
func direct(f func(aot.Array) aot.Array, x, b aot.Array) aot.Array {
	return linalg.Solve(aot.Jacobian(x, f), b)
}

// iterative uses conjugate gradients. Their test is a norm, which would overlook an unknown in
// very different units from the rest. So if the metric shows that there are such, it scales them first.
func iterative(m metric) symmetricSolver {
	return func(f func(aot.Array) aot.Array, x, b aot.Array) aot.Array {
		times := func(v aot.Array) aot.Array {
			_, pullback := aot.VJP(x, f)
			return pullback(v)
		}
		uneven := m.units.Max().Gt(m.units.Min().Mul(common.ByPrecision(x, 1e2, 1e4)))
		units := equilibrate(times, x, uneven)
		scaled := func(v aot.Array) aot.Array { return times(v.Mul(units)).Mul(units) }
		return linalg.ConjugateGradients(scaled, b.Mul(units), linalg.CGSettings{}).Mul(units)
	}
}

// equilibrate returns factors for the rows and columns of a symmetric matrix that bring each row's
// norm near 1, or ones if that is not wanted. A product with scattered numbers estimates the norms.
func equilibrate(times func(aot.Array) aot.Array, like, wanted aot.Array) aot.Array {
	// Each full round halves the error in the exponents. As many again then average out the scatter.
	const fullRounds = 10
	places := like.Graph().Iota(aot.F64, like.Dim(0)).Add(1).Square()
	return aot.For(aot.Where(wanted, 2*fullRounds, 0), like.OnesLike(), func(round, factors aot.Array) aot.Array {
		scattered := places.Mul(round.As(aot.F64).Add(1)).Sin().As(like.DType())
		norms := orOne(times(scattered.Mul(factors)).Mul(factors).Abs())
		weight := aot.Div(1, aot.Maximum(round.Sub(fullRounds-1), 1).As(like.DType()))
		return factors.Mul(norms.Pow(weight.Mul(-0.5)))
	})
}
