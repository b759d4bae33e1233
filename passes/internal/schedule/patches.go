package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A convolution's patches are many times as large as its input. They are stored unless they are the left operand of a Dot, and
// on a GPU they are stored whole, since no tile holds a product.

// ThinDotsOnGPU is ThinDots that leaves a convolution as a Dot, with its patches on the left.
//
//	dot x, patches  =>  transpose (dot (transpose patches), (transpose x))
func ThinDotsOnGPU(f *ir.Func) *ir.Func {
	onRight := func(op *ir.Op) bool { return op.Kind == ir.Dot && arePatches(op.Args[1]) && !arePatches(op.Args[0]) }
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if !onRight(op) {
			return b.CopyWith(op, args, rule)
		}
		turned := func(v *ir.Value) *ir.Value { return b.MoveAxis(v, v.Rank()-1, v.Rank()-2) }
		return []*ir.Value{turned(b.Dot(turned(args[1]), turned(args[0])))}
	}
	if f.Body.Contains(onRight) {
		f = simplify.Func(f.Transform(rule))
	}
	return spellOut(f, func(op *ir.Op, m, k, n ir.Size) bool {
		return isThin(m, k, n) && (!arePatches(op.Args[0]) || m.Mul(k).AtMost(ir.Int(tuning.SmallDot)))
	})
}

// arePatches reports whether the rows or columns of v run over several axes of some windows.
func arePatches(v *ir.Value) bool {
	source, groups := axes.Unmerged(v)
	if source == nil || !slices.ContainsFunc(groups, func(group []int) bool { return len(group) > 1 }) {
		return false
	}
	for source.Op != nil && source.Op.Kind.Has(ir.Layout) && source.Op.Kind != ir.Window {
		source = source.Op.Args[0]
	}
	return source.From(ir.Window) != nil
}
