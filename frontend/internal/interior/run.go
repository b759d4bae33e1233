package interior

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// The ways in which a run ends.
const (
	going      = iota
	minimum    // the conditions for a solution hold, and no curvature is negative
	level      // they hold exactly, as they do by symmetry, and some curvature is 0
	saddle     // they hold, and some curvature is negative
	blocked    // no step makes headway
	feasible   // a restoration has reduced the breach enough
	outOfSteps // MaxIter is reached
	diverged   // an unknown has run off to infinity
	undefined  // a value or a derivative is not finite
)

// patience is how many iterations in a row may gain nothing, or nearly meet the tolerances, before a run ends.
const patience = 10

// A walk is what changes with each iteration of a run.
type walk struct {
	iterate
	mu      aot.Array
	filter  filter
	shift   aot.Array // the last that was needed, or 0
	damping aot.Array // 0 unless restoring
	// best is the least of [progress]'s worst so far, and breach is its breach now.
	best, breach aot.Array
	// These count iterations in a row: that nearly met the tolerances, that gained nothing, and that promised nothing.
	nearly, idle, quiet aot.Array
	iters, end          aot.Array
}

// run iterates from the course's point until there is something to judge.
func (m method) run(c course) walk {
	start, mu := m.begin(c)
	p := m.newPhase(c, start.point)
	zero, none := m.g.Zeros(aot.F64), m.g.Zeros(aot.I64)
	first := walk{
		iterate: start, mu: mu, filter: emptyFilter(m.g), shift: zero, damping: aot.Where(p.restoring, firstDamping, zero),
		best: m.g.Const(math.Inf(1)), breach: zero, nearly: none, idle: none, quiet: none, iters: c.iters, end: m.g.Full(aot.I64, going),
	}
	return aot.While(first, func(w walk) aot.Array { return w.end.Eq(going) }, func(w walk) walk { return m.iterate(w, p) })
}

// iterate takes one step, or else ends the run.
func (m method) iterate(w walk, p phase) walk {
	w.lambda = aot.Where(p.restoring, m.residual(w.point).Div(p.breach), w.lambda)
	l := m.local(w.iterate, p)
	e := m.progress(w, l, p)
	w.breach, w.nearly = e.breach, streak(w.nearly, e.worst.Le(m.nearly()))
	solved := e.worst.Le(1).Or(w.nearly.Gt(patience))
	w.end = firstOf(w.end,
		when{common.Finite(w.f.Add(w.c.Sum()).Add(l.terms.Sum())).Not(), undefined},
		when{p.restoring.And(length(m.breach(w.c)).Le(p.breach.Mul(restored)).Or(e.breach.Le(1))), feasible},
		when{solved, going},
		when{common.Largest(m.head(w.v)).Gt(10 * farthest), diverged},
		when{w.iters.Ge(m.MaxIter), outOfSteps})
	return aot.Cond(w.end.Ne(going), func() walk { return w }, func() walk {
		w, mu := w, m.lowerMu(w.mu, e)
		// Scores for another μ mean nothing.
		w.mu, w.filter = mu, common.Choose(mu.Eq(w.mu), w.filter, emptyFilter(m.g))
		n := m.convexify(w, l, p, solved)
		return aot.Cond(solved, func() walk { return m.classify(w, l, n, e) }, func() walk { return m.advance(w, m.newSearch(w, l, n, p, e.noise), e) })
	})
}

// classify ends a run at a point where the conditions for a solution hold. It leaves a z only where the point presses against the bound.
func (m method) classify(w walk, l local, n newton, e progress) walk {
	// Iterations that approach a level minimum stop near the tolerance, far short of this. A linear problem has no other stationary points.
	exact := e.dual.Le(1e-6).And(m.g.Full(aot.I64, m.HessianRow.Dim(0)).Gt(0))
	w.end = firstOf(m.g.Full(aot.I64, minimum), when{n.convex.Not(), saddle}, when{n.shift.Gt(0).And(exact), level})
	w.z = aot.Where(m.presses(w, l, n), w.z, 0)
	return w
}

// advance takes the step that a search finds.
func (m method) advance(w walk, s search, e progress) walk {
	t := s.run()
	before := w.iterate
	w.iterate = common.Choose(t.accepted, m.take(w, t), before)
	w.filter = w.filter.with(s.start.tightened(), t.descends.Not())
	w.shift, w.damping = aot.Where(s.newton.shift.Gt(0), s.newton.shift, w.shift), redamp(w.damping, t)

	// Steps that are cut to a thousandth would take too long to get anywhere.
	const crawl = 1e-3
	gains := t.score.cost.Lt(s.start.cost.Sub(e.noise.cost)).Or(t.score.violation.Lt(s.start.violation.Mul(1 - crawl))).Or(e.worst.Lt(w.best.Mul(0.9)))
	w.idle, w.best = streak(w.idle, t.length.Lt(crawl).Or(gains.Not()).Or(m.strains(before, w.iterate).And(e.breach.Gt(1)))), aot.Minimum(w.best, e.worst)
	w.quiet = streak(w.quiet, s.slope.Abs().Le(e.noise.cost).And(s.newton.shift.Le(flat)).And(e.breach.Le(1).Or(s.phase.restoring)))
	futile := t.step.hopeless.And(t.score.violation.Gt(s.start.violation.Mul(0.9)))
	// An iterate that is nearly a solution, and cannot be improved, is judged as one by the next iteration.
	w.end = aot.Where(t.accepted.And(w.idle.Lt(patience)).And(futile.Not()).Or(w.nearly.Gt(0)), w.end, blocked)
	w.nearly, w.iters = aot.Where(t.accepted, w.nearly, patience), w.iters.Add(1)
	return w
}

// strains reports whether a step made the multipliers swell and brought the constraints no nearer to holding. Where they can almost
// be met but not quite, their give lets each such step score as a gain, and the multipliers would double until they overflowed.
func (m method) strains(from, to iterate) aot.Array {
	swell := common.Largest(to.lambda).Gt(common.Largest(from.lambda).Mul(1.5))
	return swell.And(m.residual(to.point).Abs().Sum().Gt(m.residual(from.point).Abs().Sum().Mul(0.99)))
}

// streak returns the number of times in a row that something has held, given the number before this time.
func streak(before, holds aot.Array) aot.Array { return aot.Where(holds, before.Add(1), 0) }

// A when is a case of firstOf.
type when struct {
	holds aot.Array
	then  aot.Operand
}

// firstOf returns the value of the first case that holds.
func firstOf(otherwise aot.Array, cases ...when) aot.Array {
	for _, c := range slices.Backward(cases) {
		otherwise = aot.Where(c.holds, c.then, otherwise)
	}
	return otherwise
}
