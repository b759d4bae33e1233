package axes

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Uncounted returns the axes of a Gather's or a Scatter's indices along which none of them counts, but for those of
// length 1. Two places that differ along any other axis name different elements.
func Uncounted(indices []*ir.Value) []int {
	counted := slices.Concat(ir.Map(indices, countsAlong)...)
	return slices.DeleteFunc(Long(indices[0].Shape), func(axis int) bool { return slices.Contains(counted, axis) })
}

// Distinct reports whether indices are known to name no element twice. One axis that is not counted may have the order of a sort.
func Distinct(indices []*ir.Value) bool {
	rest := Uncounted(indices)
	return len(rest) == 0 || len(rest) == 1 && slices.ContainsFunc(indices, func(i *ir.Value) bool { return permutesAlong(i, rest[0]) })
}

// countsAlong returns the axis along which i is an Iota plus some number, if there is one.
func countsAlong(i *ir.Value) []int {
	uniform := func(v *ir.Value) bool { return v.From(ir.Broadcast) != nil && v.Op.Args[0].Rank() == 0 }
	switch op := i.Op; {
	case op == nil:
	case op.Kind == ir.Iota:
		return []int{0}
	case op.Kind == ir.Broadcast:
		return ir.Map(countsAlong(op.Args[0]), func(axis int) int { return op.Axes[axis] })
	case op.Kind != ir.Elementwise || op.Fn != ir.Add && op.Fn != ir.Sub:
	case uniform(op.Args[1]):
		return countsAlong(op.Args[0])
	case uniform(op.Args[0]):
		return countsAlong(op.Args[1])
	}
	return nil
}

// permutesAlong reports whether each line of i along an axis is the result of an ArgSort, or a part of one.
func permutesAlong(i *ir.Value, axis int) bool {
	switch op := i.Op; {
	case op == nil:
		return false
	case op.Kind == ir.Slice:
		return permutesAlong(op.Args[0], axis)
	case op.Kind == ir.Transpose:
		return permutesAlong(op.Args[0], op.Axes[axis])
	case op.Kind == ir.Broadcast:
		return slices.Contains(op.Axes, axis) && permutesAlong(op.Args[0], slices.Index(op.Axes, axis))
	default:
		return op.Routine == ir.ArgSort && axis == i.Rank()-1
	}
}
