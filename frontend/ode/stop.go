package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// The stops cut time into segments, and segment i ends at stop i. With no stops there is only segment 0.

// addStops gives m its last parameter.
func (m *model) addStops(stops aot.Array) {
	infinity := stops.Graph().Full(stops.DType(), math.Inf(1), 1)
	m.params, m.hasStops = append(m.params, aot.Concat(0, infinity.Neg(), stops, infinity)), true
}

// bounds returns the time at which each segment starts, and then +Inf.
func (m model) bounds() aot.Array { return m.params[len(m.params)-1] }

// stop returns the time at which a segment ends.
func (m model) stop(segment aot.Array) aot.Array { return m.bounds().At(segment.Add(1)) }

// segmentAt returns the segment in which a solve starts at the time t. A stop at t is still to come.
func (m model) segmentAt(t aot.Array) aot.Array {
	if !m.hasStops {
		return t.Graph().Zeros(aot.I64)
	}
	return aot.Maximum(aot.StopGradient(m.bounds()).SearchSorted(t).Sub(1), 0)
}

// margin returns how far from a stop a function may jump. The user may find the stop's time by one
// formula and test for it by another, as with first+i*period and (t-first)/period. F32 has few digits to spare.
func (m model) margin(stop aot.Array) aot.Array {
	return aot.Where(isFinite(stop), roundings(aot.Maximum(stop.Abs(), m.firstTime.Abs()), common.ByPrecision(stop, 4, 32)), 0)
}

// inside returns a function that keeps a time just within a segment, so that a slope which
// jumps at either end is seen from the right side. Its derivative is 1.
func (m model) inside(segment aot.Array) func(t aot.Array) aot.Array {
	if !m.hasStops {
		return func(t aot.Array) aot.Array { return t }
	}
	from, to := aot.StopGradient(m.bounds().At(segment)), aot.StopGradient(m.stop(segment))
	low, high := from.Add(m.margin(from)), to.Sub(m.margin(to))
	short := low.Gt(high)
	middle := from.Add(to.Sub(from).Mul(0.5))
	low, high = aot.Where(short, middle, low), aot.Where(short, middle, high)
	return func(t aot.Array) aot.Array { return clamped(t, low, high) }
}

// clamped is Clamp with a derivative of 1.
func clamped(t, low, high aot.Array) aot.Array {
	return aot.CustomJVP(t, func(t aot.Array) aot.Array { return t.Clamp(low, high) }, func(_, _, dt aot.Array) aot.Array { return dt })
}
