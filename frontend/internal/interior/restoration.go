package interior

import "github.com/aotc/aotc/frontend/aot"

const (
	// restorationMu is the first μ of a restoration, as a fraction of the breach.
	restorationMu = 0.01
	// restored is the fraction of its breach at which a restoration ends.
	restored = 0.1
)

// A phase is what stays the same throughout a run.
//
// A run that is restoring ignores the objective, and minimises |c(x) - s|²/(2·give) with the barrier. With
// λ = (c(x) - s)/give, its Newton step has the usual matrix, with -give on the diagonal of the constraints' rows.
type phase struct {
	restoring aot.Array
	give      aot.Array // the breach at the start, so that λ starts at about 1; 0 unless restoring
	// No point may have a violation above most. Below small, a step can be asked to lower the cost.
	most, small aot.Array
}

func (m method) newPhase(c course, first point) phase {
	violation := aot.Maximum(m.residual(first).Abs().Sum(), 1)
	return phase{c.restoring, aot.Where(c.restoring, c.breach, 0), violation.Mul(1e4), violation.Mul(1e-4)}
}

// weight returns that of the objective.
func (p phase) weight() aot.Array { return p.restoring.Not().As(aot.F64) }

// damping returns the curvature that keeps a restoration's steps short in the directions that the constraints leave free.
func (p phase) damping(mu aot.Array) aot.Array {
	return aot.Where(p.restoring, mu.Div(p.give).Sqrt().Mul(1), 0)
}

// bestSlacks returns the s that minimises (c - s)²/(2·give) - μ log s.
func (p phase) bestSlacks(c, mu aot.Array) aot.Array {
	product := p.give.Mul(mu)
	larger := c.Square().Add(product.Mul(4)).Sqrt().Add(c.Abs()).Div(2)
	return aot.Where(c.Gt(0), larger, product.Div(larger))
}
