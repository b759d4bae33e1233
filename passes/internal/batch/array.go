package batch

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// array batches an op that has one result and no regions. Most need only a first axis on every
// operand, with their Axes moved up by one. The type rule refuses a kind for which that is not so.
func (m mapper) array(b *ir.Builder, op *ir.Op, args []*ir.Value) *ir.Value {
	out := op.Results[0].Stacked(m.n)
	attrs := op.Attrs
	attrs.Axes = ir.Map(op.Axes, func(axis int) int { return axis + 1 })
	switch {
	case !op.Kind.Has(ir.OneArray) && op.Kind != ir.StopGradient && op.Kind != ir.Undecided:
		panic(ir.NoRule("rule for Vmap", op.Kind))
	case op.Kind == ir.Broadcast, op.Kind == ir.Transpose:
		attrs.Axes = slices.Insert(attrs.Axes, 0, 0)
	case op.Kind == ir.Dot && m.varies[op.Args[0]] != m.varies[op.Args[1]]:
		return m.dot(b, args[0], args[1], out.Shape)
	case op.Kind == ir.Gather && !m.varies[op.Args[0]]:
		return b.Gather(args[0], m.widenAll(b, args[1:], op.Args[1:])...)
	case op.Kind == ir.Gather && !m.varies.Any(op.Args[1:]) && args[1].Rank() > 0:
		// Every element takes the same rows, so the batch axis becomes part of each row.
		return b.MoveAxis(b.Gather(b.MoveAxis(args[0], 0, len(args)-1), args[1:]...), args[1].Rank(), 0)
	}
	args = m.widenAll(b, args, op.Args)
	if op.Kind == ir.Gather || op.Kind == ir.Scatter {
		// Each element indexes its own row.
		first := 1
		if op.Kind == ir.Scatter {
			first = 2
		}
		args = slices.Insert(args, first, b.Broadcast(b.Iota(m.n), args[first].Shape, []int{0}))
	}
	return b.Emit(attrs, args, []ir.Type{out})[0]
}

// dot folds the batch axis of the one mapped operand into its rows or columns.
func (m mapper) dot(b *ir.Builder, x, y *ir.Value, out ir.Shape) *ir.Value {
	last := len(out) - 2 // of the unbatched result
	merge := func(v *ir.Value, axis int) *ir.Value {
		shape := v.Shape[1:]
		return b.Reshape(b.MoveAxis(v, 0, axis), shape.With(axis, m.n.Mul(shape[axis])))
	}
	split := func(v *ir.Value, axis int) *ir.Value {
		return b.MoveAxis(b.Reshape(v, slices.Insert(slices.Clone(out[1:]), axis, m.n)), axis, 0)
	}
	switch {
	case x.Rank() > y.Rank():
		return split(b.Dot(merge(x, last-1), y), last-1)
	case y.Shape[last+1].Is(1):
		// Mapped vectors become the rows of the left operand, which keeps them contiguous.
		rows := merge(b.MoveAxis(y, last+1, last), last-1)
		return b.Reshape(b.MoveAxis(b.Dot(rows, b.MoveAxis(x, last, last-1)), last-1, 0), out)
	}
	return split(b.Dot(x, merge(y, last)), last)
}

// builtin gives a Builtin one more leading axis. Systems that share their matrix become more columns of one.
func (m mapper) builtin(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if !op.Routine.SolvesColumns() || m.varies[op.Args[0]] {
		return b.Builtin(op.Attrs, m.widenAll(b, args, op.Args)...)
	}
	shape, attrs := op.Args[1].Shape, op.Attrs
	last := len(shape) - 1
	columns := m.n.Mul(shape[last])
	attrs.Sizes = op.Sizes.With(len(op.Sizes)-1, columns)
	x := b.Builtin(attrs, args[0], b.Reshape(b.MoveAxis(args[1], 0, last), shape.With(last, columns)))[0]
	return []*ir.Value{b.MoveAxis(b.Reshape(x, slices.Insert(slices.Clone(shape), last, m.n)), last, 0)}
}
