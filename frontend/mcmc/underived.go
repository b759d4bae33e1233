package mcmc

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// underived returns f(), and makes it a build error to differentiate that by anything which f reads.
// The derivative of a chain's arithmetic is not that of its distribution, and 0 would be wrong too.
func underived[Y any](g *aot.Graph, name string, f func() Y) Y {
	var like Y
	region, inputs := common.Tracer.Function(g, nil, func([]aot.Array) []aot.Array {
		like = f()
		return common.Leaves(like)
	})
	b, constants := common.Tracer.Builder(g), common.Tracer.Values(g, aot.StopGradient(inputs))
	results := b.Inline(region, constants)

	refusal := "mcmc." + name + " has no derivative\n" +
		"to treat its result as a constant, pass that through aot.StopGradient"
	operands := slices.Concat(results, common.Tracer.Values(g, inputs))
	in, out := ir.Types(operands), ir.Types(results)
	same := b.Body(in, func(_ *ir.Builder, params []*ir.Value) []*ir.Value { return params[:len(out)] })
	rule := b.Body(slices.Concat(in, out, in), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		return b.Emit(ir.Attrs{Kind: ir.Missing, Refusal: refusal}, params[len(in)+len(out):], out)
	})
	guarded := common.Tracer.Arrays(g, b.Emit(ir.Attrs{Kind: ir.CustomJVP}, operands, out, same, rule))
	return aot.MapTree(func(...aot.Array) (leaf aot.Array) {
		leaf, guarded = guarded[0], guarded[1:]
		return leaf
	}, like)
}
