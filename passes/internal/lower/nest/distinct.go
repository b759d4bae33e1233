package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Clashing returns the axes of a Scatter's indices along which two updates may fall on one element. The nest has
// the shape of the updates. Updates that differ along any other axis never do, whatever their places along these.
func (k *Nest) Clashing(indices []*ir.Value) (clashing []int) {
	rank := indices[0].Rank()
	named := ir.Map(indices, func(v *ir.Value) ir.Size { return k.polynomial(k.element(v, k.index[:rank], nil)) })
	for _, a := range k.axes {
		if a.number < rank && !slices.ContainsFunc(named, func(i ir.Size) bool { return k.countsAlong(i, a) }) {
			clashing = append(clashing, a.number)
		}
	}
	if len(clashing) == 1 && slices.ContainsFunc(indices, func(v *ir.Value) bool { return permutesAlong(v, clashing[0]) }) {
		return nil
	}
	return clashing
}

// countsAlong reports whether an index takes steps of a constant length along one axis, and is the same along all the others.
func (k *Nest) countsAlong(i ir.Size, along axis) bool {
	stride, rest, linear := i.Linear(along.name)
	if step, static := stride.Static(); !linear || !static || step == 0 || max(step, -step) > maxIndexCoef {
		return false
	}
	return !slices.ContainsFunc(k.axes, func(a axis) bool { return k.varies(&node{offset: rest}, a.name, map[*node]bool{}) })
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
