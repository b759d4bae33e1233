package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Each case of a branch starts from the same array, and may update a few of its elements. To OR whole arrays afterwards would
// cost that much in each step of a loop. So the cases' Scatters are only tentative: a read looks through them, and the join
// writes just the places that some case wrote. Nothing then uses those Scatters, and they are dropped.

// write is a Scatter of bits.
func (w walker) write(b *ir.Builder, fn ir.Fn, x, updates *ir.Value, at []*ir.Value) *ir.Value {
	x = b.Scatter(fn, x, updates, at...)
	w.tentative[x] = w.speculating
	return x
}

// read is a Gather of bits.
func (w walker) read(b *ir.Builder, x *ir.Value, at []*ir.Value) *ir.Value {
	if !w.tentative[x] || !singlePlaces(x.Op.Args[2:], at) {
		return b.Gather(x, at...)
	}
	write := x.Op
	old, updated := w.read(b, write.Args[0], at), write.Args[1]
	if write.Fn == ir.Or {
		updated = or(b, old, updated)
	}
	for i, index := range at {
		updated = b.Apply(ir.Select, b.Apply(ir.Eq, index, write.Args[2+i]), updated, old)
	}
	return updated
}

// singlePlaces reports whether two sets of indices each pick out one place, along the same axes.
func singlePlaces(p, q []*ir.Value) bool {
	return len(p) == len(q) && p[0].Rank() == 0 && q[0].Rank() == 0
}

// join returns the OR of the bits that the cases of a branch give for one result.
func (w walker) join(b *ir.Builder, cases []*ir.Value) (joined *ir.Value) {
	origin, writes := w.sharedOrigin(cases)
	replaces := func(write *ir.Op) bool { return write.Fn == ir.NoFn }
	manyPlaces := func(write *ir.Op) bool { return !singlePlaces(write.Args[2:], writes[0].Args[2:]) }
	switch {
	case origin == nil:
		if x := w.joinUpdated(b, cases); x != nil {
			return x
		}
	case !slices.ContainsFunc(writes, manyPlaces) && slices.ContainsFunc(writes, replaces):
		return w.rewriteEach(b, origin, writes, cases)
	case !slices.ContainsFunc(writes, replaces), slices.Contains(cases, origin): // no bit of the origin is certain to go
		for _, write := range writes {
			origin = w.write(b, ir.Or, origin, write.Args[1], write.Args[2:])
		}
		return origin
	}
	for _, x := range cases {
		joined = or(b, joined, x)
	}
	return joined
}

// rewriteEach gives the place of each write the bits that any case leaves there.
func (w walker) rewriteEach(b *ir.Builder, x *ir.Value, writes []*ir.Op, cases []*ir.Value) *ir.Value {
	updates := ir.Map(writes, func(write *ir.Op) (bits *ir.Value) {
		for _, left := range cases {
			bits = or(b, bits, w.read(b, left, write.Args[2:]))
		}
		return bits
	})
	for i, write := range writes {
		x = w.write(b, ir.NoFn, x, updates[i], write.Args[2:])
	}
	return x
}

// sharedOrigin returns the latest array from which tentative Scatters lead to all the cases, or nil, and those Scatters.
func (w walker) sharedOrigin(cases []*ir.Value) (origin *ir.Value, writes []*ir.Op) {
	histories := ir.Map(cases, func(x *ir.Value) []*ir.Value {
		history := []*ir.Value{x}
		for ; w.tentative[x]; x = x.Op.Args[0] {
			history = append(history, x.Op.Args[0])
		}
		return history
	})
	for _, origin := range histories[0] {
		if slices.ContainsFunc(histories, func(history []*ir.Value) bool { return !slices.Contains(history, origin) }) {
			continue
		}
		for _, history := range histories {
			for _, x := range history[:slices.Index(history, origin)] {
				writes = append(writes, x.Op)
			}
		}
		return origin, writes
	}
	return nil, nil
}

// joinUpdated is join where one case updates an array, perhaps in loops that add to it, and the others leave it alone. Otherwise it returns nil.
func (w walker) joinUpdated(b *ir.Builder, cases []*ir.Value) *ir.Value {
	for _, updated := range cases {
		others := slices.Compact(slices.DeleteFunc(slices.Clone(cases), func(x *ir.Value) bool { return x == updated }))
		if len(others) != 1 {
			continue
		}
		var replaced [][]*ir.Value
		x := updated
		for x != nil && x != others[0] {
			if write := x.From(ir.Scatter); write != nil && write.Fn == ir.NoFn {
				x, replaced = write.Args[0], append(replaced, write.Args[2:])
			} else {
				x = addedTo(x)
			}
		}
		if x != nil {
			for _, at := range replaced {
				updated = w.write(b, ir.Or, updated, w.read(b, x, at), at)
			}
			return updated
		}
	}
	return nil
}

// addedTo returns the operand to whose bits x's op has only added, or nil if there is none.
func addedTo(x *ir.Value) (origin *ir.Value) {
	op := x.Op
	if op == nil {
		return nil
	}
	i := slices.Index(op.Results, x)
	start := func(r *ir.Region) int { // the parameter from which a region makes that result
		x := r.Results[i]
		for x != nil && x.Op != nil {
			x = addedTo(x)
		}
		return slices.Index(r.Params, x)
	}
	switch {
	case op.Kind == ir.Scatter && op.Fn == ir.Or:
		return op.Args[0]
	case op.Kind.IsLoop() && i < op.Carries && start(op.Regions[0]) == 1+i:
		return op.Args[i]
	case op.Kind == ir.Switch, op.Kind == ir.Sized:
		for _, r := range op.Regions {
			k := start(r)
			if k < 0 || origin != nil && origin != op.Captured()[k] {
				return nil
			}
			origin = op.Captured()[k]
		}
	}
	return origin
}
