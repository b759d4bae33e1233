package ode

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Settings bounds an adaptive method. A nil field means its default. It may gain fields.
type Settings struct {
	// A step's error in each element is kept near AbsTol + RelTol |y|, and likewise in each
	// derivative that is taken. Both are 1e-8 for F64 and 1e-5 for F32 by default.
	RelTol, AbsTol aot.Operand
	// MaxSteps counts all the steps that are tried. It is 100,000 by default. A derivative has as many of its own.
	MaxSteps aot.Operand
}

// Result is the answer of an adaptive method. It may gain fields.
type Result[Y any] struct {
	Y      Y         // the state at each time, along a new first axis; NaN at those not reached
	Steps  aot.Array // i64: those tried for Y, whether or not they were accepted
	Status aot.Array // i32: Done, StepLimit or Stalled
}

// The values of Result.Status.
const (
	Done      = 0 // every time was reached
	StepLimit = 1 // MaxSteps steps were not enough
	Stalled   = 2 // the step became too small, as it does where f is not finite
)

// DormandPrince integrates dy/dt = f(t, y) by the adaptive Runge-Kutta method of order
// 5(4), which suits equations that are not stiff. Steps end on each of the times.
//
// Each derivative is solved for with steps of its own, to the same tolerances, and is NaN if that
// fails. Steps and Status speak of Y alone. A Callback in f that has results is made for those steps too.
func DormandPrince[Y any](f func(t aot.Array, y Y) Y, y0 Y, times aot.Array, settings Settings) Result[Y] {
	s := newSystem("DormandPrince", f, y0, times)
	e := newEquation(s.slope, s.start, times.At(0))
	silent := equation{e.f.Silent(), e.params}
	later, steps, status := silent.betweenTimes(s.start, times, func(start, times aot.Array) []aot.Array {
		p := problem{times: times, tolerance: newTolerance(times, settings), limit: common.Setting(times.Graph(), aot.I64, settings.MaxSteps, 100_000)}
		return adaptive.Solve(slices.Concat([]aot.Array{start}, e.params), adaptive.Method{
			Value:   func(x []aot.Array) []aot.Array { return p.at(e, x).solve() },
			Forward: func(x []aot.Array) []aot.Array { return p.at(silent, x).solve() },
			Adjoint: func(x, counts, dy, wanted []aot.Array) []aot.Array {
				return p.at(silent, x).adjoint(dy[0], counts[0], wanted[1:])
			},
		})
	})
	return Result[Y]{s.trajectory(later), steps, status}
}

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
	start, times, limit aot.Array
}

// at returns p for x, which holds the start and then e's parameters.
func (p problem) at(e equation, x []aot.Array) problem {
	p.start, p.equation, p.unit = x[0], e.with(x[1:]), unitOf(x)
	return p
}

// ends returns the times but the first.
func (p problem) ends() aot.Array { return p.times.Slice(0, 1, p.times.Dim(0)) }

// solve returns the state at each of the ends, the number of steps and the status.
func (p problem) solve() []aot.Array {
	last, later := aot.Scan(p.begin(), p.ends(), func(now progress, end aot.Array) (progress, aot.Array) {
		now, _ = advance(p, now, end, aot.None{}, func(none aot.None, _ trial) aot.None { return none })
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
	return progress{newClock(p.times.At(0), p.firstStep()), p.start, p.slope(p.times.At(0), p.start)}
}

// firstStep is short, as a step may grow tenfold each time.
func (p problem) firstStep() aot.Array { return p.times.Max().Sub(p.times.Min()).Mul(1e-4) }

// A trial is a step that has been tried.
type trial struct {
	from progress
	stride
	slopes   []aot.Array
	accepted aot.Array
}

// advance steps until it reaches end or fails. It has note add each trial to some notes.
func advance[N any](p problem, from progress, end aot.Array, notes N, note func(N, trial) N) (progress, N) {
	type state struct {
		progress
		notes   N
		arrived aot.Array
	}
	going := func(s state) aot.Array { return s.arrived.Not().And(s.status.Eq(Done)) }
	last := aot.While(state{from, notes, end.Graph().Zeros(aot.Bool)}, going, func(s state) state {
		step := s.plan(end)
		y, slopes := stagesOf(s.y, s.slope, step.h, func(node float64, y aot.Array) aot.Array { return p.slope(s.within(step, node), y) })
		excess := p.excess(newChange(s.y, y, slopes, step.h))
		excess = aot.Where(common.Finite(y), excess, math.NaN())
		next, accepted := s.after(step, excess, from.time, p.limit)
		now := common.Choose(accepted, progress{next, y, slopes[len(slopes)-1]}, progress{next, s.y, s.slope})
		return state{now, note(s.notes, trial{s.progress, step, slopes, accepted}), accepted.And(step.final)}
	})
	return last.progress, last.notes
}
