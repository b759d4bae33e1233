package simplify

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// foldLayout simplifies a layout op by looking at the op that feeds it.
func foldLayout(b *ir.Builder, op *ir.Op) *ir.Value {
	from, out := op.Args[0].Op, op.Results[0].Type
	switch {
	case op.Kind == ir.Reshape && out.Shape.Elements().Is(0):
		return b.Zeros(out) // no index of the result has one in the operand, which later passes would look for
	case from == nil:
	case from.Kind == ir.Broadcast:
		return foldAfterBroadcast(b, op, from)
	case op.Kind == ir.Slice:
		return foldSlice(b, op, from)
	case op.Kind == ir.Transpose && from.Kind == ir.Transpose:
		return b.Transpose(from.Args[0], flow.Pick(from.Axes, op.Axes))
	case op.Kind == ir.Reshape && from.Kind == ir.Reshape:
		return b.Reshape(from.Args[0], out.Shape)
	case op.Kind == ir.Reshape && from.Kind == ir.Const && len(from.Data) <= tuning.MaxFolded:
		return b.Const(out, from.Data...)
	}
	return nil
}

// foldConcat leaves out the parts that are always empty.
func foldConcat(b *ir.Builder, op *ir.Op) *ir.Value {
	parts := slices.DeleteFunc(slices.Clone(op.Args), func(part *ir.Value) bool { return part.Shape[op.Axes[0]].Is(0) })
	if len(parts) == 0 || len(parts) == len(op.Args) {
		return nil
	}
	return b.Concat(op.Axes[0], parts...)
}

// foldWindow drops a Window whose windows lie end to end and cover the axis, or are each one element of it.
func foldWindow(b *ir.Builder, op *ir.Op) *ir.Value {
	x, axis, shape := op.Args[0], op.Axes[0], op.Results[0].Shape
	count, length := shape[axis], shape[axis+1]
	if op.Sizes[0].Equal(length) && (op.Sizes[1].Is(1) || length.Is(1)) && count.Mul(length).Equal(x.Shape[axis]) {
		return b.Reshape(x, shape)
	}
	return nil
}

// foldAfterBroadcast moves a layout op in front of the Broadcast that feeds it.
func foldAfterBroadcast(b *ir.Builder, op, from *ir.Op) *ir.Value {
	x, shape := from.Args[0], op.Results[0].Shape
	switch {
	case x.Rank() == 0:
		return b.Broadcast(x, shape, nil)
	case op.Kind == ir.Broadcast:
		return b.Broadcast(x, shape, flow.Pick(op.Axes, from.Axes))
	case op.Kind == ir.Slice:
		if axis := slices.Index(from.Axes, op.Axes[0]); axis >= 0 {
			x = b.Slice(x, axis, op.Sizes[0], shape[op.Axes[0]])
		}
		return b.Broadcast(x, shape, from.Axes)
	case op.Kind == ir.Transpose:
		var order, kept []int
		for to, axis := range op.Axes {
			if i := slices.Index(from.Axes, axis); i >= 0 {
				order, kept = append(order, i), append(kept, to)
			}
		}
		return b.Broadcast(b.Transpose(x, order), shape, kept)
	}
	// A Reshape that only adds or drops axes of size 1 does the same to x.
	before, after := axes.Long(from.Results[0].Shape), axes.Long(shape)
	if !from.Results[0].Shape.Pick(before).Equal(shape.Pick(after)) {
		return nil
	}
	long := axes.Long(x.Shape)
	return b.Broadcast(b.Reshape(x, x.Shape.Pick(long)), shape, flow.Pick(after, placesIn(before, flow.Pick(from.Axes, long))))
}

// foldSlice takes a slice from where its elements come from.
func foldSlice(b *ir.Builder, op, from *ir.Op) *ir.Value {
	out, axis, start := op.Results[0].Type, op.Axes[0], op.Sizes[0]
	length := out.Shape[axis]
	first, static := start.Static()
	switch {
	case from.Kind == ir.Iota && static && length.Is(1):
		return b.Const(out, ir.Scalar(first))
	case from.Kind == ir.Const && static && len(from.Data) <= tuning.MaxFolded:
		return sliceConst(b, from, out, axis, first)
	case from.Kind == ir.Slice && from.Axes[0] == axis:
		return b.Slice(from.Args[0], axis, start.Add(from.Sizes[0]), length)
	case from.Kind == ir.Pad && from.Axes[0] == axis:
		start = start.Sub(from.Sizes[0])
	case from.Kind != ir.Concat || from.Axes[0] != axis || len(from.Args) == 1:
		return nil
	}
	for _, part := range from.Args {
		if (ir.Size{}).AtMost(start) && start.Add(length).AtMost(part.Shape[axis]) {
			return b.Slice(part, axis, start, length)
		}
		start = start.Sub(part.Shape[axis])
	}
	return nil
}

func sliceConst(b *ir.Builder, from *ir.Op, out ir.Type, axis int, first int64) *ir.Value {
	row, _ := from.Results[0].Shape[axis:].Elements().Static()
	inner, _ := out.Shape[axis+1:].Elements().Static()
	length, static := out.Shape[axis].Static()
	if !static || row == 0 || first < 0 || length < 0 || (first+length)*inner > row {
		return nil
	}
	var data []ir.Scalar
	for elements := range slices.Chunk(from.Data, int(row)) {
		data = append(data, elements[first*inner:(first+length)*inner]...)
	}
	return b.Const(out, data...)
}

// foldIndexed simplifies a Gather or Scatter whose indices count through their axes, as those that a Vmap adds do.
func foldIndexed(b *ir.Builder, op *ir.Op) *ir.Value {
	x, indices := op.Args[0], op.Args[1:]
	if op.Kind == ir.Scatter {
		indices = op.Args[2:]
	} else if len(indices) == 1 {
		if part := foldRun(b, x, indices[0]); part != nil {
			return part
		}
	}
	switch {
	case !arePositions(indices, x.Shape):
		return nil
	case op.Kind == ir.Gather:
		return x
	case op.Fn == ir.NoFn:
		return op.Args[1]
	}
	return b.Apply(op.Fn, x, op.Args[1])
}

// arePositions reports whether some indices name each place along the leading axes of a shape, in order.
func arePositions(indices []*ir.Value, shape ir.Shape) bool {
	for axis, index := range indices {
		if !index.Shape.Equal(shape[:len(indices)]) {
			return false
		}
		if spread := index.From(ir.Broadcast); spread != nil && slices.Equal(spread.Axes, []int{axis}) {
			index = spread.Args[0]
		}
		if index.From(ir.Iota) == nil {
			return false
		}
	}
	return true
}
