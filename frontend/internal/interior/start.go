package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	// coldMu and coldMargin are μ and the distance from the bounds for a start that is not near a solution.
	coldMu, coldMargin = 0.1, 0.01
	// leastMargin is below the gaps of an earlier answer, so it leaves that as it is.
	leastMargin = 1e-14
)

// An iterate is a point with its multipliers.
type iterate struct {
	point
	lambda, z aot.Array
}

// begin returns the first iterate of a run, and its μ. The nearer that x is to a solution, the smaller is μ, and the
// less is x moved from its bounds. So an earlier answer makes a warm start, with no need to say that it is one.
func (m method) begin(c course) (iterate, aot.Array) {
	near := m.place(m.head(c.v), m.g.Const(leastMargin))
	e := m.estimate(near, c)
	mu := aot.Where(e.distance.Lt(math.Inf(1)), e.distance.Pow(2).Mul(0.1), coldMu)
	mu = aot.Minimum(aot.Maximum(mu, m.finalMu()), coldMu)
	mu = aot.Where(c.restoring, c.breach.Mul(restorationMu), aot.Minimum(mu, c.mostMu))
	// A bound with a multiplier has its gap on the central path, at μ/z. One with none is to be clear of the barrier's steep part.
	margin := aot.Minimum(mu.Div(aot.Maximum(e.z, mu.Sqrt())), aot.Minimum(c.mostMargin, coldMargin))
	margin = aot.Where(mu.Ge(coldMu), aot.Minimum(c.mostMargin, coldMargin), margin)
	at := m.place(m.head(near.v), aot.Maximum(margin, leastMargin))
	z := aot.Maximum(e.z, aot.Minimum(mu.Div(at.gaps), 1))
	z = aot.Where(mu.Ge(coldMu), aot.Maximum(z, 1), z)
	return iterate{at, e.lambda, aot.Where(m.box.has(), z, 0)}, mu
}

// place returns the point at x, with slacks that match the constraints, after moving both inside their bounds.
func (m method) place(x, margin aot.Array) point {
	margin = margin.BroadcastTo(m.box.inward.Shape()...)
	return aot.Call([2]aot.Array{x, margin}, func(a [2]aot.Array) point {
		x := m.inside(a[0], a[1])
		f, c := m.values(x)
		v, gaps := m.box.enter(join(x, c), a[1])
		return point{v, gaps, f, c}
	})
}

// An estimate is of the multipliers at a point.
type estimate struct {
	lambda, z aot.Array
	// distance is the sum of the errors in the conditions for a solution. A sum does not shrink as a problem's grid is refined.
	distance aot.Array
}

func (m method) estimate(at point, c course) estimate {
	d := m.model(m.head(at.v), m.g.Ones(aot.F64), at.c.ZerosLike(), m.g.Zeros(aot.Bool))
	lambda := aot.Cond(c.lambda.Ne(0).Any(), func() aot.Array { return c.lambda }, func() aot.Array { return m.fit(at, d) })
	pull := m.pull(d, lambda)
	// What is left of the gradient is an error, unless it presses against a bound that is near.
	z := aot.Maximum(pull.Mul(m.box.inward), 0)
	room := aot.Where(z.Gt(0), aot.Minimum(at.gaps, 1), 1)
	distance := pull.Abs().Mul(room.At(0)).Mul(room.At(1)).Sum().Div(aot.Maximum(common.Largest(d.gradient), 1)).Add(m.breach(at.c).Sum())
	// Huge multipliers come from gradients that are nearly dependent, and would only distort the first Hessian.
	most := 1e3
	usable := c.restoring.Not().And(common.Largest(lambda).Add(common.Largest(z)).Le(most).Or(distance.Lt(0.1)))
	return estimate{aot.Where(usable, lambda, 0), aot.Where(usable, z.Mul(aot.Div(1, at.gaps.Div(0.01).Square().Add(1))), 0), distance}
}

// fit returns the multipliers that make the Lagrangian's gradient least. An element of it counts for less as its unknown nears a bound, whose z can take it up.
func (m method) fit(at point, d model) aot.Array {
	near := 0.1 // the gap at which an element counts for half
	stiffness := sides(m.box.inward.Mul(near).Div(at.gaps).Square())
	a := m.factor(matrix{d.entries, m.condense(stiffness.Add(m.inHead(at.v).As(aot.F64)), m.g.Zeros(aot.F64)), at.v.ZerosLike()})
	return m.tail(m.solve(a, aot.Where(m.box.fixed, 0, d.gradient.Neg()), 1e-10).v)
}
