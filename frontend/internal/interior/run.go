package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// The ways in which a run ends.
const (
	going      = iota
	minimum    // the conditions for a solution hold, and the curvature is positive
	level      // they hold, and some curvature is 0
	saddle     // they hold, and some curvature is negative
	blocked    // no step is acceptable
	feasible   // a restoration has reduced the breach enough
	outOfSteps // MaxIter is reached
	diverged   // an unknown has run off to infinity
	undefined  // a value or a derivative is not finite
)

// A walk is what changes with each iteration of a run.
type walk struct {
	iterate
	mu      aot.Array
	filter  filter
	shift   aot.Array // the last that was needed, or 0
	balance aot.Array
	iters   aot.Array
	nearly  aot.Array // the number of iterations in a row that have nearly met the tolerance
	short   aot.Array // the number of steps in a row that were cut very short
	breach  aot.Array // as in [errors]
	end     aot.Array
}

// run iterates from the course's point until there is something to judge.
func (m method) run(c course) walk {
	start, mu := m.begin(c)
	p := m.newPhase(c, start.point)
	zero, none := m.g.Zeros(aot.F64), m.g.Zeros(aot.I64)
	first := walk{start, mu, emptyFilter(m.g), zero, m.g.Ones(aot.F64), c.iters, none, none, zero, m.g.Full(aot.I64, going)}
	return aot.While(first, func(w walk) aot.Array { return w.end.Eq(going) }, func(w walk) walk { return m.iterate(w, p) })
}

// iterate takes one step, or else ends the run.
func (m method) iterate(w walk, p phase) walk {
	// Noise in the functions may keep the errors from their tolerance. They are good enough if they stay within this multiple of it for so many iterations.
	nearly, patience := 100.0, 10
	if m.Epsilon > 1e-10 {
		nearly = 10
	}
	w.lambda = aot.Where(p.restoring, m.residual(w.point).Div(p.give), w.lambda)
	d := m.model(m.head(w.v), p.weight(), w.lambda, m.g.Ones(aot.Bool))
	e := m.errors(w, d, p)
	w.breach, w.nearly = e.breach, aot.Where(e.worst.Le(nearly), w.nearly.Add(1), 0)
	solved := e.worst.Le(1).Or(w.nearly.Gt(patience))

	w.end = firstOf(w.end,
		when{common.Finite(w.f.Add(w.c.Sum()).Add(d.gradient.Sum()).Add(d.entries.Sum())).Not(), undefined},
		when{p.restoring.And(m.breach(w.c).Norm().Le(p.give.Mul(restored)).Or(e.breach.Le(1))), feasible},
		when{solved, going},
		when{common.Largest(m.head(w.v)).Gt(farthest * 10), diverged},
		when{w.iters.Ge(m.MaxIter), outOfSteps})
	return aot.Cond(w.end.Ne(going), func() walk { return w }, func() walk {
		w := w
		mu := m.lowerMu(w.mu, e)
		w.mu, w.filter = mu, common.Choose(mu.Eq(w.mu), w.filter, emptyFilter(m.g))
		n := m.convexify(w, d, p, solved)
		return aot.Cond(solved, func() walk {
			w := w
			w.end = firstOf(m.g.Full(aot.I64, saddle), when{n.shift.Lt(0), minimum}, when{n.convex, level})
			return w
		}, func() walk {
			w := w
			t, from := m.search(w, d, n, p, e)
			w.iterate = common.Choose(t.accepted, m.take(w, t.step, t.length, t.to), w.iterate)
			w.filter = w.filter.with(from.tightened(), t.descends.Not())
			w.shift = aot.Where(n.shift.Gt(0), n.shift, w.shift)
			w.iters = w.iters.Add(1)
			w.short = aot.Where(t.length.Lt(1e-3), w.short.Add(1), 0)
			// An iterate that is nearly a solution, and cannot be improved, is judged as one.
			w.end = aot.Where(t.accepted.And(w.short.As(aot.F64).Lt(15)).Or(w.nearly.Gt(0)), w.end, blocked)
			w.nearly = aot.Where(t.accepted, w.nearly, patience)
			return w
		})
	})
}

// A when is a case of firstOf.
type when struct {
	holds aot.Array
	then  aot.Operand
}

// firstOf returns the value of the first case that holds.
func firstOf(otherwise aot.Array, cases ...when) aot.Array {
	for i := len(cases) - 1; i >= 0; i-- {
		otherwise = aot.Where(cases[i].holds, cases[i].then, otherwise)
	}
	return otherwise
}
