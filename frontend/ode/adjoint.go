package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Reverse mode solves the adjoint equation backward in time. With w the cotangent of the state y, and g that of the parameters p,
//
//	dw/dt = -w df/dy      dg/dt = -w df/dp
//
// and w gains the cotangent of each output as it passes that time. Integrating y backward too would be unstable, so
// the forward steps are taped, and y is interpolated within each. The adjoint takes each in as many steps as its own error needs.

// A taped is one accepted step of a solve, or all of them along a first axis. A last one holds the state at which they end.
type taped struct {
	instant
	y, slope   aot.Array // at its start
	h, quartic aot.Array
	output     aot.Array // the number of the later time at which it ends, or -1
}

// A tape has the first steps of a solve, as many as it has room for.
type tape struct {
	rows  taped
	count aot.Array // of all the steps
}

// put writes the next row, or spoils the last if there is no room.
func (t tape) put(row taped) taped {
	at := aot.Minimum(t.count, t.rows.h.Dim(0).Sub(1))
	return aot.MapTree(func(leaf ...aot.Array) aot.Array { return leaf[0].Set(leaf[1], at) }, t.rows, row)
}

func (t tape) row(i aot.Array) taped {
	return aot.MapTree(func(leaf ...aot.Array) aot.Array { return leaf[0].At(i) }, t.rows)
}

// record solves as far as the given number of later times, and returns a tape with so many rows and the last clock.
func (p problem) record(outputs aot.Array, room aot.Dim) (tape, clock) {
	type state struct {
		progress
		tape tape
	}
	g := outputs.Graph()
	ending := func(now progress) taped {
		return taped{now.instant, now.y, now.slope, now.time.ZerosLike(), now.y.ZerosLike(), g.Full(aot.I64, -1)}
	}
	first := p.begin()
	blank := aot.MapTree(func(leaf ...aot.Array) aot.Array {
		return g.Zeros(leaf[0].DType(), slices.Concat([]aot.Size{room}, leaf[0].Shape())...)
	}, ending(first))
	last := aot.For(outputs, state{first, tape{blank, g.Zeros(aot.I64)}}, func(i aot.Array, s state) state {
		now, written := advance(p, s.progress, p.ends().At(i), s.tape, func(t tape, step trial) tape {
			from, quartic := step.from, combine(quarticWeights, step.slopes).Mul(step.h)
			rows := t.put(taped{from.instant, from.y, from.slope, step.h, quartic, aot.Where(step.final, i, -1)})
			return tape{rows, t.count.Add(step.accepted.As(aot.I64))}
		})
		return state{now, written}
	})
	return tape{last.tape.put(ending(last.progress)), last.tape.count}, last.clock
}

// adjoint returns the cotangents of the start and the parameters, given dy for the later states. The
// plain solve tried so many steps. Only the wanted parameters are followed.
func (p problem) adjoint(dy, steps aot.Array, wanted []aot.Array) []aot.Array {
	g := dy.Graph()
	b := backward{problem: p, dy: dy, wanted: wanted}
	b.allowance = adaptive.Apart(func(d ...aot.Array) aot.Array { return greatestFinite(d[0].Mul(p.absolute)) }, dy)
	// The solve need only get as far as the last time that matters, and may have failed after it.
	outputs := aot.Maximum(aot.Where(adaptive.Matters(dy).Any(1), g.Iota(aot.I64, dy.Dim(0)).Add(1), 0).Max(), 0)

	// The tape is too short only if it is being differentiated, and so takes more steps. It is then made again.
	type attempt struct {
		room, needed aot.Array
		cotangents   []aot.Array
	}
	first := attempt{g.Zeros(aot.I64), steps.Add(1), zerosLike(slices.Concat([]aot.Array{p.start}, p.params))}
	return aot.While(first, func(a attempt) aot.Array { return a.room.Lt(a.needed) }, func(a attempt) attempt {
		out := adaptive.Sized(a.needed, func(room aot.Dim) []aot.Array {
			t, forward := p.record(outputs, room.Add(1))
			needed := aot.Where(forward.status.Eq(Done), t.count, 0)
			t.count = aot.Where(needed.Le(room), needed, 0)
			return append(aot.MapTree(func(x ...aot.Array) aot.Array { return forward.ifDone(x[0]) }, b.unwind(t)), needed)
		})
		return attempt{a.needed, out[len(out)-1], out[:len(out)-1]}
	}).cotangents
}

// backward is the adjoint equation of a problem.
type backward struct {
	problem
	dy        aot.Array
	wanted    []aot.Array
	allowance aot.Array // the error that the absolute tolerance allows in the sum of the outputs times dy
}

// regress is how far back the adjoint has got. Its clock tells the time since the start of a taped step.
type regress struct {
	clock
	w    aot.Array
	sums []aot.Array // g, in w's type
}

// unwind goes back over a whole tape, and returns the cotangents of the start and the parameters.
func (b backward) unwind(t tape) []aot.Array {
	first := regress{newClock(b.times.At(0), b.firstStep()), b.start.ZerosLike(), b.widened(zerosLike(b.params))}
	first.steps = t.count.Neg() // the limit is on those that it adds
	last := aot.For(t.count, first, func(i aot.Array, r regress) regress {
		step := t.row(i)
		r.w = r.w.Add(aot.Where(step.output.Ge(0), b.dy.At(aot.Maximum(step.output, 0)), 0))
		return b.across(r, step, t.row(i.Add(1)))
	}, aot.Reversed())
	cotangents := []aot.Array{last.ifDone(last.w)}
	for i, sum := range last.sums {
		cotangents = append(cotangents, last.ifDone(sum).As(b.params[i].DType()))
	}
	return cotangents
}

func (b backward) widened(xs []aot.Array) []aot.Array {
	return aot.MapTree(func(x ...aot.Array) aot.Array { return x[0].As(b.start.DType()) }, xs)
}

// across goes from the end of a taped step back to its start.
func (b backward) across(r regress, step, next taped) regress {
	type state struct {
		regress
		arrived aot.Array
	}
	curve := interpolant(step.h, step.quartic, [2]aot.Array{step.y, next.y}, [2]aot.Array{step.slope, next.slope})
	rates := func(since, w aot.Array) []aot.Array {
		t := step.plus(since).time.Clamp(aot.Minimum(step.time, next.time), aot.Maximum(step.time, next.time))
		// The slope may have no derivative at the very start, as a square root of 0 has none, and its integral still be finite.
		y := curve(aot.Maximum(since.Div(step.h), common.Epsilon(w)))
		x, wanted := slices.Concat([]aot.Array{y}, b.params), slices.Concat([]aot.Array{w.Graph().Ones(aot.Bool)}, b.wanted)
		return b.widened(pullBack(x, wanted, w, func(x []aot.Array) aot.Array { return b.with(x[1:]).slope(t, x[0]) }))
	}
	r.instant = instant{step.h, step.h.ZerosLike()}
	going := func(s state) aot.Array { return s.arrived.Not().And(s.status.Eq(Done)) }
	return aot.While(state{r, step.h.Eq(0)}, going, func(s state) state {
		back := s.plan(step.h.ZerosLike())
		w, sums := b.try(s.regress, back, rates)
		now, accepted := s.after(back, b.excess(w, sums, step.y, next.y), step.h, b.limit)
		moved := regress{now, w.after, ir.Map(sums, func(c change) aot.Array { return c.after })}
		return state{common.Choose(accepted, moved, regress{now, s.w, s.sums}), accepted.And(back.final)}
	}).regress
}

// try takes one step back, and returns what it does to w and to each of the sums. The
// function gives the rates at which they all grow going backward.
func (b backward) try(r regress, back stride, rates func(since, w aot.Array) []aot.Array) (w change, sums []change) {
	h, atStages := back.h.Neg(), [][]aot.Array{rates(r.time, r.w)}
	after, slopes := stagesOf(r.w, atStages[0][0], h, func(node float64, w aot.Array) aot.Array {
		atStages = append(atStages, rates(r.within(back, node), w))
		return atStages[len(atStages)-1][0]
	})
	for i, sum := range r.sums {
		slopes := ir.Map(atStages, func(rates []aot.Array) aot.Array { return rates[1+i] })
		sums = append(sums, newChange(sum, sum.Add(combine(resultWeights, slopes).Mul(h)), slopes, h))
	}
	return newChange(r.w, after, slopes, h), sums
}

// excess returns how many times its allowance the worst error in a step back is, derivatives
// included. The taped step that holds it takes the state from y to next.
func (b backward) excess(w change, sums []change, y, next aot.Array) aot.Array {
	grain := b.grain(y, next)
	noise := adaptive.Apart(func(d ...aot.Array) aot.Array { return greatestFinite(d[0].Mul(grain)) }, w.before)
	allowance := b.allowance.Add(noise).Mul(b.unit)
	// A cotangent's error matters as much as the change that it would be multiplied by.
	of := func(c change, x, relative aot.Array) aot.Array {
		measure := derivativeExcess(aot.Maximum(relative, common.Epsilon(x)), aot.Div(1, scaleOf(x)).As(y.DType()))
		fields := []aot.Array{c.before, c.after, c.slope, c.miss, allowance}
		return aot.Maximum(aot.StopGradient(measure(fields...)), adaptive.Worst(measure, fields...))
	}
	worst := of(w, y, b.relative)
	for i, sum := range sums {
		worst = aot.Where(b.wanted[i], aot.Maximum(worst, of(sum, b.params[i], b.relative.Min())), worst)
	}
	return worst
}

// pullBack returns the cotangents of x, given w for f(x), and zeros for those that are not wanted. An element of f(x)
// for which w is 0 is discarded, so that it does no harm if it has no derivative.
func pullBack(x, wanted []aot.Array, w aot.Array, f func(x []aot.Array) aot.Array) []aot.Array {
	matters := adaptive.Matters(w)
	return aot.Grad(x, func(moved []aot.Array) aot.Array {
		chosen := ir.Map(ir.Range(0, len(x)), func(i int) aot.Array { return aot.Where(wanted[i], moved[i], x[i]) })
		return aot.Where(matters, f(chosen).Mul(w), 0).Sum()
	})
}

func zerosLike(xs []aot.Array) []aot.Array { return ir.Map(xs, aot.Array.ZerosLike) }
