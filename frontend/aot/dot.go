package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Dot returns the matrix product, as NumPy's matmul does. A vector counts as a row
// on the left and a column on the right, and axes before the last two are broadcast.
func (x Array) Dot(y Array) Array {
	g := x.need(ir.Numbers).g
	left, right := x.typ().Shape, g.operand(y, x.typ().DType).typ().Shape
	if len(left) == 0 || len(right) == 0 {
		fail("scale by a scalar with Mul", "cannot multiply %s by %s", x, y)
	}
	// m and n are empty for a vector.
	leftBatch, rightBatch := left[:max(len(left)-2, 0)], right[:max(len(right)-2, 0)]
	m, k, n := left[len(leftBatch):len(left)-1], left[len(left)-1:], right[len(rightBatch)+1:]
	if rows := right[len(rightBatch)]; !k[0].Equal(rows) {
		failSizes(k[0], rows, g.setting().Dot(x.typ(), y.typ()), "cannot multiply %s by %s", x, y)
	}
	batch := commonShape([]ir.Shape{leftBatch, rightBatch}, []Array{x, y}, func(_ []Array, m, n ir.Size) string {
		return "the axes before the last two are a batch, and are broadcast; " + g.setting().Sizes(m, n)
	})
	result := slices.Concat(batch, m, n)
	if len(rightBatch) == 0 {
		return contract(x, y, nil, slices.Concat(batch, m), k, n).reshape(result)
	}
	return contract(x.stretch(slices.Concat(batch, m, k)), y.stretch(slices.Concat(batch, k, n)), batch, m, k, n).reshape(result)
}

// contract multiplies x, whose axes are batch, m and k, by y, whose axes are batch, k and n.
func contract(x, y Array, batch, m, k, n ir.Shape) Array {
	matrix := func(x Array, rows, columns ir.Shape) *ir.Value {
		return x.reshape(slices.Concat(batch, ir.Shape{rows.Elements(), columns.Elements()})).v
	}
	product := x.g.builder().Dot(matrix(x, m, k), matrix(y, k, n))
	return x.g.wrap(product).reshape(slices.Concat(batch, m, n))
}
