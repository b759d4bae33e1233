package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// stepAccuracy is the fraction of the right-hand side that a step may leave. It is too little to slow Newton's method, and one round often reaches it.
const stepAccuracy = 1e-6

// mostGrowth limits a step to a multiple of x, or of the constraints' residual. Where the curvature is about 0, as at an
// inflection, Newton's step has no meaningful length, and on a periodic function it would be accepted however far it led.
const mostGrowth = 100

// A step is a change to the unknowns and to λ.
type step struct {
	v, lambda aot.Array
	longest   aot.Array // the length at which it comes as near to a bound, or goes as far, as is allowed
	// hopeless says that the linearised constraints cannot be met. The change to λ is then huge, and means nothing.
	hopeless aot.Array
}

// direction returns the step that would bring the gradient of the barrier problem's Lagrangian, and a residual of the constraints, to 0.
func (m method) direction(w walk, n newton, gradient, residual aot.Array) step {
	return aot.Call(residual, func(residual aot.Array) step {
		inHead, compliance := m.inHead(w.v), m.compliance(n.stiffness)
		b := aot.Where(inHead, gradient, m.padded(residual).Add(gradient.Mul(compliance))).Neg()
		found, _ := m.solve(n.factored, b, stepAccuracy)
		dv, dlambda := aot.Where(inHead, found, found.Sub(gradient).Mul(compliance)), m.tail(found)
		// The sign is that the give takes up a good part of a residual that is far more than it is meant for.
		size := common.Largest(residual)
		hopeless := size.Gt(mostYield(w.mu).Mul(10)).And(common.Largest(dlambda).Mul(n.give).Gt(size.Div(10)))
		reach := aot.Maximum(magnitude(common.Largest(m.head(w.v))), size).Mul(mostGrowth)
		return step{dv, dlambda, aot.Minimum(longest(w.gaps, m.box.inward.Mul(dv), w.mu), reach.Div(common.Largest(m.head(dv)))), hopeless}
	})
}

// longest returns the largest length, up to 1, at which a step leaves part of each of some positive numbers.
// The part is a hundredth at first. It then shrinks with μ, so that the last steps are Newton's own.
func longest(positive, step, mu aot.Array) aot.Array {
	fraction := aot.Sub(1, mu.Clamp(1e-8, 0.01))
	return fraction.Div(aot.Maximum(step.Neg().Div(aot.Where(positive.Gt(0), positive, 1)).Max(), fraction))
}

// take returns the iterate that a trial leads to. z takes a step of its own length.
func (m method) take(w walk, t trial) iterate {
	dz := w.mu.Sub(w.z.Mul(m.box.inward).Mul(t.step.v)).Div(w.gaps).Sub(w.z)
	dz = aot.Where(m.box.has(), dz, 0)
	z := w.z.Add(dz.Mul(longest(w.z, dz, w.mu)))
	// The proof of convergence needs z to stay within some factor of μ/gap. It is wide enough not to matter otherwise.
	const spread = 1e10
	central := m.box.inward.Abs().Mul(w.mu).Div(t.to.gaps)
	z = z.Clamp(central.Div(spread), central.Mul(spread))
	lambda := aot.Where(t.step.hopeless, 0, w.lambda.Add(t.step.lambda.Mul(t.length)))
	// After a step that was cut short, λ lags far behind the z of its slack. H would then lack the inequality's curvature, and the next step be as bad.
	lags := m.Inequality.And(t.length.Lt(t.step.longest.Div(5)))
	return iterate{t.to, aot.Where(lags, w.mu.Mul(drag).Sub(m.tail(z.At(0))), lambda), z}
}
