package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Progress says how far an iterate is from a solution, and from the barrier problem's.
type progress struct {
	noise noise
	// worst is the largest error as a multiple of its tolerance. dual is that of the gradient alone, and breach that of the constraints without their slacks.
	worst, dual, breach aot.Array
	// offPath is the largest scaled error in the barrier problem's gradient, or the sum of those in its constraints. One within its tolerance counts as 0.
	offPath aot.Array
	// leastProduct and mostProduct are the extremes of gap·z, and enoughMu is well within their tolerance.
	leastProduct, mostProduct, enoughMu aot.Array
}

// quietSteps is how many Newton steps in a row must promise less than the cost's noise before the
// gradient is taken to be noise too. If Newton's method were still converging, it would have finished by then.
const quietSteps = 5

func (m method) progress(w walk, l local, p phase) progress {
	noise, tol := m.noise(w, l.terms, p), m.tolerances(w.point, l.model, p)
	ratio := func(x, tol aot.Array) aot.Array { return common.Largest(x.Div(tol)) }
	outside := func(x, tol aot.Array) aot.Array { return aot.Where(x.Le(tol), 0, x) }
	significant := func(gradient aot.Array) aot.Array {
		return aot.Where(w.quiet.Ge(quietSteps), 0, beyond(gradient, noise.gradient))
	}

	gradient, r := l.pull.Sub(sides(w.z.Mul(m.box.inward))), m.residual(w.point)
	residual, products := beyond(r, noise.constraints).Mul(p.weight()), w.gaps.Mul(w.z)
	dual, most := ratio(significant(gradient), tol.gradient), common.Largest(products)
	// A residual times its multiplier is an error in the objective. It matters where the constraints are degenerate, and the multipliers huge.
	primal := aot.Maximum(ratio(residual, tol.constraints), ratio(residual.Mul(w.lambda), tol.cost.Mul(100)))

	// Multipliers that average over 100 make the gradient large without the point being any worse.
	multipliers := magnitude(w.z.Sum().Add(w.lambda.Abs().Sum()).Div(m.count(w.v.Dim(0))).Div(100))
	dragged := significant(gradient.Add(sides(m.drags().Mul(m.box.inward)).Mul(w.mu)))
	unmet := beyond(r.Sub(w.lambda.Mul(m.give(w, p))), noise.constraints)
	return progress{
		noise:        noise,
		worst:        aot.Maximum(aot.Maximum(primal, dual), most.Div(tol.cost)),
		dual:         dual,
		breach:       ratio(beyond(m.breach(w.c), noise.constraints), tol.constraints),
		offPath:      aot.Maximum(common.Largest(outside(dragged, tol.gradient)).Div(multipliers), outside(unmet, tol.constraints).Sum()),
		leastProduct: aot.Where(m.box.has(), products, w.mu).Min(),
		mostProduct:  most,
		enoughMu:     tol.cost.Div(10),
	}
}

// count returns a size that is fit to divide by.
func (m method) count(n aot.Dim) aot.Array { return magnitude(m.g.Full(aot.F64, n)) }

// nearly returns the multiple of the tolerances that is accepted from an iterate that cannot be improved.
func (m method) nearly() float64 {
	if m.Epsilon > 0x1p-52 {
		return 10 // the tolerance is loose already
	}
	return 100
}
