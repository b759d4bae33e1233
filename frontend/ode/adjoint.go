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

// backward is the adjoint equation of a problem.
type backward struct {
	problem
	dy     aot.Array   // the cotangents of the states at the later times
	wanted []aot.Array // for each parameter, whether its cotangent is needed
	size   aot.Array   // of the greatest element of dy
}

// adjoint returns the cotangents of the start and the parameters. The plain solve took so many steps.
func (p problem) adjoint(dy, steps aot.Array, wanted []aot.Array) []aot.Array {
	g := dy.Graph()
	type survey struct{ count, last, size aot.Array }
	// The solve need only get as far as the last time that matters, and may have failed after it. A
	// row at a time, a small state has only small arrays, and so can have one lane of a vector.
	found, _ := aot.Scan(survey{g.Zeros(aot.I64), g.Zeros(aot.I64), g.Zeros(dy.DType())}, dy, func(s survey, row aot.Array) (survey, aot.None) {
		count := s.count.Add(1)
		size := adaptive.AsLinear(func(d ...aot.Array) aot.Array { return aot.Maximum(d[0], greatestFinite(d[1])) }, s.size, row)
		return survey{count, aot.Where(adaptive.Matters(row).Any(), count, s.last), size}, aot.None{}
	})
	like := zerosLike(slices.Concat([]aot.Array{p.start}, p.params))
	return p.withTape(found.last, steps, like, backward{p, dy, wanted, found.size}.unwind)
}

// regress is how far back the adjoint has got. Its clock tells the time since the start of a taped step.
type regress struct {
	clock
	w    aot.Array
	sums []sum // g
}

// unwind goes back over a whole tape, and returns the cotangents of the start and the parameters.
func (b backward) unwind(t tape) []aot.Array {
	first := regress{newClock(b.times.At(0), b.firstStep), b.start.ZerosLike(), ir.Map(ir.Range(0, len(b.params)), b.newSum)}
	first.steps = t.steps.Neg() // the limit is on those that it adds
	last := aot.For(t.steps, first, func(i aot.Array, r regress) regress {
		step := t.row(i)
		r.w = r.w.Add(aot.Where(step.arrival.Gt(0), b.dy.At(aot.Maximum(step.arrival.Sub(1), 0)), 0))
		return b.across(r, step, t.row(i.Add(1)))
	}, aot.Reversed())
	cotangents := []aot.Array{last.ifDone(last.w)}
	for i, s := range last.sums {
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
	curve := interpolant(step.h, step.quartic, [2]aot.Array{step.y, next.y}, [2]aot.Array{step.slope, next.slope})
	confine := b.confiner(step.y, next.y)
	ratesAt := func(since, w aot.Array) []rate {
		t := step.plus(since).time.Clamp(aot.Minimum(step.time, next.time), aot.Maximum(step.time, next.time))
		return b.rates(t, confine(curve(since.Div(step.h))), w)
	}
	grain := b.grain(step.y, next.y)
	r.instant = instant{step.h, step.h.ZerosLike()}
	going := func(s state) aot.Array { return s.arrived.Not().And(s.status.Eq(Done)) }
	return aot.While(state{r, step.h.Eq(0)}, going, func(s state) state {
		back := s.plan(step.h.ZerosLike())
		w, additions := b.try(s.regress, back, ratesAt)
		now, accepted := s.after(back, b.excess(w, additions, step.y, grain), step.h, b.limit)
		sums := ir.Map(additions, func(a addition) sum { return a.make(accepted) })
		return state{regress{now, aot.Where(accepted, w.after, s.w), sums}, accepted.And(back.final)}
	}).regress
}

// rates returns those of w and then of each sum.
func (b backward) rates(t, y, w aot.Array) []rate {
	x := slices.Concat([]aot.Array{y}, b.f.Handles(b.params))
	wanted := slices.Concat([]aot.Array{w.Graph().Ones(aot.Bool)}, b.wanted)
	values, places := pullBack(x, wanted, w, func(x []aot.Array) (aot.Array, [][]aot.Array) {
		slope, places := b.f.CallWith(b.params, x[1:], t, x[0])
		return slope[0], places
	})
	rates := []rate{{value: values[0]}}
	for i, at := range places {
		rates = append(rates, rate{values[1+i].As(w.DType()), at})
	}
	return rates
}

// try attempts one step back, and returns what it would do to w and to each sum.
func (b backward) try(r regress, back stride, ratesAt func(since, w aot.Array) []rate) (w change, additions []addition) {
	h, first := back.h.Neg(), ratesAt(r.time, r.w)
	after, slopes, later := stagesOf(b.equation, r.w, first[0].value, h, func(node, w aot.Array) (aot.Array, []rate) {
		rates := ratesAt(r.within(back, node), w)
		return rates[0].value, rates
	})
	atStages := slices.Insert(later, 0, first)
	for i, s := range r.sums {
		additions = append(additions, s.add(b.params[i], h, ir.Map(atStages, func(rates []rate) rate { return rates[1+i] })))
	}
	return newChange(r.w, after, slopes, h), additions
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
		worst = aot.Where(b.wanted[i], aot.Maximum(worst, of(a.change, a.param)), worst)
	}
	return worst
}

// pullBack returns the cotangents of x, given w for f's first result, and passes on its second. Those that are
// not wanted are 0. An element for which w is 0 is discarded, so that it does no harm if it has no derivative.
func pullBack[A any](x, wanted []aot.Array, w aot.Array, f func(x []aot.Array) (aot.Array, A)) ([]aot.Array, A) {
	matters := adaptive.Matters(w)
	_, other, dx := aot.ValueAndGradAux(x, func(moved []aot.Array) (aot.Array, A) {
		y, other := f(ir.Map(ir.Range(0, len(x)), func(i int) aot.Array { return aot.Where(wanted[i], moved[i], x[i]) }))
		return aot.Where(matters, y.Mul(w), 0).Sum(), other
	})
	return dx, other
}

func zerosLike(xs []aot.Array) []aot.Array { return ir.Map(xs, aot.Array.ZerosLike) }
