package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	// restored is the fraction of its breach at which a restoration ends.
	restored = 0.1
	// restorationMu is the first μ of a restoration, as a fraction of the breach: the barrier must not outweigh that.
	restorationMu = 0.01
	// firstDamping is a tenth of the curvature that a scaled constraint with a breach of 1 has along its gradient.
	firstDamping = 0.1
)

// A phase is what stays the same throughout a run.
//
// A run that is restoring ignores the objective, and minimises |c(x) - s|²/(2·breach) with the barrier. That is
// the usual problem with a give of breach, and with the λ that fits the residual. So it takes the usual steps.
type phase struct {
	restoring aot.Array
	breach    aot.Array // at the start of a restoration, whose λ therefore starts at about 1
	// No point may have a violation above most. Below small, a step can be asked to lower the cost.
	most, small aot.Array
}

func (m method) newPhase(c course, first point) phase {
	// The limits are wide, as the filter does most of the work. Each constraint is allowed 1, so that they do not hold a large problem back.
	violation := magnitude(m.residual(first).Abs().Sum())
	return phase{c.restoring, c.breach, violation.Mul(100).Add(first.c.Dim(0)), violation.Mul(1e-4)}
}

// weight returns that of the objective.
func (p phase) weight() aot.Array { return p.restoring.Not().As(aot.F64) }

// give returns how far a constraint yields for each unit of its multiplier: the barrier problem asks for c(x) - s = give·λ,
// at a cost of give·λ²/2. Without that it would have no solution if the constraints left no room inside the
// bounds, and the multipliers would grow without end. With a give of 10⁻⁸μ they stop at about 10⁴. That is
// shared among the constraints, since along a chain of them, such as a trajectory, the yields add up.
func (m method) give(w walk, p phase) aot.Array {
	return aot.Where(p.restoring, p.breach, aot.Minimum(w.mu.Mul(1e-8).Div(m.count(w.c.Dim(0))), mostYield(w.mu).Div(common.Largest(w.lambda).Mul(2))))
}

// mostYield returns the most that a constraint may yield, outside a restoration. It vanishes with μ, so that it hides no infeasibility for long.
func mostYield(mu aot.Array) aot.Array { return mu.Sqrt().Mul(1e-3) }

// bestSlacks returns the s that minimises a restoration's cost, given c.
func (p phase) bestSlacks(c, mu aot.Array) aot.Array {
	product := p.breach.Mul(mu)
	c = c.Sub(product.Mul(drag))
	// s is the positive root of s² - cs = product, in the form that does not cancel.
	larger := c.Square().Add(product.Mul(4)).Sqrt().Add(c.Abs()).Div(2)
	return aot.Where(c.Gt(0), larger, product.Div(larger))
}

// redamp returns the next damping: the curvature that keeps a restoration's steps short in the directions that the
// constraints leave free. As in the Levenberg-Marquardt method, it falls after a whole step, and rises after one that was cut.
func redamp(damping aot.Array, t trial) aot.Array {
	return damping.Mul(aot.Where(t.length.Ge(t.step.longest), 0.25, 4.0))
}
