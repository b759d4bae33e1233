package mcmc

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A path is doubled, forward or backward in time at random, until it turns back on itself (Hoffman and Gelman, 2014).
// Its points are weighted by exp(-energy), and one is drawn (Betancourt, 2017). The steps that one doubling adds are a leg.
// A leg is a binary tree of spans, and is discarded if any of them turns back.
//
// Momenta and forces are in the metric's units, in which a momentum is standard normal and equal to the velocity.

const (
	// divergence is the gain in energy from which the integrator is taken to have failed. It is Stan's.
	divergence = 1000
	// largestLogWeight keeps a sum of weights finite, so that they need not be held as logarithms. It is reached only if
	// a path starts at a point that is e^600 times less likely than others on it, which a chain that has warmed up never does.
	largestLogWeight = 600
)

// A point is a place, with the log density there and its gradient, the force.
type point struct{ x, logDensity, force aot.Array }

// A phase is a point and a momentum.
type phase struct {
	point
	momentum aot.Array
}

func (p phase) energy() aot.Array {
	return dot(p.momentum, p.momentum).As(aot.F64).Mul(0.5).Sub(p.logDensity)
}

func dot(x, y aot.Array) aot.Array { return x.Mul(y).Sum() }

// dynamics moves a phase.
type dynamics struct {
	density density
	metric  metric
}

// leapfrog takes one step, which is back in time if it is negative. Nothing else evaluates the density, so that is compiled once.
func (d dynamics) leapfrog(p phase, step aot.Array) phase {
	half := step.Mul(0.5)
	momentum := p.momentum.Add(p.force.Mul(half))
	x := p.x.Add(d.metric.velocity(momentum).Mul(step))
	logDensity, gradient := d.density(x)
	force := d.metric.force(gradient)
	return phase{point{x, logDensity, force}, momentum.Add(force.Mul(half))}
}

// A span is some steps in a row. It has their first and last momenta, and the sum of all.
type span struct{ first, last, sum aot.Array }

// onward reports whether both ends of a span still move apart.
func (s span) onward() aot.Array { return dot(s.first, s.sum).Gt(0).And(dot(s.last, s.sum).Gt(0)) }

// onwardWith reports whether s and the span after it go onward as one. Each must also do so with the nearest step of
// the other, or a path that has gone round a whole orbit would pass.
func (s span) onwardWith(next span) aot.Array {
	whole := span{s.first, next.last, s.sum.Add(next.sum)}
	early := span{s.first, next.first, s.sum.Add(next.first)}
	late := span{s.last, next.last, next.sum.Add(s.last)}
	return whole.onward().And(early.onward()).And(late.onward())
}

// A mark is left where a span starts. It has the span's first momentum, the one before that, and the path's sum before it.
// The spans that wait for their other halves have different lengths, so their marks fit a stack of the greatest depth.
type mark struct{ first, before, sumBefore aot.Array }

// A path's points are numbered from 0 at its tail. A leg starts at a power of two, so all before it is one span.
type path struct {
	tip, tail phase
	step      aot.Array // which is negative if the tip is the earlier end
	sum       aot.Array // of the momenta
	steps     aot.Array // i64, and the number of the tip
	depth     aot.Array // the legs that were not discarded
	marks     mark      // a table, used as a stack
	spans     aot.Array // on that stack, which after a turn is those before the span that turned
	whole     choice    // from those legs
	leg       choice    // from the latest
	accepted  aot.Array // the sum of each step's chance of acceptance, were it proposed alone
	onward    aot.Array // false once a span has turned back, a step has diverged, or the depth is the greatest
	divergent aot.Array
	stream    stream
}

// A choice is a point that was drawn from some others, and the weight of them all, as a multiple of the start's.
type choice struct {
	point
	weight aot.Array
}

// newPath returns one that is about to leave a phase. It takes over a stream and a table of marks, whose first sumBefore is 0.
func newPath(from phase, step aot.Array, s stream, marks mark) path {
	g := step.Graph()
	zero, one := g.Zeros(aot.I64), g.Ones(aot.F64)
	s, coin := s.uniform()
	return path{
		tip: from, tail: from, step: aot.Where(coin.Lt(0.5), step.Neg(), step), sum: from.momentum,
		steps: zero, depth: zero, marks: marks, spans: zero, whole: choice{from.point, one}, leg: choice{from.point, one},
		accepted: one.ZerosLike(), onward: g.Const(true), divergent: g.Const(false), stream: s,
	}
}

// follow doubles a new path until it must stop, or has the greatest depth.
func (d dynamics) follow(p path, maxDepth aot.Array) path {
	energy, zero := p.tip.energy(), p.steps
	return aot.While(p, func(p path) aot.Array { return p.onward }, func(p path) path {
		p.marks.first, p.leg.weight = withRow(p.marks.first, zero, p.tail.momentum), p.leg.weight.ZerosLike()
		last := p.steps.Mul(2).Add(1)
		p = aot.While(p, func(p path) aot.Array { return p.onward.And(p.steps.Lt(last)) }, func(p path) path { return d.extend(p, energy) })
		return p.endLeg(maxDepth)
	})
}

// extend adds a point to the leg. An even one starts a span, and an odd one ends some.
func (d dynamics) extend(p path, startEnergy aot.Array) path {
	p.steps = p.steps.Add(1)
	even := p.steps.And(1).Eq(0)
	p.marks = when(even, p.marks, func(m mark) mark {
		return mark{m.first, withRow(m.before, p.spans, p.tip.momentum), withRow(m.sumBefore, p.spans, p.sum)}
	})
	p.tip = d.leapfrog(p.tip, p.step)
	p.sum = p.sum.Add(p.tip.momentum)
	p.marks.first = when(even, p.marks.first, func(first aot.Array) aot.Array { return withRow(first, p.spans, p.tip.momentum) })
	p = p.weigh(startEnergy)
	j := aot.Cond(even.Or(p.divergent), func() joined { return joined{p.steps, p.spans, p.divergent.Not()} }, p.join)
	p.spans, p.onward = j.top.Add(j.onward.And(even.Not()).As(aot.I64)), j.onward
	return p
}

// weigh makes the tip the leg's choice, with a chance of its share in the leg's weight so far.
func (p path) weigh(startEnergy aot.Array) path {
	energy := p.tip.energy() // which a force that is not finite reaches through the momentum
	sound := energy.Sub(startEnergy).Le(divergence).And(energy.Gt(math.Inf(-1)))
	weight := aot.Where(sound, aot.Minimum(startEnergy.Sub(energy), largestLogWeight).Exp(), 0)
	p.divergent, p.accepted = sound.Not(), p.accepted.Add(aot.Minimum(weight, 1))
	var u aot.Array
	p.stream, u = p.stream.uniform()
	p.leg.weight = p.leg.weight.Add(weight)
	p.leg.point = either(u.Mul(p.leg.weight).Lt(weight), p.tip.point, p.leg.point)
	return p
}

// joined is a span that ends at the tip: the bits of the tip's number that are left, its mark's place, and whether it goes onward.
type joined struct{ bits, top, onward aot.Array }

// join tests the spans that end at an odd tip, of which there is one for each trailing 1 in its number. It returns the last that it tests.
func (p path) join() joined {
	first, last := row(p.marks.first, p.spans), p.tip.momentum
	pair := joined{p.steps.Shr(1), p.spans, span{first, last, first.Add(last)}.onward()}
	return aot.While(pair, func(j joined) aot.Array { return j.onward.And(j.bits.And(1).Eq(1)) }, func(j joined) joined {
		from, middle := row(p.marks, j.top.Sub(1)), row(p.marks, j.top)
		early := span{from.first, middle.before, middle.sumBefore.Sub(from.sumBefore)}
		late := span{middle.first, last, p.sum.Sub(middle.sumBefore)}
		return joined{j.bits.Shr(1), j.top.Sub(1), early.onwardWith(late)}
	})
}

// endLeg adds the leg's choice to the path's unless the leg must be discarded, and picks the end for the next.
func (p path) endLeg(maxDepth aot.Array) path {
	var u, coin aot.Array
	p.stream, u = p.stream.uniform()
	p.stream, coin = p.stream.uniform()
	kept := p.onward.Or(p.spans.Eq(0).And(p.divergent.Not())) // or it is only the whole path that has turned
	// A leg is favoured over the rest of the path, which takes the draw further from the start.
	p.whole.point = either(kept.And(u.Mul(p.whole.weight).Lt(p.leg.weight)), p.leg.point, p.whole.point)
	p.whole.weight, p.depth = p.whole.weight.Add(p.leg.weight), p.depth.Add(kept.As(aot.I64))

	p.onward = p.onward.And(p.depth.Lt(maxDepth))
	back := p.onward.And(coin.Lt(0.5))
	ends := either(back, [2]phase{p.tail, p.tip}, [2]phase{p.tip, p.tail})
	p.tip, p.tail, p.step = ends[0], ends[1], aot.Where(back, p.step.Neg(), p.step)
	return p
}

// when is f(x) if p holds, and otherwise x.
func when[T any](p aot.Array, x T, f func(T) T) T {
	return aot.Cond(p, func() T { return f(x) }, func() T { return x })
}

// mostSelected is the longest vector of a constant size that is quicker to select element by element
// than to copy in a branch, which the processor cannot predict.
const mostSelected = 64

// either is x if p holds, and otherwise y. The first of their leaves is a vector of the unknowns.
func either[T any](p aot.Array, x, y T) T {
	if n, known := common.Leaves(x)[0].Dim(0).Static(); known && n <= mostSelected {
		return common.Choose(p, x, y)
	}
	return when(p, y, func(T) T { return x })
}
