package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// loop takes the same steps as op, if it is known how many those are.
func (w walker) loop(b *ir.Builder, op *ir.Op, args []fact) []fact {
	if w.uncounted(op) {
		return w.fixedPoint(b, op, args)
	}
	body, n, operands := op.Regions[0], op.Carries, len(op.Operands())
	carried := body.Params[1 : 1+n]
	first, xs := w.settled(b, args[:n], carried), args[n:operands]
	w.searching = w.searching || op.Kind == ir.While
	var ys []fact
	attrs := ir.Attrs{Kind: op.Kind, Sizes: op.Sizes, Reverse: op.Reverse, Ends: op.Kind == ir.While}
	out := w.leashedLoop(b, op, attrs, pack(first), pack(xs), func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		next := w.region(b, body, slices.Concat([]fact{exactly(step)}, unpack(carries, first), unpack(rows, xs), args[operands:]))
		ys = next[n:]
		return pack(slices.Concat(w.settled(b, next, carried), ys))
	})
	return unpack(out, slices.Concat(first, ys))
}

// fixedPoint allows for any number of steps. It adds the bits that each step gives to those that it was given, until there are no new ones.
// The rows that the loop reads and stacks lie along a vague axis, so there is just one of each.
func (w walker) fixedPoint(b *ir.Builder, op *ir.Op, args []fact) []fact {
	body, n, operands := op.Regions[0], op.Carries, len(op.Operands())
	w.speculating = true
	rows := ir.Map(args[n:operands], func(x fact) fact {
		if x.bits != nil {
			x.bits = b.Reduce(ir.Or, x.bits, []int{0})
		}
		return x
	})
	given := slices.Concat(body.Params[1:1+n], op.Results[n:])
	first := w.settled(b, slices.Concat(args[:n], make([]fact, len(given)-n)), given)
	for i, stacked := range first[n:] {
		if stacked.bits != nil {
			first[n+i].bits = b.Zeros(stacked.bits.Type)
		}
	}
	yes := b.Full(ir.Type{DType: ir.Bool}, 1)
	out := w.leashedLoop(b, op, ir.Attrs{Kind: ir.While, Ends: true}, slices.Insert(pack(first), 0, yes), nil,
		func(b *ir.Builder, _ *ir.Value, carries, _ []*ir.Value) []*ir.Value {
			sofar := unpack(carries[1:], first)
			next := w.region(b, body, slices.Concat([]fact{{}}, sofar[:n], rows, args[operands:]))
			grew := b.Zeros(yes.Type)
			for i, old := range sofar {
				if old.bits != nil {
					sofar[i].bits = or(b, old.bits, b.Reshape(w.bitsOf(b, next[i], body.Results[i]), old.bits.Shape))
					grew = or(b, grew, b.Reduce(ir.Or, b.Apply(ir.Ne, sofar[i].bits, old.bits), ir.Range(0, old.bits.Rank())))
				}
			}
			return slices.Insert(pack(sofar), 0, grew)
		})
	return unpack(out[1:], first)
}

func (w walker) branch(b *ir.Builder, op *ir.Op, args []fact) []fact {
	known := !w.unknown[op.Args[0]]
	switch {
	case w.bindsVague(op):
		return w.region(b, op.Regions[0], args[1:])
	case op.IsGuard():
		return w.guarded(b, op, args)
	case !w.takesEveryCase(op), known && w.onlyExact:
		return w.chosenCase(b, op, args)
	}
	results := w.everyCase(b, op, args)
	if known && len(w.unknown.Indices(op.Results)) < len(results) { // those may be indices, which are structure
		w.onlyExact = true
		for i, chosen := range w.chosenCase(b, op, args) {
			if chosen.exact != nil {
				results[i].exact, results[i].options = chosen.exact, nil
			}
		}
	}
	return results
}

// guarded runs what a guard protects, as any call that succeeds does. No access depends on a vague size, so only the others are checked.
func (w walker) guarded(b *ir.Builder, op *ir.Op, args []fact) (results []fact) {
	sizes := slices.DeleteFunc(slices.Clone(op.Sizes), func(n ir.Size) bool { return w.hasVague(n) })
	if len(sizes) == 0 {
		return w.region(b, op.Regions[1], args[1:])
	}
	inside := w.leashedBlock(b, op, func(b *ir.Builder) []*ir.Value {
		results = w.region(b, op.Regions[1], args[1:])
		return pack(results)
	})
	return unpack(w.afterBranch(b, op, b.Guard(sizes, inside)), results)
}

// chosenCase runs the same region as op does.
func (w walker) chosenCase(b *ir.Builder, op *ir.Op, args []fact) []fact {
	var results []fact
	regions := ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return w.leashedBlock(b, op, func(b *ir.Builder) []*ir.Value {
			if results = w.region(b, r, args[1:]); len(op.Regions) > 1 {
				results = w.settled(b, results, op.Results)
			}
			return pack(results)
		})
	})
	return unpack(w.afterBranch(b, op, b.Branch(op.Attrs, []*ir.Value{args[0].exact}, regions...)), results)
}

// everyCase runs all the regions of a Switch, and allows for the results of any.
func (w walker) everyCase(b *ir.Builder, op *ir.Op, args []fact) []fact {
	inside := w
	inside.speculating = true
	cases := ir.Map(op.Regions, func(r *ir.Region) []fact { return inside.region(b, r, args[1:]) })
	results := make([]fact, len(op.Results))
	for i, v := range op.Results {
		each := ir.Map(cases, func(facts []fact) fact { return facts[i] })
		if v.DType.IsInt() {
			results[i].options = union(each)
		}
		if w.hasBits(v) {
			results[i].bits = w.join(b, ir.Map(each, func(f fact) *ir.Value { return w.bitsOf(b, f, v) }))
		}
	}
	return results
}
