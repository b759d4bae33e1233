package interior

import "github.com/aotc/aotc/frontend/aot"

// A newton is the linear system of one iteration.
type newton struct {
	factored
	stiffness aot.Array // Σ z/gap: the curvature that the barrier gives each unknown
	shift     aot.Array // that was added to make the matrix convex
}

// condense returns the system's diagonal, given the curvature of each unknown. A slack's becomes the give of its constraint.
func (m method) condense(stiffness, give aot.Array) aot.Array {
	return aot.Where(m.inHead(stiffness), aot.Where(m.box.fixed, 1, stiffness), m.compliance(stiffness).Add(give).Neg())
}

// compliance returns how far each unknown moves under a unit force.
func (m method) compliance(stiffness aot.Array) aot.Array {
	return aot.Where(m.box.fixed, 0, aot.Div(1, stiffness))
}

// floor returns the curvature to assume for each unknown, in the absence of any other.
func floor(v aot.Array) aot.Array { return aot.Div(1, magnitude(v).Square()) }

const (
	// flat is the shift within which a curvature cannot be told from 0. It is ten times what [system.factor] adds.
	flat = 1e-6
	// firstShift is the first to try if no earlier iteration needed one.
	firstShift = 1e-4
	// mostShifts is enough increases to pass any curvature that is not about to overflow.
	mostShifts = 60
)

// convexify factorises the matrix with the least shift of H, among those that it tries, that makes the step lead
// downhill. At what seems to be a solution it starts with a negative shift, which only a strict minimum can bear.
func (m method) convexify(w walk, d model, p phase, solved aot.Array) newton {
	stiffness := sides(w.z.Div(w.gaps))
	unit := m.inHead(w.v).As(aot.F64)
	attempt := func(shift aot.Array) newton {
		diagonal := m.condense(stiffness.Add(unit.Mul(shift.Add(p.damping(w.mu)))), p.give)
		return newton{m.factor(matrix{d.entries, diagonal, floor(w.v).Mul(w.balance)}), stiffness, shift}
	}
	// The shift that served last is the best guide. It is tried a little smaller, so that it can fade.
	known := w.shift.Gt(0)
	first := aot.Where(solved, flat, aot.Where(known, w.shift.Div(3), firstShift))
	growth := aot.Where(known, 8.0, 100.0)
	return aot.While(attempt(aot.Where(solved, -flat, m.g.Zeros(aot.F64))), func(n newton) aot.Array {
		return n.convex.Not().And(solved.Not().Or(n.shift.Lt(flat)))
	}, func(n newton) newton {
		return attempt(aot.Where(n.shift.Gt(0), n.shift.Mul(growth), first))
	}, aot.MaxSteps(mostShifts))
}

// A step is a change to the unknowns and to λ.
type step struct {
	v, lambda aot.Array
	longest   aot.Array // the length at which it comes as near to a bound as is allowed
	left      aot.Array
}

// direction returns the step that would bring the gradient of the barrier problem's Lagrangian, and a residual of the constraints, to 0.
func (m method) direction(w walk, n newton, gradient, residual aot.Array) step {
	return aot.Call(residual, func(residual aot.Array) step {
		inHead, compliance := m.inHead(w.v), m.compliance(n.stiffness)
		b := aot.Where(inHead, gradient, join(m.g.Zeros(aot.F64, m.n), residual).Add(gradient.Mul(compliance))).Neg()
		found := m.solve(n.factored, b, 1e-9)
		dv := aot.Where(inHead, found.v, found.v.Sub(gradient).Mul(compliance))
		return step{dv, m.tail(found.v), longest(w.gaps, m.box.inward.Mul(dv), boundaryFraction(w.mu)), found.left}
	})
}

// boundaryFraction returns how much of a gap, or of a z, one step may take. It nears 1, so that the last steps are Newton's own.
func boundaryFraction(mu aot.Array) aot.Array {
	return aot.Sub(1, mu.Clamp(1e-8, 0.01))
}

// take returns the iterate at the point that a step has led to. z takes a step of its own length.
func (m method) take(w walk, s step, length aot.Array, to point) iterate {
	dz := w.mu.Sub(w.z.Mul(m.box.inward).Mul(s.v)).Div(w.gaps).Sub(w.z)
	dz = aot.Where(m.box.has(), dz, 0)
	z := w.z.Add(dz.Mul(longest(w.z, dz, boundaryFraction(w.mu))))
	// The proof of convergence needs z to stay within some factor of μ/gap. It is wide enough not to matter otherwise.
	const spread = 1e10
	central := m.box.inward.Abs().Mul(w.mu).Div(to.gaps)
	return iterate{to, w.lambda.Add(s.lambda.Mul(length)), z.Clamp(central.Div(spread), central.Mul(spread))}
}
