package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// Where a cotangent has a mask, a gradient clears the terms of a product that reach only discarded results, in case they are NaN:
//
//	dot c, (select (broadcast (reduce usage mask)), w, 0)
//
// As it stands, that needs the mask of all the rows, and so would end a group. The mask therefore
// becomes an operand of the Dot while it is tiled. Afterwards the copy is made only if some term is unused, which is rare.

// joinMasks gives each such Dot its mask.
func joinMasks(f *ir.Func) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind != ir.Dot {
			return b.CopyWith(op, args, rule)
		}
		for i := range args {
			if whole, mask := uncleared(b, args[1-i], i); whole != nil && mask.Shape.Equal(args[i].Shape) {
				args[1-i] = whole
				return b.Emit(ir.Attrs{Kind: ir.Dot, Index: i}, append(args, mask), ir.Types(op.Results))
			}
		}
		return ir.Copy(b, op, args)
	}
	if !f.Body.Contains(func(op *ir.Op) bool { return op.Usage }) {
		return f
	}
	return simplify.Prune(f.Transform(rule))
}

// uncleared returns what v was before it was cleared for a Dot whose other operand is number i, and the mask that says where.
func uncleared(b *ir.Builder, v *ir.Value, i int) (whole, mask *ir.Value) {
	last := v.Rank() - 1
	own, turn := last-1+i, v.From(ir.Transpose)
	if turn == nil || !slices.Equal(turn.Axes, append(ir.Range(0, last-1), last, last-1)) || !axes.Large(v.Shape) {
		return nil, nil
	}
	choice := turn.Args[0].From(ir.Elementwise)
	if choice == nil || choice.Fn != ir.Select || !isZero(choice.Args[2]) {
		return nil, nil
	}
	spread := choice.Args[0].From(ir.Broadcast)
	if spread == nil || !slices.Equal(spread.Axes, ir.OtherAxes(v.Rank(), []int{own})) {
		return nil, nil
	}
	usage := spread.Args[0].From(ir.Reduce)
	if usage == nil || !usage.Usage || usage.Axes[0] != own {
		return nil, nil
	}
	return b.Transpose(choice.Args[1], turn.Axes), usage.Args[0]
}

// splitMasks undoes joinMasks.
func splitMasks(f *ir.Func) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind != ir.Dot || len(args) == 2 {
			return b.CopyWith(op, args, rule)
		}
		last := args[0].Rank() - 1
		own := last - 1 + op.Index
		used := b.Reduce(ir.Or, args[2], []int{own})
		product := func(b *ir.Builder) []*ir.Value { return []*ir.Value{b.Dot(args[0], args[1])} }
		return b.If(b.Reduce(ir.And, used, ir.Range(0, last)), product, func(b *ir.Builder) []*ir.Value {
			operands, other := slices.Clone(args), b.MoveAxis(args[1-op.Index], last, last-1)
			operands[1-op.Index] = b.MoveAxis(b.Apply(ir.Select, b.Unreduce(used, other.Shape, []int{own}), other, b.Zeros(other.Type)), last, last-1)
			return []*ir.Value{b.Dot(operands[0], operands[1])}
		})
	}
	if !f.Body.Contains(func(op *ir.Op) bool { return op.Kind == ir.Dot && len(op.Args) > 2 }) {
		return f
	}
	return f.Transform(rule)
}
