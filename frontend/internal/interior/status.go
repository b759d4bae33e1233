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
	restoring          aot.Array
	breach             aot.Array // the norm of the constraints' breaches at x
	goal               aot.Array // the breach at which restoring ends
	mostMu, mostMargin aot.Array
	// A run that may not have found a minimum is followed by one from nearby. doubted is the cost at its end, or its breach if it was restoring.
	doubted, strikes aot.Array
	wasFeasible      aot.Array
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
	breach, met := m.breach(w.c).Norm(), w.breach.Le(100)

	// A restoration starts where the objective's run is blocked. It goes on until it is well below where the last one ended, so that the two cannot cycle.
	restore := c.restoring.Not().And(is(blocked)).And(met.Not())
	goal := aot.Where(restore, aot.Minimum(c.goal, breach).Mul(restored), c.goal)
	resume := is(feasible).And(breach.Le(goal).Or(met))
	restoring := c.restoring.Or(restore).And(resume.Not())

	// Any other end is in doubt, unless it is a minimum that is not just the place in doubt again.
	value := aot.Where(c.restoring, breach, w.f)
	margin := aot.Where(c.restoring, value, magnitude(value)).Mul(math.Sqrt(m.Epsilon) * 100)
	lower, same := value.Lt(c.doubted.Sub(margin)), value.Sub(c.doubted).Abs().Le(margin)
	unproven := is(saddle).Or(is(level).And(w.iters.Eq(0)).And(m.scales.slope.Gt(0))).Or(same)
	doubt := stationary.And(c.restoring.Or(unproven)).Or(is(blocked).And(restore.Not()))
	strikes := aot.Where(doubt, aot.Where(lower, 1, c.strikes.Add(1)), c.strikes)
	retry := doubt.And(strikes.Le(mostStrikes))
	wasFeasible := c.wasFeasible.Or(met)

	status := firstOf(m.g.Full(aot.I32, Stalled),
		when{m.box.empty, Infeasible},
		when{is(undefined), NotFinite},
		when{is(outOfSteps), IterationLimit},
		when{retry.Or(restore).Or(is(feasible)), aot.Where(w.iters.Ge(m.MaxIter), int32(IterationLimit), int32(running))},
		when{stationary.And(c.restoring.Not()), Converged},
		when{stationary.And(wasFeasible.Not()), Infeasible})

	goesOn := status.Eq(running)
	next := w.iterate
	nudged := join(m.nudge(m.head(w.v), aot.Where(strikes.Eq(1), 1.0, -1.0)), m.tail(w.v))
	next.v, next.lambda = aot.Where(goesOn.And(retry), nudged, w.v), aot.Where(goesOn.Or(c.restoring), 0, w.lambda)
	switched := restoring.Ne(c.restoring)
	return course{
		iterate: next, restoring: restoring, breach: breach, goal: goal,
		mostMu:     aot.Where(restore, aot.Maximum(w.mu, 0), aot.Where(retry, math.Inf(1), c.mostMu)),
		mostMargin: aot.Where(retry, math.Inf(1), breach.Mul(0.01)),
		doubted:    aot.Where(switched, math.Inf(1), aot.Where(doubt, aot.Minimum(c.doubted, value), c.doubted)),
		strikes:    strikes, wasFeasible: wasFeasible,
		iters: w.iters.Add(goesOn.As(aot.I64)), status: status,
	}
}
