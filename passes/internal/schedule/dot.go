package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// ShortDots turns products with small static axes into sums of products, which can be
// unrolled. It goes before Vmap, which would join those axes with the batch's.
func ShortDots(f *ir.Func) *ir.Func {
	return spellOut(f, func(_ *ir.Op, m, k, n ir.Size) bool { return small(k) && (small(m) || small(n)) })
}

// ThinDots does the same for products with a vector, and tiny ones, which then fuse with the ops around them.
//
//	dot [m,k] [k,1]  =>  sum (mul [m,k,1] [m,k,1]) over k
func ThinDots(f *ir.Func) *ir.Func {
	return spellOut(f, func(_ *ir.Op, m, k, n ir.Size) bool { return isThin(m, k, n) })
}

func isThin(m, k, n ir.Size) bool {
	return m.Is(1) || k.Is(1) || n.Is(1) || small(m) && small(n) || small(k) && (small(m) || small(n)) || m.Mul(k).Mul(n).AtMost(ir.Int(tuning.SmallDot))
}

// WarpDots spells out, for a GPU, the products by a small matrix in the steps of a sequential loop. The loop can then be
// tiled, and be one kernel. A mapped loop is that already, and a warp does better there with the library's product.
func WarpDots(f *ir.Func) *ir.Func {
	inSequence := map[*ir.Op]bool{}
	var mark func(r *ir.Region, within bool)
	mark = func(r *ir.Region, within bool) {
		for _, op := range r.Ops {
			inSequence[op] = within
			for _, inner := range op.Regions {
				if !op.IsMap() {
					mark(inner, within || op.Kind.IsLoop())
				}
			}
		}
	}
	mark(f.Body, false)
	return spellOut(f, func(op *ir.Op, m, k, n ir.Size) bool {
		return inSequence[op] && !arePatches(op.Args[0]) && (axes.Within(k.Mul(n), tuning.SmallDot) || axes.Within(m.Mul(k), tuning.SmallDot))
	})
}

func small(n ir.Size) bool { return axes.Within(n, tuning.SmallAxis) }

func spellOut(f *ir.Func, chosen func(op *ir.Op, m, k, n ir.Size) bool) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind == ir.Call && op.Callee.Holds(ir.Dot) {
			return b.CopyCall(op, "spelled out", args, rule)
		}
		if op.Kind != ir.Dot {
			return b.CopyWith(op, args, rule)
		}
		x, y := args[0], args[1]
		last := x.Rank() - 1
		shape := slices.Concat(x.Shape, y.Shape[last:])
		if !chosen(op, shape[last-1], shape[last], shape[last+1]) {
			return ir.Copy(b, op, args)
		}
		// Axes of size 1 are left out, so that the sum has the shape of the matrix and can share its nest.
		long := slices.DeleteFunc(ir.Range(0, len(shape)), func(axis int) bool { return axis != last && shape[axis].Is(1) })
		spread := func(v *ir.Value, lacks int) *ir.Value {
			has := slices.DeleteFunc(slices.Clone(long), func(axis int) bool { return axis == lacks })
			places := ir.Map(has, func(axis int) int { return slices.Index(long, axis) })
			return b.Broadcast(b.Reshape(v, shape.Pick(has)), shape.Pick(long), places)
		}
		sum := b.Reduce(ir.Add, b.Apply(ir.Mul, spread(x, last+1), spread(y, last-1)), []int{slices.Index(long, last)})
		return []*ir.Value{b.Reshape(sum, op.Results[0].Shape)}
	}
	if !f.Holds(ir.Dot, ir.Adaptive) { // whose rules may have one
		return f
	}
	return f.Transform(ir.Deep(rule))
}
