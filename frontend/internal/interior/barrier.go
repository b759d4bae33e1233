package interior

import "github.com/aotc/aotc/frontend/aot"

// drag is the slope that the barrier gives an unknown with only one bound, away from that. Without
// it, one that has no other effect would be pushed to infinity. With it, it stops at a gap of 1/drag.
const drag = 1e-5

// drags returns the drag on each gap.
func (m method) drags() aot.Array {
	return sides(m.box.inward).Mul(m.box.inward).Mul(drag)
}

// barrier returns what μ multiplies in the cost.
func (m method) barrier(gaps aot.Array) aot.Array {
	return gaps.Mul(m.drags()).Sub(gaps.Log()).Sum()
}

// barrierSlope returns the gradient of that.
func (m method) barrierSlope(gaps aot.Array) aot.Array {
	return sides(m.drags().Sub(aot.Div(1, gaps)).Mul(m.box.inward))
}

// finalMu returns a μ that is small enough for most solves to end with.
func (m method) finalMu() aot.Array {
	return m.Tol.Mul(unit(m.scales.objective, m.scales.slope, m.scales.slope)).Div(10)
}

// lowerMu returns the μ for the next step. It falls for as long as the iterate is near the barrier problem's solution:
// by a factor of 5 at first, and then to the power 1.5, which is about as fast as one Newton step can follow.
func (m method) lowerMu(mu aot.Array, e progress) aot.Array {
	const (
		near      = 10 // times μ
		mostFalls = 8  // from coldMu to below any tolerance
	)
	lower := aot.For(mostFalls, mu, func(_, mu aot.Array) aot.Array {
		errors := aot.Maximum(aot.Maximum(e.mostProduct.Sub(mu), mu.Sub(e.leastProduct)), e.offPath)
		next := mu.Mul(aot.Minimum(mu.Sqrt(), 0.2)).Clamp(e.enoughMu, mu)
		return aot.Where(errors.Le(mu.Mul(near)), next, mu)
	})
	// If the last barrier problem is solved and the true one is not, the constraints' give or the drag is to blame. Those fade with μ.
	spent := mu.Le(e.enoughMu.Mul(2)).And(e.offPath.Eq(0)).And(e.mostProduct.Le(mu.Mul(near))).And(mu.Gt(e.enoughMu.Mul(1e-30)))
	return aot.Where(spent, mu.Div(100), lower)
}
