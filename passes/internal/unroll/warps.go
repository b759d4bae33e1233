package unroll

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/running"
)

// chooseForWarps is choose for a GPU, whose warps can cover several short rows at once. A piece of a large array is then
// slower to read than the whole. So its axis is unrolled only if some op treats its elements differently, or is in a loop.
func chooseForWarps(r *ir.Region) choice {
	c := choose(r)
	large, needed := map[axes.Place]bool{}, map[axes.Place]bool{}
	var visit func(r *ir.Region, inLoop bool)
	visit = func(r *ir.Region, inLoop bool) {
		for _, op := range r.Ops {
			for _, v := range slices.Concat(op.Args, op.Results) {
				for axis := range v.Shape {
					class := c.class(axes.Place{Value: v, Axis: axis})
					large[class] = large[class] || axes.Large(v.Shape)
					needed[class] = needed[class] || inLoop || mixes(op, v, axis)
				}
			}
			for _, inner := range op.Regions {
				visit(inner, inLoop || op.Kind.IsLoop() && !running.Separable(op))
			}
		}
	}
	visit(r, false)
	for class := range large {
		c.refused[class] = c.refused[class] || large[class] && !needed[class]
	}
	return c
}

// mixes reports whether op, along an axis of one of its values, does more than the same to each element.
func mixes(op *ir.Op, v *ir.Value, axis int) bool {
	switch op.Kind {
	case ir.Reduce:
		return v == op.Args[0] && slices.Contains(op.Axes, axis) && op.Results[0].Rank() > 0
	case ir.Broadcast:
		return v == op.Results[0] && !slices.Contains(op.Axes, axis) && op.Args[0].Rank() > 0
	case ir.Slice, ir.Pad, ir.Concat:
		return axis == op.Axes[0]
	case ir.Gather:
		return v == op.Args[0] && axis < len(op.Args[1:])
	case ir.Scatter:
		return v == op.Args[0] && axis < len(op.Args[2:])
	}
	return false
}
