package mcmc

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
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

// A mark is left where a span of a leg starts. It has the span's first momentum, the one before that, and the leg's sum
// before it. The spans that wait for their other halves have different lengths, so their marks fit a stack of the greatest depth.
type mark struct{ first, before, sumBefore aot.Array }

// A walk is what passes from step to step throughout a path.
type walk struct {
	stream    stream
	marks     mark      // a table, used as a stack
	steps     aot.Array // i64
	accepted  aot.Array // the sum of each step's chance of acceptance, were it proposed alone
	onward    aot.Array // false once a span has turned back, or a step has diverged
	divergent aot.Array
	latest    aot.Array // the log density after the last step
}

// A leg is the steps that double a path.
type leg struct {
	walk
	tip         phase
	sum         aot.Array // of the momenta
	chosen      point
	weight      aot.Array // of all its points
	done, spans aot.Array // the steps so far, and the spans that wait for their other halves
}

// leg takes steps from one end of a path, whose first point had the given energy, until there are length of them or it must stop.
func (d dynamics) leg(w walk, from phase, step, length, energy aot.Array) leg {
	g := step.Graph()
	zero := g.Zeros(aot.I64)
	start := leg{w, from, from.x.ZerosLike(), from.point, g.Zeros(aot.F64), zero, zero}
	return aot.While(start, func(l leg) aot.Array { return l.onward.And(l.done.Lt(length)) }, func(l leg) leg {
		before := l.tip.momentum
		l.tip = d.leapfrog(l.tip, step)
		l = l.weigh(energy).checkSpans(before)
		l.done, l.steps, l.latest = l.done.Add(1), l.steps.Add(1), l.tip.logDensity
		return l
	})
}

// weigh makes the tip the chosen point, with a chance of its share in the leg's weight so far.
func (l leg) weigh(startEnergy aot.Array) leg {
	energy := l.tip.energy() // which a force that is not finite reaches through the momentum
	sound := energy.Sub(startEnergy).Le(divergence).And(energy.Gt(math.Inf(-1)))
	weight := aot.Where(sound, aot.Minimum(startEnergy.Sub(energy), largestLogWeight).Exp(), 0)
	l.onward, l.divergent = sound, sound.Not()
	l.weight, l.accepted = l.weight.Add(weight), l.accepted.Add(aot.Minimum(weight, 1))
	var u aot.Array
	l.stream, u = l.stream.uniform()
	l.chosen = either(u.Mul(l.weight).Lt(weight), l.tip.point, l.chosen)
	return l
}

// checkSpans tests each span that ends at the tip. With the steps counted from 0, an even one starts a pair, and
// an odd one ends as many spans as its number has trailing ones.
func (l leg) checkSpans(before aot.Array) leg {
	type joining struct{ bits, top, onward aot.Array }
	last, odd := l.tip.momentum, l.done.And(1).Eq(1)
	l.marks = withRow(l.marks, rowIf(odd.Not(), l.spans), mark{last, before, l.sum})
	l.sum = l.sum.Add(last)
	pair := span{before, last, before.Add(last)}
	joined := aot.While(joining{l.done, l.spans, l.onward.And(odd.Not().Or(pair.onward()))},
		func(j joining) aot.Array { return j.onward.And(j.bits.And(3).Eq(3)) },
		func(j joining) joining {
			early, late := row(l.marks, j.top.Sub(1)), row(l.marks, j.top)
			onward := span{early.first, late.before, late.sumBefore.Sub(early.sumBefore)}.onwardWith(span{late.first, last, l.sum.Sub(late.sumBefore)})
			return joining{j.bits.Shr(1), j.top.Sub(1), onward}
		})
	l.spans, l.onward = joined.top.Add(odd.As(aot.I64)), joined.onward
	return l
}

// A path is the legs so far.
type path struct {
	walk
	ends   phase     // a table: the earliest, and the latest
	sum    aot.Array // of the momenta
	chosen point
	weight aot.Array
	depth  aot.Array
}

// path doubles a path from one phase at most maxDepth times. It takes over a stream, and the room for marks.
func (d dynamics) path(from phase, step, maxDepth aot.Array, s stream, marks mark) path {
	g, energy := step.Graph(), from.energy()
	zero := g.Zeros(aot.I64)
	start := path{
		walk: walk{s, marks, zero, g.Zeros(aot.F64), g.Const(true), g.Const(false), from.logDensity},
		ends: aot.MapTree(func(leaf ...aot.Array) aot.Array {
			return leaf[0].BroadcastTo(append([]aot.Size{2}, leaf[0].Shape()...)...)
		}, from),
		sum:    from.momentum,
		chosen: from.point,
		weight: g.Ones(aot.F64),
		depth:  zero,
	}
	return aot.While(start, func(p path) aot.Array { return p.onward.And(p.depth.Lt(maxDepth)) }, func(p path) path {
		var coin, u aot.Array
		p.stream, coin = p.stream.uniform()
		p.stream, u = p.stream.uniform()
		forward := coin.Lt(0.5)
		near, far := forward.As(aot.I64), forward.Not().As(aot.I64)
		l := d.leg(p.walk, row(p.ends, near), aot.Where(forward, step, step.Neg()), g.Ones(aot.I64).Shl(p.depth), energy)
		p.walk = l.walk

		// A leg is favoured over the rest of the path, which takes the draw further from the start.
		p.chosen = either(l.onward.And(u.Mul(p.weight).Lt(l.weight)), l.chosen, p.chosen)
		p.weight, p.depth = p.weight.Add(l.weight), p.depth.Add(l.onward.As(aot.I64))
		old := span{row(p.ends.momentum, far), row(p.ends.momentum, near), p.sum}
		p.onward = l.onward.And(old.onwardWith(span{row(l.marks.first, zero), l.tip.momentum, l.sum}))
		p.ends, p.sum = withRow(p.ends, near, l.tip), p.sum.Add(l.sum)
		return p
	})
}

// either is x if p holds, and otherwise y.
func either[T any](p aot.Array, x, y T) T {
	return aot.Cond(p, func() T { return x }, func() T { return y })
}
