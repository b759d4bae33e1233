package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// The ops that compute a derivative say so in their positions, for the search for a NaN and for a profile.
// Those that repeat the program's own ops, as a backward loop does, keep the positions of values.

// asDerivative calls build, which copies a rule. All the ops of the copy are a derivative's.
func asDerivative(b *ir.Builder, build func()) {
	b.Placing(func(op *ir.Op) ir.Pos {
		pos := op.Pos
		pos.Derivative = true
		return pos
	}, build)
}

// asPullback is asDerivative for the rule of a CustomVJP. That of an imported function computes the function's values again.
// Those are the ops that need no cotangent, and have a match in the function.
func asPullback(b *ir.Builder, custom *ir.Op, build func()) {
	if !custom.IsImported() {
		asDerivative(b, build)
		return
	}
	values := map[likeness]ir.Pos{}
	custom.Regions[0].Walk(func(op *ir.Op) {
		if pos := b.PlaceOf(op); !pos.Derivative {
			values[likenessOf(op)] = pos
		}
	})
	linear := afterCotangents(custom)
	b.Placing(func(op *ir.Op) ir.Pos {
		pos, repeats := values[likenessOf(op)]
		if !repeats || linear.Any(op.Results) || op.Pos.Derivative {
			pos = op.Pos
			pos.Derivative = true
		}
		return pos
	}, build)
}

// afterCotangents returns the values in an imported function's rule that depend on dy. The rule applies the function of the next order.
func afterCotangents(custom *ir.Op) flow.Set {
	rule := custom.Regions[1]
	graph, seeds := flow.Dependence(rule), slices.Clone(custom.Own(rule)[len(custom.Operands())+len(custom.Results):])
	for _, next := range rule.Ops {
		if next.Kind == ir.CustomVJP { // which the graph does not enter
			seeds = append(seeds, flow.Pick(next.Regions[0].Params, graph.After(seeds).Indices(next.Operands()))...)
		}
	}
	return graph.After(seeds)
}

// A likeness is the same for an op and its repetition.
type likeness struct {
	pos       ir.Pos
	does      ir.Operation
	constants [2]ir.Scalar // among its first operands
}

func likenessOf(op *ir.Op) likeness {
	l := likeness{pos: op.Pos.Value(), does: op.Operation()}
	if op.Kind == ir.Elementwise {
		for i, v := range op.Args[:min(len(op.Args), len(l.constants))] {
			l.constants[i], _ = v.Uniform()
		}
	}
	return l
}
