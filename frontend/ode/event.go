package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Events are found by choosing the steps. The event's function g is sampled along each step's curve, and the step must be
// short enough for a polynomial to follow g within the tolerances. If that may cross 0 more than once, the step is
// halved. If it falls through 0 once, the step is taken again to end just past that. So the state at an event is that
// at the end of a step, which is far more accurate than the curve, and g is never above 0 there, so the event cannot fire twice.

// A lookout is what a solve remembers of g. Nothing in it has a derivative.
type lookout struct {
	aim aot.Array // the length of step that would end on the next event, or +Inf
	// depth is the part of its allowance by which g may be below 0 at that event. It doubles
	// with each step that goes further, since where the slope jumps a step cannot be aimed so well.
	depth      aot.Array
	peak       aot.Array // the greatest finite magnitude of g so far
	sunk       aot.Array // how far below 0 it was at the last event, unless it leapt
	leapt      aot.Array // bool: it jumped through 0 there
	unclear    aot.Array // bool: g has not been clearly above 0 since the last event
	rebounding aot.Array // bool: and it was near 0 and rising then
}

// eventDepth is the first depth. It adds nothing to the error of the state.
const eventDepth = 1e-3

func newLookout(t aot.Array) lookout {
	g := t.Graph()
	zero, no := t.ZerosLike(), g.Zeros(aot.Bool)
	return lookout{g.Full(t.DType(), math.Inf(1)), g.Full(t.DType(), eventDepth), zero, zero, no, no, no}
}

// leastSteps is how many steps a solve with events takes at least. Where the state is simple, nothing else would make it look at g.
const leastSteps = 32

// longest returns the longest step that the next may be.
func (s solver) longest(now progress) aot.Array {
	if s.event == nil {
		return now.length
	}
	return aot.Minimum(aot.Minimum(now.length, now.lookout.aim), s.span.Div(leastSteps))
}

// leastStep returns the length below which no step is cut to follow g, at the time t.
func (s solver) leastStep(t aot.Array) aot.Array { return roundings(t.Sub(s.times.At(0)), 4) }

// A level is g at one place, with its derivatives there.
type level struct {
	g, byTime, byState aot.Array
	noise              aot.Array // what the rounding of the time and the state does to g
}

func (m model) levelAt(t, y aot.Array) level {
	at := [2]aot.Array{t, y}
	g, d := aot.ValueAndGrad(at, func(at [2]aot.Array) aot.Array { return m.event.silent().call(at[0], at[1]) })
	terms := greatestFinite(d[0].Mul(t)).Add(greatestFinite(d[1].Mul(y)))
	return level{g, d[0], d[1], roundings(terms, 4)}
}

// rate returns how fast g changes if the state has the given slope.
func (l level) rate(slope aot.Array) aot.Array {
	return l.byTime.Add(aot.Where(l.byState.Eq(0), 0, l.byState.Mul(slope)).Sum())
}

// nearZero returns the greatest g that cannot be told from 0. Like a state's, it is the absolute
// tolerance, unless g has always been smaller than that would suit.
func (s solver) nearZero(peak, noise aot.Array) aot.Array {
	const margin = 64 // a polynomial's coefficients have up to 45 times the noise of its samples
	return aot.Minimum(s.absolute.Min(), s.relative.Min().Mul(peak)).Add(noise.Mul(margin))
}

// A sighting is what g does over one step.
type sighting struct {
	polynomial
	h        aot.Array
	excess   aot.Array // of the polynomial's error over its allowance
	peak     aot.Array
	nearZero aot.Array
	depth    aot.Array // how far below 0 g may be at an event
	// atGrain is whether the step is as short as times can tell. Then g may jump, and only the step's ends count.
	atGrain aot.Array
	leaps   aot.Array // whether it does
}

// survey looks at g along a step.
func (s solver) survey(now progress, step stride, out outcome) sighting {
	t := step.h.DType()
	ends, bends := aot.StopGradient([2]aot.Array{now.y, out.y}), aot.StopGradient(out.bends)
	curve := s.method.curve(step.h, ends, aot.StopGradient([2]aot.Array{now.slope, out.slope}), bends)
	huge := common.ByPrecision(step.h, 1e35, 1e300) // stands for an infinite g, and leaves room for sums
	_, samples := aot.Scan(aot.None{}, step.h.Graph().Const(sampleParts).As(t), func(none aot.None, part aot.Array) (aot.None, aot.Array) {
		return none, aot.StopGradient(s.event.call(now.within(step, part), aot.Where(part.Eq(1), ends[1], curve(part)))).Clamp(-huge, huge)
	})
	p, misfit := fit(elements(samples))

	size := common.Largest(samples)
	atEnd := aot.StopGradient(s.levelAt(step.to.time, ends[1]))
	noise := atEnd.noise.Add(roundings(size, 4))
	seen := sighting{polynomial: p, h: step.h.Abs(), peak: aot.Where(size.Lt(huge), aot.Maximum(now.lookout.peak, size), now.lookout.peak)}
	seen.nearZero = s.nearZero(seen.peak, noise)
	allowed := seen.nearZero.Add(size.Mul(s.relative.Min()))
	seen.depth = aot.Maximum(allowed.Mul(now.lookout.depth), noise)

	seen.atGrain = seen.h.Le(s.leastStep(now.time))
	seen.leaps = aot.Cond(seen.atGrain, func() aot.Array {
		const steeper = 16 // than at the step's end, for a g like a cube root
		first, last := p.ends()
		rate := aot.StopGradient(aot.Maximum(atEnd.rate(now.slope).Abs(), atEnd.rate(out.slope).Abs()))
		return first.Sub(last).Gt(rate.Mul(seen.h).Mul(steeper).Add(seen.nearZero))
	}, seen.atGrain.ZerosLike)
	seen.excess = aot.Where(seen.atGrain.Or(misfit.Eq(0)), misfit.Mul(0), misfit.Div(allowed))
	return seen
}

// react amends what the clock made of a step, which was accurate or not, and says whether it is accepted.
func (seen sighting) react(now, next progress, accurate aot.Array) (_ progress, accepted aot.Array) {
	first, last := seen.ends()
	sharp := accurate.And(seen.atGrain.Not())
	tangled := sharp.And(seen.signChanges().Gt(1)).And(seen.bound().Gt(seen.nearZero))
	falls := accurate.And(tangled.Not()).And(first.Gt(0)).And(last.Le(0))
	overshoots := falls.And(sharp).And(last.Lt(seen.depth.Neg()))
	accepted = accurate.And(tangled.Or(overshoots).Not())
	fires := accepted.And(falls)

	next.instant = common.Choose(accepted, next.instant, now.instant)
	next.length = aot.Where(tangled, seen.h.Mul(0.5), aot.Where(overshoots, now.length, next.length))
	next.due = aot.Where(fires, anEvent, now.due)

	was := now.lookout
	highest := aot.Where(seen.atGrain, last, seen.highest())
	unclear := was.unclear.And(accepted.And(highest.Gt(seen.nearZero)).Not())
	next.lookout = lookout{
		aim: aot.Cond(overshoots,
			func() aot.Array { return seen.fallsTo(seen.depth.Mul(-0.5)).Mul(seen.h) },
			func() aot.Array { return newLookout(first).aim }),
		depth:   aot.Where(fires, eventDepth, aot.Where(overshoots, aot.Minimum(was.depth.Mul(2), 1), was.depth)),
		peak:    aot.Where(accepted, seen.peak, was.peak),
		sunk:    aot.Where(fires, aot.Where(seen.leaps, 0, last.Neg()), was.sunk),
		leapt:   fires.And(seen.leaps),
		unclear: unclear, rebounding: was.rebounding.And(unclear),
	}
	// Either this event cannot be told from the last, or g has turned and fallen on without being seen to cross.
	sinks := accepted.And(next.lookout.rebounding).And(last.Lt(seen.nearZero.Neg())).And(last.Lt(first))
	next.status = aot.Where(fires.And(unclear).Or(sinks), PiledUp, next.status)
	return next, accepted
}

// lookAfterPause returns the lookout once an event or a stop has been crossed.
func (s solver) lookAfterPause(now progress, stopped aot.Array) lookout {
	l := now.lookout
	at := aot.StopGradient(s.levelAt(now.time, now.y))
	nearZero := s.nearZero(l.peak, at.noise)
	l.unclear = l.unclear.Or(stopped.Not()).And(at.g.Le(nearZero))
	heading := aot.StopGradient(at.rate(now.slope)).Mul(s.times.At(s.times.Dim(0).Sub(1)).Sub(s.times.At(0)))
	l.rebounding = l.unclear.And(at.g.Ge(nearZero.Add(l.sunk).Neg())).And(heading.Gt(0))
	return l
}
