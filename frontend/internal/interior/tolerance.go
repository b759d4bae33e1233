package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// roundings is the error to allow a sum, in units of ε times the sum of its terms' magnitudes.
const roundings = 4

// Noise is the rounding error to expect at an iterate. An error within it counts as none.
type noise struct{ gradient, constraints, cost aot.Array }

// terms returns, for each element of the Lagrangian's gradient and each constraint, the magnitude of what adds up to it.
func (m method) terms(at iterate, d model) aot.Array {
	return m.times(d.entries.Abs(), join(m.head(at.v), at.lambda).Abs()).Add(d.gradient.Abs())
}

func (m method) noise(w walk, terms aot.Array, p phase) noise {
	eps, constraints := roundings*m.Epsilon, m.tail(terms)
	gradient := aot.Where(m.inHead(terms), terms, 0).Add(sides(w.z))
	// An objective may be the small difference of large terms, as an expanded square is. xᵀHx stands for those,
	// but only up to a point: it is also large if x merely has a far origin, and the objective is exact.
	cancelled := aot.Minimum(m.head(terms.Mul(w.v.Abs())).Sum(), magnitude(w.f).Mul(1e4))
	// Each bound adds μ log(gap), which is some tens of μ.
	barrier := w.mu.Mul(w.v.Dim(0)).Mul(10)
	cost := aot.Where(p.restoring, p.breach, w.f.Abs()).Add(cancelled).Add(barrier).Add(constraints.Mul(w.lambda.Abs()).Sum())
	return noise{gradient.Mul(eps), constraints.Mul(eps), cost.Mul(eps)}
}

// beyond returns the magnitude of what noise does not explain.
func beyond(x, noise aot.Array) aot.Array { return aot.Maximum(x.Abs().Sub(noise), 0) }

// Tolerances are scaled bounds on the errors of a solution.
type tolerances struct{ gradient, constraints, cost aot.Array }

// tolerances applies Tol in the user's units. Unless it is Absolute, it follows the size of the problem where that is far from 1.
func (m method) tolerances(at point, d model, p phase) tolerances {
	s := m.scales
	gradient, constraints, cost := s.objective.Div(join(m.g.Ones(aot.F64, m.n), s.constraints)), s.constraints, s.objective
	if !m.Absolute {
		// How much the gradient and the constraints would change if x changed by all its magnitude.
		slopes := m.times(d.entries.Abs(), aot.Where(m.inHead(at.v), magnitude(at.v), 0)).Add(d.gradient.Abs())
		constraints = unit(s.constraints, m.tail(slopes), s.slopes)
		cost = unit(s.objective, common.Largest(m.head(slopes)), s.slope)
		// A small slope is not small if the unknown is large enough: -log x has no minimum.
		gradient = aot.Maximum(cost.Div(magnitude(at.v)), d.gradient.Abs())
		// The slopes of a small objective are not small if the unknowns are small too. A minimum of 0 gets a thousandth of the start's tolerance.
		size := aot.Maximum(at.f.Abs(), aot.Minimum(s.value, s.objective).Mul(1e-3))
		cost = aot.Where(s.value.Gt(0), aot.Minimum(cost, size.Mul(10)), cost)
	}
	// A restoration has multipliers of about 1, and a cost of about its breach.
	gradient, cost = aot.Where(p.restoring, aot.Div(1, magnitude(at.v)), gradient), aot.Where(p.restoring, aot.Minimum(p.breach, 1), cost)
	return tolerances{gradient.Mul(m.Tol), constraints.Mul(m.Tol), cost.Mul(m.Tol)}
}

// unit returns what Tol is a fraction of, for a function with a scale, and some scaled slopes now and near the start.
// That is the user's own unit, unless the slopes are so small as to make it too easy. They may
// vanish at a solution, so they count only down to a ten-thousandth of the start's, or a millionth of the user's unit.
func unit(scale, now, start aot.Array) aot.Array {
	least := aot.Minimum(start.Mul(1e-4), scale.Mul(1e-6))
	return aot.Where(start.Gt(0), aot.Minimum(scale, now.Clamp(least, start.Div(nudgeSize))), scale)
}
