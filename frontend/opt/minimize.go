package opt

import "github.com/aotc/aotc/frontend/aot"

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
	escape func(p problem, w walk) point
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
	s.refuseMultipliers(m.name)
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
	solve := iterative(last.metric)
	if m.dense {
		solve = direct
	}
	x := d.optimum(last.point, solve)
	return Result[X]{unravel(x), d.f(x), last.iters, last.status.Eq(Converged), last.status}
}

// small reports whether the gradient is within the absolute tolerance.
func (d descent[M]) small(w walk) aot.Array { return w.trail.steepest.Le(d.tol(w.x)) }

// met reports whether the gradient meets all the tolerances.
func (d descent[M]) met(w walk) aot.Array {
	if d.Tol != nil {
		return d.small(w)
	}
	return d.small(w).And(w.trail.ends(w.value))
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
