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

// backward is the adjoint equation of a solve.
type backward struct {
	solver
	dy     aot.Array   // the cotangents of the outputs
	wanted []aot.Array // for each parameter, whether its cotangent is needed
	size   aot.Array   // of the greatest element of dy
}

// adjoint returns the cotangents of the start, the times and the parameters. The plain solve took so many steps.
func (s solver) adjoint(dy, steps aot.Array, wanted []aot.Array) []aot.Array {
	g := dy.Graph()
	type survey struct{ count, last, size aot.Array }
	// The solve need only get as far as the last time that matters, and may have failed after it. A
	// row at a time, a small state has only small arrays, and so can have one lane of a vector.
	found, _ := aot.Scan(survey{g.Zeros(aot.I64), g.Zeros(aot.I64), g.Zeros(dy.DType())}, dy, func(s survey, row aot.Array) (survey, aot.None) {
		count := s.count.Add(1)
		size := adaptive.AsLinear(func(d ...aot.Array) aot.Array { return aot.Maximum(d[0], greatestFinite(d[1])) }, s.size, row)
		return survey{count, aot.Where(adaptive.Matters(row).Any(), count, s.last), size}, aot.None{}
	})
	like := zerosLike(slices.Concat([]aot.Array{s.start, s.times}, s.params))
	dx := s.withTape(found.last, steps, like, backward{s, dy, wanted, found.size}.unwind)
	if s.fixedTimes {
		return dx
	}
	// Even if the solve has failed, a later time reaches only its own output.
	used := adaptive.Matters(dy).Any(1).Pad(0, s.firstOutput(), 0)
	dx[1] = aot.Where(used.Or(g.Iota(aot.I64, used.Dim(0)).Eq(0)), dx[1], 0)
	return dx
}

// regress is how far back the adjoint has got. Its clock tells the time since the start of a taped step.
type regress struct {
	clock
	cotangents // w and g
}

// unwind goes back over a whole tape, and returns the cotangents of the start, the times and the parameters.
func (b backward) unwind(t tape) []aot.Array {
	first := regress{newClock(b.times.At(0), b.shortStep()), cotangents{b.start.ZerosLike(), b.times.ZerosLike(), b.newSums()}}
	first.steps = t.turns.Neg() // the limit is on those that it adds
	last := aot.For(t.turns, first, func(i aot.Array, r regress) regress {
		row, next := rowOf(t.rows, i), rowOf(t.rows, i.Add(1))
		r.cotangents = b.takeIn(r.cotangents, row.arrival, next)
		if b.pauses() {
			r.cotangents = aot.Cond(row.due.Eq(anEvent).Or(row.due.Eq(aStop)),
				func() cotangents { return b.uncross(r.cotangents, row, next) },
				func() cotangents { return r.cotangents })
		}
		return b.across(r, row, next)
	}, aot.Reversed())
	start := lagged{last.cotangents, b.span.ZerosLike()}
	if t := b.times.At(0); !b.fixedTimes {
		start = b.unresume(last.cotangents, b.place(b.segmentAt(t), t, b.start, nil), lag(b.given.At(0)))
	}
	cotangents := []aot.Array{last.ifDone(start.w), last.ifDone(start.times.AddAt(start.ofLag, 0))}
	for i, s := range start.sums {
		cotangents = append(cotangents, last.ifDone(s.total).As(b.params[i].DType()))
	}
	return cotangents
}

// across goes from the end of a taped step back to its start.
func (b backward) across(r regress, step, next taped) regress {
	type state struct {
		regress
		arrived aot.Array
	}
	curve := b.method.curve(step.h, [2]aot.Array{step.y, next.y}, [2]aot.Array{step.slope, next.slope}, step.bends)
	confine, inside := b.confiner(step.y, next.y), b.inside(step.segment)
	timeAt := func(since aot.Array) aot.Array {
		low, high := aot.Minimum(step.time, next.time), aot.Maximum(step.time, next.time)
		return inside(clamped(step.plus(since).time, low, high))
	}
	stateAt := func(since aot.Array) aot.Array { return confine(curve(since.Div(step.h))) }
	grain := b.grain(step.y, next.y)
	r.instant = instant{step.h, step.h.ZerosLike()}
	going := func(s state) aot.Array { return s.arrived.Not().And(s.status.Eq(Done)) }
	return aot.While(state{r, step.h.Eq(0)}, going, func(s state) state {
		back := s.plan(step.h.ZerosLike(), s.length)
		f := slopeInStep{b.slope, func(part aot.Array) aot.Array { return timeAt(s.within(back, part)) }}
		w, q := b.method.stepBack(f, func(part, w aot.Array) []rate {
			return b.pull(b.slope, f.time(part), stateAt(s.within(back, part)), w)
		}, stateAt(s.time), s.w, back.h.Neg())

		sums := slices.Clone(s.sums)
		ofSlope := own(b.slope, sums)
		additions := ir.Map(ir.Range(0, len(ofSlope)), func(i int) addition { return ofSlope[i].add(b.slope.params[i], back.h.Neg(), q, 1+i) })
		now, accepted := s.after(back, b.excess(w, additions, step.y, grain), step.h, b.limit)
		for i, a := range additions {
			ofSlope[i] = a.make(accepted)
		}
		return state{regress{now, cotangents{aot.Where(accepted, w.after, s.w), s.times, sums}}, accepted.And(back.final)}
	}).regress
}

// pull takes w back through f. It returns the rates of y and then of each parameter.
func (b backward) pull(f function, when, y, w aot.Array) []rate {
	x := slices.Concat([]aot.Array{y}, f.f.Handles(f.params))
	wanted := slices.Concat([]aot.Array{w.Graph().Ones(aot.Bool)}, own(f, b.wanted))
	values, places := pullBack(x, wanted, w, func(x []aot.Array) (aot.Array, [][]aot.Array) {
		results, places := f.f.CallWith(f.params, x[1:], when, x[0])
		return results[0], places
	})
	rates := []rate{{value: values[0]}}
	for i, at := range places {
		rates = append(rates, rate{values[1+i].As(w.DType()), at})
	}
	return rates
}

// excess returns how many times its allowance the worst error in a step back is, derivatives
// included. The state is near y, and has the given grain.
func (b backward) excess(w change, additions []addition, y, grain aot.Array) aot.Array {
	noise := adaptive.AsLinear(func(d ...aot.Array) aot.Array { return greatestFinite(d[0].Mul(grain)) }, w.before)
	// An error in the cotangent of x matters as much as the change in x that it would be multiplied by.
	of := func(c change, x aot.Array) aot.Array {
		strictest := tolerance{relative: aot.Maximum(b.relative.Min(), common.Epsilon(x)), absolute: b.absolute.Min()}
		measure := strictest.ofDerivative(scaleOf(x).As(y.DType()), noise.OnesLike())
		fields := []aot.Array{c.before, c.after, c.slope, c.miss, b.size.Mul(b.unit), noise.Mul(b.unit)}
		return aot.Maximum(aot.StopGradient(measure(fields...)), adaptive.Worst(measure, fields...))
	}
	worst := of(w, y)
	for i, a := range additions {
		worst = aot.Where(own(b.slope, b.wanted)[i], aot.Maximum(worst, of(a.change, a.param)), worst)
	}
	return worst
}

// pullBack returns the cotangents of x, given w for f's first result, and passes on its second. Those that are
// not wanted are 0. An element for which w is 0 is discarded, so that it does no harm if it has no derivative.
func pullBack[A any](x, wanted []aot.Array, w aot.Array, f func(x []aot.Array) (aot.Array, A)) ([]aot.Array, A) {
	matters := adaptive.Matters(w)
	_, other, dx := aot.ValueAndGradAux(x, func(moved []aot.Array) (aot.Array, A) {
		y, other := f(onlyWanted(wanted, moved, x))
		return aot.Where(matters, y.Mul(w), 0).Sum(), other
	})
	return dx, other
}

// onlyWanted returns the moved values that are wanted, and the others as they were, which then have no derivative.
func onlyWanted(wanted, moved, x []aot.Array) []aot.Array {
	return ir.Map(ir.Range(0, len(x)), func(i int) aot.Array { return aot.Where(wanted[i], moved[i], x[i]) })
}

func zerosLike(xs []aot.Array) []aot.Array { return ir.Map(xs, aot.Array.ZerosLike) }
