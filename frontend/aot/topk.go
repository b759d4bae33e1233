package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// TopK returns the k largest elements along an axis, largest first, and their I64 indices. Equal
// elements are in order of index, and NaN is larger than any number. A call fails unless
// k is from 0 to the size of the axis.
func (x Array) TopK(axis int, k Size) (values, index Array) {
	g, n := x.Graph(), x.Dim(axis)
	what := "taking the largest elements of " + x.String()
	g.require(ir.Size{}, g.size(k), what)
	g.requireOr("the arguments are the axis and then k, which may be at most the size of that axis", g.size(k), n.size(), what)
	keys := StopGradient(x).moveAxis(axis, -1)
	if keys.DType() == Bool {
		keys = keys.As(I32)
	}
	if n.size().AtMost(ir.Int(2 * topBlock)) {
		index = largest(keys, k)
	} else {
		candidates := topCandidates(keys, k)
		index = candidates.along(-1, largest(keys.along(-1, candidates), k))
	}
	index = index.moveAxis(-1, axis)
	return x.along(axis, index), index
}

// largest returns the indices of the k largest along the last axis. A stable sort of the reversed elements, read from its end,
// descends and has ties in their first order. Negating them instead would misplace NaNs, unsigned zeros and the least integer.
func largest(keys Array, k Size) Array {
	last := keys.Dim(-1).Sub(1)
	return Sub(last, keys.Reverse(-1).ArgSort(-1).take(-1, Sub(last, keys.g.Iota(I64, k))))
}

// topBlock is the length of the blocks in topCandidates. Two vectors of f32 take about as long to search as one element takes to sort.
const topBlock = 32

// topCandidates returns some indices along the last axis, in order, among which are those of the k largest. They are the k
// blocks with the largest elements, and what follows the last whole block. Any other element has one before it in each of those k.
func topCandidates(keys Array, k Size) Array {
	g, n, rows := keys.g, keys.Dim(-1), keys.Shape()[:keys.Rank()-1]
	blocks := n.Div(topBlock)
	whole, taken := blocks.Mul(topBlock), blocks.combine(ir.Size.Min, k)
	tops := keys.Slice(-1, 0, whole).Reshape(append(slices.Clone(rows), blocks, topBlock)...).Max(-1)
	best := largest(tops, taken)
	inBlocks := best.Sort(-1).Mul(topBlock).Unsqueeze(-1).Add(g.Iota(I64, topBlock))
	rest := g.Iota(I64, n.Sub(whole)).Add(whole)
	return Concat(-1, inBlocks.Reshape(append(slices.Clone(rows), taken.Mul(topBlock))...), rest.BroadcastTo(append(rows, rest.Dim(0))...))
}
