package nest

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Clashing returns the axes of a Scatter's indices along which two updates may fall on one element. The nest has
// the shape of the updates. Updates that differ along any other axis never do, whatever their places along these.
func (k *Nest) Clashing(indices []*ir.Value) (clashing []int) {
	rank := indices[0].Rank()
	named := ir.Map(indices, func(v *ir.Value) ir.Size {
		n := k.element(v, k.index[:rank], nil)
		if i, ok := k.natural(n); ok {
			return i
		}
		return k.polynomial(n)
	})
	for _, a := range k.axes {
		if a.number < rank && !slices.ContainsFunc(named, func(i ir.Size) bool { return k.countsAlong(i, a) }) {
			clashing = append(clashing, a.number)
		}
	}
	if len(clashing) == 1 && slices.ContainsFunc(indices, func(v *ir.Value) bool { return permutesAlong(v, clashing[0], false) }) {
		return nil
	}
	return clashing
}

// natural returns an integer as a polynomial with no negative term, if it is one. It sees through what JAX does to an
// index: arithmetic in 32 bits that cannot wrap, and a choice that is taken only by a negative index.
//
//	select(2*i < 0, 2*i + n, 2*i)  =>  2*i
func (k *Nest) natural(n *node) (i ir.Size, ok bool) {
	switch {
	case !n.dtype.IsInt():
	case n.kind == indexNode:
		i, ok = n.offset, true
	case n.kind == scalarNode && n.value.Kind == loop.Const:
		i, ok = ir.Int(n.dtype.Int(n.value.Data[0])), true
	case n.fn == ir.Convert:
		i, ok = k.natural(n.args[0])
	case n.fn == ir.Select && n.args[0].fn == ir.Lt && n.args[0].args[0] == n.args[2]:
		if limit := n.args[0].args[1]; limit.kind == scalarNode && limit.value.Is(0) {
			i, ok = k.natural(n.args[2])
		}
	case n.fn == ir.Add, n.fn == ir.Mul:
		if x, known := k.natural(n.args[0]); known {
			if y, known := k.natural(n.args[1]); known {
				i, ok = indexArithmetic(n.fn, []*node{k.number(x), k.number(y)})
			}
		}
	}
	return i, ok && k.holds(n.dtype, i)
}

// holds reports whether a polynomial is a sum of multiples of names, which is never negative and stays within a type.
func (k *Nest) holds(t ir.DType, i ir.Size) bool {
	if slices.ContainsFunc(i.Terms(), func(term ir.Term) bool {
		return term.Coef < 0 || len(term.Atoms) > 1 || len(term.Atoms) == 1 && term.Atoms[0].Name == ""
	}) {
		return false
	}
	ends := map[string]ir.Size{}
	for _, a := range k.axes {
		ends[a.name] = a.size
	}
	return t.Bytes() == ir.I64.Bytes() || i.Subst(ends).AtMost(ir.Int(math.MaxInt32))
}

// countsAlong reports whether an index takes steps of a constant length along one axis, and is the same along all the others.
func (k *Nest) countsAlong(i ir.Size, along axis) bool {
	stride, rest, linear := i.Linear(along.name)
	if step, static := stride.Static(); !linear || !static || step == 0 || max(step, -step) > maxIndexCoef {
		return false
	}
	return !slices.ContainsFunc(k.axes, func(a axis) bool { return k.varies(&node{offset: rest}, a.name, map[*node]bool{}) })
}

// permutesAlong reports whether each line of i along an axis is the result of an ArgSort or a Nonzero, or a part of one. If it is narrowed, it
// passes through 32 bits on its way.
func permutesAlong(i *ir.Value, axis int, narrowed bool) bool {
	switch op := i.Op; {
	case op == nil:
		return false
	case op.Kind == ir.Slice:
		return permutesAlong(op.Args[0], axis, narrowed)
	case op.Fn == ir.Convert:
		return op.Args[0].DType.IsInt() && permutesAlong(op.Args[0], axis, true)
	case op.Kind == ir.Transpose:
		return permutesAlong(op.Args[0], op.Axes[axis], narrowed)
	case op.Kind == ir.Broadcast:
		return slices.Contains(op.Axes, axis) && permutesAlong(op.Args[0], slices.Index(op.Axes, axis), narrowed)
	case op.Routine == ir.Nonzero: // which is given as much room as it has places
		return axis == i.Rank()-1 && !narrowed
	default:
		return op.Routine == ir.ArgSort && axis == i.Rank()-1 && (!narrowed || i.Shape[axis].AtMost(ir.Int(math.MaxInt32)))
	}
}
