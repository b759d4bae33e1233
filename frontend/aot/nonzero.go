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
	ones := mask.As(I64)
	places := g.Zeros(I64, g.computed(ones.Sum()))
	slots := Where(mask, ones.CumSum(0).Sub(1), -1)
	return places.unary(func(b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Scatter(ir.NoFn, v, b.Iota(mask.v.Shape[0]), slots.v)
	})
}
