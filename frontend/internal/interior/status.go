package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// The values of an [Answer]'s Status, which are package opt's.
const (
	running = iota - 1
	Converged
	IterationLimit
	Stalled
	NotFinite
	Infeasible
)

// mostStrikes is the number of restarts in a row that may gain nothing. It allows a nudge each way.
const mostStrikes = 2

// slightBreach is the multiple of their tolerance within which rounding may be all that keeps constraints from holding. They are then not called infeasible.
const slightBreach = 10

// A course is what changes with each run.
type course struct {
	// The last run's end, and the next one's start. That uses only x, and λ unless it is 0.
	iterate
	restoring aot.Array
	breach    aot.Array // the norm of the constraints' breaches at x
	goal      aot.Array // the breach at which restoring ends
	// A run that goes on from the last must not lose its progress by starting cold.
	mostMu, mostMargin aot.Array
	// A run that may not have found a minimum is followed by one from nearby. doubted is the cost at its end, or its breach if it was restoring.
	doubted, strikes aot.Array
	wasFeasible      aot.Array // whether a run has ended at a feasible point, which rules out Infeasible
	iters, status    aot.Array
}

func (m method) firstCourse() course {
	zero, none, no, inf := m.g.Zeros(aot.F64), m.g.Zeros(aot.I64), m.g.Zeros(aot.Bool), m.g.Const(math.Inf(1))
	zeros := m.scales.constraints.ZerosLike()
	lambda := zeros
	if common.IsSet(m.Guess) {
		lambda = m.Guess.Neg().Mul(m.scales.objective).Div(m.scales.constraints)
	}
	at := point{join(m.Start, zeros), m.box.inward.OnesLike(), zero, zeros}
	return course{
		iterate: iterate{at, lambda, m.box.inward.ZerosLike()}, restoring: no, breach: zero, goal: inf, mostMu: inf, mostMargin: inf,
		doubted: inf, strikes: none, wasFeasible: no, iters: none, status: m.g.Full(aot.I32, running),
	}
}

// ended reports whether a run ended in one of some ways.
func (w walk) ended(ways ...int) aot.Array {
	is := w.end.Eq(ways[0])
	for _, way := range ways[1:] {
		is = is.Or(w.end.Eq(way))
	}
	return is
}

// stationary reports whether a run ended where the conditions for a solution of its own problem hold.
func (w walk) stationary() aot.Array { return w.ended(minimum, level, saddle) }

// judge takes in the end of a run, and gives a status or sets up the next.
func (m method) judge(c course, w walk) course {
	breach, met := length(m.breach(w.c)), w.breach.Le(slightBreach)
	wasFeasible := c.wasFeasible.Or(met)

	// A restoration starts where the objective's run is blocked. It goes on until it is well below where the last one ended, so that the two cannot cycle.
	restore := c.restoring.Not().And(w.ended(blocked)).And(met.Not())
	goal := aot.Where(restore, aot.Minimum(c.goal, breach).Mul(restored), c.goal)
	resume := w.ended(feasible).And(breach.Le(goal).Or(met))
	restoring := c.restoring.Or(restore).And(resume.Not())

	d := m.doubt(c, w, aot.Where(c.restoring, breach, w.f), restore)
	status := firstOf(m.g.Full(aot.I32, Stalled),
		when{m.box.empty, Infeasible},
		when{w.ended(outOfSteps), IterationLimit},
		when{d.retry.Or(restore).Or(w.ended(feasible)), aot.Where(w.iters.Ge(m.MaxIter), int32(IterationLimit), int32(running))},
		when{w.ended(undefined), NotFinite},
		when{w.stationary().And(c.restoring.Not()), Converged},
		when{w.stationary().And(wasFeasible.Not()), Infeasible})

	goesOn, inf, next := status.Eq(running), math.Inf(1), w.iterate
	next.v = aot.Where(goesOn.And(d.retry), join(d.from, m.tail(w.v)), w.v)
	next.lambda = aot.Where(goesOn.Or(c.restoring), 0, w.lambda)
	return course{
		iterate: next, restoring: restoring, breach: breach, goal: goal,
		mostMu:     firstOf(c.mostMu, when{restore, w.mu}, when{d.retry, inf}),
		mostMargin: aot.Where(d.retry, inf, breach.Mul(coldMargin)),
		doubted:    aot.Where(restoring.Ne(c.restoring), inf, d.value),
		strikes:    d.strikes, wasFeasible: wasFeasible,
		iters: w.iters.Add(goesOn.As(aot.I64)), status: status,
	}
}

// A doubt says whether to try again from another x.
type doubt struct {
	retry, from    aot.Array
	value, strikes aot.Array // the course's next doubted and strikes
}

// doubt questions the end of a run, which has some value, unless a restoration is to follow.
// An end that may not be a minimum is in doubt, and stays so for as long as restarts come back to its value.
func (m method) doubt(c course, w walk, value, restore aot.Array) doubt {
	x := m.head(w.v)
	margin := aot.Where(c.restoring, value, magnitude(value)).Mul(m.Tol).Mul(m.nearly())
	lower, same := value.Lt(c.doubted.Sub(margin)), value.Sub(c.doubted).Abs().Le(margin)
	// A level place is suspect only if the solve started there, and the objective is not level all around.
	unmoved := x.Sub(m.Start).Abs().Le(magnitude(m.Start).Mul(flat)).All()
	suspect := w.ended(saddle).Or(w.ended(level).And(unmoved).And(m.scales.slope.Gt(0)))
	stuck := w.ended(blocked).And(restore.Not()).Or(w.ended(undefined).And(w.iters.Gt(0)))
	doubtful := w.stationary().And(c.restoring.Or(suspect).Or(same)).Or(stuck)

	strikes := aot.Where(doubtful, aot.Where(lower, 1, c.strikes.Add(1)), c.strikes)
	// The breach may have a local minimum where the objective led, and none on the way from the start.
	afresh := w.stationary().And(c.restoring).And(strikes.Eq(mostStrikes + 1))
	return doubt{
		retry:   doubtful.And(strikes.Le(mostStrikes)).Or(afresh),
		from:    aot.Where(afresh, m.Start, m.nudge(x, aot.Where(strikes.Eq(1), 1.0, -1.0))),
		value:   aot.Where(doubtful, aot.Minimum(c.doubted, value), c.doubted),
		strikes: strikes,
	}
}
