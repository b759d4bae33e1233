package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	// coldMu, coldMargin and coldZ are μ, the distance from the bounds and z for a start that is not near a solution. They are Wächter and Biegler's.
	coldMu, coldMargin, coldZ = 0.1, 0.01, 1
	// mostReflection is the widest margin for a start that is outside its bounds: halfway to the other bound, if that is near.
	mostReflection = 0.5
	// warmDistance is the most at which a start counts as near. From further, a small μ leads to a worse local minimum more often than it saves a step.
	warmDistance = 0.3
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
	e := m.estimate(near, c.lambda)
	// One Newton step about squares the distance, and μ should not be what holds it back.
	mu := aot.Where(e.distance.Lt(warmDistance), aot.Maximum(e.distance.Square().Mul(coldMu), m.finalMu()), coldMu)
	mu = aot.Where(c.restoring, c.breach.Mul(restorationMu), aot.Minimum(mu, c.mostMu))
	cold := mu.Ge(coldMu)

	// Huge multipliers far from a solution come from gradients that are nearly dependent, and would only distort the first Hessian.
	usable := c.restoring.Not().And(common.Largest(e.lambda).Add(common.Largest(e.z)).Le(1e3).Or(cold.Not()))
	lambda, z := aot.Where(usable, e.lambda, 0), aot.Where(usable, e.z, 0)
	// A bound with a multiplier has its gap on the central path, at μ/z. One with none is to be clear of the barrier's steep part.
	margin := aot.Where(cold, m.coldMargins(m.head(c.v)), aot.Minimum(mu.Div(aot.Maximum(z, mu.Sqrt())), coldMargin))
	at := m.place(m.head(near.v), aot.Maximum(aot.Minimum(margin, c.mostMargin), leastMargin))
	// The margin may be too wide for the functions, as it is if the unknowns are tiny.
	at = common.Choose(common.Finite(at.f.Add(at.c.Sum())), at, near)
	z = aot.Maximum(z, aot.Where(cold, coldZ, aot.Minimum(mu.Div(at.gaps), coldZ)))
	return iterate{at, lambda, aot.Where(m.box.has(), z, 0)}, mu
}

// coldMargins puts an x that is outside a bound as far inside it, up to a point. Such a start is no sign that the
// bound will be active, and the first steps from beside it would tend to end at a minimum that the bound itself makes.
func (m method) coldMargins(x aot.Array) aot.Array {
	outside := m.box.gaps(join(x, m.tail(m.box.lower))).Neg().Div(m.box.units())
	return aot.Where(outside.Gt(coldMargin), aot.Minimum(outside, mostReflection), coldMargin)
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

// estimate fits multipliers to a point. It prefers a guess that is not 0 and is about as good: that knows which of several fits is meant.
func (m method) estimate(at point, guess aot.Array) estimate {
	d := m.model(m.head(at.v), m.g.Ones(aot.F64), at.c.ZerosLike(), m.g.Zeros(aot.Bool))
	// An error in the gradient is judged beside the gradient, or beside its change over a unit step if the point is near the objective's own minimum.
	bend := aot.Minimum(common.Largest(m.head(d.gradient).Sub(m.scales.gradient)), m.scales.slope).Div(nudgeSize)
	steep, breach := aot.Maximum(aot.Maximum(common.Largest(d.gradient), bend), 1e-100), m.breach(at.c).Sum()
	with := func(lambda aot.Array) estimate {
		// What is left of the gradient is an error, unless it presses against a bound that is near.
		pull := m.pull(d, lambda)
		z := aot.Maximum(pull.Mul(m.box.inward), 0)
		room := aot.Where(z.Gt(0), aot.Minimum(at.gaps, 1), 1)
		distance := pull.Abs().Mul(room.At(0)).Mul(room.At(1)).Sum().Div(steep).Add(breach)
		// A bound that is not near gets little of it.
		return estimate{lambda, z.Div(at.gaps.Div(coldMargin).Square().Add(1)), distance}
	}
	fitted := with(m.fit(at, d))
	if !common.IsSet(m.Guess) {
		return fitted
	}
	guessed := with(guess)
	return common.Choose(guessed.distance.Le(fitted.distance.Mul(2)).And(guess.Ne(0).Any()), guessed, fitted)
}

// fit returns the multipliers that make the Lagrangian's gradient least. An element of it counts for less as its unknown nears a bound, whose z can take it up.
func (m method) fit(at point, d model) aot.Array {
	stiffness := sides(m.box.inward.Div(at.gaps).Square()).Add(m.inHead(at.v).As(aot.F64))
	a := m.factor(matrix{d.entries, m.condense(stiffness, m.g.Zeros(aot.F64)), at.v.ZerosLike()})
	v, _ := m.solve(a, aot.Where(m.box.fixed, 0, d.gradient.Neg()), fullAccuracy)
	return m.tail(v)
}
