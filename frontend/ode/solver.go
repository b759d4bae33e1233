package ode

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A solver is all that an adaptive solve is given. Only the start, the given times and the model's parameters have derivatives.
type solver struct {
	model
	tolerance
	method       method
	start, given aot.Array
	times        aot.Array // as given, but held still
	span, limit  aot.Array
	fixedTimes   bool // whether they are sure to have no derivative
	// saysStiff is whether the solve gives up on a problem that is plainly too stiff for its method.
	saysStiff bool
}

// newSolver returns a solver that still lacks its start and its model.
func newSolver(m method, times aot.Array, s Settings) solver {
	fixed := adaptive.Fixed(times)
	times = aot.StopGradient(times)
	return solver{
		tolerance: newTolerance(times, s), method: m, times: times, span: times.Max().Sub(times.Min()),
		limit: common.Setting(times.Graph(), aot.I64, s.MaxSteps, 100_000), fixedTimes: fixed,
	}
}

// at returns s for x, which holds the start, the times and then m's parameters. Its start has glided to where the first time is held.
func (s solver) at(m model, x []aot.Array) solver {
	s.model, s.start, s.given = m.with(x[2:]), x[0], x[1]
	if !s.fixedTimes {
		t := s.times.At(0)
		s.start = s.place(s.segmentAt(t), t, s.start, nil).resumed(lag(s.given.At(0)))
	}
	s.unit = unitOf(slices.Concat([]aot.Array{s.start}, s.params))
	return s
}

func (s solver) implicit() bool {
	_, is := s.method.(rodas)
	return is
}

// firstOutput returns the number of the first time at which the state is not just the start. A stop may come at time 0.
func (m model) firstOutput() int {
	if m.hasStops {
		return 0
	}
	return 1
}

// solve returns the outputs, which are the states from firstOutput on, and then the number of steps and the status.
func (s solver) solve() []aot.Array {
	type state struct {
		progress
		arrived aot.Array
	}
	going := func(now state) aot.Array { return now.arrived.Not().And(now.status.Eq(Done)) }
	last, outputs := aot.Scan(s.begin(), s.given.Slice(0, s.firstOutput(), s.times.Dim(0)), func(from progress, given aot.Array) (progress, aot.Array) {
		end := aot.StopGradient(given)
		now := aot.While(state{from, end.Graph().Zeros(aot.Bool)}, going, func(now state) state {
			next, made := s.advance(now.progress, from.time, end)
			return state{next, made.arrived}
		}).progress
		if s.fixedTimes {
			return now, now.ifDone(now.y)
		}
		return now, now.ifDone(s.place(now.segment, end, now.y, now.trails).stateAfter(s.outputLag(now.due, given)))
	})
	return []aot.Array{outputs, aot.Minimum(last.steps, s.limit), last.status}
}

// outputLag returns the lag of an output at the time t. It has none if an event has ended the solve.
func (m model) outputLag(due, t aot.Array) aot.Array {
	if m.endsAtEvent() {
		return aot.Where(due.Eq(nothingMore), 0, lag(t))
	}
	return lag(t)
}

// progress is how far a solve has got.
type progress struct {
	clock
	y, slope aot.Array
	segment  aot.Array // i64
	due      aot.Array // i32: what it must do next
	trails   []trail
	lookout  lookout
	damped   aot.Array // i64: see [solver.checkStiffness]
}

// What can be due.
const (
	aStep = iota
	anEvent
	aStop
	nothingMore // an event has ended the solve
)

func (s solver) begin() progress {
	t, g := s.times.At(0), s.times.Graph()
	segment := s.segmentAt(t)
	slope := s.slope.call(s.inside(segment)(t), s.start)
	now := progress{newClock(t, s.firstStep(slope)), s.start, slope, segment, g.Full(aot.I32, aStep), s.noTrails(), newLookout(t), g.Zeros(aot.I64)}
	return s.noticeStop(now)
}

// shortStep returns a length that is safe to start with, as a step may grow tenfold each time. The last time may be infinite.
func (s solver) shortStep() aot.Array { return aot.Minimum(s.span, 1e30).Mul(1e-4) }

// firstStep returns the length of the first step. That of an implicit method moves the state by no more than its allowance, since a
// Jacobian that is huge only at the start, as a root's is, would hide the error of a longer one. So does one that may
// end in an event, as the last time is then often far too late to say anything of the state's pace.
func (s solver) firstStep(slope aot.Array) aot.Array {
	if !s.implicit() && s.event == nil {
		return s.shortStep()
	}
	rate := greatestFinite(aot.StopGradient(change{s.start, s.start, slope, slope}).ratios(s.relative, s.absolute))
	return aot.Minimum(s.shortStep(), aot.Div(1, rate))
}

// A move is what one turn of a solve's loop did.
type move struct {
	h       aot.Array   // of a step that was accepted, or else 0
	bends   []aot.Array // for its curve
	arrived aot.Array   // whether the state is now that at the end
}

// noBends returns the bends of a move that is not a step.
func (s solver) noBends() []aot.Array {
	return slices.Repeat([]aot.Array{s.start.ZerosLike()}, s.method.bendCount())
}

// advance does what is due, on the way from the time origin to end.
func (s solver) advance(now progress, origin, end aot.Array) (progress, move) {
	if !s.pauses() {
		return s.try(now, origin, end)
	}
	type result struct {
		progress
		move
	}
	r := aot.Cond(now.due.Eq(aStep),
		func() result {
			next, made := s.try(now, origin, end)
			return result{next, made}
		},
		func() result {
			next := s.pause(now)
			arrived := next.time.Eq(end).And(next.rest.Eq(0)).Or(next.due.Eq(nothingMore))
			return result{next, move{end.ZerosLike(), s.noBends(), arrived}}
		})
	r.arrived = r.arrived.And(r.due.Eq(aStep).Or(r.due.Eq(nothingMore)))
	return r.progress, r.move
}

// try attempts one step.
func (s solver) try(now progress, origin, end aot.Array) (progress, move) {
	goal := end
	if s.hasStops {
		goal = aot.Minimum(end, aot.StopGradient(s.stop(now.segment)))
	}
	step := now.plan(goal, s.longest(now))
	inside := s.inside(now.segment)
	f := slopeInStep{s.slope, func(part aot.Array) aot.Array { return inside(now.within(step, part)) }}
	out := s.method.step(f, now.y, now.slope, step.h, s.tolerance)
	excess := end.ZerosLike()
	for _, miss := range out.misses {
		excess = aot.Maximum(excess, s.excess(change{now.y, out.y, now.slope, miss}))
	}
	excess = aot.Where(common.Finite(out.y).And(common.Finite(out.slope)), excess, math.NaN())

	next := now
	var accepted aot.Array
	if s.event == nil {
		next.clock, accepted = now.after(step, excess, origin, s.limit)
	} else {
		seen := s.survey(now, step, out)
		next.clock, accepted = now.after(step, aot.Maximum(excess, seen.excess), origin, s.limit)
		next, accepted = seen.react(now, next, accepted)
	}
	next.y, next.slope = aot.Where(accepted, out.y, now.y), aot.Where(accepted, out.slope, now.slope)
	next.trails = ir.Map(now.trails, func(t trail) trail { return common.Choose(accepted, t.after(step.h, now.y, out, s.tolerance), t) })
	if s.saysStiff {
		next = s.checkStiffness(next, step, out.damping, accepted)
	}
	arrived := accepted.And(step.final).And(goal.Eq(end))
	return s.noticeStop(next), move{aot.Where(accepted, step.h, 0), out.bends, arrived}
}
