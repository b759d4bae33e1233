package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	// flat is the shift within which a curvature is not told from 0. It is well above what [system.factor] adds.
	flat = 1e-6
	// firstShift is the first to try if no earlier iteration needed one.
	firstShift = 1e-4
	// mostShifts is enough increases to pass any curvature that is not about to overflow.
	mostShifts = 60
)

// A newton is the linear system of one iteration.
type newton struct {
	factored
	stiffness aot.Array // Σ z/gap: the curvature that the barrier gives each unknown
	give      aot.Array
	shift     aot.Array // that was added to make the matrix convex
}

// convexify factorises the matrix with the least shift of H, among those that it tries, that makes the step lead
// downhill. At what seems to be a solution it tries only -flat, which only a strict minimum can bear, and flat.
func (m method) convexify(w walk, l local, p phase, solved aot.Array) newton {
	stiffness, give, floor := sides(w.z.Div(w.gaps)), m.give(w, p), m.floor(w.v, l, w.mu)
	// The steps may have led far from where the scales were measured, to where all curvatures are small. A shift must not hide them.
	unit := aot.Where(solved, aot.Minimum(common.Largest(m.head(floor)), 1), 1)
	attempt := func(shift aot.Array) newton {
		diagonal := m.condense(stiffness.Add(aot.Where(m.inHead(w.v), aot.Minimum(shift, shift.Mul(unit)).Add(w.damping), 0)), give)
		return newton{m.factor(matrix{l.entries, diagonal, floor}), stiffness, give, shift}
	}
	// The shift that served last is the best guide. It is tried a little smaller, so that it can fade. With no guide, the steps are long.
	known := w.shift.Gt(0)
	first := aot.Where(solved, flat, aot.Where(known, w.shift.Div(3), firstShift))
	growth := aot.Where(known, 8.0, 100.0)
	return aot.While(attempt(aot.Where(solved, -flat, 0.0)), func(n newton) aot.Array {
		return n.convex.Not().And(solved.Not().Or(n.shift.Lt(flat)))
	}, func(n newton) newton {
		return attempt(aot.Where(n.shift.Gt(0), n.shift.Mul(growth), first))
	}, aot.MaxSteps(mostShifts))
}

// condense returns the system's diagonal, given the curvature of each unknown. A slack's adds to the give of its constraint.
func (m method) condense(stiffness, give aot.Array) aot.Array {
	return aot.Where(m.inHead(stiffness), aot.Where(m.box.fixed, 1, stiffness), m.compliance(stiffness).Add(give).Neg())
}

// compliance returns how far each unknown moves under a unit force.
func (m method) compliance(stiffness aot.Array) aot.Array {
	return aot.Where(m.box.fixed, 0, aot.Div(1, stiffness))
}

// floor returns a curvature for each unknown that is in keeping with the problem's other numbers: with the
// forces on that unknown, and with the curvature of the rest. It need only be right to a few powers of ten.
func (m method) floor(v aot.Array, l local, mu aot.Array) aot.Array {
	typical := aot.Where(m.row.Eq(m.col), l.entries.Abs(), 0).Sum().Div(m.count(m.n))
	return l.terms.Add(typical.Add(mu).Div(magnitude(v))).Div(magnitude(v))
}
