package hlo

import "github.com/aotc/aotc/ir"

// JAX writes tril, triu and eye as comparisons of iotas. This file reads those back.

// A diagonal is what a mask compares: the row of each element in its last two axes, less its column, with an offset.
type diagonal struct {
	fn     ir.Fn // Le if the mask is true from that diagonal down, and Eq if only on it
	offset int64
}

var (
	lowerTriangle = diagonal{ir.Le, 0}
	belowDiagonal = diagonal{ir.Le, 1}
	mainDiagonal  = diagonal{ir.Eq, 0}
)

// diagonalOf returns the zero value for any other mask.
func diagonalOf(mask *ir.Value) diagonal {
	if op := mask.From(ir.Broadcast); op != nil && len(op.Axes) == 2 && op.Axes[0] == mask.Rank()-2 {
		return diagonalOf(op.Args[0])
	}
	op := mask.From(ir.Elementwise)
	if op == nil || op.Fn != ir.Le && op.Fn != ir.Eq {
		return diagonal{}
	}
	column, columnOffset := positionIn(op.Args[0])
	row, rowOffset := positionIn(op.Args[1])
	if op.Fn == ir.Eq && column < row {
		column, columnOffset, row, rowOffset = row, rowOffset, column, columnOffset
	}
	if row < 0 || row != mask.Rank()-2 || column != row+1 {
		return diagonal{}
	}
	return diagonal{op.Fn, columnOffset - rowOffset}
}

// positionIn returns the axis along which v counts, and what it counts from. The axis is -1 if v is not known to.
func positionIn(v *ir.Value) (axis int, offset int64) {
	switch op := v.Op; {
	case op == nil || !v.DType.IsSigned():
	case op.Kind == ir.Iota:
		return 0, 0
	case op.Fn == ir.Convert:
		return positionIn(op.Args[0])
	case op.Kind == ir.Broadcast:
		if axis, offset = positionIn(op.Args[0]); axis >= 0 {
			return op.Axes[axis], offset
		}
	case op.Kind == ir.Elementwise && op.Fn == ir.Add:
		if c, known := uniform(op.Args[1]); known && v.DType.Int(c) == int64(int8(c)) {
			axis, offset = positionIn(op.Args[0])
			return axis, offset + v.DType.Int(c)
		}
	}
	return -1, 0
}

// trilOf returns x if v is its lower triangle, and otherwise nil.
func trilOf(v *ir.Value) *ir.Value {
	if op := applied(v, ir.Select); op != nil && diagonalOf(op.Args[0]) == lowerTriangle && is(op.Args[2], 0) {
		return op.Args[1]
	}
	return nil
}

// applied returns the op that made v, if it applies fn.
func applied(v *ir.Value, fn ir.Fn) *ir.Op {
	if op := v.From(ir.Elementwise); op != nil && op.Fn == fn {
		return op
	}
	return nil
}

func is(v *ir.Value, x float64) bool {
	c, known := uniform(v)
	return known && v.DType.Float(c) == x
}
