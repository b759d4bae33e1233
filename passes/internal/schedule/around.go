package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// AroundDots spares the passes over memory that would come just before and after a Dot. It goes after tiling.
//
// A product that is added to a sum, which is then in memory already, goes straight into it:
//
//	add s, (dot x, y)  =>  adddot s, x, y
//
// A gradient clears the rows of an operand that reach only discarded results. Most often there are none, which is quick to see:
//
//	dot x, (select (broadcast used), y, 0)  =>  all used ? dot x, y : dot x, (select ...)
func AroundDots(f *ir.Func) *ir.Func {
	if !f.Holds(ir.Dot) {
		return f
	}
	a := aroundDots{usesIn(f), flow.Set{}}
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind.IsLoop() {
			for _, v := range op.Regions[0].Params[1 : 1+op.Carries] {
				a.carries[v] = true
			}
		}
	})
	return simplify.Prune(f.Transform(a.op))
}

type aroundDots struct {
	uses    map[*ir.Value]int
	carries flow.Set
}

func (a aroundDots) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind == ir.Dot {
		return []*ir.Value{a.product(b, op, args)}
	}
	if op.Kind != ir.Elementwise || op.Fn != ir.Add {
		return b.CopyWith(op, args, a.op)
	}
	for i, sum := range op.Args {
		term := op.Args[1-i]
		if term.From(ir.Dot) != nil && a.uses[term] == 1 && a.uses[sum] == 1 && a.isStored(sum) && args[1-i].From(ir.Dot) != nil {
			return b.Emit(ir.Attrs{Kind: ir.AddDot}, append([]*ir.Value{args[i]}, args[1-i].Op.Args...), ir.Types(op.Results))
		}
	}
	return ir.Copy(b, op, args)
}

// isStored reports whether v is a carry, a product, or a sum of those.
func (a aroundDots) isStored(v *ir.Value) bool {
	if op := v.From(ir.Elementwise); op != nil && op.Fn == ir.Add {
		return a.isStored(op.Args[0]) && a.isStored(op.Args[1])
	}
	return a.carries[v] || v.From(ir.Dot) != nil
}

func (a aroundDots) product(b *ir.Builder, dot *ir.Op, args []*ir.Value) *ir.Value {
	for i, v := range dot.Args {
		if layout, selection := a.cleared(v); selection != nil {
			copied := args[i]
			for range layout {
				copied = copied.Op.Args[0]
			}
			// with multiplies by an array in the place of the cleared one.
			with := func(whole func(b *ir.Builder) *ir.Value) func(b *ir.Builder) []*ir.Value {
				return func(b *ir.Builder) []*ir.Value {
					operands := slices.Clone(args)
					operands[i] = whole(b)
					for _, op := range slices.Backward(layout) {
						operands[i] = ir.Copy(b, op, operands[i:i+1])[0]
					}
					return ir.Copy(b, dot, operands)
				}
			}
			used := copied.Op.Args[0].Op.Args[0]
			return b.If(b.Reduce(ir.And, used, ir.Range(0, used.Rank())),
				with(func(*ir.Builder) *ir.Value { return copied.Op.Args[1] }),
				with(func(b *ir.Builder) *ir.Value { return ir.Copy(b, copied.Op, copied.Op.Args)[0] }))[0]
		}
	}
	return ir.Copy(b, dot, args)[0]
}

// cleared returns the Select that clears whole rows or columns of a large array in memory only to make v, and the layout ops between, last first.
func (a aroundDots) cleared(v *ir.Value) (layout []*ir.Op, selection *ir.Op) {
	for ; a.uses[v] == 1 && v.From(ir.Transpose) != nil; v = v.Op.Args[0] {
		layout = append(layout, v.Op)
	}
	op := v.From(ir.Elementwise)
	if op == nil || op.Fn != ir.Select || a.uses[v] > 1 || !axes.Large(v.Shape) || op.Args[0].From(ir.Broadcast) == nil || !isZero(op.Args[2]) {
		return nil, nil
	}
	source := op.Args[1]
	for source.Op != nil && source.Op.Kind.Has(ir.Layout) {
		source = source.Op.Args[0]
	}
	if source.Op != nil && source.Op.Kind.Has(ir.Fusible) && a.uses[source] == 1 { // it would be stored just for this
		return nil, nil
	}
	return layout, op
}
