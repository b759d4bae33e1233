package aot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/ir"
)

var naturalTypes = map[reflect.Kind]ir.DType{
	reflect.Bool: ir.Bool, reflect.Float32: ir.F32, reflect.Float64: ir.F64,
	reflect.Int: ir.I64, reflect.Int64: ir.I64, reflect.Int32: ir.I32, reflect.Int16: ir.I32, reflect.Int8: ir.I32,
	reflect.Uint: ir.U64, reflect.Uint64: ir.U64, reflect.Uint32: ir.U32, reflect.Uint16: ir.U32, reflect.Uint8: ir.U32,
}

// naturalType returns the element type that x has by itself.
func naturalType(x Operand) ir.DType {
	switch x := x.(type) {
	case Array:
		return x.typ().DType
	case Dim:
		return ir.I64
	}
	t, ok := naturalTypes[reflect.ValueOf(x).Kind()]
	if !ok {
		fail(goValueRemedy(reflect.TypeOf(x), "give an Array or a number"), "an operand must be an Array, a Dim, or a Go number or bool, not a %T", x)
	}
	return t
}

// scalar converts a Go number or bool to t.
func scalar(v reflect.Value, t ir.DType) ir.Scalar {
	switch {
	case v.Kind() == reflect.Bool && t == ir.Bool:
		return ir.FromBool(v.Bool())
	case v.Kind() == reflect.Bool || t == ir.Bool || v.CanFloat() && !t.IsFloat():
		fail(numberRemedy(v, t), "cannot use the Go %s %v as %s", v.Type(), v, t)
	case v.CanFloat():
		return t.FromFloat(v.Float())
	}
	var text string // parsing it checks the range
	if v.CanInt() {
		text = fmt.Sprint(v.Int())
	} else {
		text = fmt.Sprint(v.Uint())
	}
	x, err := t.Parse(text)
	if err != nil {
		fail("convert the array to a wider type with As", "%s does not fit in %s", text, t)
	}
	return x
}

// operand returns x as an array of type t.
func (g *Graph) operand(x Operand, t ir.DType) Array {
	own := naturalType(x)
	switch x := x.(type) {
	case Array:
		g.use(x) // it must be in scope
		if own != t {
			fail(advice.Convert(x.typ(), t), "needs elements of type %s here, but has %s", t, x)
		}
		return x
	case Dim:
		n := g.size(x)
		if t == ir.Bool {
			fail("convert the array with As", "cannot use the size %s as a bool", x)
		}
		g.requireFit(n, t)
		return g.wrap(g.builder().DimValue(n)).As(DType(t))
	}
	return g.wrap(g.builder().Const(ir.Type{DType: t}, scalar(reflect.ValueOf(x), t)))
}

// requireFit makes sure that converting the size n to t does not wrap it.
func (g *Graph) requireFit(n ir.Size, t ir.DType) {
	if t.IsFloat() || t == ir.I64 {
		return
	}
	what := "using a size as " + t.String()
	g.require(ir.Int(t.Int(t.Lowest())), n, what)
	if t != ir.U64 {
		g.require(n, ir.Int(t.Int(t.Highest())), what)
	}
}

// graphOf returns the trace that one of the operands belongs to.
func graphOf(operands ...Operand) *Graph {
	for _, x := range operands {
		switch x := x.(type) {
		case Array:
			return x.Graph()
		case Dim:
			x.size()
			return x.g
		}
	}
	fail("make one of them an Array, with g.Const or g.Zeros", "none of its arguments holds an Array, so it has no trace to join")
	return nil
}

// unify gives operands one element type.
func (g *Graph) unify(operands ...Operand) []Array {
	types := ir.Map(operands, naturalType)
	t := types[0]
	if i := slices.IndexFunc(operands, func(x Operand) bool { _, ok := x.(Array); return ok }); i >= 0 {
		t = types[i]
	} else if slices.ContainsFunc(types, ir.DType.IsFloat) {
		t = ir.F64
	}
	return ir.Map(operands, func(x Operand) Array { return g.operand(x, t) })
}

// aligned gives operands one element type and one shape.
func aligned(operands ...Operand) []Array {
	return broadcast(graphOf(operands...).unify(operands...)...)
}

// broadcast gives arrays one shape.
func broadcast(xs ...Array) []Array {
	shape := commonShape(ir.Map(xs, func(x Array) ir.Shape { return x.typ().Shape }), xs, operandsRemedy)
	return ir.Map(xs, func(x Array) Array { return x.stretch(shape) })
}

// commonShape returns the shape that shapes broadcast to. They are those of xs, or parts of them.
func commonShape(shapes []ir.Shape, xs []Array, remedy func(xs []Array, m, n ir.Size) string) (common ir.Shape) {
	for _, shape := range shapes {
		if len(shape) > len(common) {
			common, shape = slices.Clone(shape), common
		}
		for i, n := range shape {
			switch at := &common[len(common)-len(shape)+i]; {
			case at.Is(1):
				*at = n
			case !n.Is(1) && !at.Equal(n):
				failSizes(*at, n, remedy(xs, *at, n), "cannot broadcast %s together", listed(xs))
			}
		}
	}
	return common
}

// listed prints arrays' types as a phrase, since brackets around them would read as a shape.
type listed []Array

func (xs listed) String() string { return strings.Join(ir.Map(xs, Array.String), " and ") }

// failSizes fails with the given text, for two sizes that are not provably equal.
func failSizes(m, n ir.Size, remedy, format string, args ...any) {
	fail(remedy, "%s: %s and %s are different sizes", fmt.Sprintf(format, args...), m, n)
}

// stretch broadcasts x to a shape.
func (x Array) stretch(shape ir.Shape) Array {
	own := x.typ().Shape
	if own.Equal(shape) {
		return x
	}
	extra := len(shape) - len(own)
	if extra < 0 {
		fail(x.stretchRemedy(shape, "broadcasting adds axes and never removes them: reduce the array, or take a part of it with At"), "cannot broadcast %s to %s", x, shape)
	}
	var axes []int
	for i, n := range own {
		if to := shape[extra+i]; n.Equal(to) {
			axes = append(axes, extra+i)
		} else if !n.Is(1) {
			failSizes(n, to, x.stretchRemedy(shape, x.g.setting().Sizes(n, to)), "cannot broadcast %s to %s", x, shape)
		}
	}
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Broadcast(b.Reshape(v, shape.Pick(axes)), shape, axes)
	})
}

func isFloatArray(x Operand) bool {
	a, ok := x.(Array)
	return ok && a.v != nil && a.v.DType.IsFloat()
}

// apply applies fn to the elements of the operands.
func apply(fn ir.Fn, operands ...Operand) Array {
	if fn.Domain() == ir.Bools|ir.Ints && slices.ContainsFunc(operands, isFloatArray) { // converting the other to floats would not help
		defer adviseInstead(advice.Domain(ir.F64, ir.Bools))
	}
	xs := aligned(operands...)
	g := xs[0].need(fn.Domain()).g
	return g.wrap(g.builder().Apply(fn, g.useAll(xs)...))
}
