package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// ReduceEarly returns a pass that simplifies, and moves a reduction into the op that
// makes its operand, so that the operand need not be stored. That op is a Scan or
// a Sized, and is one of those chosen.
//
//	ys = scan { y }; sum ys  =>  s = scan { sum y }; sum s
func ReduceEarly(chosen func(*ir.Op) bool) func(*ir.Func) *ir.Func {
	return func(f *ir.Func) *ir.Func {
		for {
			f = simplify.Func(f)
			m := movable(f, chosen)
			if len(m) == 0 {
				return f
			}
			f = f.Transform(m.op)
		}
	}
}

// A mover holds the reduction that is to be moved for each value.
type mover map[*ir.Value]*ir.Op

func movable(f *ir.Func, chosen func(*ir.Op) bool) mover {
	uses, m := flow.Uses(f), mover{}
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind != ir.Reduce || uses[op.Args[0]] > 1 || op.Args[0].Op == nil || !chosen(op.Args[0].Op) {
			return
		}
		v := op.Args[0]
		if v.Op.Kind == ir.Sized || slices.Index(v.Op.Results, v) >= v.Op.Carries && slices.Max(op.Axes) > 0 {
			m[v] = op
		}
	})
	return m
}

func (m mover) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	// body copies op's region, whose results lack the given number of op's leading axes.
	body := func(b *ir.Builder, params []*ir.Value, lacks int) []*ir.Value {
		results := b.InlineWith(op.Regions[0], slices.Concat(params, captures), m.op)
		for i, v := range op.Results {
			if m[v] != nil {
				axes := ir.Map(m[v].Axes, func(axis int) int { return axis - lacks })
				restore := b.As(m[v])
				results[i] = b.Reduce(m[v].Fn, results[i], slices.DeleteFunc(axes, func(axis int) bool { return axis < 0 }))
				restore()
			}
		}
		return results
	}
	switch {
	case op.Kind == ir.Scan:
		return b.Loop(op.Attrs, operands[:op.Carries], operands[op.Carries:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			return body(b, slices.Concat([]*ir.Value{step}, carries, rows), 1)
		})
	case op.Kind == ir.Sized:
		return b.Branch(op.Attrs, operands, b.Block(func(b *ir.Builder) []*ir.Value { return body(b, nil, 0) }))
	case op.Kind != ir.Reduce || m[op.Args[0]] == nil:
		return b.CopyWith(op, args, m.op)
	case op.Axes[0] == 0 && op.Args[0].From(ir.Scan) != nil:
		return []*ir.Value{b.Reduce(op.Fn, args[0], []int{0})}
	}
	return args
}
