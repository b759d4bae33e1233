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

// judge takes in the end of a run, and gives a status or sets up the next.
func (m method) judge(c course, w walk) course {
	is := func(end int) aot.Array { return w.end.Eq(end) }
	stationary := is(minimum).Or(is(level)).Or(is(saddle))
	breach, met := length(m.breach(w.c)), w.breach.Le(m.nearly())

	// A restoration starts where the objective's run is blocked. It goes on until it is well below where the last one ended, so that the two cannot cycle.
	restore := c.restoring.Not().And(is(blocked)).And(met.Not())
	goal := aot.Where(restore, aot.Minimum(c.goal, breach).Mul(restored), c.goal)
	resume := is(feasible).And(breach.Le(goal).Or(met))
	restoring := c.restoring.Or(restore).And(resume.Not())

	// An end that may not be a minimum is in doubt, and stays so for as long as restarts come back to its value.
	value := aot.Where(c.restoring, breach, w.f)
	margin := aot.Where(c.restoring, value, magnitude(value)).Mul(m.Tol).Mul(m.nearly())
	lower, same := value.Lt(c.doubted.Sub(margin)), value.Sub(c.doubted).Abs().Le(margin)
	unmoved := m.head(w.v).Sub(m.Start).Abs().Le(magnitude(m.Start).Mul(flat)).All()
	unproven := c.restoring.Or(is(saddle)).Or(is(level).And(unmoved).And(m.scales.slope.Gt(0))).Or(same)
	doubt := stationary.And(unproven).Or(is(blocked).And(restore.Not())).Or(is(undefined).And(w.iters.Gt(0)))
	strikes := aot.Where(doubt, aot.Where(lower, 1, c.strikes.Add(1)), c.strikes)
	// The breach may have a local minimum where the objective led, and none on the way from the start.
	afresh := stationary.And(c.restoring).And(strikes.Eq(mostStrikes + 1))
	retry := doubt.And(strikes.Le(mostStrikes)).Or(afresh)
	wasFeasible := c.wasFeasible.Or(met)

	status := firstOf(m.g.Full(aot.I32, Stalled),
		when{m.box.empty, Infeasible},
		when{is(outOfSteps), IterationLimit},
		when{retry.Or(restore).Or(is(feasible)), aot.Where(w.iters.Ge(m.MaxIter), int32(IterationLimit), int32(running))},
		when{is(undefined), NotFinite},
		when{stationary.And(c.restoring.Not()), Converged},
		when{stationary.And(wasFeasible.Not()), Infeasible})

	goesOn, inf := status.Eq(running), math.Inf(1)
	next := w.iterate
	nudged := join(aot.Where(afresh, m.Start, m.nudge(m.head(w.v), aot.Where(strikes.Eq(1), 1.0, -1.0))), m.tail(w.v))
	next.v, next.lambda = aot.Where(goesOn.And(retry), nudged, w.v), aot.Where(goesOn.Or(c.restoring), 0, w.lambda)
	return course{
		iterate: next, restoring: restoring, breach: breach, goal: goal,
		mostMu:     firstOf(c.mostMu, when{restore, w.mu}, when{retry, inf}),
		mostMargin: aot.Where(retry, inf, breach.Mul(coldMargin)),
		doubted:    firstOf(c.doubted, when{restoring.Ne(c.restoring), inf}, when{doubt, aot.Minimum(c.doubted, value)}),
		strikes:    strikes, wasFeasible: wasFeasible,
		iters: w.iters.Add(goesOn.As(aot.I64)), status: status,
	}
}
