package aot

import "github.com/aotc/aotc/ir"

// TopK returns the k largest elements along an axis, largest first, and their I64 indices. Equal
// elements are in order of index, and NaN is larger than any number. A call fails on entry unless
// k is from 0 to the size of the axis.
func (x Array) TopK(axis int, k Size) (values, index Array) {
	g, n := x.Graph(), x.Dim(axis)
	what := "taking the largest elements of " + x.String()
	g.require(ir.Size{}, g.size(k), what)
	g.require(g.size(k), n.size(), what)
	// A stable sort of the reversed elements, read from its end, descends and has ties in their first
	// order. Negating them instead would misplace NaNs, unsigned zeros and the least integer.
	last := n.Sub(1)
	index = Sub(last, x.Reverse(axis).ArgSort(axis).take(axis, Sub(last, g.Iota(I64, k))))
	return x.along(axis, index), index
}
