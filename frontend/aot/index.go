package aot

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// At takes an integer index, or an array of them, for each of x's leading axes. The
// indices are broadcast together, and the result has their shape followed by x's
// other axes. An index out of range, or negative, fails the call. The last is x.Dim(0).Sub(1).
// A constant index that is certain to fail is a build error, or a warning in a branch or loop.
func (x Array) At(index ...Operand) Array {
	if len(index) == 0 {
		return x
	}
	return x.gather(x.Graph().wrapAll(x.indices(index))...)
}

// gather is At for i64 indices that need no check. One out of range gives 0.
func (x Array) gather(index ...Array) Array {
	indices := x.g.useAll(broadcast(index...))
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Gather(v, indices...) })
}

// take is gather along any axis, with a vector of indices.
func (x Array) take(axis int, index Array) Array {
	return x.moveAxis(axis, 0).gather(index).moveAxis(0, axis)
}

// positions returns, in x's shape, each element's index along an axis.
func (x Array) positions(axis int) Array {
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Broadcast(b.Iota(v.Shape[x.axis(axis)]), v.Shape, []int{x.axis(axis)})
	})
}

// TakeAlong returns, for each element of index, the element of x that has that index
// along the given axis, and the same place along the others. It is NumPy's
// take_along_axis, except that an index out of range, or negative, fails the call.
func (x Array) TakeAlong(axis int, index Array) Array {
	g, axis := x.Graph(), x.axis(axis)
	if index.Rank() != x.Rank() {
		fail(x.takeRemedy(axis, index), "the indices %s must have as many axes as %s", index, x)
	}
	index = g.index(index).stretch(x.typ().Shape.With(axis, index.typ().Shape[axis]))
	g.checkIndex(index, x.Dim(axis), alongAxis(axis))
	return x.along(axis, index)
}

// along is TakeAlong for indices that need no check or broadcast.
func (x Array) along(axis int, index Array) Array {
	indices := ir.Map(ir.Range(0, x.axis(axis)), index.positions)
	indices = append(indices, index)
	return x.gather(append(indices, ir.Map(ir.Range(len(indices), x.Rank()), index.positions)...)...)
}

// OneHot gives each integer in x a new last axis of size n, which holds 1 at that index
// and 0 elsewhere. An integer that is not from 0 to n-1 fails the call.
func (x Array) OneHot(t DType, n Size) Array {
	g := x.Graph()
	index := g.integer(x)
	g.checkIndex(index, n, indexUse{message: "OneHot: the class {0} is out of range for {1} classes"})
	return index.Unsqueeze(-1).Eq(g.Iota(I64, n)).As(t)
}

// Set returns x with the elements that At would give replaced by v. v is broadcast
// to their shape. Where an index is repeated, the last write wins.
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

// MaxAt returns x with each element that At would give raised to the largest of the values in v that
// are indexed to it, or NaN if any of them is. Ties, the old element among them, share the derivative evenly.
func (x Array) MaxAt(v Operand, index ...Operand) Array {
	if len(index) == 0 {
		return Maximum(x, x.Set(v))
	}
	return x.need(ir.Numbers).scatter(ir.Max, v, index)
}

// MinAt is the counterpart of MaxAt.
func (x Array) MinAt(v Operand, index ...Operand) Array {
	if len(index) == 0 {
		return Minimum(x, x.Set(v))
	}
	return x.need(ir.Numbers).scatter(ir.Min, v, index)
}

func (x Array) scatter(fn ir.Fn, v Operand, index []Operand) Array {
	if x.looksSwapped(v, index) {
		defer adviseInstead("the value comes first, and then the indices, as in x.Set(value, i); an index is an integer, and As converts the value")
	}
	g, indices := x.Graph(), x.indices(index)
	updates := g.operand(v, x.typ().DType).stretch(slices.Concat(indices[0].Shape, x.typ().Shape[len(index):]))
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Scatter(fn, v, updates.v, indices...) })
}

// indices checks indices for x's leading axes, and returns them as i64 arrays of one shape.
func (x Array) indices(index []Operand) []*ir.Value {
	if len(index) > x.Rank() {
		fail("give at most one index for each axis; to take several elements, give one array of indices, such as g.Const([]int{0, 2})", "%s cannot take %d indices", x, len(index))
	}
	g, arrays := x.Graph(), make([]Array, len(index))
	for axis, i := range index {
		arrays[axis] = g.index(i)
		g.checkIndex(arrays[axis], x.Dim(axis), alongAxis(axis))
	}
	return g.useAll(broadcast(arrays...))
}

// index is integer for an index, where converting a mask would be the wrong remedy.
func (g *Graph) index(i Operand) Array {
	if mask, ok := i.(Array); ok && mask.DType() == Bool {
		fail("use Where: aot.Where(mask, v, x) replaces those elements of x, and aot.Where(mask, x, 0).Sum() adds them up; or index with mask.Nonzero(), whose size the call computes",
			"cannot index with the mask %s", mask)
	}
	if remedy := indexRemedy(i); remedy != "" {
		defer adviseInstead(remedy)
	}
	return g.integer(i)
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
func (g *Graph) checkIndex(i Array, n Size, use indexUse) {
	if c, known := i.v.Uniform(); known && c < math.MaxInt32 && ir.Int(int64(c)+1).AtMost(g.size(n)) {
		return
	}
	low, high, size := i.Min(), i.Max(), g.operand(n, ir.I64)
	g.checkKnowing(g.certainFault(i, g.size(n), use), low.Ge(0).And(high.Lt(size)), use.message, Where(low.Lt(0), low, high), size)
}
