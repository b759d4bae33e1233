package passes

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/batch"
	"github.com/aotc/aotc/passes/internal/deriv"
	"github.com/aotc/aotc/passes/internal/inplace"
	"github.com/aotc/aotc/passes/internal/reach"
	"github.com/aotc/aotc/passes/internal/running"
	"github.com/aotc/aotc/passes/internal/schedule"
	"github.com/aotc/aotc/passes/internal/tuning"
)

var expansions = map[ir.Kind]ir.Rule{ir.JVP: deriv.JVP, ir.VJP: deriv.VJP, ir.Vmap: batch.Vmap, ir.Reach: reach.Expand}

// expand replaces JVP, VJP, Vmap and Reach ops by ordinary ones. It goes innermost first,
// so that one derivative's perturbation cannot be taken for another's, and
// simplifies between levels, so that each works on a small program.
func (t Target) expand(f *ir.Func) *ir.Func {
	var rule ir.Rule
	var whole map[*ir.Op]bool
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch expansion := expansions[op.Kind]; {
		case op.Kind == ir.Call && expands(op):
			return b.CopyCall(op, "expanded", args, rule)
		case expansion == nil || unexpanded(op.Regions[0]):
			return b.CopyWith(op, args, rule)
		case whole[op]:
			return batch.Each(b, op, args)
		case ir.Is(ir.JVP, ir.VJP)(op) && !op.Loud && op.Regions[0].HoldsPrint():
			return silently(b, op, args, expansion)
		default:
			return expansion(b, op, args)
		}
	}
	f = deriv.SpellOutExtremes(f)
	limit := limitOf(f)
	for f = strip(f); unexpanded(f.Body); {
		if f = limit.limited(t.simplify(f), one); !t.asWritten {
			f = f.Each(schedule.PartsOfDots).Each(inplace.Func)
		}
		if t.machine.HasWarps() {
			whole = map[*ir.Op]bool{}
			findEnsembles(f.Body, false, whole)
		}
		f = strip(limit.grow(f, rule))
	}
	return limit.checkWeight(t.refuseMissing(f), t.simplify)
}

// silently expands a derivative, and leaves out what its rules would print.
func silently(b *ir.Builder, op *ir.Op, args []*ir.Value, expansion ir.Rule) []*ir.Value {
	expanded := b.Block(func(b *ir.Builder) []*ir.Value { return expansion(b, op, args) })
	return b.InlineWith(expanded, expanded.Close(), ir.Silent)
}

// refuseMissing fails if the program needs a derivative that it was not given. One that only dead code asks for does no harm.
func (t Target) refuseMissing(f *ir.Func) *ir.Func {
	if f.Holds(ir.Missing) {
		f = t.simplify(f)
		walk(f, func(op *ir.Op) {
			if op.Kind == ir.Missing {
				panic(op.Refused())
			}
		})
	}
	return f
}

// findEnsembles notes the Vmaps that a GPU had better not batch. Their elements run loops,
// which would be driven from the host, and as a loop over the elements they are one kernel.
// Under a gradient that holds only while the elements stay independent going backward.
func findEnsembles(r *ir.Region, reversed bool, found map[*ir.Op]bool) {
	for _, op := range r.Ops {
		if op.Kind == ir.Reach { // a pattern is the same on every target
			continue
		}
		if op.Kind == ir.Vmap {
			loops := op.Contains(func(op *ir.Op) bool { return op.Carries > 0 && !running.Separable(op) })
			shares := slices.ContainsFunc(op.Captured(), func(v *ir.Value) bool { return v.DType.IsFloat() && !deriv.Stacks(v) })
			if found[op] = loops && !op.Contains(multipliesMatrices) && !callsLargeRoutine(op) && (!reversed || !shares); loops {
				continue
			}
		}
		for _, inner := range op.Regions {
			findEnsembles(inner, reversed || op.Kind == ir.VJP, found)
		}
	}
}

// multipliesMatrices reports whether op is a Dot that, batched, could fill blocks of warps.
func multipliesMatrices(op *ir.Op) bool {
	return op.Kind == ir.Dot && slices.ContainsFunc(op.Args, func(v *ir.Value) bool {
		matrix := v.Shape[v.Rank()-2:]
		return len(axes.Long(matrix)) == 2 && !axes.Within(matrix.Elements(), tuning.WarpMatrix)
	})
}

// callsLargeRoutine reports whether a Vmap has a Builtin that could fill blocks of warps. If any is in a loop, those
// whose sizes are not known are taken to be small, since batching would cost a launch in each step.
func callsLargeRoutine(vmap *ir.Op) bool {
	looped := vmap.Contains(func(op *ir.Op) bool { return op.Carries > 0 && op.Contains(ir.Is(ir.Builtin)) })
	unknown := func(v *ir.Value) bool { return len(v.Shape.Elements().Names()) > 0 }
	return vmap.Contains(func(op *ir.Op) bool {
		return op.Kind == ir.Builtin && !schedule.ItemsWithin(op, tuning.WarpMatrix) && (!looped || !slices.ContainsFunc(op.Args, unknown))
	})
}

func unexpanded(r *ir.Region) (found bool) {
	r.Walk(func(op *ir.Op) { found = found || expands(op) })
	return found
}

// expands reports whether op is a JVP, VJP, Vmap or Reach, or calls one.
func expands(op *ir.Op) bool {
	return expansions[op.Kind] != nil || op.Kind == ir.Call && op.Callee.Holds(ir.JVP, ir.VJP, ir.Vmap, ir.Reach)
}

// strip removes what only derivatives need, wherever no derivative is left to need it.
// So a solver's rule, which differentiates its objective twice, costs and demands
// nothing unless the solver is differentiated.
func strip(f *ir.Func) *ir.Func {
	seeksPattern := f.Holds(ir.Reach)
	stripped := slices.DeleteFunc(ir.Kinds(), func(k ir.Kind) bool {
		return k != ir.Replay && !k.Has(ir.ForDerivatives) || k == ir.Undecided && seeksPattern || expansions[k] != nil
	})
	if !f.Holds(stripped...) {
		return f
	}
	var rule, keep ir.Rule
	keep = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind == ir.Adaptive || op.Kind == ir.Reach { // no derivative looks inside it
			return b.CopyWith(op, args, rule)
		}
		if op.Kind == ir.Call && op.Callee.Holds(ir.Adaptive, ir.Reach) {
			return b.CopyCall(op, "stripped within its solves", args, keep)
		}
		return b.CopyWith(op, args, keep)
	}
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch op.Kind {
		case ir.JVP, ir.VJP:
			return keep(b, op, args)
		case ir.StopGradient, ir.Root:
			return args[:1]
		case ir.Undecided:
			if seeksPattern {
				return ir.Copy(b, op, args)
			}
			return args
		case ir.CustomJVP, ir.CustomVJP, ir.AsLinear:
			return b.InlineWith(op.Regions[0], args, rule)
		case ir.Adaptive:
			return b.InlineWith(op.Regions[0], args[len(op.Operands()):], rule)
		case ir.Worst:
			return []*ir.Value{b.Zeros(op.Results[0].Type)}
		case ir.Replay:
			return ir.Copy(b, op, args[:1])
		case ir.Call:
			if op.Callee.Holds(stripped...) {
				return b.CopyCall(op, "stripped", args, rule)
			}
			return ir.Copy(b, op, args)
		default:
			return b.CopyWith(op, args, rule)
		}
	}
	return f.Transform(rule)
}
