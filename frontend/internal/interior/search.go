package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	// mostCorrections limits the second-order corrections of one step.
	mostCorrections = 4
	// mostTrials is enough halvings to take a step that is 10²⁰ times too long down to rounding.
	mostTrials = 120
)

// A trial is a step of some length, and what came of it.
type trial struct {
	step   step
	length aot.Array
	to     point
	score  score
	// accepted says that the step is to be taken, and descends that it is for the fall in cost alone.
	accepted, descends aot.Array
}

// A search looks along a Newton step for a point that the filter admits.
type search struct {
	method
	phase    phase
	from     walk
	noise    noise
	newton   newton
	gradient aot.Array // of the barrier problem's Lagrangian
	step     step
	start    score
	slope    aot.Array // of the cost along the step
}

func (m method) newSearch(w walk, l local, n newton, p phase, noise noise) search {
	push := m.barrierSlope(w.gaps).Mul(w.mu)
	s := search{method: m, phase: p, from: w, noise: noise, newton: n, gradient: l.pull.Add(push)}
	s.step = m.direction(w, n, s.gradient, s.unmet(w.point, w.lambda))
	s.start = s.score(w.point, w.lambda)
	yielding := w.lambda.Mul(s.step.lambda).Sum().Mul(n.give).Mul(p.weight())
	s.slope = aot.Where(p.restoring, l.pull, l.gradient).Add(push).Mul(s.step.v).Sum().Add(yielding)
	return s
}

// unmet returns the residual of the barrier problem's constraints.
func (s search) unmet(at point, lambda aot.Array) aot.Array {
	return s.residual(at).Sub(lambda.Mul(s.newton.give))
}

// score judges a point with some multipliers.
func (s search) score(at point, lambda aot.Array) score {
	give, mu := s.newton.give, s.from.mu
	most := mostYield(mu).Div(give)
	lambda = aot.Where(s.phase.restoring, s.residual(at).Div(give), lambda.Clamp(most.Neg(), most))
	cost := at.f.Mul(s.phase.weight()).Add(lambda.Square().Sum().Mul(give).Div(2)).Add(s.barrier(at.gaps).Mul(mu))
	return score{beyond(s.unmet(at, lambda), s.noise.constraints).Sum().Mul(s.phase.weight()), cost}
}

// move returns the point that a step leads to. A slack that is below its constraint is raised to it, which helps both parts of the score.
func (s search) move(dv aot.Array) point {
	v, gaps := s.box.advance(s.from.v, s.from.gaps, dv)
	f, c := s.values(s.head(v))
	slacks := aot.Where(s.phase.restoring, s.phase.bestSlacks(c, s.from.mu), aot.Maximum(s.tail(v), c))
	v = join(s.head(v), aot.Where(s.Inequality, slacks, 0))
	return point{v, aot.Where(s.box.has().And(s.inHead(v).Not()), v, gaps), f, c}
}

// turningLength returns the length beyond which the step promises so much of a fall in cost, beside the violation, that it must deliver
// some of it. The powers are Wächter and Biegler's. Near a solution, they ask that only of a step that is almost along the constraints.
func (s search) turningLength() aot.Array {
	length := s.start.violation.Pow(1.1).Div(s.slope.Abs().Pow(2.3))
	return aot.Where(s.slope.Lt(0).And(s.start.violation.Le(s.phase.small)), length, math.Inf(1))
}

// shortest returns the length at which to give up: well below where the linear model says that no step can be accepted, or where nothing moves.
func (s search) shortest() aot.Array {
	byCost := aot.Where(s.slope.Lt(0), s.start.violation.Mul(costMargin).Div(s.slope.Abs()), math.Inf(1))
	useful := aot.Minimum(aot.Minimum(byCost, s.turningLength()), violationMargin).Div(20)
	// An unknown at 0 could move by less and less for ever, so it counts as having a size.
	gaps := aot.Where(s.box.has(), s.from.gaps, math.Inf(1))
	size := aot.Minimum(s.from.v.Abs().Add(1e-8), aot.Minimum(gaps.At(0), gaps.At(1)))
	return aot.Maximum(useful, aot.Minimum(aot.Div(s.Epsilon, common.Largest(s.step.v.Div(size))), 0.5))
}

// try takes a step of some length, which stands for another length of the Newton step.
func (s search) try(step step, length, standsFor, turning aot.Array) trial {
	to := s.move(step.v.Mul(length))
	found := s.score(to, s.from.lambda.Add(step.lambda.Mul(length)))
	lenient := score{found.violation, found.cost.Sub(s.noise.cost)}
	descends := standsFor.Gt(turning)
	falls := lenient.cost.Le(s.start.cost.Add(s.slope.Mul(standsFor).Mul(costMargin)))
	better := aot.Where(descends, falls, lenient.beats(s.start.tightened()))
	sound := common.Finite(found.cost.Add(to.c.Sum())).And(found.violation.Le(s.phase.most))
	return trial{step, length, to, found, sound.And(better).And(s.from.filter.admits(lenient)), descends}
}

// run halves the step until it is accepted. But if the whole of it adds to the violation, the constraints' curvature
// may be all that is wrong. It then first tries corrected steps, which aim to remove the violation that was found too.
func (s search) run() trial {
	type state struct {
		trial
		aim     aot.Array // the residual that the last correction was to remove
		count   aot.Array // of the trials so far
		correct aot.Array // whether the next is a correction
		next    aot.Array // the length of the Newton step that the next stands for
	}
	w, no, shortest, turning := s.from, s.g.Zeros(aot.Bool), s.shortest(), s.turningLength()
	none := trial{s.step, s.step.longest, w.point, s.start, no, no}
	return aot.While(state{none, s.unmet(w.point, w.lambda), s.g.Zeros(aot.I64), no, s.step.longest}, func(t state) aot.Array {
		return t.accepted.Not().And(t.count.Eq(0).Or(t.next.Ge(shortest)))
	}, func(t state) state {
		left := s.unmet(t.to, w.lambda.Add(t.step.lambda.Mul(t.length)))
		aim := aot.Where(t.correct, t.aim.Mul(t.length).Add(left), t.aim)
		step := aot.Cond(t.correct, func() step { return s.direction(w, s.newton, s.gradient, aim) }, func() step { return s.step })
		found := s.try(step, aot.Where(t.correct, step.longest, t.next), t.next, turning)
		// Corrections go on only while they reduce the violation.
		now, before := found.score.violation, t.score.violation
		helps := aot.Where(t.count.Eq(0), now.Ge(before).And(now.Gt(0)), t.correct.And(now.Lt(before.Mul(0.99))))
		correct := helps.And(t.count.Lt(mostCorrections)).And(common.Finite(now))
		return state{found, aim, t.count.Add(1), correct, aot.Where(correct, t.next, t.next.Div(2))}
	}, aot.MaxSteps(mostTrials)).trial
}
