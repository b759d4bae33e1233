package aot

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
)

// At takes an integer index, or an array of them, for each of x's leading axes. The
// indices are broadcast together, and the result has their shape followed by x's
// other axes. An index out of range, or negative, fails the call.
func (x Array) At(index ...Operand) Array {
	if len(index) == 0 {
		return x
	}
	indices := x.indices(index)
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Gather(v, indices...) })
}

// Set returns x with the elements that At would give replaced by v. Where an index
// is repeated, the last write wins.
func (x Array) Set(v Operand, index ...Operand) Array {
	if len(index) == 0 {
		return x.Graph().operand(v, x.typ().DType).stretch(x.typ().Shape)
	}
	return x.scatter(ir.NoFn, v, index)
}

// AddAt returns x with v added to the elements that At would give, once for each
// time that they are indexed.
func (x Array) AddAt(v Operand, index ...Operand) Array {
	if len(index) == 0 {
		return x.Add(x.Set(v))
	}
	return x.need(ir.Numbers).scatter(ir.Add, v, index)
}

func (x Array) scatter(fn ir.Fn, v Operand, index []Operand) Array {
	g, indices := x.Graph(), x.indices(index)
	updates := g.operand(v, x.typ().DType).stretch(slices.Concat(indices[0].Shape, x.typ().Shape[len(index):]))
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Scatter(fn, v, updates.v, indices...) })
}

// indices checks indices for x's leading axes, and returns them as i64 arrays of one shape.
func (x Array) indices(index []Operand) []*ir.Value {
	if len(index) > x.Rank() {
		fail("give at most one index for each axis", "%s cannot take %d indices", x, len(index))
	}
	g, arrays := x.Graph(), make([]Array, len(index))
	for axis, i := range index {
		arrays[axis] = g.integer(i)
		g.checkIndex(arrays[axis], x.Dim(axis), fmt.Sprintf("index {0} is out of range for axis %d, of size {1}", axis))
	}
	return g.useAll(broadcast(arrays...))
}

// integer returns an integer operand as i64.
func (g *Graph) integer(i Operand) Array {
	if array, ok := i.(Array); ok {
		g.use(array)
		return array.need(ir.Ints).As(I64)
	}
	return g.operand(i, ir.I64)
}

// checkIndex fails the call unless 0 <= i < n throughout.
func (g *Graph) checkIndex(i Array, n Size, message string) {
	low, high, size := i.Min(), i.Max(), g.operand(n, ir.I64)
	g.check(low.Ge(0).And(high.Lt(size)), message, Where(low.Lt(0), low, high), size)
}
