package passes

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/batch"
	"github.com/aotc/aotc/passes/internal/deriv"
	"github.com/aotc/aotc/passes/internal/simplify"
)

var expansions = map[ir.Kind]ir.Rule{ir.JVP: deriv.JVP, ir.VJP: deriv.VJP, ir.Vmap: batch.Vmap}

// expand replaces JVP, VJP and Vmap ops by ordinary ones. It goes innermost first,
// so that one derivative's perturbation cannot be taken for another's, and
// simplifies between levels, so that each works on a small program.
func expand(f *ir.Func) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if expansion := expansions[op.Kind]; expansion != nil && !unexpanded(op.Regions[0]) {
			return expansion(b, op, args)
		}
		return b.CopyWith(op, args, rule)
	}
	if f.Body.Contains(func(op *ir.Op) bool { return op.Checkpoint }) {
		f = simplify.Func(f).Transform(deriv.Checkpoint)
	}
	for f = strip(f); unexpanded(f.Body); {
		f = strip(simplify.Func(f).Transform(rule))
	}
	return f
}

func unexpanded(r *ir.Region) (found bool) {
	r.Walk(func(op *ir.Op) { found = found || expansions[op.Kind] != nil })
	return found
}

// strip removes what only derivatives need, wherever no derivative is left to need it.
// So a solver's rule, which differentiates its objective twice, costs and demands
// nothing unless the solver is differentiated.
func strip(f *ir.Func) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch op.Kind {
		case ir.JVP, ir.VJP:
			return ir.Copy(b, op, args)
		case ir.StopGradient, ir.Root:
			return args[:1]
		case ir.CustomJVP, ir.CustomVJP:
			return b.InlineWith(op.Regions[0], args, rule)
		case ir.Replay:
			return ir.Copy(b, op, args[:1])
		default:
			return b.CopyWith(op, args, rule)
		}
	}
	return f.Transform(rule)
}
