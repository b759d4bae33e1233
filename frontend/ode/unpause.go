package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
)

// The adjoint goes back through an output or a pause by undoing each of its parts in turn. It is written
// out, and not left to a VJP, so that each costs only the elements of a table that it reads.

// cotangents are those of the state, the times and all the model's parameters.
type cotangents struct {
	w, times aot.Array
	sums     []sum
}

// plus adds weighted rates to the sums of f's parameters.
func (c cotangents) plus(f function, rates []rate, weight aot.Operand) cotangents {
	c.sums = slices.Clone(c.sums)
	sums := own(f, c.sums)
	for i, r := range rates {
		sums[i] = sums[i].plus(r, weight)
	}
	return c
}

func (b backward) placeOf(row taped) place { return b.place(row.segment, row.time, row.y, row.trails) }

// takeIn adds the cotangent of the output that a turn arrived at, if any. That is the state at the start of the next row.
func (b backward) takeIn(c cotangents, arrival aot.Array, next taped) cotangents {
	output := aot.Maximum(arrival.Sub(1), 0)
	if b.fixedTimes {
		c.w = c.w.Add(aot.Where(arrival.Gt(0), b.dy.At(output), 0))
		return c
	}
	return aot.Cond(arrival.Gt(0), func() cotangents {
		at, dy, number := b.placeOf(next), b.dy.At(output), output.Add(b.firstOutput())
		lag := b.outputLag(next.due, b.given.At(number))
		ofLag := aot.Where(next.due.Eq(nothingMore), 0, along(dy, at.slopeAfter(lag)))
		glided := b.glideBack(cotangents{dy, c.times.AddAt(ofLag, number), c.sums}, at, lag, lag.ZerosLike())
		glided.w = glided.w.Add(c.w)
		return glided
	}, func() cotangents { return c })
}

// A lagged is some cotangents, with that of a lag.
type lagged struct {
	cotangents
	ofLag aot.Array
}

// unresume goes back through [place.resumed], which gave the state at a place. A later start leaves its slope less time to act.
func (b backward) unresume(c cotangents, at place, lag aot.Array) lagged {
	c = b.glideBack(c, at, lag.ZerosLike(), lag)
	return lagged{c, along(c.w, at.slopeAfter(lag)).Neg()}
}

// uncross takes cotangents from just after a taped event or stop to just before it.
func (b backward) uncross(c cotangents, row, next taped) cotangents {
	timing := b.timingOf(row.due, row.leapt, row.segment, b.placeOf(row))
	before := b.onSide(justBefore, timing, b.placeOf(row))
	lag := b.lagOf(timing, before)
	t, y, slope := before.t.Add(lag), before.stateAfter(lag), before.slopeAfter(lag)

	var after lagged
	resumed := func() lagged {
		return b.unresume(c, b.onSide(justAfter, timing, b.place(next.segment, row.time, next.y, nil)), lag)
	}
	if b.endsAtEvent() {
		after = eitherPause(b.model, row.due.Eq(anEvent), func() lagged { return lagged{c, lag.ZerosLike()} }, resumed)
	} else {
		after = resumed()
	}
	u := eitherPause(b.model, row.due.Eq(anEvent),
		func() lagged { return b.unjump(after, b.jump, row.time.Add(lag), y) },
		func() lagged { return b.unjump(after, b.atStop, row.segment, y) })
	ofLag := u.ofLag.Add(along(u.w, slope))
	byLevel := func() cotangents {
		c := u.cotangents
		// The lag is whatever keeps the event's function level.
		rates := b.pull(*b.event, t, y, ofLag.Div(timing.fall(b.levelAt(t, y), slope)).Neg())
		c.w = c.w.Add(rates[0].value)
		return c.plus(*b.event, rates[1:], 1)
	}
	byStop := func() cotangents {
		c := u.cotangents
		c.sums = slices.Clone(c.sums)
		bounds := &c.sums[len(c.sums)-1]
		bounds.total = bounds.total.AddAt(ofLag, timing.bound)
		return c
	}
	return b.glideBack(eitherPause(b.model, timing.byStop.Not(), byLevel, byStop), before, lag, lag.ZerosLike())
}

// unjump goes back through a jump, which may be nil. Its first argument is the time of an event, or the number of a stop.
func (b backward) unjump(after lagged, jump *function, when, y aot.Array) lagged {
	if jump == nil {
		return after
	}
	if when.DType() == y.DType() && jump.f.Reads(0) {
		byTime, _ := pullBack([]aot.Array{when}, []aot.Array{y.Graph().Ones(aot.Bool)}, after.w, func(t []aot.Array) (aot.Array, aot.None) {
			return jump.call(t[0], y), aot.None{}
		})
		after.ofLag = after.ofLag.Add(byTime[0])
	}
	rates := b.pull(*jump, when, y, after.w)
	after.w = rates[0].value
	return lagged{after.plus(*jump, rates[1:], 1), after.ofLag}
}

// glideBack solves the adjoint equation about a place, from one lag to another.
func (b backward) glideBack(c cotangents, at place, from, to aot.Array) cotangents {
	type state struct {
		cotangents
		rate aot.Array
	}
	h := from.Sub(to)
	return aot.Cond(moves(h), func() cotangents {
		return eachGlideStage(h, state{c, c.w.ZerosLike()}, func(s state, distance, weight aot.Array) state {
			lag := from.Sub(distance)
			t, y := at.arguments(at.t.Add(lag), at.glide(lag))
			rates := b.pull(b.slope, t, y, c.w.Add(s.rate.Mul(distance)))
			s.w = s.w.Add(rates[0].value.Mul(weight))
			return state{s.plus(b.slope, rates[1:], weight), rates[0].value}
		}).cotangents
	}, func() cotangents { return c })
}

// along returns the product of a cotangent with a slope, less the elements that it discards.
func along(w, slope aot.Array) aot.Array {
	return aot.Where(adaptive.Matters(w), w.Mul(slope), 0).Sum()
}
