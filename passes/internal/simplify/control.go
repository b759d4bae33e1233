package simplify

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// control copies an op. What a loop or branch only passes along is taken from
// outside it instead, which leaves those operands and results for Prune to drop.
func control(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch op.Kind {
	case ir.Scan, ir.While:
		if op.Kind == ir.Scan && op.Sizes[0].Is(1) {
			return onlyStep(b, op, args)
		}
		return loop(b, op, args)
	case ir.Switch, ir.Sized:
		return branch(b, op, args)
	case ir.Call:
		return call(b, op, args)
	default:
		return b.CopyWith(op, args, control)
	}
}

// onlyStep puts the body of a Scan of one step in its place. A gradient runs an inner
// loop again for each loop around it, however short it is.
func onlyStep(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	rows := ir.Map(operands[op.Carries:], func(x *ir.Value) *ir.Value { return b.Reshape(x, x.Shape[1:]) })
	next := b.InlineWith(op.Regions[0], slices.Concat([]*ir.Value{b.Int(0)}, operands[:op.Carries], rows, captures), control)
	stacked := ir.Map(next[op.Carries:], func(y *ir.Value) *ir.Value { return b.Repeat(y, op.Sizes[0]) })
	return slices.Concat(next[:op.Carries], stacked)
}

func loop(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	body, n := op.Regions[0], op.Carries
	operands, captures := op.Split(args)
	fixed := func(i int) bool {
		c, uniform := body.Results[i].Uniform()
		return body.Results[i] == body.Params[1+i] || uniform && is(operands[i], c)
	}
	var next []*ir.Value
	var inside *ir.Region
	results := b.Loop(op.Attrs, operands[:n], operands[n:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		params := slices.Concat(carries, rows)
		for i, x := range operands {
			switch first := slices.Index(operands[n:], x); {
			case i < n && fixed(i):
				params[i] = x
			case i < n:
			case x.From(ir.Iota) != nil:
				params[i] = step
			case x.From(ir.Broadcast) != nil && !slices.Contains(x.Op.Axes, 0):
				params[i] = b.Broadcast(x.Op.Args[0], x.Shape[1:], ir.Map(x.Op.Axes, func(a int) int { return a - 1 }))
			default:
				params[i] = rows[first]
			}
		}
		next, inside = b.InlineWith(body, slices.Concat([]*ir.Value{step}, params, captures), control), b.Region
		return next
	})
	for i, y := range next {
		row := slices.Index(inside.Params[1+n:1+len(operands)], y)
		switch {
		case i < n && fixed(i):
			results[i] = operands[i]
		case i < n:
		case y.Owner != inside:
			results[i] = b.Repeat(y, op.Sizes[0])
		case row >= 0:
			results[i] = operands[n+row]
		default:
			results[i] = results[n+slices.Index(next[n:], y)]
		}
	}
	return results
}

func branch(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	_, captures := op.Split(args)
	if i, known := args[0].Uniform(); known && op.Kind == ir.Switch {
		return b.InlineWith(op.Regions[min(i, ir.Scalar(len(op.Regions)-1))], captures, control)
	}
	results := b.CopyWith(op, args, control)
	for i := range results {
		source := func(r *ir.Region) int { return slices.Index(r.Params, r.Results[i]) }
		if sources := slices.Compact(ir.Map(op.Regions, source)); len(sources) == 1 && sources[0] >= 0 {
			results[i] = captures[sources[0]]
		}
	}
	return results
}
