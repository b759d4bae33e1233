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
	// Their product is nearly 0, so one of the two is far the smaller, unless the derivative is one-sided.
	presses := last.z.Gt(last.gaps)
	held := m.box.fixed.Or(presses.At(0)).Or(presses.At(1))
	// The root is x and λ. These elements of it stay as they are.
	still := aot.Where(m.inHead(held), held, held.Not())
	at := join(m.head(last.v), last.lambda)

	bound := aot.Where(m.head(held), aot.Where(m.head(presses.At(1)), m.Upper, m.Lower), 0)
	whole := func(root aot.Array) aot.Array {
		root = aot.Where(still, at, root)
		return join(aot.Where(m.head(held), m.head(at).Add(bound.Sub(aot.StopGradient(bound))), m.head(root)), m.tail(root))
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
		entries := aot.Where(still.At(m.row).Or(still.At(m.col)), 0, l.entries)
		v, left := m.solve(m.factor(matrix{entries, still.As(aot.F64), m.floor(at.v, l, m.finalMu())}), b, fullAccuracy)
		// A right-hand side of zeros belongs to a result that is not used.
		sound := last.status.Eq(Converged).And(left.Le(math.Sqrt(m.Epsilon))).Or(b.Eq(0).All())
		return aot.Where(sound, v, math.NaN())
	}
	root := whole(common.SilentRoot(at, residual, solve, nil))
	multipliers = m.tail(root).Neg().Mul(m.scales.constraints).Div(m.scales.objective)
	return m.head(root), aot.Where(m.Inequality.And(multipliers.Le(0)), 0, multipliers)
}
