package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// writes returns the Scatters that lead from carry k's first version in a step to its last, and the other ops
// that use those versions. It returns no Scatters unless that is all that happens to it.
func (l *loop) writes(k int) (writes, others []*ir.Op) {
	before, after := l.carry(k)
	for v := after; v != before; v = v.Op.Args[0] {
		if v.From(ir.Scatter) == nil {
			return nil, nil
		}
		writes = slices.Insert(writes, 0, v.Op)
	}
	versions := append([]*ir.Value{before}, ir.Map(writes, func(op *ir.Op) *ir.Value { return op.Results[0] })...)
	for i, v := range versions {
		var next *ir.Op // nil for the result
		if i < len(writes) {
			next = writes[i]
		}
		at := slices.Index(l.users[v], next)
		others = append(others, slices.Delete(slices.Clone(l.users[v]), at, at+1)...)
	}
	return writes, others
}

// guard splits the indices of a write that may be passed over into its condition, or nil, and those that it has otherwise.
func guard(write *ir.Op) (condition *ir.Value, indices []*ir.Value) {
	indices = slices.Clone(write.Args[2:])
	if choice := indices[0].From(ir.Elementwise); choice != nil && choice.Fn == ir.Select {
		if c, known := choice.Args[2].Uniform(); known && int64(c) < 0 {
			condition, indices[0] = choice.Args[0], choice.Args[1]
		}
	}
	return condition, indices
}

// ownElements is the role of an array of which each step writes an element of its own, and reads none that an earlier step has written. The step works on that alone.
func (l *loop) ownElements(k int) *role {
	writes, reads := l.writes(k)
	if len(writes) == 0 {
		return nil
	}
	_, indices := guard(writes[0])
	strays := func(op *ir.Op) bool {
		if op != nil && op.Kind == ir.Scatter && slices.Contains(writes, op) {
			_, own := guard(op)
			return !slices.Equal(own, indices)
		}
		return op == nil || op.Kind != ir.Gather || !slices.Equal(op.Args[1:], indices) && !l.readsAhead(op, indices)
	}
	if indices[0].Rank() > 0 || !slices.ContainsFunc(indices, l.neverRepeats) || slices.ContainsFunc(slices.Concat(writes, reads), strays) {
		return nil
	}
	array := l.inits[k]
	last := writes[len(writes)-1].Results[0]
	return &role{outputs: append([]*ir.Value{last}, indices...), owns: slices.Concat(writes, reads), rewrite: onElement(array, indices), finish: func(stacked []*ir.Value) *ir.Value {
		if len(indices) == 1 && indices[0] == l.step() && l.n.Equal(array.Shape[0]) {
			return stacked[0]
		}
		l.b.Pos = last.Op.Pos
		return l.b.Scatter(ir.NoFn, array, stacked[0], stacked[1:]...)
	}}
}

// onElement returns the rule that copies the reads and writes of an array so that each later version of it is just the one element.
func onElement(array *ir.Value, own []*ir.Value) ir.Rule {
	return func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		isFirst := op.Args[0].Op == nil
		if op.Kind == ir.Gather && (isFirst || !slices.Equal(op.Args[1:], own)) {
			return []*ir.Value{b.Gather(array, args[1:]...)}
		} else if op.Kind == ir.Gather {
			return args[:1]
		}
		condition, indices := guard(&ir.Op{Args: args})
		if guarded, _ := guard(op); guarded == nil {
			condition, indices = nil, args[2:]
		}
		old, next := args[0], args[1]
		if isFirst && (op.Fn != ir.NoFn || condition != nil) {
			old = b.Gather(array, indices...)
		}
		if op.Fn != ir.NoFn {
			next = b.Apply(op.Fn, old, next)
		}
		if condition != nil {
			next = b.Apply(ir.Select, condition, next, old)
		}
		return []*ir.Value{next}
	}
}

// scattered is the role of an array that the steps write to, anywhere, and do not read.
func (l *loop) scattered(k int) *role {
	writes, reads := l.writes(k)
	if len(writes) == 0 || len(reads) > 0 {
		return nil
	}
	// The last write to an element wins, so they are made in the order of the steps.
	first := writes[0]
	if slices.ContainsFunc(writes, func(op *ir.Op) bool {
		return op.Fn != ir.NoFn || len(op.Args) != len(first.Args) || !op.Args[1].Equal(first.Args[1].Type)
	}) {
		return nil
	}
	outputs := slices.Concat(ir.Map(writes, func(op *ir.Op) []*ir.Value { return op.Args[1:] })...)
	return &role{outputs: outputs, finish: func(stacked []*ir.Value) *ir.Value {
		l.b.Pos = first.Pos
		byWrite := slices.Collect(slices.Chunk(stacked, len(first.Args)-1))
		args := ir.Map(ir.Range(0, len(first.Args)-1), func(i int) *ir.Value {
			return sideBySide(l.b, ir.Map(byWrite, func(args []*ir.Value) *ir.Value { return args[i] }))
		})
		return l.b.Scatter(ir.NoFn, l.inits[k], args[0], args[1:]...)
	}}
}

// sideBySide stacks several arrays along a new second axis.
func sideBySide(b *ir.Builder, xs []*ir.Value) *ir.Value {
	if len(xs) == 1 {
		return xs[0]
	}
	return b.Concat(1, ir.Map(xs, func(x *ir.Value) *ir.Value { return b.Reshape(x, slices.Insert(slices.Clone(x.Shape), 1, ir.Int(1))) })...)
}

// added is scattered for sums, which may be made in any order. Those into one place are added up first.
func (l *loop) added(k int) *role {
	writes, reads := l.writes(k)
	if len(writes) == 0 || len(reads) > 0 || slices.ContainsFunc(writes, func(op *ir.Op) bool { return op.Fn != ir.Add }) {
		return nil
	}
	// Such a Scatter runs in order anyway, and its gradient would keep a row for each step.
	movesRows := func(write *ir.Op) bool { return isLarge(write.Args[1]) && l.anyVaries(write.Args[2:]) }
	if slices.ContainsFunc(writes, movesRows) {
		return nil
	}
	outputsOf := func(write *ir.Op) []*ir.Value {
		if l.anyVaries(write.Args[2:]) {
			return write.Args[1:]
		}
		return write.Args[1:2]
	}
	isSum := !slices.ContainsFunc(writes, func(write *ir.Op) bool { return l.anyVaries(write.Args[2:]) })
	return &role{outputs: slices.Concat(ir.Map(writes, outputsOf)...), isSum: isSum, finish: func(stacked []*ir.Value) *ir.Value {
		array := l.inits[k]
		for _, write := range writes {
			l.b.Pos = write.Pos
			own := len(outputsOf(write))
			updates, indices := stacked[0], stacked[1:own]
			if own == 1 {
				updates, indices = l.b.Reduce(ir.Add, updates, []int{0}), l.at(l.b.Int(0), write.Args[2:]...)
			}
			array, stacked = l.b.Scatter(ir.Add, array, updates, indices...), stacked[own:]
		}
		return array
	}}
}
