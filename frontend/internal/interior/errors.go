package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// roundings is the error to allow a sum, in units of ε times the sum of its terms' magnitudes.
const roundings = 4

// Errors say how far an iterate is from a solution.
type errors struct {
	pull aot.Array // see [method.pull]
	// noise is the rounding error to expect in each constraint, and costNoise that in the cost.
	noise, costNoise aot.Array
	// worst is the largest error as a multiple of its tolerance, and breach is that of the constraints alone.
	worst, breach aot.Array
	// scaled is the largest error that is not within its tolerance, in the units of μ, of the barrier problem's gradient and constraints.
	scaled aot.Array
	// leastProduct and mostProduct are the extremes of gap·z, and enoughMu is well within their tolerance.
	leastProduct, mostProduct, enoughMu aot.Array
}

// unit returns what Tol is a fraction of, for a scaled function with some slopes now and at the start. That is the
// user's own unit, unless the slopes are so small as to make it too easy. They may vanish at a solution, so there is a limit.
func (m method) unit(scale, now, start aot.Array) aot.Array {
	if m.Absolute {
		return scale
	}
	return aot.Where(start.Gt(0), aot.Minimum(scale, now.Clamp(start.Mul(1e-4), start.Mul(100))), scale)
}

func (m method) objectiveUnit(slope aot.Array) aot.Array {
	return m.unit(m.scales.objective, slope, m.scales.slope)
}

func (m method) errors(w walk, d model, p phase) errors {
	x, sizes := m.head(w.v), d.entries.Abs()
	// Rounding x and λ changes each element of the gradient, and each constraint, by about ε times this.
	terms := m.times(sizes, join(x, w.lambda).Abs())
	slopes := m.times(sizes, join(magnitude(x), w.lambda.ZerosLike()))
	noise := terms.Mul(roundings * m.Epsilon)
	beyond := func(x, noise aot.Array) aot.Array { return aot.Maximum(x.Abs().Sub(noise), 0) }

	rowTol := m.Tol.Mul(m.unit(m.scales.constraints, m.tail(slopes), m.scales.slopes))
	residual := aot.Where(p.restoring, 0, beyond(m.residual(w.point), m.tail(noise)))
	primal := common.Largest(residual.Div(rowTol))

	unit := aot.Where(p.restoring, aot.Minimum(p.give, 1), m.objectiveUnit(common.Largest(m.head(d.gradient.Abs().Add(slopes)))))
	pull := m.pull(d, w.lambda)
	gradient := pull.Sub(sides(w.z.Mul(m.box.inward)))
	gradientNoise := aot.Where(m.inHead(w.v), noise, 0).Add(d.gradient.Abs().Add(sides(w.z)).Mul(roundings * m.Epsilon))
	gradientNoise = aot.Where(p.restoring, m.times(sizes, join(x.ZerosLike(), m.tail(noise).Div(p.give))).Add(join(x.ZerosLike(), m.tail(noise).Div(p.give))), 0).Add(gradientNoise)
	gradientTol := m.Tol.Mul(unit).Div(join(x.OnesLike(), m.scales.constraints))
	if !m.Absolute {
		// A small slope is not small if the unknown is large enough: -log x has no minimum.
		gradientTol = m.Tol.Mul(aot.Maximum(aot.Where(p.restoring, 1, unit).Div(magnitude(w.v)), d.gradient.Abs()))
	}
	dual := common.Largest(beyond(gradient, gradientNoise).Div(gradientTol))

	products := w.gaps.Mul(w.z)
	least, most := aot.Where(m.box.has(), products, w.mu).Min(), common.Largest(products)

	// Large multipliers make the gradient large without the point being any worse.
	multipliers := aot.Maximum(w.z.Sum().Add(w.lambda.Abs().Sum()).Div(aot.Maximum(m.g.Full(aot.F64, w.v.Dim(0)), 1)).Div(100), 1)
	dragged := beyond(gradient.Add(sides(m.drags(p).Mul(m.box.inward)).Mul(w.mu)), gradientNoise)
	scaled := aot.Maximum(common.Largest(aot.Where(dragged.Le(gradientTol), 0, dragged)).Div(multipliers), common.Largest(aot.Where(residual.Le(rowTol), 0, residual)))

	// A sum of squares that nearly cancels has the rounding errors of its terms, which xᵀHx stands for.
	cancelled := aot.Minimum(m.head(terms).Add(m.head(d.gradient).Abs()).Mul(x.Abs()).Sum(), magnitude(w.f).Mul(1e4))
	costNoise := aot.Where(p.restoring, p.give, w.f.Abs()).Add(cancelled).Add(w.mu.Mul(w.v.Dim(0)).Mul(10)).Mul(roundings * m.Epsilon)
	return errors{
		pull: pull, noise: m.tail(noise), costNoise: costNoise,
		worst:  aot.Maximum(aot.Maximum(primal, dual), most.Div(m.Tol.Mul(unit))),
		breach: common.Largest(beyond(m.breach(w.c), m.tail(noise)).Div(rowTol)),
		scaled: scaled, leastProduct: least, mostProduct: most, enoughMu: m.Tol.Mul(unit).Div(10),
	}
}
