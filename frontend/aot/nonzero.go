package aot

import "github.com/aotc/aotc/ir"

// Nonzero returns the I64 places, in ascending order, at which the vector x is true or not 0. NaN counts, and -0 does not.
//
// The call computes the size of the result, which can then be used like any other. If it does so in a Vmap, a loop or
// a branch, no value that has that size can leave it. Equal expressions for x give the same size.
func (x Array) Nonzero() Array {
	if x.Rank() != 1 {
		fail("Reshape(-1) makes a vector of any array; for a matrix of n columns, the place p is then in row p/n", "needs a vector, not %s", x)
	}
	g := x.g
	mask := g.firstEqual(x.As(Bool))
	room := g.Zeros(Bool, g.computed(mask.As(I64).Sum()))
	return g.builtin(ir.Nonzero, "n k", listPlaces, mask, room)[0]
}

// listPlaces defines Nonzero, given a mask and an array that is as long as the result.
func listPlaces(params []Array) []Array {
	mask, room := params[0], params[1]
	slots := Where(mask, mask.As(I64).CumSum(0).Sub(1), -1)
	return []Array{room.ZerosLike().As(I64).unary(func(b *ir.Builder, zeros *ir.Value) *ir.Value {
		return b.Scatter(ir.NoFn, zeros, b.Iota(mask.v.Shape[0]), slots.v)
	})}
}
