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
		if hasMask(op) {
			return []*ir.Value{multiply(b, &ir.Op{Attrs: op.Attrs, Args: args}, nil)}
		}
		return b.CopyWith(op, args, rule)
	}
	if !f.Body.Contains(hasMask) {
		return f
	}
	return f.Transform(rule)
}

func hasMask(op *ir.Op) bool { return op.Kind == ir.Dot && len(op.Args) > 2 }

// multiply emits what a Dot gives, with its mask spelled out if it has one. It adds that to a sum, unless that is nil.
func multiply(b *ir.Builder, dot *ir.Op, sum *ir.Value) *ir.Value {
	product := func(b *ir.Builder, operands []*ir.Value) []*ir.Value {
		if sum == nil {
			return []*ir.Value{b.Dot(operands[0], operands[1])}
		}
		return b.Emit(ir.Attrs{Kind: ir.AddDot}, []*ir.Value{sum, operands[0], operands[1]}, []ir.Type{sum.Type})
	}
	if !hasMask(dot) {
		return product(b, dot.Args)[0]
	}
	last := dot.Args[0].Rank() - 1
	own := []int{last - 1 + dot.Index}
	used := b.Reduce(ir.Or, dot.Args[2], own)
	return b.If(b.Reduce(ir.And, used, ir.Range(0, last)), func(b *ir.Builder) []*ir.Value { return product(b, dot.Args) }, func(b *ir.Builder) []*ir.Value {
		operands, other := slices.Clone(dot.Args), b.MoveAxis(dot.Args[1-dot.Index], last, last-1)
		operands[1-dot.Index] = b.MoveAxis(b.Apply(ir.Select, b.Unreduce(used, other.Shape, own), other, b.Zeros(other.Type)), last, last-1)
		return product(b, operands)
	})[0]
}
