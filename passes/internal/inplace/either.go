package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
)

// readEither rewrites a read of a few elements of an array that was chosen from several. The
// choice is made again, between the elements, so that no step copies the array that it picks.
//
//	gather (switch p { x } { y }), i  =>  switch p { gather x, i } { gather y, i }
//	gather (select p, x, y), i        =>  select p, (gather x, i), (gather y, i)
func readEither(f subject) *ir.Func {
	if !f.Body.Contains(func(op *ir.Op) bool { return slices.ContainsFunc(op.Results, isPicked) }) {
		return f.Func
	}
	vs, chosen := f.versions(), map[*ir.Op]bool{}
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind != ir.Gather || !axes.Fewer(op.Results[0].Shape, op.Args[0].Shape) {
			return
		}
		// A choice that is made once, or is needed whole, may as well be copied.
		if array := vs.source(op.Args[0]); isPicked(array) && vs.within(array.Owner, repeats) && vs.OnlyRead(array) {
			chosen[op] = true
		}
	})
	return rewrite(f.Func, chosen, func(b *ir.Builder, _ *ir.Op, args []*ir.Value, _ bool, _ ir.Rule) []*ir.Value {
		choice, indices := args[0].Op, args[1:]
		if choice.Kind != ir.Switch {
			p, x, y := choice.Args[0].Op.Args[0], choice.Args[1], choice.Args[2]
			return []*ir.Value{b.Apply(ir.Select, p, b.Gather(x, indices...), b.Gather(y, indices...))}
		}
		operands, captures := choice.Split(choice.Args)
		return b.Branch(choice.Attrs, operands, ir.Map(choice.Regions, func(r *ir.Region) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value {
				return []*ir.Value{b.Gather(b.InlineWith(r, captures, ir.Silent)[slices.Index(choice.Results, args[0])], indices...)}
			})
		})...)
	})
}

// isPicked reports whether v is a large array that is one of several others, unchanged, and whether the choice is cheap to make again.
func isPicked(v *ir.Value) bool {
	switch op := v.Op; {
	case op == nil || !axes.Large(v.Shape):
		return false
	case op.Kind == ir.Switch:
		return !op.Contains(ir.Is(ir.Callback, ir.Record, ir.Replay, ir.Scan, ir.While)) && !slices.ContainsFunc(op.Regions, func(r *ir.Region) bool {
			result := r.Results[slices.Index(op.Results, v)]
			return result.Op != nil && !isPicked(result)
		})
	default:
		return selectsByOneBool(op)
	}
}

func selectsByOneBool(op *ir.Op) bool {
	return op.Fn == ir.Select && op.Args[0].From(ir.Broadcast) != nil && op.Args[0].Op.Args[0].Rank() == 0
}
