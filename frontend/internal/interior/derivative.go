package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// differentiable returns the last x and multipliers, with the derivatives that keep the conditions for a solution true.
// An unknown that presses against a bound moves with the bound, an inequality that presses
// acts as an equation, and any other keeps its multiplier. If the solve failed, they are NaN.
func (m method) differentiable(last course) (x, multipliers aot.Array) {
	converged, presses := last.status.Eq(Converged), last.z.Gt(0)
	// The root is x and λ. These elements of it stay as they are. After a failure none does, so that each gets the NaN.
	held := m.box.fixed.Or(presses.At(0)).Or(presses.At(1))
	still := aot.Where(m.inHead(held), held, held.Not()).And(converged)
	at := join(m.head(last.v), last.lambda)

	bound := aot.Where(m.head(held), aot.Where(m.head(presses.At(1)), m.Upper, m.Lower), 0)
	bound = aot.Where(converged, bound, m.Lower.Add(m.Upper))
	moves := aot.CustomJVP(bound, aot.Array.ZerosLike, func(_, _, change aot.Array) aot.Array { return change.Mul(aot.Where(converged, 1, math.NaN())) })
	whole := func(root aot.Array) aot.Array {
		return aot.Where(still, at, root).Add(join(moves, last.lambda.ZerosLike()))
	}
	lagrangian := func(root aot.Array) aot.Array {
		root = whole(root)
		f, c := m.Values(m.head(root))
		c = aot.Where(m.tail(still), 0, c)
		return f.Mul(m.scales.objective).Add(c.Mul(m.scales.constraints).Mul(m.tail(root)).Sum())
	}
	residual := func(root aot.Array) aot.Array { return aot.Where(still, root.Sub(at), aot.Grad(root, lagrangian)) }
	solve := func(_, b aot.Array) aot.Array {
		m, at := m.analysed(), last.iterate
		at.lambda = aot.Where(m.tail(still), 0, at.lambda)
		l := m.local(at, phase{restoring: m.g.Zeros(aot.Bool)})
		// These may be huge, as a square root's curvature is at its bound, so they must not count in the floor either.
		l.entries = aot.Where(still.At(m.row).Or(still.At(m.col)), 0, l.entries)
		v, left := m.solve(m.factor(matrix{l.entries, still.As(aot.F64), m.floor(at.v, l, m.finalMu())}), b, fullAccuracy)
		// A right-hand side of zeros belongs to a result that is not used.
		sound := converged.And(left.Le(math.Sqrt(m.Epsilon))).Or(b.Eq(0).All())
		return aot.Where(sound, v, math.NaN())
	}
	root := whole(common.SilentRoot(at, residual, solve, nil))
	multipliers = m.tail(root).Neg().Mul(m.scales.constraints).Div(m.scales.objective)
	// An inequality's is raised to 0 in a way that leaves its derivative. A multiplier of -0 becomes 0 too.
	wrong := multipliers.Eq(0).Or(m.Inequality.And(multipliers.Lt(0)))
	return m.head(root), multipliers.Sub(aot.StopGradient(aot.Where(wrong, multipliers, 0)))
}

// presses reports which bounds a solution presses against. Either the gap or z would go to 0 with μ, and Newton's step
// towards that shows which, whatever their units. Where two bounds leave no room, neither gap can close.
// But z is then large, and is not a mere trace among the terms of the gradient.
func (m method) presses(w walk, l local, n newton) aot.Array {
	closing := m.direction(w, n, sides(w.z.Mul(m.box.inward)), w.lambda.ZerosLike()).v.Mul(m.box.inward)
	return closing.Lt(w.gaps.Mul(-0.5)).Or(w.z.Gt(magnitude(aot.Where(m.inHead(w.v), l.terms, 0).Mul(1e-3))))
}
