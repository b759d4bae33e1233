package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// accumulated is the role of a sum, an extreme, or a bool that is only ever set or only ever cleared. A step that starts from nothing gives its own share.
func (l *loop) accumulated(k int) *role {
	before, after := l.carry(k)
	for _, fn := range []ir.Fn{ir.Add, ir.Max, ir.Min, ir.And, ir.Or} {
		isLogic := fn == ir.And || fn == ir.Or
		if isLogic != (before.DType == ir.Bool) {
			continue
		}
		if reached, ok := feeds(l.live, []*ir.Value{before}, l.body.Results, fn); !ok || !slices.Equal(reached, []int{k}) {
			continue
		}
		return &role{
			start: l.b.Broadcast(l.nothing(fn, before.DType), before.Shape, nil), outputs: []*ir.Value{after}, isSum: fn == ir.Add || isLogic,
			finish: func(shares []*ir.Value) *ir.Value {
				l.b.Pos = posOf(after, l.b.Pos)
				return l.b.Apply(fn, l.inits[k], l.b.Reduce(fn, shares[0], []int{0}))
			},
		}
	}
	return nil
}

// nothing returns the number that leaves any other as it is, when fn combines them.
func (l *loop) nothing(fn ir.Fn, t ir.DType) *ir.Value {
	if fn == ir.Add {
		return l.b.Const(ir.Type{DType: t}, ir.Neg.Eval(t, t, 0)) // only -0 does so for every float
	}
	return l.b.Const(ir.Type{DType: t}, fn.Identity(t))
}

func posOf(v *ir.Value, otherwise ir.Pos) ir.Pos {
	if v.Op == nil {
		return otherwise
	}
	return v.Op.Pos
}

// feeds reports whether some ops do nothing with a running total but combine other values with it by fn.
// If so, it returns the places of the results that are versions of it.
func feeds(ops []*ir.Op, totals, results []*ir.Value, fn ir.Fn) (reached []int, ok bool) {
	placesIn := func(values []*ir.Value) []int {
		return slices.DeleteFunc(ir.Range(0, len(values)), func(i int) bool { return !slices.Contains(totals, values[i]) })
	}
	for _, op := range ops {
		if at := placesIn(op.Args); len(at) > 0 {
			next, ok := passes(op, at, fn)
			if !ok {
				return nil, false
			}
			totals = append(slices.Clip(totals), ir.Map(next, func(i int) *ir.Value { return op.Results[i] })...)
		}
	}
	return placesIn(results), true
}

// passes is feeds for one op, whose arguments at some places are versions of the total.
func passes(op *ir.Op, at []int, fn ir.Fn) (reached []int, ok bool) {
	inner := func(r *ir.Region, skipped int) ([]int, bool) {
		return feeds(r.Ops, ir.Map(at, func(i int) *ir.Value { return r.Params[i+skipped] }), r.Results, fn)
	}
	switch op.Kind {
	case ir.Elementwise:
		combines := len(at) == 1 && (op.Fn == fn || fn == ir.Add && op.Fn == ir.Sub && at[0] == 0)
		return []int{0}, combines || op.Fn == ir.Select && slices.Equal(at, []int{1, 2})
	case ir.Switch, ir.Sized:
		if at[0] == 0 {
			return nil, false
		}
		reached, ok = inner(op.Regions[0], -1)
		for _, r := range op.Regions[1:] {
			other, otherOK := inner(r, -1)
			ok = ok && otherOK && slices.Equal(reached, other)
		}
		return reached, ok
	case ir.Scan, ir.While:
		reached, ok = inner(op.Regions[0], 1)
		decides := op.Kind == ir.While && at[0] == 0
		return reached, ok && !decides && slices.Max(at) < op.Carries && slices.Equal(reached, at)
	default:
		return nil, false
	}
}
