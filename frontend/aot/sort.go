package aot

import "github.com/aotc/aotc/ir"

// before is the order of a sort, in which NaN comes last.
func before(x, y Array) Array { return x.Lt(y).Or(y.IsNaN().And(x.IsNaN().Not())) }

// Sort sorts along an axis, in ascending order with NaNs last.
func (x Array) Sort(axis int) Array {
	switch t := x.DType(); {
	case t == I64 || t == U64:
		return x.along(axis, x.ArgSort(axis))
	case !x.typ().DType.IsFloat():
		return x.As(F64).Sort(axis).As(t)
	}
	sorted := func(x []Array) []Array { return []Array{x[0].along(0, x[0].ArgSort(0))} }
	return CustomJVP(x,
		func(x Array) Array {
			return x.g.builtin(ir.Sort, "n", sorted, x.moveAxis(axis, -1))[0].moveAxis(-1, axis)
		},
		func(x, _, dx Array) Array { return dx.along(axis, x.ArgSort(axis)) })
}

// ArgSort returns the I64 indices that sort x along an axis. Equal elements keep their order.
func (x Array) ArgSort(axis int) Array {
	if x.DType() == Bool {
		x = x.As(I32)
	}
	order := func(keys []Array) []Array { return []Array{mergeSort(keys[0])} }
	return x.g.builtin(ir.ArgSort, "n", order, x.moveAxis(axis, -1))[0].moveAxis(-1, axis)
}

// mergeSort defines ArgSort. It merges sorted runs of doubling width. A pass takes one step for each
// element that it writes, so its loop is the same for every row under Vmap.
func mergeSort(keys Array) (order Array) {
	type pass struct{ width, keys, order Array }
	type heads struct{ left, middle, right, end Array } // what remains of two runs: left up to middle, and right up to end
	g, n := keys.g, keys.Dim(0)
	zero, places := g.Zeros(I64), g.Iota(I64, n)
	return While(pass{g.Ones(I64), keys, places}, func(p pass) Array { return p.width.Lt(n) }, func(p pass) pass {
		_, merged := Scan(heads{zero, zero, zero, zero}, places, func(h heads, at Array) (heads, [2]Array) {
			// Once both runs are used up, the next two start here.
			fresh, middle := at.Eq(h.end), Minimum(at.Add(p.width), n)
			h = heads{
				left:   Where(fresh, at, h.left),
				middle: Where(fresh, middle, h.middle),
				right:  Where(fresh, middle, h.right),
				end:    Where(fresh, Minimum(middle.Add(p.width), n), h.end),
			}
			a, b := p.keys.gather(h.left), p.keys.gather(h.right)
			right := h.left.Eq(h.middle).Or(h.right.Lt(h.end).And(before(b, a)))
			taken := [2]Array{Where(right, b, a), p.order.gather(Where(right, h.right, h.left))}
			h.left, h.right = h.left.Add(right.Not().As(I64)), h.right.Add(right.As(I64))
			return h, taken
		})
		return pass{p.width.Mul(2), merged[0], merged[1]}
	}).order
}

// SearchSorted returns, for each of the values, the number of elements of the sorted
// vector x that come before it: the first place where it could be inserted.
// The result is I64, in the shape of values. That x is sorted is not checked.
func (x Array) SearchSorted(values Operand) Array {
	if x.need(ir.Numbers).Rank() != 1 {
		fail("use Vmap to search each row", "needs a vector to search, not %s", x)
	}
	type state struct{ width, first Array } // the answer is from first to first+width
	g := x.g
	wanted := StopGradient(g.operand(values, x.typ().DType))
	start := state{g.operand(x.Dim(0), ir.I64), g.Zeros(I64, wanted.Shape()...)}
	return While(start, func(s state) Array { return s.width.Gt(0) }, func(s state) state {
		rest := s.width.Shr(1)
		past := s.first.Add(s.width.Sub(rest))
		return state{rest, Where(before(x.gather(past.Sub(1)), wanted), past, s.first)}
	}).first
}
