package unroll

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// known returns the index that fills i, if there is one and it is within a static size.
func known(i *ir.Value, size ir.Size) (int, bool) {
	at, uniform := i.Uniform()
	return int(at), uniform && at < ir.Scalar(length(size))
}

func (o arrayOp) gather(at selector) *ir.Value {
	b, x, rank := o.b, o.args[0], o.args[1].Rank()
	from := slices.Concat(everything(len(o.args)-1), at[rank:])
	var rest []*ir.Value
	for axis, p := range o.args[1:] {
		index := p.at(b, at[:rank])
		if i, ok := known(index, x.Shape[axis]); ok {
			from[axis] = i
		} else {
			rest = append(rest, index)
		}
	}
	v := x.at(b, from)
	if len(rest) > 0 {
		return b.Gather(v, rest...)
	}
	shape := at.typeOf(o.Results[0].Type).Shape
	return b.Broadcast(v, shape, ir.Range(len(shape)-v.Rank(), len(shape)))
}

// scatter updates each piece of the array by itself. An indexed axis stays unrolled only if all its indices are known.
func scatter(b *ir.Builder, op *ir.Op, args []pieces, axes []int) pieces {
	updates, indices := args[1], args[2:]
	if movesSmallRow(op) && len(updates.axes) > 0 && len(axes) == 0 {
		x, row := args[0].whole(b), wholes(b, indices)
		for i, element := range updates.values {
			x = b.Scatter(op.Fn, x, element, append(slices.Clip(row), b.Int(int64(i)))...)
		}
		return intact(x)
	}
	rank := indices[0].Rank()
	// Where the last write wins, the order must stay row-major, so only leading axes can be taken apart.
	var unrolled []int
	for axis := range rank {
		if slices.Contains(updates.axes, axis) && (op.Fn != ir.NoFn || len(unrolled) == axis) {
			unrolled = append(unrolled, axis)
		}
	}
	turns := everything(rank).selectors(indices[0].Shape, unrolled)
	unknown := func(axis int) bool {
		return axis < len(indices) && slices.ContainsFunc(turns, func(turn selector) bool {
			_, ok := known(indices[axis].at(b, turn), args[0].Shape[axis])
			return !ok
		})
	}
	axes = slices.DeleteFunc(axes, unknown)
	if len(unrolled) < rank && len(axes) >= len(indices) && axes[len(indices)-1] == len(indices)-1 {
		axes = axes[1:] // a Scatter needs an index for its updates to run along
	}
	x := args[0].along(b, axes)
	trailing := slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis < len(indices) })
	written := make([]bool, len(x.values))
	for _, turn := range turns {
		target := everything(x.Rank())
		var rest []*ir.Value
		for axis, p := range indices {
			if index := p.at(b, turn); slices.Contains(axes, axis) {
				target[axis], _ = known(index, x.Shape[axis])
			} else {
				rest = append(rest, index)
			}
		}
		for _, at := range target.selectors(x.Shape, trailing) {
			piece, update := &x.values[x.number(at)], updates.at(b, slices.Concat(turn, at[len(indices):]))
			switch {
			case len(rest) > 0:
				attrs := op.Attrs
				attrs.Unfilled = op.Unfilled && !written[x.number(at)] // a later turn must keep what an earlier one wrote
				written[x.number(at)] = true
				*piece = b.Emit(attrs, slices.Concat([]*ir.Value{*piece, update}, rest), []ir.Type{(*piece).Type})[0]
			case op.Fn == ir.NoFn:
				*piece = update
			default:
				*piece = b.Apply(op.Fn, *piece, update)
			}
		}
	}
	return x
}
