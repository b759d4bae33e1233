package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// locate takes indices into the result of a view op, and returns those that find the same
// elements, in the same shape, in its operand. An index that was out of range stays so.
func locate(b *ir.Builder, view *ir.Op, indices []*ir.Value) []*ir.Value {
	from, to := view.Args[0].Shape, view.Results[0].Shape
	switch view.Kind {
	case ir.Gather:
		rank := view.Args[1].Rank()
		indices = extend(b, indices, to, rank)
		outer := ir.Map(view.Args[1:], func(i *ir.Value) *ir.Value {
			return indexAt(b, i, indices[:rank], indices[0].Shape, tuning.IndexDepth)
		})
		return slices.Concat(guard(b, outer, indices, to, ir.Range(0, rank)), indices[rank:])
	case ir.Transpose:
		moved := len(to)
		for moved > 0 && view.Axes[moved-1] == moved-1 {
			moved--
		}
		indices = extend(b, indices, to, moved)
		return ir.Map(ir.Range(0, len(indices)), func(axis int) *ir.Value { return indices[slices.Index(view.Axes, axis)] })
	case ir.Reshape:
		return locateReshaped(b, from, to, indices)
	default: // Slice and Pad
		axis, shift := view.Axes[0], ir.Add
		if view.Kind == ir.Pad {
			shift = ir.Sub
		}
		indices = extend(b, indices, to, axis+1)
		shifted := slices.Clone(indices)
		shifted[axis] = b.Apply(shift, indices[axis], b.DimValue(view.Sizes[0]))
		return guard(b, shifted, indices, to, []int{axis})
	}
}

// indexAt returns the elements of an array of indices at some places, which have the given shape. As far
// as it can, it works out only those, since the step would otherwise pay for the whole array.
func indexAt(b *ir.Builder, i *ir.Value, places []*ir.Value, shape ir.Shape, depth int) *ir.Value {
	switch op := i.Op; {
	case len(places) == 0:
		return b.Broadcast(i, shape, nil)
	case op == nil || depth == 0:
	case op.Kind == ir.Iota:
		return places[0]
	case op.Kind == ir.Broadcast:
		return indexAt(b, op.Args[0], flow.Pick(places, op.Axes), shape, depth)
	case op.Kind == ir.Elementwise && !op.Args[len(op.Args)-1].DType.IsFloat():
		args := ir.Map(op.Args, func(v *ir.Value) *ir.Value { return indexAt(b, v, places, shape, depth-1) })
		return b.Emit(op.Attrs, args, []ir.Type{{DType: i.DType, Shape: shape}})[0]
	}
	return b.Gather(i, places...)
}

func locateReshaped(b *ir.Builder, from, to ir.Shape, indices []*ir.Value) []*ir.Value {
	same := 0 // the last axes, which need no index
	for same < min(len(from)-1, len(to)-len(indices)) && from[len(from)-1-same].Equal(to[len(to)-1-same]) {
		same++
	}
	from, to = from[:len(from)-same], to[:len(to)-same]
	indices = extend(b, indices, to, len(to))
	located := slices.Repeat([]*ir.Value{b.Zeros(indices[0].Type)}, len(from))
	unchecked := ir.Range(0, len(to))
	for _, run := range axes.Runs(from, to) {
		offset := b.Zeros(indices[0].Type)
		for _, axis := range run.To {
			offset = b.Apply(ir.Add, b.Apply(ir.Mul, offset, b.DimValue(to[axis])), indices[axis])
		}
		if len(run.To) == 1 && len(run.From) == 1 {
			offset = indices[run.To[0]]
			unchecked = slices.DeleteFunc(unchecked, func(axis int) bool { return axis == run.To[0] })
		}
		for i, axis := range slices.Backward(run.From) {
			if located[axis] = offset; i > 0 {
				size := b.DimValue(from[axis].Max(ir.Int(1))) // an empty array has no element to find
				located[axis], offset = b.Apply(ir.Rem, offset, size), b.Apply(ir.Div, offset, size)
			}
		}
	}
	return guard(b, located, indices, to, unchecked)
}

// extend adds an index that counts along each further axis of shape, until there are n.
func extend(b *ir.Builder, indices []*ir.Value, shape ir.Shape, n int) []*ir.Value {
	if len(indices) >= n {
		return indices
	}
	rank, given := indices[0].Rank(), len(indices)
	wider := slices.Concat(indices[0].Shape, shape[given:n])
	return ir.Map(ir.Range(0, n), func(axis int) *ir.Value {
		if axis < given {
			return b.Broadcast(indices[axis], wider, ir.Range(0, rank))
		}
		return b.Broadcast(b.Iota(shape[axis]), wider, []int{rank + axis - given})
	})
}

// guard puts the last of located out of range wherever indices are out of range of shape along one of the given axes.
func guard(b *ir.Builder, located, indices []*ir.Value, shape ir.Shape, along []int) []*ir.Value {
	last := &located[len(located)-1]
	for _, axis := range along {
		i := indices[axis]
		within := b.Apply(ir.And, b.Apply(ir.Le, b.Int(0), i), b.Apply(ir.Lt, i, b.DimValue(shape[axis])))
		*last = b.Apply(ir.Select, within, *last, b.Int(-1))
	}
	return located
}
