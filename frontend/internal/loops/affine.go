package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// An index is affine if each step adds the same to it, as to n*i + 1.

// arithmetic returns the function and the operands of the op that makes an integer or bool, if it is elementwise.
func arithmetic(v *ir.Value) (fn ir.Fn, x, y *ir.Value) {
	if op := v.From(ir.Elementwise); op != nil && v.Rank() == 0 {
		return op.Fn, op.Args[0], op.Args[len(op.Args)-1]
	}
	return ir.NoFn, nil, nil
}

// maxDepth bounds the search through an index, whose parts may be shared.
const maxDepth = 12

// slope returns what each step adds to an affine index. It is not exact unless that is a constant.
func (l *loop) slope(v *ir.Value, depth int) (slope int64, exact, affine bool) {
	fn, x, y := arithmetic(v)
	switch {
	case !l.varies[v]:
		return 0, true, true
	case v == l.step():
		return 1, true, true
	case v.DType != ir.I64 || depth == maxDepth || !slices.Contains([]ir.Fn{ir.Add, ir.Sub, ir.Neg, ir.Mul}, fn):
		return 0, false, false
	case fn == ir.Mul && l.varies[y]:
		x, y = y, x
	}
	dx, xExact, xAffine := l.slope(x, depth+1)
	dy, yExact, yAffine := l.slope(y, depth+1)
	exact, affine = xExact && yExact, xAffine && yAffine
	switch fn {
	case ir.Add:
		return dx + dy, exact, affine
	case ir.Sub:
		return dx - dy, exact, affine
	case ir.Neg:
		return -dx, exact, affine
	default:
		factor, constant := l.outside(y).Uniform()
		return dx * int64(factor), exact && constant, affine && !l.varies[y]
	}
}

// outside returns what v is outside the loop, if it is a capture, and otherwise v.
func (l *loop) outside(v *ir.Value) *ir.Value {
	if i := slices.Index(l.body.Params[1+len(l.inits):], v); i >= 0 {
		return l.captures[i]
	}
	return v
}

func (l *loop) isAffine(v *ir.Value) bool {
	_, _, affine := l.slope(v, 0)
	return affine
}

// neverRepeats reports whether each step has an index of its own.
func (l *loop) neverRepeats(index *ir.Value) bool {
	slope, exact, affine := l.slope(index, 0)
	return affine && exact && slope != 0
}

// readsAhead reports whether a Gather reads a vector a fixed way beyond where its step writes, so that only a later step may write there.
func (l *loop) readsAhead(read *ir.Op, written []*ir.Value) bool {
	if len(written) != 1 || len(read.Args) != 2 {
		return false
	}
	from, readOffset := l.splitOffset(read.Args[1])
	to, writeOffset := l.splitOffset(written[0])
	slope, _, _ := l.slope(written[0], 0)
	return from == to && (slope > 0 && readOffset > writeOffset || slope < 0 && readOffset < writeOffset)
}

// splitOffset writes an index as another plus a small constant.
func (l *loop) splitOffset(index *ir.Value) (base *ir.Value, offset int64) {
	if fn, x, y := arithmetic(index); fn == ir.Add || fn == ir.Sub {
		if c, constant := l.outside(y).Uniform(); constant && int64(c) == int64(int32(c)) {
			if base, offset = l.splitOffset(x); fn == ir.Sub {
				return base, offset - int64(c)
			}
			return base, offset + int64(c)
		}
	}
	return index, 0
}
