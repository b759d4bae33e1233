package deriv

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// holders returns a row for each element along a Window's axis, with the windows that hold it and its place in each.
// The rest of the row is out of range.
func holders(b *ir.Builder, op *ir.Op) (window, place *ir.Value) {
	axis, stride, dilation := op.Axes[0], op.Sizes[0], op.Sizes[1]
	count, length := op.Results[0].Shape[axis], op.Results[0].Shape[axis+1]
	grid := func(columns ir.Size) (row, column *ir.Value) {
		shape := ir.Shape{op.Args[0].Shape[axis], columns}
		return b.Broadcast(b.Iota(shape[0]), shape, []int{0}), b.Broadcast(b.Iota(shape[1]), shape, []int{1})
	}
	if !dilation.Is(1) || stride.Is(1) && axes.Within(length, tuning.ShortWindow) {
		// Each place is tried. An element is at that place in at most one window.
		i, j := grid(length)
		window = b.Apply(ir.Sub, i, b.Apply(ir.Mul, j, b.DimValue(dilation)))
		if !stride.Is(1) {
			starts := b.Apply(ir.Eq, b.Apply(ir.Rem, window, b.DimValue(stride)), b.Int(0))
			window = b.Apply(ir.Select, starts, b.Apply(ir.Div, window, b.DimValue(stride)), b.Int(-1))
		}
		return window, j
	}
	// Windows that are far apart, or few, are tried in turn, back from the last that starts in time.
	most := length.CeilDiv(stride)
	if !axes.Within(most, tuning.ShortWindow) {
		most = most.Min(count)
	}
	i, back := grid(most)
	window = b.Apply(ir.Sub, b.Apply(ir.Min, b.Apply(ir.Div, i, b.DimValue(stride)), b.DimValue(count.Sub(ir.Int(1)))), back)
	return window, b.Apply(ir.Sub, i, b.Apply(ir.Mul, window, b.DimValue(stride)))
}
