package schedule

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// addDots adds a product straight into a sum that is in memory already, which spares a pass over both.
//
//	add s, (dot x, y)  =>  adddot s, x, y
func addDots(f *ir.Func) *ir.Func {
	if !f.Holds(ir.Dot) {
		return f
	}
	a := adder{flow.Uses(f), flow.Set{}}
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind.IsLoop() || op.Kind == ir.Tile {
			for _, v := range op.Own(op.Regions[0])[len(op.Own(op.Regions[0]))-len(op.Operands()):][:op.Carries] {
				a.carries[v] = true
			}
		}
	})
	return simplify.Prune(f.Transform(a.op))
}

type adder struct {
	uses    map[*ir.Value]int
	carries flow.Set
}

func (a adder) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind != ir.Elementwise || op.Fn != ir.Add {
		return b.CopyWith(op, args, a.op)
	}
	for i, sum := range op.Args {
		if term := op.Args[1-i]; term.From(ir.Dot) != nil && a.uses[term] == 1 && a.uses[sum] == 1 && a.isStored(sum) {
			defer b.As(term.Op)() // the product is most of the work
			return []*ir.Value{multiply(b, args[1-i].Op, args[i])}
		}
	}
	return ir.Copy(b, op, args)
}

// isStored reports whether v is a carry, a product, or a sum of those.
func (a adder) isStored(v *ir.Value) bool {
	if op := v.From(ir.Elementwise); op != nil && op.Fn == ir.Add {
		return a.isStored(op.Args[0]) && a.isStored(op.Args[1])
	}
	return a.carries[v] || v.From(ir.Dot) != nil
}
