package interior

import "github.com/aotc/aotc/frontend/aot"

// drag is the slope that the barrier gives an unknown with only one bound, away from that. Without
// it, one that has no other effect would be pushed to infinity. With it, it stops at a gap of 1/drag.
const drag = 1e-5

func (m method) drags(p phase) aot.Array {
	return aot.Where(p.restoring, 0, sides(m.box.inward).Mul(m.box.inward).Mul(drag))
}

// barrier returns what μ multiplies in the cost.
func (m method) barrier(gaps aot.Array, p phase) aot.Array {
	return gaps.Mul(m.drags(p)).Sub(gaps.Log()).Sum()
}

// barrierSlope returns the gradient of that.
func (m method) barrierSlope(gaps aot.Array, p phase) aot.Array {
	return sides(m.drags(p).Sub(aot.Div(1, gaps)).Mul(m.box.inward))
}

// finalMu returns a μ that is small enough for most solves to end with.
func (m method) finalMu() aot.Array { return m.Tol.Mul(m.objectiveUnit(m.scales.slope)).Div(10) }

// lowerMu returns the μ for the next step. It falls, faster and faster, as long as the iterate is near the barrier problem's solution.
func (m method) lowerMu(mu aot.Array, e errors) aot.Array {
	near := 10 // times μ
	const mostFalls = 8
	return aot.For(mostFalls, mu, func(i, mu aot.Array) aot.Array {
		centred := aot.Maximum(e.mostProduct.Sub(mu), mu.Sub(e.leastProduct)).Le(mu.Mul(near))
		// It goes below the tolerance's μ only if the iterate has been solved for that, and still fails the test.
		least := aot.Where(i.Eq(0).And(mu.Le(e.enoughMu.Mul(2))), e.enoughMu.Mul(1e-6), aot.Minimum(mu, e.enoughMu))
		lower := aot.Maximum(mu.Mul(aot.Minimum(mu.Sqrt(), 0.2)), aot.Where(mu.Le(e.enoughMu.Mul(2)), aot.Maximum(least, mu.Mul(0.1)), least))
		return aot.Where(centred.And(e.scaled.Le(mu.Mul(near))), aot.Minimum(lower, mu), mu)
	})
}
