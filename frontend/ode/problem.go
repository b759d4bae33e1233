package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
)

// An equation is a slope with values for the floats that it captures.
type equation struct {
	f      adaptive.Func
	params []aot.Array
}

// newEquation traces slope for a state and a time like y and t.
func newEquation(slope func(t, y aot.Array) aot.Array, y, t aot.Array) equation {
	f, params := adaptive.Lift([]aot.Array{t, y}, func(args []aot.Array) []aot.Array { return []aot.Array{slope(args[0], args[1])} })
	return equation{f, params}
}

func (e equation) with(params []aot.Array) equation { return equation{e.f, params} }

func (e equation) slope(t, y aot.Array) aot.Array { return e.f.Call(e.params, t, y)[0] }

// A problem is all that an adaptive solve is given. Only the start and the parameters have derivatives.
type problem struct {
	equation
	tolerance
	start, times     aot.Array
	firstStep, limit aot.Array
}

// newProblem returns a problem that still lacks its start and its equation.
func newProblem(times aot.Array, s Settings) problem {
	return problem{
		tolerance: newTolerance(times, s), times: times,
		firstStep: times.Max().Sub(times.Min()).Mul(1e-4), // short, as a step may grow tenfold each time
		limit:     common.Setting(times.Graph(), aot.I64, s.MaxSteps, 100_000),
	}
}

// at returns p for x, which holds the start and then e's parameters.
func (p problem) at(e equation, x []aot.Array) problem {
	p.start, p.equation, p.unit = x[0], e.with(x[1:]), unitOf(x)
	return p
}

// solve returns the state at each time but the first, the number of steps and the status.
func (p problem) solve() []aot.Array {
	type state struct {
		progress
		arrived aot.Array
	}
	going := func(s state) aot.Array { return s.arrived.Not().And(s.status.Eq(Done)) }
	last, later := aot.Scan(p.begin(), p.times.Slice(0, 1, p.times.Dim(0)), func(from progress, end aot.Array) (progress, aot.Array) {
		now := aot.While(state{from, end.Graph().Zeros(aot.Bool)}, going, func(s state) state {
			next, step := p.try(s.progress, from.time, end)
			return state{next, step.accepted.And(step.final)}
		}).progress
		return now, now.ifDone(now.y)
	})
	return []aot.Array{later, aot.Minimum(last.steps, p.limit), last.status}
}

// progress is how far a solve has got.
type progress struct {
	clock
	y, slope aot.Array
}

func (p problem) begin() progress {
	return progress{newClock(p.times.At(0), p.firstStep), p.start, p.slope(p.times.At(0), p.start)}
}

// A trial is a step that has been tried.
type trial struct {
	stride
	slopes   []aot.Array
	accepted aot.Array
}

// try attempts one step of the way from the time origin to end.
func (p problem) try(now progress, origin, end aot.Array) (progress, trial) {
	step := now.plan(end)
	y, slopes, _ := stagesOf(p.equation, now.y, now.slope, step.h, func(node, y aot.Array) (aot.Array, aot.None) {
		return p.slope(now.within(step, node), y), aot.None{}
	})
	excess := aot.Where(common.Finite(y), p.excess(newChange(now.y, y, slopes, step.h)), math.NaN())
	next, accepted := now.after(step, excess, origin, p.limit)
	return common.Choose(accepted, progress{next, y, slopes[len(slopes)-1]}, progress{next, now.y, now.slope}), trial{step, slopes, accepted}
}
