package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Array stands for an array in a traced program. It has a type but, at build time,
// no elements. Arrays are values: no operation changes one. The zero Array is not set,
// and using it is a build error.
type Array struct {
	_ [0]func()
	g *Graph
	v *ir.Value
}

// DType is an element type.
type DType uint8

// The element types.
const (
	Bool DType = iota
	I32
	I64
	U32
	U64
	F32
	F64
)

// Operand is an Array, a Dim, or a Go number or bool. Anything but an Array takes
// the element type of the other operand.
type Operand = any

// Size is an int or a Dim.
type Size = any

// None is the empty tree.
type None = struct{}

// String returns the name of t as a directive spells it.
func (t DType) String() string { return ir.DType(t).String() }

func (t DType) checked() ir.DType {
	if t > F64 {
		fail("use one of the constants Bool, I32, I64, U32, U64, F32 and F64", "%s is not an element type", t)
	}
	return ir.DType(t)
}

// Graph returns the trace that x belongs to.
func (x Array) Graph() *Graph {
	if x.g == nil {
		fail(unsetRemedy, "an Array is used before it is set")
	}
	return x.g
}

func (x Array) typ() ir.Type { return x.Graph().use(x).Type }

// DType returns the type of x's elements.
func (x Array) DType() DType { return DType(x.typ().DType) }

// Rank returns the number of x's axes.
func (x Array) Rank() int { return x.typ().Rank() }

// Dim returns the size of an axis. Here and elsewhere, a negative axis counts from the end.
func (x Array) Dim(axis int) Dim { return x.Graph().dim(x.typ().Shape[x.axis(axis)]) }

// Shape returns the size of each axis, as a Dim.
func (x Array) Shape() []Size { return x.Graph().dims(x.typ().Shape) }

// String returns x's type, such as f32[n,3].
func (x Array) String() string {
	if x.v == nil {
		return "unset"
	}
	return x.g.labelled(x.v.String())
}

// As converts x to another element type. A float becomes an integer by rounding
// toward zero; it saturates, and NaN gives 0. Integers wrap, as in Go. A number
// becomes true unless it is 0, and a bool becomes 0 or 1.
func (x Array) As(t DType) Array {
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Convert(v, t.checked()) })
}

// ZerosLike returns zeros of x's type and shape.
func (x Array) ZerosLike() Array { return x.Graph().Zeros(x.DType(), x.Shape()...) }

// OnesLike returns ones of x's type and shape.
func (x Array) OnesLike() Array { return x.Graph().Ones(x.DType(), x.Shape()...) }

func (x Array) unary(build func(b *ir.Builder, v *ir.Value) *ir.Value) Array {
	g := x.Graph()
	return g.wrap(build(g.builder(), g.use(x)))
}

func (x Array) axis(axis int) int { return x.axisAmong(axis, x.Rank()) }

func (x Array) axisAmong(axis, rank int) int {
	if axis < -rank || axis >= rank {
		fail(x.axisRemedy(rank), "there is no axis %d for %s", axis, x)
	}
	return (axis + rank) % rank
}

// axes returns the given axes in order, or all of them if none is given.
func (x Array) axes(axes []int) []int {
	if len(axes) == 0 {
		return ir.Range(0, x.Rank())
	}
	sorted := slices.Sorted(slices.Values(ir.Map(axes, x.axis)))
	if len(slices.Compact(slices.Clone(sorted))) < len(axes) {
		fail("give each axis once", "the axes %v of %s are not all different", axes, x)
	}
	return sorted
}
