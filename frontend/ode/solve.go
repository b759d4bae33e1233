package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Problem is an equation for [Solve]. Only Slope must be set. It may gain fields.
type Problem[Y any] struct {
	// Slope gives dy/dt.
	Slope func(t aot.Array, y Y) Y
	// Stiff chooses Rodas5P, an implicit method, in place of Dormand and Prince's. Each of its steps
	// factorises the Jacobian of Slope, which must therefore have a derivative.
	Stiff bool

	// An event is where Event, a scalar, falls through 0: from above it, to it or below. A jump
	// of the state is no such fall. Jump gives the state after an event. If Jump is nil, the state stays as it then was.
	Event func(t aot.Array, y Y) aot.Array
	Jump  func(t aot.Array, y Y) Y

	// Stops, if set, are known times, ascending, at which Slope may jump; at a stop itself it may have either side's value.
	// AtStop, if not nil, gives the state after stop i, an I64 from 0. An output at a stop's time is the state after it.
	// Stops before the first time or past the last are ignored. If there are stops, the call fails if the times fall.
	Stops  aot.Array
	AtStop func(i aot.Array, y Y) Y
}

// Solve integrates an equation that may be stiff, and may have events and stops. Steps end on each of the times.
//
// Derivatives take in the times of events and stops. Each is solved for with steps of its own, to the
// same tolerances, and is NaN if that fails. Steps and Status speak of Y alone.
func Solve[Y any](p Problem[Y], y0 Y, times aot.Array, s Settings) Result[Y] {
	p.check()
	sys := newSystem("Solve", p.Slope, y0, times)
	var m method = dormandPrince{}
	if p.Stiff {
		m = rodas{}
	}
	solver := newSolver(m, times, s)
	solver.saysStiff = !p.Stiff
	return sys.integrate(solver, p.model(sys))
}

func (p Problem[Y]) hasStops() bool { return common.IsSet(p.Stops) }

func (p Problem[Y]) check() {
	switch {
	case p.Slope == nil:
		common.Refuse("set it to the function that gives dy/dt", "Solve: the problem has no Slope")
	case p.Jump != nil && p.Event == nil:
		common.Refuse("set Event to a function that falls through 0 where the state is to jump", "Solve: the problem has a Jump but no Event")
	case p.AtStop != nil && !p.hasStops():
		common.Refuse("set Stops to the times at which it applies", "Solve: the problem has AtStop but no Stops")
	}
}

// model traces each of p's functions for the flat state of a system.
func (p Problem[Y]) model(s system[Y]) (m model) {
	t := s.times.At(0)
	m.firstTime = aot.StopGradient(t)
	m.slope = *m.lift(t, s.start, s.slope)
	if p.Event != nil {
		m.event = m.lift(t, s.start, func(t, y aot.Array) aot.Array {
			g := p.Event(t, s.unravel(y))
			if g.Rank() != 0 || g.DType() != t.DType() {
				common.Refuse("return one number; the Min of several falls through 0 when the first of them does", "Solve: Event must give one %s, not %s", t.DType(), g)
			}
			return g
		})
	}
	if p.Jump != nil {
		m.jump = m.lift(t, s.start, s.flat("Jump's result", p.Jump))
	}
	if p.AtStop != nil {
		m.atStop = m.lift(t.Graph().Zeros(aot.I64), s.start, s.flat("AtStop's result", p.AtStop))
	}
	if p.hasStops() {
		if p.Stops.Rank() != 1 || p.Stops.DType() != t.DType() {
			common.Refuse("give a vector of the times' type", "Solve: the stops must be a vector of %s, not %s", t.DType(), p.Stops)
		}
		m.addStops(p.Stops)
		aot.Assert(ascending(m.bounds()), "ode.Solve needs stops that are ascending, and not NaN")
		aot.Assert(ascending(s.times), "ode.Solve needs times that are ascending if there are stops")
	}
	return m
}

// ascending compares each element of a vector, which is not empty, with the next.
func ascending(x aot.Array) aot.Array {
	n := x.Dim(0)
	return x.Slice(0, 0, n.Sub(1)).Le(x.Slice(0, 1, n))
}
