package flow

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Cheap returns the arrays, among the results of ops, that are better computed again
// at each use than stored. They come in a few quick steps from their own index and
// from smaller arrays.
func Cheap(ops []*ir.Op) Set {
	cheap, costs := Set{}, map[*ir.Value]int{}
	for _, op := range ops {
		cost := 0
		switch {
		case op.Kind == ir.Iota, op.Kind == ir.Broadcast:
			cheap[op.Results[0]] = true
			continue
		case op.Kind == ir.Elementwise && Quick(op.Fn), op.Kind == ir.Pad:
			cost = 1
		case !op.Kind.Has(ir.Layout):
			continue
		}
		for _, v := range op.Args {
			if cost += costs[v]; !cheap[v] {
				cost = tuning.CheapOps + 1
			}
		}
		if cost <= tuning.CheapOps {
			cheap[op.Results[0]], costs[op.Results[0]] = true, cost
		}
	}
	return cheap
}

// BySizes reports whether v comes from sizes and constants alone, as far as a short search shows.
func BySizes(v *ir.Value) bool { return bySizes(v, 0) }

func bySizes(v *ir.Value, depth int) bool {
	return v.Op != nil && v.Op.Kind.Has(ir.Pointwise) && depth < tuning.SearchDepth && !slices.ContainsFunc(v.Op.Args, func(x *ir.Value) bool { return !bySizes(x, depth+1) })
}

// Quick reports whether fn takes about as long as an addition.
func Quick(fn ir.Fn) bool { return !fn.IsElementary() && fn != ir.Div && fn != ir.Rem && fn != ir.Sqrt }
