package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// chooseUpdates rewrites a choice, by one bool, between versions of a lasting array. They
// differ only where they were updated, so only those elements are chosen.
//
//	y = scatter x, v, i; select p, y, x  =>  scatter y, (select p, (gather y, i), (gather x, i)), i
func chooseUpdates(f subject) *ir.Func {
	// The choice itself hides that a loop's carry lasts, so any in a loop is taken.
	chosen := map[*ir.Op]bool{}
	f.Body.Walk(func(loop *ir.Op) {
		if loop.Kind.IsLoop() {
			loop.Regions[0].Walk(func(op *ir.Op) {
				if len(differences(op)) > 0 {
					chosen[op] = true
				}
			})
		}
	})
	return rewrite(f.Func, chosen, func(b *ir.Builder, op *ir.Op, args []*ir.Value, _ bool, rule ir.Rule) []*ir.Value {
		updates := differences(&ir.Op{Attrs: op.Attrs, Args: args})
		if len(updates) == 0 {
			return b.CopyWith(op, args, rule)
		}
		p, x, y := args[0].Op.Args[0], args[1], args[2]
		elements := ir.Map(updates, func(update *ir.Op) *ir.Value {
			return b.Apply(ir.Select, p, b.Gather(x, update.Args[2:]...), b.Gather(y, update.Args[2:]...))
		})
		result := updates[0].Results[0]
		for i, update := range updates {
			result = b.Scatter(ir.NoFn, result, elements[i], update.Args[2:]...)
		}
		return []*ir.Value{result}
	})
}

// differences returns the Scatters that lie between the two sides of such a choice, or nil
// if op is not one. The first of them made one of the sides.
func differences(op *ir.Op) []*ir.Op {
	if !selectsByOneBool(op) {
		return nil
	}
	left, x := history(op.Args[1])
	right, y := history(op.Args[2])
	if x != y {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(left, right), func(update *ir.Op) bool {
		return slices.Contains(left, update) && slices.Contains(right, update)
	})
}
