package translate

import (
	"slices"

	"github.com/aotc/aotc/frontend/internal/loops"
	"github.com/aotc/aotc/ir"
)

// A short if runs both its sides, and selects the results. That spares a branch that the processor
// may not predict, and lets a loop or a Map around it be ordinary vector code.
//
//	if c { y = a / n }   =>   assert (!c || n != 0); y = select c (a/n) y
//
// Only checks need care, as no other op can fail.

// maxSpeculation is about what a mispredicted branch costs, where an addition costs 1. It is less than an elementary function does.
const maxSpeculation = 19

// isCheap reports whether two sides, which give these pairs of values, are better both run.
func (t *translator) isCheap(sides [2]side, pairs [][2]*ir.Value) bool {
	ops := slices.Concat(sides[0].b.Region.Ops, sides[1].b.Region.Ops)
	cost, possible := loops.Cost(ops)
	return possible && cost <= maxSpeculation && !slices.ContainsFunc(ops, ir.Is(ir.Switch)) &&
		!slices.ContainsFunc(pairs, func(pair [2]*ir.Value) bool { return !loops.IsSmall(pair[0]) }) &&
		len(t.bindings[sides[0].b.Region])+len(t.bindings[sides[1].b.Region]) == 0
}

// speculate emits both sides, and returns the chosen value of each pair.
func (t *translator) speculate(condition *ir.Value, sides [2]side, pairs [][2]*ir.Value) []*ir.Value {
	taken := [2]*ir.Value{condition, t.apply(ir.Not, condition)}
	for i, s := range sides {
		for _, op := range s.b.Region.Ops {
			if op.Kind == ir.Assert {
				if t.isChecked(op.Args[0], taken[i]) {
					continue
				}
				t.checked[check{op.Args[0], taken[i]}] = t.b.Region
				op.Args[0] = t.apply(ir.Or, taken[1-i], op.Args[0])
			}
			t.b.Append(op)
		}
	}
	return ir.Map(pairs, func(pair [2]*ir.Value) *ir.Value {
		switch x, y := pair[0], pair[1]; {
		case t.same(x, y):
			return x
		case x.DType == ir.Bool && x.Rank() == 0 && isZero(y):
			return t.apply(ir.And, condition, x)
		case x.DType == ir.Bool && x.Rank() == 0 && is(x, 1):
			return t.apply(ir.Or, condition, y)
		case x.DType == ir.Bool && x.Rank() == 0 && isZero(x):
			return t.apply(ir.And, taken[1], y)
		default:
			return t.b.Apply(ir.Select, condition, x, y)
		}
	})
}
