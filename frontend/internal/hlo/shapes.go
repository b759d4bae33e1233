package hlo

import (
	"slices"

	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// smallArray is the most elements that an array of sizes has: two for each axis of the highest rank.
const smallArray = 64

type elementKey struct {
	region *ir.Region
	array  *ir.Value
	index  int64
}

// element returns one element of a small array, counted in row-major order. Where it can, it repeats on
// scalars the ops that made the array, so that the sizer need know nothing of arrays.
func (e emitter) element(v *ir.Value, i int64) *ir.Value {
	if v.Rank() == 0 {
		return v
	}
	key := elementKey{e.Region, v, i}
	if e.elements[key] == nil {
		e.elements[key] = e.newElement(v, i)
	}
	return e.elements[key]
}

func smallCount(v *ir.Value) (int64, bool) {
	n, static := v.Shape.Elements().Static()
	return n, static && n <= smallArray && !v.DType.IsFloat()
}

func (e emitter) newElement(v *ir.Value, i int64) *ir.Value {
	op := v.Op
	if op != nil && !slices.ContainsFunc(op.Args, func(x *ir.Value) bool { _, small := smallCount(x); return !small }) {
		switch {
		case op.Kind == ir.Const && len(op.Data) > 0:
			return e.Const(ir.Type{DType: v.DType}, op.Data[i])
		case op.Kind == ir.Iota:
			return e.Int(i)
		case op.Kind == ir.Elementwise:
			return e.Emit(op.Attrs, ir.Map(op.Args, func(x *ir.Value) *ir.Value { return e.element(x, i) }), []ir.Type{{DType: v.DType}})[0]
		case op.Kind == ir.Broadcast && op.Args[0].Shape.Elements().Is(1):
			return e.element(op.Args[0], 0)
		case op.Kind == ir.Reshape, op.Kind == ir.Broadcast && op.Args[0].Shape.Elements().Equal(v.Shape.Elements()):
			return e.element(op.Args[0], i)
		case op.Kind == ir.Slice && v.Rank() == 1:
			if start, static := op.Sizes[0].Static(); static {
				return e.element(op.Args[0], start+i)
			}
		case op.Kind == ir.Concat && v.Shape[:op.Axes[0]].Elements().Is(1):
			for _, part := range op.Args {
				n, _ := smallCount(part)
				if i < n {
					return e.element(part, i)
				}
				i -= n
			}
		}
	}
	return e.Reshape(e.Slice(e.Reshape(v, ir.Shape{v.Shape.Elements()}), 0, ir.Int(i), one), nil)
}

// scalars returns the elements of a small array of integers.
func (e emitter) scalars(v value) []*ir.Value {
	n, small := smallCount(v.Value)
	if !small {
		e.malformed("%s is not a list of sizes", v.Type)
	}
	return ir.Map(ir.Range(0, int(n)), func(i int) *ir.Value { return e.element(v.Value, int64(i)) })
}

// shapeIn returns the sizes that an array holds.
func (e emitter) shapeIn(v value) ir.Shape {
	return ir.Map(e.scalars(v), func(x *ir.Value) ir.Size { return e.fixed(e.sizeOf(x)) })
}

// fixed returns n, which must follow from the sizes of the arguments.
func (e emitter) fixed(n ir.Size) ir.Size {
	if dependsOnData(n) {
		e.lacks("export with fixed sizes, or with constraints that keep every divisor of a size above 0", "a formula for a size that the op %s is given", e.current.Name)
	}
	return n
}

// require makes each call check that small <= large, unless that is known. The reason ends a sentence on the function.
func (e emitter) require(small, large ir.Size, reason string) {
	if e.atMost(small, large) {
		return
	}
	if e.atMost(large.Add(one), small) {
		e.refuse("check the sizes of its arguments", "it needs %s <= %s%s", small, large, reason)
	}
	common.Tracer.Require(e.g, small, large, "the JAX function "+e.name+reason)
	e.assume(small, large)
}

// conform gives v a shape that JAX knows to be its own. JAX simplifies sizes by other rules than aotc, and with constraints that the file
// does not list, so the two may be different formulas. Each call then checks that they are equal.
func (e emitter) conform(v *ir.Value, shape ir.Shape) *ir.Value {
	if len(shape) != v.Rank() {
		e.malformed("%s does not have the shape %s", v.Type, shape)
	}
	for axis, n := range shape {
		if !n.Equal(v.Shape[axis]) {
			e.require(v.Shape[axis], n, "")
			v = e.slice(v, axis, zero, n)
		}
	}
	return v
}

func (e emitter) conformParts(v value, shape ir.Shape) value {
	return v.each(func(part *ir.Value) *ir.Value { return e.conform(part, shape) })
}

// conformAll gives each value the shape of its match in like.
func (e emitter) conformAll(values, like []value) []value {
	if len(values) != len(like) {
		e.malformed("a region gives %d results, not %d", len(values), len(like))
	}
	return ir.Map(ir.Range(0, len(values)), func(i int) value { return e.conformParts(values[i], like[i].Shape) })
}

// alike gives one shape to all the values that are not scalars.
func (e emitter) alike(values []value) []value {
	var shape ir.Shape
	return ir.Map(values, func(v value) value {
		if v.Rank() == 0 {
			return v
		}
		if shape == nil {
			shape = v.Shape
		}
		return e.conformParts(v, shape)
	})
}

func (s site) dimensionSize() value {
	return plain(s.Convert(s.DimValue(s.args[0].Shape[s.number("dimension")]), ir.I32))
}
