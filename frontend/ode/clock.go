package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// An instant is a time in two parts, so that no step is lost in rounding, however late it is.
type instant struct {
	time aot.Array
	rest aot.Array // what rounding has left out of time
}

func (t instant) plus(h aot.Array) instant {
	moved := t.rest.Add(h)
	time := t.time.Add(moved)
	return instant{time, moved.Sub(time.Sub(t.time))}
}

// A clock chooses the steps of a solve, and knows when to give up. Nothing in it has a derivative.
type clock struct {
	instant
	length        aot.Array // of the step to try next
	steps, status aot.Array
	crawled       aot.Array // how many of the latest steps were too short to add to the time that has passed
}

func newClock(time, length aot.Array) clock {
	g := time.Graph()
	return clock{instant{time, time.ZerosLike()}, length, g.Zeros(aot.I64), g.Zeros(aot.I32), g.Zeros(aot.I32)}
}

// A stride is a step that a clock proposes.
type stride struct {
	h     aot.Array // negative if time falls
	to    instant
	final aot.Array // whether it gets to the end
	short aot.Array // whether anything but its error has limited it
}

// plan returns the next step toward end, which is no longer than longest.
func (c clock) plan(end, longest aot.Array) stride {
	left := end.Sub(c.time).Sub(c.rest)
	final := left.Abs().Le(longest)
	h := aot.Where(final, left, aot.Where(left.Lt(0), longest.Neg(), longest))
	return stride{h, common.Choose(final, instant{end, end.ZerosLike()}, c.plus(h)), final, final.Or(longest.Lt(c.length))}
}

// within returns the time that is the given part of the way through a step.
func (c clock) within(step stride, part aot.Array) aot.Array {
	return aot.Where(part.Eq(1), step.to.time, c.plus(step.h.Mul(part)).time)
}

const (
	// The error of a step goes as the fifth power of its length. The next aims a little under the
	// tolerance, and within the usual bounds on how fast a length may change.
	errorOrder, safety, leastFactor, greatestFactor = 5, 0.9, 0.2, 10
	// maxCrawled is enough steps to close in on a jump in the slope and get past it, which takes
	// about ten for each digit. Those at a singularity go on shrinking.
	maxCrawled = 200
)

// after judges a step whose error was excess times what is allowed, or NaN if it left the
// slope's domain. Time has been passing since origin.
func (c clock) after(step stride, excess, origin, limit aot.Array) (next clock, accepted aot.Array) {
	accepted = excess.Le(1)
	arrived := accepted.And(step.final)
	next.instant = common.Choose(accepted, step.to, c.instant)

	factor := aot.Where(common.Finite(excess), excess.Pow(-1.0/errorOrder).Mul(safety).Clamp(leastFactor, greatestFactor), leastFactor)
	// A step that was cut short says little of how long the next can be.
	next.length = aot.Maximum(aot.Minimum(step.h.Abs(), c.length).Mul(factor), aot.Where(accepted.And(step.short), c.length, 0))

	passed := c.time.Sub(origin).Abs()
	next.crawled = aot.Where(passed.Add(c.length).Gt(passed).Or(arrived), 0, c.crawled.Add(1))
	moving := arrived.Or(next.length.Gt(0).And(next.crawled.Lt(maxCrawled)))
	next.steps = c.steps.Add(1)
	next.status = aot.Where(next.steps.Gt(limit), StepLimit, aot.Where(moving, c.status, Stalled))
	return next, accepted
}

// ifDone returns x, unless the solve has failed. Then x and all its derivatives are NaN.
func (c clock) ifDone(x aot.Array) aot.Array {
	return x.Mul(aot.Where(c.status.Eq(Done), x.Graph().Ones(x.DType()), math.NaN()))
}
