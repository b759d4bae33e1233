// Package axes says how the axes of an op's operands become those of its results.
package axes

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A Place is one axis of one value.
type Place struct {
	Value *ir.Value
	Axis  int
}

// Size returns the length of the axis.
func (p Place) Size() ir.Size { return p.Value.Shape[p.Axis] }

// A Visitor is told what an op does along each axis of its values.
type Visitor struct {
	// Tie says that two places are one axis, along which the op is independent: a
	// part of one gives, or needs, only the same part of the other.
	Tie func(p, q Place)
	// Fold says that the op combines all along a place, as a sum does.
	Fold func(p Place, by *ir.Op)
	// Cross says that the op depends on a place in some other way.
	Cross func(p Place)
	// Merges asks that a Reshape tie the first of some axes that it merges to the merged one, and likewise for a
	// split. A part of the shorter then stands for a part of the longer that is so many times as long.
	Merges bool
}

// Visit describes op. It relates op's values to the parameters and results of its
// regions, and leaves out the ops in those.
func (v Visitor) Visit(op *ir.Op) {
	switch op.Kind {
	case ir.Scan, ir.While, ir.Switch, ir.Sized:
		for _, r := range op.Regions {
			v.pair(op.Captured(), r.Params[len(op.Own(r)):])
			v.pair(op.Results, r.Results)
		}
		if op.Kind.IsLoop() {
			v.pair(op.Operands(), op.Regions[0].Params[1:])
			v.pair(op.Args[:op.Carries], op.Results)
		}
	case ir.Iota:
	case ir.Elementwise, ir.Broadcast, ir.Transpose, ir.Reshape, ir.Slice, ir.Window, ir.Pad, ir.Concat:
		v.array(op)
	case ir.Builtin:
		for _, x := range slices.Concat(op.Args, op.Results) {
			v.match(x, op.Results[0], func(axis int) int { return unless(axis >= len(op.Batch()), axis) })
		}
	case ir.Reduce:
		v.folded(op, op.Args[0], Targets(op))
	case ir.Dot:
		x, y, same := op.Args[0], op.Args[1], ir.Range(0, op.Args[0].Rank())
		last := len(same) - 1
		v.folded(op, x, slices.Replace(slices.Clone(same), last, last+1, -1))
		v.folded(op, y, slices.Replace(same, last-1, last, -1))
		v.Tie(Place{x, last}, Place{y, last - 1})
		v.pair(op.Args[2:], op.Args[op.Index:])
	case ir.Gather:
		v.indexed(op.Args[0], op.Results[0], op.Args[1:])
	case ir.Scatter:
		v.pair(op.Args[:1], op.Results)
		v.indexed(op.Args[0], op.Args[1], op.Args[2:])
		for axis := range op.Args[2].Shape {
			v.Fold(Place{op.Args[1], axis}, op)
		}
	default:
		for _, x := range slices.Concat(op.Args, op.Results) {
			v.match(x, nil, func(int) int { return -1 })
		}
	}
}

func unless(crossed bool, axis int) int {
	if crossed {
		return -1
	}
	return axis
}

// match ties each axis of x to the axis of y that target gives. A negative one means that it is crossed.
func (v Visitor) match(x, y *ir.Value, target func(axis int) int) {
	for axis := range x.Shape {
		if to := target(axis); to < 0 {
			v.Cross(Place{x, axis})
		} else {
			v.Tie(Place{x, axis}, Place{y, to})
		}
	}
}

// folded ties each axis of x to its target in op's result. A negative one means that it is folded.
func (v Visitor) folded(op *ir.Op, x *ir.Value, targets []int) {
	for axis, to := range targets {
		if to < 0 {
			v.Fold(Place{x, axis}, op)
		} else {
			v.Tie(Place{x, axis}, Place{op.Results[0], to})
		}
	}
}

// pair ties the trailing axes of each of xs to those of its match in ys. Axes of x before those are crossed.
func (v Visitor) pair(xs, ys []*ir.Value) {
	for i, x := range xs {
		v.match(x, ys[i], func(axis int) int { return axis + ys[i].Rank() - x.Rank() })
	}
}

// indexed relates an array to the rows of it that some indices pick.
func (v Visitor) indexed(x, rows *ir.Value, indices []*ir.Value) {
	v.match(x, rows, func(axis int) int { return unless(axis < len(indices), axis+rows.Rank()-x.Rank()) })
	for _, i := range indices {
		v.match(i, rows, func(axis int) int { return axis })
	}
}

func (v Visitor) array(op *ir.Op) {
	out, targets := op.Results[0], Targets(op)
	if op.Kind == ir.Reshape && v.Merges {
		from := op.Args[0].Shape
		for _, run := range Runs(from, out.Shape) {
			if len(run.From) > 0 && len(run.To) > 0 && (Divides(from[run.From[0]], out.Shape[run.To[0]]) || Divides(out.Shape[run.To[0]], from[run.From[0]])) {
				targets[run.From[0]] = run.To[0]
			}
		}
	}
	for _, x := range op.Args {
		v.match(x, out, func(axis int) int { return targets[axis] })
	}
	if op.Kind != ir.Broadcast {
		for _, axis := range ir.OtherAxes(out.Rank(), targets) {
			v.Cross(Place{out, axis})
		}
	}
}

// Targets returns the axis of op's result that each axis of its operands becomes, or -1.
// The op is Elementwise, a layout op, Pad, Concat or Reduce.
func Targets(op *ir.Op) []int {
	from, to := op.Args[0].Shape, op.Results[0].Shape
	targets := ir.Range(0, len(from))
	switch op.Kind {
	case ir.Broadcast:
		return op.Axes
	case ir.Transpose:
		return ir.Map(targets, func(axis int) int { return slices.Index(op.Axes, axis) })
	case ir.Reduce:
		kept := ir.OtherAxes(len(from), op.Axes)
		return ir.Map(targets, func(axis int) int { return slices.Index(kept, axis) })
	case ir.Window:
		return slices.Concat(targets[:op.Axes[0]], []int{-1}, ir.Range(op.Axes[0]+2, len(to)))
	case ir.Reshape:
		targets = slices.Repeat([]int{-1}, len(from))
		for _, run := range Runs(from, to) {
			if len(run.From) == 1 && len(run.To) == 1 && from[run.From[0]].Equal(to[run.To[0]]) {
				targets[run.From[0]] = run.To[0]
			}
		}
		return targets
	default:
		return ir.Map(targets, func(axis int) int { return unless(slices.Contains(op.Axes, axis), axis) })
	}
}
