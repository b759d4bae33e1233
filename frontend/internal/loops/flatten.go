package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Where the lanes of a vector may disagree, both sides of a branch run in any case. As selects they are
// also fused with the rest of the step, and their gradient is vector code too.

// Costs, where an addition costs 1.
const (
	divisionCost   = 8
	elementaryCost = 20
	// maxFlattened allows a few elementary functions. More would be missed in a branch that is seldom taken.
	maxFlattened = 80
)

// Cost returns that of running some ops whether or not they are wanted, if they can be.
func Cost(ops []*ir.Op) (cost int, possible bool) {
	for _, op := range ops {
		switch {
		case op.Kind == ir.Assert, op.Kind.Has(ir.Source):
		case op.Kind == ir.Switch && !slices.ContainsFunc(op.Results, isLarge):
			inner, possible := Cost(slices.Concat(op.Regions[0].Ops, op.Regions[1].Ops))
			if !possible {
				return 0, false
			}
			cost += inner
		case !op.Kind.Has(ir.OneArray), isLarge(op.Results[0]), op.Fn == ir.Mod: // which is a loop
			return 0, false
		case op.Fn.IsElementary():
			cost += elementaryCost
		case op.Fn == ir.Div, op.Fn == ir.Rem, op.Fn == ir.Sqrt:
			cost += divisionCost
		case op.Results[0].DType.IsFloat():
			cost++ // the others are mostly indices and their checks, which the compiler simplifies
		}
	}
	return cost, true
}

func (l *loop) isWorthFlattening(op *ir.Op) bool {
	if op.Kind != ir.Switch || !l.varies[op.Args[0]] {
		return false
	}
	cost, possible := Cost([]*ir.Op{op})
	return possible && cost <= maxFlattened
}

// flattened returns the loop with both sides of each such branch run.
func (l *loop) flattened() *loop {
	return newLoop(l.b, l.mark, l.n, l.inits, func(b *ir.Builder, step *ir.Value, carries []*ir.Value) []*ir.Value {
		return l.copyOps(b, l.live, step, carries, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			if l.isWorthFlattening(op) {
				return unless(nil)(b, op, args)
			}
			return ir.Copy(b, op, args)
		}).Get(l.body.Results)
	})
}

// unless returns the rule that copies ops out of their branches. Their checks pass if one of some conditions says that they are skipped.
func unless(skipped []*ir.Value) ir.Rule {
	return func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind == ir.Assert {
			for _, condition := range skipped {
				args[0] = b.Apply(ir.Or, condition, args[0])
			}
		}
		if op.Kind != ir.Switch {
			return ir.Copy(b, op, args)
		}
		taken := b.Convert(args[0], ir.Bool)
		if fn, condition, _ := arithmetic(args[0]); fn == ir.Convert && condition.DType == ir.Bool {
			taken = condition
		}
		otherwise := b.InlineWith(op.Regions[0], args[1:], unless(append(slices.Clip(skipped), taken)))
		then := b.InlineWith(op.Regions[1], args[1:], unless(append(slices.Clip(skipped), b.Apply(ir.Not, taken))))
		return ir.Map(ir.Range(0, len(then)), func(i int) *ir.Value { return b.Apply(ir.Select, taken, then[i], otherwise[i]) })
	}
}
