package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/inplace"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A reversal builds the backward run of one loop.
type reversal struct {
	*sweep
	loop       *ir.Op
	attrs      ir.Attrs
	args, tape []*ir.Value
	seeds      []cotangent // of the loop's results

	carried, read, captured []int // the active carries, rows and captures
	// stacks says that the steps are independent, and stay so by stacking the captures' cotangents, not carrying them.
	stacks bool
	// multiplies says that a step has a Dot, where a mask would cost a copy of an operand at each step.
	// The carries and rows of such a loop are not given one just because an axis may be empty.
	multiplies bool

	// These are found by building a step.
	carryMask, rowMask []bool  // which cotangents have masks
	reaches            []reach // of each capture
	widened            bool    // the last step built gave a mask to a carry that had none
}

// A reach says how a step may reach the elements of a captured value.
type reach struct{ some, all bool }

// Stacks reports whether independent steps that capture v stay independent going backward.
func Stacks(v *ir.Value) bool { return axes.Within(v.Shape.Elements(), tuning.LaneArray) }

// scan runs a loop backward.
func (s *sweep) scan(op *ir.Op, attrs ir.Attrs, args, tape []*ir.Value, cts []cotangent) {
	n, own := op.Carries, op.Own(op.Regions[0])
	r := &reversal{
		sweep: s, loop: op, attrs: attrs, args: args, tape: tape, multiplies: op.Contains(ir.Is(ir.Dot)),
		carried: s.active.Indices(own[1 : 1+n]), read: s.active.Indices(own[1+n:]), captured: s.moving(op),
	}
	outer := flow.Pick(op.Captured(), r.captured)
	r.stacks = n == 0 && !slices.ContainsFunc(outer, func(v *ir.Value) bool { return !Stacks(v) })
	r.attrs.Reverse = !attrs.Reverse && !r.stacks && !attrs.Mapped
	r.seeds = r.crossing(s.b, cts)

	// A carry needs a mask if one arrives from outside or from a later step. The
	// second shows only once the body is built, so it may be built again.
	r.carryMask = ir.Map(flow.Pick(r.seeds, r.carried), cotangent.hasMask)
	before := len(s.b.Region.Ops)
	out := r.emit()
	for r.widened {
		s.b.Region.Ops = s.b.Region.Ops[:before]
		out = r.emit()
	}

	for i, v := range outer {
		r.addCaptured(v, r.reaches[i], out.sums[2*i], out.sums[2*i+1], out.wholly[i])
	}
	for i, c := range unpack(out.carries, r.carryMask) {
		if seed := r.seeds[r.carried[i]]; seed.partly() && !c.hasMask() && !positiveUnlessEmpty(attrs.Sizes[0], c.value.Shape) {
			c.all = combined(s.b, ir.Or, seed.all, positive(s.b, attrs.Sizes[0]))
		}
		s.add(op.Args[r.carried[i]], c)
	}
	for i, c := range unpack(out.rows, r.rowMask) {
		s.add(op.Args[n+r.read[i]], c)
	}
}

// crossing returns the cotangents of carries or rows as they enter or leave a step.
func (r *reversal) crossing(b *ir.Builder, cts []cotangent) []cotangent {
	return ir.Map(cts, func(c cotangent) cotangent {
		if r.multiplies && c.all != nil {
			return cotangent{value: c.clean(b)}
		}
		return c
	})
}

// addCaptured takes in what the steps gave a captured value: the sum and its mask, or those of
// each step if they are stacked, and whether each step reached the whole value.
func (r *reversal) addCaptured(v *ir.Value, by reach, sum, mask, wholly *ir.Value) {
	b, old := r.b, r.cts[v]
	if r.stacks {
		old = cotangent{}
		sum, mask = b.Reduce(ir.Add, sum, []int{0}), b.Reduce(ir.Or, mask, []int{0})
	}
	c := cotangent{value: sum, all: old.all}
	if by.all {
		c.all = combined(b, ir.Or, c.all, b.Reduce(ir.Or, wholly, []int{0}))
	}
	switch {
	case old.certain():
		c.all = nil
	case by.some || c.all == nil:
		c.mask = mask
	default:
		c.mask = old.mask
	}
	if r.stacks {
		r.add(v, c)
	} else {
		r.cts[v] = c
	}
}

// reversed holds the results of a backward loop. All but wholly are packed cotangents.
type reversed struct{ carries, sums, wholly, rows []*ir.Value }

func (r *reversal) emit() reversed {
	op, b, n := r.loop, r.b, r.loop.Carries
	operands, captures := op.Split(r.args)
	xs := operands[n:]
	stacked := slices.DeleteFunc(ir.Range(n, len(op.Results)), func(i int) bool { return r.seeds[i].absent() })
	dys := flow.Pick(r.seeds, stacked)
	rows := slices.Concat(xs, r.tape, pack(b, dys, ir.Map(dys, func(c cotangent) *ir.Value { return c.value })))
	carries := pack(b, flow.Pick(r.seeds, r.carried), flow.Pick(operands, r.carried))
	sums, sumTypes := r.startSums()

	out := b.Loop(r.attrs, slices.Concat(carries, sums), rows, func(b *ir.Builder, step *ir.Value, state, rows []*ir.Value) []*ir.Value {
		x, tape, dy := rows[:len(xs)], rows[len(xs):len(xs)+len(r.tape)], rows[len(xs)+len(r.tape):]
		seeds := r.carrySeeds(b, step, state[:len(carries)])
		for i, c := range unpack(dy, ir.Map(dys, cotangent.partly)) {
			seeds[stacked[i]] = c
		}
		saved := ir.Env{}
		saved.Set(r.worthSaving(op), tape[n:])

		inner := r.rerun(b)
		inner.inLoop = true
		if !r.stacks {
			outer := r.get(flow.Pick(op.Captured(), r.captured))
			inner.set(r.capturedParams(), unpack(state[len(carries):], ir.Map(outer, cotangent.partly)))
		}
		entered := inner.get(r.capturedParams())
		inner.forward(op.Regions[0], slices.Concat([]*ir.Value{step}, tape[:n], x, captures), saved)
		inner.backward(op.Regions[0], seeds)
		next := r.finish(inner, entered)
		return slices.Concat(next.carries, next.sums, next.wholly, next.rows)
	})
	for i, t := range sumTypes {
		out[len(carries)+i] = b.Convert(out[len(carries)+i], t.DType)
	}
	rest, captured := out[len(carries):], len(r.captured)
	return reversed{out[:len(carries)], rest[:2*captured], rest[2*captured : 3*captured], rest[3*captured:]}
}

func (r *reversal) capturedParams() []*ir.Value {
	body := r.loop.Regions[0]
	return flow.Pick(body.Params[len(r.loop.Own(body)):], r.captured)
}

// startSums returns the accumulators of the captures, packed, and the types that they had outside the loop.
func (r *reversal) startSums() (sums []*ir.Value, types []ir.Type) {
	if r.stacks {
		return nil, nil
	}
	for i, v := range flow.Pick(r.loop.Captured(), r.captured) {
		sum, mask := r.cts[v].realValue(r.b, v.Type), maskOrNone(r.b, r.cts[v], v.Shape)
		if types = append(types, sum.Type, mask.Type); r.sumsWidely(r.capturedParams()[i]) {
			sum = r.b.Convert(sum, ir.F64)
		}
		sums = append(sums, sum, mask)
	}
	return sums, types
}

// sumsWidely reports whether the loop adds up the cotangent of a captured value in f64.
// That is free for a scalar. It is needed where the steps are the elements of a Vmap,
// whose sum must be as accurate as if the Vmap had been batched. A loop around such a
// one widens too, so that the array is not converted on each of its steps. If it has not,
// then converting an array that is only indexed would cost more than the steps do.
func (r *reversal) sumsWidely(param *ir.Value) bool {
	if param.Rank() == 0 || param.DType == ir.F64 {
		return true
	}
	maps := r.loop.Contains(func(op *ir.Op) bool { return op.Kind == ir.Scan && op.Carries == 0 })
	indexed := maps && r.inLoop && axes.Large(param.Shape) && inplace.VersionsIn(r.loop.Regions[0]).OnlyRead(param)
	return maps && !indexed
}

// carrySeeds returns a cotangent for each result of a step, with those of the carries filled in.
func (r *reversal) carrySeeds(b *ir.Builder, step *ir.Value, packed []*ir.Value) []cotangent {
	seeds := make([]cotangent, len(r.loop.Results))
	for i, c := range unpack(packed, r.carryMask) {
		if last := r.seeds[r.carried[i]]; !c.hasMask() && last.partly() {
			// The last carry may be unused, and then nothing flows into the step that made it.
			reached := combined(b, ir.Or, b.Apply(ir.Ne, step, r.firstStep(b)), last.all)
			c.mask = b.Broadcast(reached, c.value.Shape, nil)
		}
		seeds[r.carried[i]] = c
	}
	return seeds
}

// firstStep returns the number of the step at which the backward run starts.
func (r *reversal) firstStep(b *ir.Builder) *ir.Value {
	if r.attrs.Reverse {
		return b.DimValue(r.attrs.Sizes[0].Sub(ir.Int(1)))
	}
	return b.Int(0)
}

// finish returns the results of a step, and notes which have masks. The accumulators began the step as entered.
func (r *reversal) finish(inner *sweep, entered []cotangent) (next reversed) {
	b, params := inner.b, r.loop.Regions[0].Params[1:]
	carries, rows := flow.Pick(params, r.carried), flow.Pick(params[r.loop.Carries:], r.read)
	carryCts, rowCts := r.crossing(b, inner.get(carries)), r.crossing(b, inner.get(rows))
	r.widened, r.rowMask, r.reaches = false, ir.Map(rowCts, cotangent.partly), nil
	for i, c := range carryCts {
		if c.partly() && !r.carryMask[i] {
			r.carryMask[i], r.widened = true, true
		}
	}
	next.carries, next.rows = pack(b, carryCts, carries), pack(b, rowCts, rows)

	for i, v := range r.capturedParams() {
		c := inner.cts[v]
		r.reaches = append(r.reaches, reach{some: c.hasMask() && c.mask != entered[i].mask, all: c.certain() || c.all != nil})
		wholly := b.Zeros(ir.Type{DType: ir.Bool})
		if r.reaches[i].all {
			wholly = cotangent{value: c.value, all: c.all}.reached(b)
		}
		mask := maskOrNone(b, entered[i], v.Shape)
		if c.hasMask() {
			mask = c.mask
		}
		next.sums, next.wholly = append(next.sums, c.realValue(b, v.Type), mask), append(next.wholly, wholly)
	}
	return next
}
