package unroll

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A choice says which axes are unrolled. Places that are one axis form a class, and are unrolled together.
type choice struct {
	parent map[axes.Place]axes.Place
	// These hold the place that stands for each class.
	wanted, refused map[axes.Place]bool
}

func (c choice) class(p axes.Place) axes.Place {
	parent, ok := c.parent[p]
	if !ok {
		return p
	}
	c.parent[p] = c.class(parent)
	return c.parent[p]
}

// of returns the unrolled axes of v.
func (c choice) of(v *ir.Value) []int {
	return slices.DeleteFunc(ir.Range(0, v.Rank()), func(axis int) bool {
		class := c.class(axes.Place{Value: v, Axis: axis})
		return !c.wanted[class] || c.refused[class]
	})
}

// choose unrolls a small row that is read or written by itself, even if the array that has it must stay whole.
// In memory, the row would be loaded as a vector just after its elements were stored, and a processor stalls at that.
func choose(r *ir.Region) choice {
	c, loose := chooseBut(r, nil), map[*ir.Op]bool{}
	r.Walk(func(op *ir.Op) {
		if movesSmallRow(op) {
			if row, _ := indexing(op); len(c.of(row)) == 0 && !axes.Within(op.Args[0].Shape.Elements(), tuning.MaxPieces) {
				loose[op] = true
			}
		}
	})
	if len(loose) == 0 {
		return c
	}
	return chooseBut(r, loose)
}

// movesSmallRow reports whether op is a Gather or Scatter of one short vector.
func movesSmallRow(op *ir.Op) bool {
	if op.Kind != ir.Gather && op.Kind != ir.Scatter || op.Unfilled {
		return false
	}
	row, indices := indexing(op)
	return indices[0].Rank() == 0 && row.Rank() == 1 && axes.Within(row.Shape[0], tuning.SmallAxis) && !row.Shape[0].Is(0)
}

// chooseBut chooses separately for the arrays and the rows of some Gathers and Scatters.
func chooseBut(r *ir.Region, loose map[*ir.Op]bool) choice {
	c := choice{map[axes.Place]axes.Place{}, map[axes.Place]bool{}, map[axes.Place]bool{}}
	ties := axes.Visitor{Cross: func(axes.Place) {}, Fold: func(axes.Place, *ir.Op) {}, Tie: func(p, q axes.Place) {
		if !mayUnroll(p.Size()) {
			return
		}
		if p, q = c.class(p), c.class(q); p != q {
			c.parent[q] = p
		}
	}}
	r.Walk(func(op *ir.Op) {
		switch {
		case op.Kind == ir.Scatter && (bulky(op) || loose[op]):
			for axis := range op.Args[0].Shape {
				ties.Tie(axes.Place{Value: op.Args[0], Axis: axis}, axes.Place{Value: op.Results[0], Axis: axis})
			}
		case op.Kind != ir.Dot && op.Kind != ir.Builtin && (op.Kind != ir.Gather || !bulky(op) && !loose[op]):
			ties.Visit(op)
		}
	})
	r.Walk(c.vote)
	r.Walk(func(op *ir.Op) {
		if op.Kind.IsLoop() {
			op.Regions[0].Walk(c.keepInPlace)
		}
	})
	r.Walk(func(op *ir.Op) {
		for _, v := range op.Results {
			for split := c.of(v); len(split) > 0 && !axes.Within(v.Shape.Pick(split).Elements(), tuning.MaxPieces); split = c.of(v) {
				c.refused[c.class(axes.Place{Value: v, Axis: split[0]})] = true
			}
		}
	})
	return c
}

func (c choice) want(v *ir.Value, axis int, most int64) {
	if axes.Within(v.Shape[axis], most) {
		c.wanted[c.class(axes.Place{Value: v, Axis: axis})] = true
	}
}

func (c choice) refuse(v *ir.Value, axis int) {
	c.refused[c.class(axes.Place{Value: v, Axis: axis})] = true
}

// vote notes the axes that op would like unrolled, and those that it cannot unroll.
func (c choice) vote(op *ir.Op) {
	for _, v := range slices.Concat(op.Args, op.Results) {
		if axes.Within(v.Shape.Elements(), tuning.SmallAxis) || !ignoresShape(op) {
			for axis := v.Rank() - 1; axis >= 0 && axes.Within(v.Shape[axis], tuning.SmallAxis); axis-- {
				c.want(v, axis, tuning.SmallAxis)
			}
		}
	}
	switch op.Kind {
	case ir.Slice:
		c.want(op.Args[0], op.Axes[0], readLimit(op.Args[0], op.Axes[0]))
	case ir.Pad, ir.Concat:
		for _, v := range op.Args {
			c.want(v, op.Axes[0], readLimit(v, op.Axes[0]))
		}
		if axis := op.Axes[0]; slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return axes.Within(v.Shape[axis], tuning.SmallAxis) }) {
			c.want(op.Results[0], axis, limit(op.Results[0], axis))
		}
	case ir.Window:
		for axis := range op.Results[0].Shape { // its pieces would have to be copied to be joined again
			c.refuse(op.Results[0], axis)
		}
	case ir.Gather:
		c.indexed(op.Args[0], op.Args[1:], func(axis int) int64 { return readLimit(op.Args[0], axis) })
	case ir.Scatter:
		for axis := range op.Args[0].Shape {
			if bulky(op) {
				c.refuse(op.Args[0], axis)
			}
		}
		c.indexed(op.Args[0], op.Args[2:], func(axis int) int64 { return limit(op.Args[0], axis) })
	case ir.Scan:
		for _, v := range slices.Concat(op.Operands()[op.Carries:], op.Results[op.Carries:]) {
			c.refuse(v, 0)
		}
	default:
	}
}

// keepInPlace leaves whole the axes for which a step of a loop, to index a small part of a large
// array, might have to join all its pieces.
func (c choice) keepInPlace(op *ir.Op) {
	if op.Kind != ir.Gather && op.Kind != ir.Scatter {
		return
	}
	x := op.Args[0]
	rows, indices := indexing(op)
	if !axes.Fewer(rows.Shape, x.Shape) {
		return
	}
	for axis := range x.Shape {
		if bulky(op) || axis < len(indices) && indices[axis].Rank() > 0 {
			c.refuse(x, axis)
		}
	}
}

// indexing returns the elements that a Gather or Scatter moves, and its indices.
func indexing(op *ir.Op) (rows *ir.Value, indices []*ir.Value) {
	if op.Kind == ir.Scatter {
		return op.Args[1], op.Args[2:]
	}
	return op.Results[0], op.Args[1:]
}

// limit returns the longest that an axis of v may be, to be unrolled for being written in parts.
// Parts that have a last axis of their own are vectors already.
func limit(v *ir.Value, axis int) int64 {
	if axis == v.Rank()-1 {
		return tuning.JoinedAxis
	}
	return tuning.SmallAxis
}

// readLimit is limit for being read in parts, which matters only if v would otherwise be copied first.
func readLimit(v *ir.Value, axis int) int64 {
	if v.From(ir.Gather) != nil {
		return limit(v, axis)
	}
	return tuning.SmallAxis
}

func (c choice) indexed(x *ir.Value, indices []*ir.Value, most func(axis int) int64) {
	for axis, i := range indices {
		if constant(i, 0) {
			c.want(x, axis, most(axis))
		} else {
			c.refuse(x, axis)
		}
	}
}

// bulky reports whether a Gather or Scatter moves many elements by indices that are data.
// The array that it indexes is better left whole, as each piece would need a kernel of its own.
func bulky(op *ir.Op) bool {
	rows, indices := indexing(op)
	counts := func(i *ir.Value) bool {
		return i.From(ir.Iota) != nil || i.From(ir.Broadcast) != nil && i.Op.Args[0].From(ir.Iota) != nil
	}
	return !axes.Within(rows.Shape.Elements(), tuning.MaxPieces) && slices.ContainsFunc(indices, func(i *ir.Value) bool { return !constant(i, 0) && !counts(i) })
}

// ignoresShape reports whether op can treat its arrays as one long axis, whatever their shape.
func ignoresShape(op *ir.Op) bool {
	switch op.Kind {
	case ir.Broadcast:
		return op.Args[0].Rank() == 0
	case ir.Reduce:
		return op.Results[0].Rank() == 0
	default:
		return op.Kind.Has(ir.Pointwise) || op.Kind == ir.Reshape || !op.Kind.Has(ir.OneArray)
	}
}

// constant reports whether v is made from constants in a few steps.
func constant(v *ir.Value, depth int) bool {
	switch op := v.Op; {
	case op == nil || depth > tuning.SearchDepth:
		return false
	case op.Kind == ir.Iota:
		return axes.Within(v.Shape[0], tuning.SmallAxis)
	default:
		return (op.Kind == ir.Const || op.Kind == ir.Elementwise || op.Kind.Has(ir.Layout)) &&
			!slices.ContainsFunc(op.Args, func(x *ir.Value) bool { return !constant(x, depth+1) })
	}
}
