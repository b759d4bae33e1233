package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/inplace"
	"github.com/aotc/aotc/passes/internal/lanes"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// TinyBuiltinsInLoops puts its definition in place of each Builtin in a loop whose items are small enough for a lane. On a GPU the loop
// can then be fused with it, and cut along a batch. That must be settled before Vmap, whose elements then show their loops. It may leave Vmap ops.
func TinyBuiltinsInLoops(f *ir.Func) *ir.Func {
	if !f.Holds(ir.Builtin, ir.Adaptive) { // whose rules may have one
		return f
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case op.Kind == ir.Reach: // a pattern is the same on every target
			return ir.Copy(b, op, args)
		case op.Kind == ir.Call && op.Callee.Holds(ir.Builtin, ir.Adaptive):
			return b.CopyCall(op, "with routines defined in loops", args, rule)
		case op.Carries > 0, op.Kind == ir.Adaptive:
			return definer{isTiny, (*ir.Builder).Vmap}.op(b, op, args)
		}
		return b.CopyWith(op, args, rule)
	}
	return f.Transform(ir.Deep(rule))
}

// isTiny leaves out the Fourier transform, whose derivative is a rule for the Builtin itself.
func isTiny(op *ir.Op) bool { return op.Routine != ir.Fourier && ItemsWithin(op, tuning.LaneArray) }

// ItemsWithin reports whether each item of each operand of a Builtin is known to have at most so many elements.
func ItemsWithin(op *ir.Op, most int64) bool {
	return !slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return !axes.Within(v.Shape[len(op.Batch()):].Elements(), most) })
}

// BuiltinsInLanes puts its definition in place of each Builtin in a map whose steps will run in the lanes of a vector, where no kernel can be called.
func BuiltinsInLanes(f *ir.Func) *ir.Func {
	chosen := func(op *ir.Op) bool {
		_, fits := lanes.Fit(op)
		return fits && op.Contains(ir.Is(ir.Builtin))
	}
	if !f.Holds(ir.Builtin) || !f.Body.Contains(chosen) {
		return f
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if chosen(op) {
			return definer{func(*ir.Op) bool { return true }, scanRows}.op(b, op, args)
		}
		return b.CopyWith(op, args, rule)
	}
	return ThinDots(inplace.Func(simplify.Func(f.Transform(rule))))
}

// A rowsRule builds what stands for one row of each of some arrays.
type rowsRule = func(b *ir.Builder, rows []*ir.Value) []*ir.Value

// A definer replaces the chosen Builtins. It goes along each axis of a batch with each.
type definer struct {
	chosen func(*ir.Op) bool
	each   func(b *ir.Builder, args []*ir.Value, body rowsRule) []*ir.Value
}

func (d definer) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch {
	case op.Kind == ir.Reach:
		return ir.Copy(b, op, args)
	case op.Kind == ir.Call && op.Callee.Holds(ir.Builtin):
		return b.CopyCall(op, "with routines defined", args, d.op)
	case op.Kind != ir.Builtin || !d.chosen(op):
		return b.CopyWith(op, args, d.op)
	case args[0].Rank() == op.Callee.Body.Params[0].Rank():
		at := b.Pos // the definition has the position of whichever use was traced first
		b.Placing(func(*ir.Op) ir.Pos { return at }, func() { args = b.InlineWith(b.CalleeBody(op), args, d.op) })
		return args
	}
	return d.each(b, args, func(b *ir.Builder, rows []*ir.Value) []*ir.Value { return d.op(b, op, rows) })
}

func scanRows(b *ir.Builder, args []*ir.Value, body rowsRule) []*ir.Value {
	return b.Scan(args[0].Shape[0], nil, args, func(b *ir.Builder, _ *ir.Value, _, rows []*ir.Value) []*ir.Value { return body(b, rows) })
}
