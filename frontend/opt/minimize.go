package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// surveyPeriod is the most steps between surveys, or half of the steps so far if that is more. Unknowns in very
// different units make a solver crawl without ever stopping. A survey costs about as much as ten steps.
const surveyPeriod = 100

// A method finds search directions, and keeps a memory of type M to do so.
type method[M any] struct {
	name  string
	start func(x aot.Array) M
	// direction returns a step that is worth trying at its full length.
	direction func(p problem, memory M, m metric, at point) aot.Array
	// learn takes in a step that has been made.
	learn func(memory M, s secant) M
	// escape, if not nil, looks for a point that is lower than one that passes for a minimum.
	escape func(p problem, m metric, at point) point
	// dense says that there are few enough unknowns for a derivative to form the Hessian.
	dense bool
}

// memoryless returns a method whose direction depends on no earlier step, except through the metric.
func memoryless(name string, direction func(problem, metric, point) aot.Array) method[aot.None] {
	return method[aot.None]{
		name:      name,
		start:     func(aot.Array) aot.None { return aot.None{} },
		direction: func(p problem, _ aot.None, m metric, at point) aot.Array { return direction(p, m, at) },
		learn:     func(aot.None, secant) aot.None { return aot.None{} },
	}
}

// A descent is a line-search method at work on a problem. It takes steps until it meets the
// tolerance or makes no headway. In the second case a survey finds out why, and it may then go on.
type descent[M any] struct {
	problem
	method[M]
}

// A walk is what changes with each step of a descent.
type walk struct {
	point
	metric metric
	trail  trail
	iters  aot.Array
	idle   aot.Array // the number of steps in a row that have not lowered the value
	stuck  aot.Array // whether the last step went nowhere
}

// A stage is what changes with each survey.
type stage struct {
	walk
	record record
	noise  aot.Array // in the objective's value, as measured
	status aot.Array
}

// minimize runs a line-search method.
func minimize[X, M any](x0 X, s Settings, f func(X) aot.Array, m method[M]) Result[X] {
	start, unravel := flatten(m.name, x0)
	d := descent[M]{problem{s, newBox(s, x0, start), func(x aot.Array) aot.Array { return f(unravel(x)) }}, m}
	g, at := start.Graph(), d.at(d.project(start))
	none, trail := g.Zeros(aot.I64), d.newTrail(at)
	// The first step's scale is unknown, so it is at most 1 in each element.
	cautious := metric{start.OnesLike(), aot.Div(1, aot.Maximum(trail.steepest, 1))}
	first := stage{
		walk{at, cautious, trail, none, none, g.Zeros(aot.Bool)},
		newRecord(at.value), at.value.ZerosLike(), g.Full(aot.I32, running),
	}
	last := aot.StopGradient(aot.While(first, func(s stage) aot.Array { return s.status.Eq(running) }, func(s stage) stage {
		s.walk = d.advance(s)
		return d.judge(s)
	}))
	x := d.optimum(last.point, m.dense)
	return Result[X]{unravel(x), d.f(x), last.iters, last.status.Eq(Converged), last.status}
}

// sound reports whether a walk can go on.
func (w walk) sound() aot.Array {
	return common.Finite(w.value).And(common.Finite(w.trail.steepest))
}

// met reports whether the gradient meets the tolerance.
func (d descent[M]) met(w walk) aot.Array {
	small := w.trail.steepest.Le(d.tol(w.x))
	if d.Tol != nil {
		return small
	}
	return small.And(w.trail.ends(w.value))
}

// advance takes steps until there is something to judge. The method's memory starts afresh, as the units may have changed.
func (d descent[M]) advance(s stage) walk {
	type state struct {
		walk
		memory M
	}
	due, mostIdle := s.iters.Add(aot.Maximum(s.iters.Div(2), surveyPeriod)), s.record.patience()
	return aot.While(state{s.walk, d.start(s.x)}, func(w state) aot.Array {
		halt := d.met(w.walk).Or(d.exhausted(w.iters)).Or(w.stuck).Or(w.idle.Ge(mostIdle)).Or(w.iters.Ge(due))
		return w.sound().And(halt.Not())
	}, func(w state) state {
		noise := aot.Maximum(rounding(w.value), s.noise)
		next := d.search(w.point, d.direction(d.problem, w.memory, w.metric, w.point), noise)
		secant := d.secant(w.point, next)
		length := secant.step.Abs().Max()
		return state{walk{
			point:  next,
			metric: w.metric.learn(secant),
			trail:  d.arrive(w.trail.stepped(length), next),
			iters:  w.iters.Add(1),
			idle:   aot.Where(next.value.Lt(w.value.Sub(noise)), 0, w.idle.Add(1)),
			stuck:  length.Eq(0),
		}, d.learn(w.memory, secant)}
	}).walk
}

// judge gives the status of a walk that has halted.
func (d descent[M]) judge(s stage) stage {
	sound, met := s.sound(), d.met(s.walk)
	// An unknown that has never had a slope may be at a maximum. A Tol is doubted only if none has.
	doubtful := s.trail.untried.Or(met.Not())
	if d.Tol != nil {
		doubtful = aot.Where(met, s.trail.untried.And(s.trail.steepest.Eq(0)).And(s.trail.stride.Eq(0)), d.exhausted(s.iters).Not())
	}
	s.status = d.status(s.iters, sound, met, met.ZerosLike())
	s = aot.Cond(sound.And(doubtful), func() stage { return d.review(s, met) }, func() stage { return s })
	if d.escape == nil {
		return s
	}
	return aot.Cond(s.status.Eq(Converged).And(doubtful.Or(d.Tol == nil)), func() stage {
		lower := d.escape(d.problem, s.metric, s.point)
		found := lower.value.Lt(s.value)
		s := d.jump(s, lower, found)
		s.status = aot.Where(found, d.status(s.iters, sound, found.Not(), found.Not()), s.status)
		return s
	}, func() stage { return s })
}

// review surveys the unknowns, and either stops or prepares to go on. If the tolerance is met, only the untried are in doubt.
func (d descent[M]) review(s stage, met aot.Array) stage {
	found := d.survey(s.point, s.trail.whichUntried(s.point).Or(met.Not()), s.record.strikes, aot.Minimum(s.value, s.record.value))
	// A minimum at 0 has no digits to judge by, so there the way that has been come is the measure.
	negligible := aot.Minimum(s.trail.stride, 1).Mul(d.tol(s.x))
	arrived := s.trail.whichFallen(d.downhill(s.point).Abs()).And(found.distance.Le(negligible))
	s.record = s.record.add(found, found.best.value, arrived.Or(found.noisy()))
	// One survey is enough there, and has to be if no steps are left.
	size := largest(s.x)
	enough := s.record.out().Or(met.And(d.exhausted(s.iters))).Or(s.trail.fallen.And(size.Lt(negligible.Mul(d.tol(s.x)))))
	solved := s.record.settled.And(enough).And(met.Or(found.blind(size).Not()))

	stuck := s.stuck
	s.noise, s.metric = found.noise, s.metric.revise(found.units(), stuck)
	s = d.jump(s, found.best, found.moved)
	s.status = d.status(s.iters, s.sound(), solved, stuck.And(s.record.out()))
	return s
}

// jump moves to another point, if moved is true. It is a step like any other, though no line search led to it.
func (d descent[M]) jump(s stage, to point, moved aot.Array) stage {
	moved = moved.And(d.exhausted(s.iters).Not())
	s.point, s.iters = common.Choose(moved, to, s.point), s.iters.Add(moved.As(aot.I64))
	s.trail, s.idle, s.stuck = d.arrive(s.trail, s.point), s.idle.ZerosLike(), s.stuck.ZerosLike()
	return s
}
