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
	// accepted says that the step is to be taken, and descends that it is for the fall in cost alone.
	accepted, descends aot.Array
}

// A search looks along a Newton step for a point that the filter admits.
type search struct {
	method
	phase  phase
	from   walk
	errors errors
	score  score
	slope  aot.Array // of the cost along the step
}

// score judges a point.
func (m method) score(at point, p phase, mu, noise aot.Array) score {
	r := m.residual(at)
	cost := aot.Where(p.restoring, r.Square().Sum().Div(p.give.Mul(2)), at.f).Add(m.barrier(at.gaps, p).Mul(mu))
	violation := aot.Maximum(r.Abs().Sub(noise), 0).Sum()
	return score{aot.Where(p.restoring, 0, violation), cost}
}

// move returns the point that a step leads to.
func (s search) move(dv aot.Array) point {
	v, gaps := s.box.advance(s.from.v, s.from.gaps, dv)
	f, c := s.values(s.head(v))
	slacks := aot.Where(s.phase.restoring, s.phase.bestSlacks(c, s.from.mu), s.tail(v))
	v = join(s.head(v), aot.Where(s.Inequality, slacks, 0))
	return point{v, aot.Where(s.box.has().And(s.inHead(v).Not()), v, gaps), f, c}
}

// aimsAtCost reports whether a step promises so much of a fall in cost, beside the violation, that it must deliver some of it.
// The powers are Wächter and Biegler's. They make this false near a solution unless the step is almost along the constraints.
func (s search) aimsAtCost(length aot.Array) aot.Array {
	return s.slope.Lt(0).And(s.score.violation.Le(s.phase.small)).And(length.Gt(s.turningLength()))
}

func (s search) turningLength() aot.Array {
	return s.score.violation.Pow(1.1).Div(s.slope.Abs().Pow(2.3))
}

// shortest returns the length below which the linear model says that no step can be accepted.
func (s search) shortest() aot.Array {
	byCost := s.score.violation.Mul(1e-8).Div(s.slope.Abs())
	byCost = aot.Where(s.score.violation.Le(s.phase.small), aot.Minimum(byCost, s.turningLength()), byCost)
	return aot.Where(s.slope.Lt(0), aot.Minimum(byCost, 1e-5), 1e-5).Mul(0.05)
}

// judge says whether to accept a point that stands for a length of the Newton step.
func (s search) judge(to point, found score, length aot.Array) (accepted, descends aot.Array) {
	finite := common.Finite(to.f.Add(found.cost).Add(found.violation))
	found.cost = found.cost.Sub(s.errors.costNoise)
	falls := found.cost.Le(s.score.cost.Add(s.slope.Mul(length).Mul(1e-8)))
	descends = s.aimsAtCost(length)
	progress := aot.Where(descends, falls, found.beats(s.score.tightened()))
	return finite.And(progress).And(s.from.filter.admits(found)).And(found.violation.Le(s.phase.most)), descends
}

// search halves the step until it is accepted. But if the whole of it adds to the violation, the constraints' curvature
// may be all that is wrong. It then first tries corrected steps, which aim to remove the violation that was found too.
func (m method) search(w walk, d model, n newton, p phase, e errors) (trial, score) {
	push := m.barrierSlope(w.gaps, p).Mul(w.mu)
	gradient, residual := e.pull.Add(push), m.residual(w.point)
	aim := residual.Sub(w.lambda.Mul(p.give))
	newton := m.direction(w, n, gradient, aim)
	s := search{m, p, w, e, m.score(w.point, p, w.mu, e.noise), aot.Where(p.restoring, e.pull, d.gradient).Add(push).Mul(newton.v).Sum()}
	// A step that changes nothing is no step.
	reach := common.Largest(newton.v.Div(aot.Minimum(w.v.Abs().Add(1e-8), aot.Where(m.box.has(), w.gaps, math.Inf(1)).Min(0))))
	shortest := aot.Maximum(s.shortest(), aot.Minimum(aot.Div(m.Epsilon, reach), 0.5))

	type state struct {
		trial
		aim, violation aot.Array // of the last step, and at its end
		count          aot.Array // of the trials so far
		correct        aot.Array // whether the next is a correction
		next           aot.Array // the length of the Newton step that the next stands for
	}
	no := m.g.Zeros(aot.Bool)
	first := state{trial{newton, newton.longest, w.point, no, no}, aim, s.score.violation, m.g.Zeros(aot.I64), no, newton.longest}
	last := aot.While(first, func(t state) aot.Array {
		return t.accepted.Not().And(t.count.Eq(0).Or(t.next.Ge(shortest)))
	}, func(t state) state {
		aim := t.aim.Mul(t.length).Add(m.residual(t.to))
		aim = aot.Where(t.correct, aim, t.aim)
		step := aot.Cond(t.correct, func() step { return m.direction(w, n, gradient, aim) }, func() step { return newton })
		length := aot.Where(t.correct, step.longest, t.next)
		to := s.move(step.v.Mul(length))
		found := m.score(to, p, w.mu, e.noise)
		accepted, descends := s.judge(to, found, t.next)
		helps := aot.Where(t.count.Eq(0), found.violation.Ge(t.violation).And(found.violation.Gt(0)), t.correct.And(found.violation.Lt(t.violation.Mul(0.99))))
		correct := helps.And(t.count.Lt(mostCorrections)).And(common.Finite(found.violation))
		return state{trial{step, length, to, accepted, descends}, aim, found.violation, t.count.Add(1), correct, aot.Where(correct, t.next, t.next.Mul(0.5))}
	}, aot.MaxSteps(mostTrials))
	return last.trial, s.score
}
