package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// A value stands for one of the module's arrays. The IR has no complex numbers, so an array of those is two of floats.
type value struct {
	*ir.Value           // the array, or its real part
	im        *ir.Value // nil unless it is complex
}

func plain(v *ir.Value) value { return value{Value: v} }

func reals(values []*ir.Value) []value { return ir.Map(values, plain) }

func (v value) isComplex() bool { return v.im != nil }

// each applies f to each part.
func (v value) each(f func(*ir.Value) *ir.Value) value {
	return partwise(func(parts ...*ir.Value) *ir.Value { return f(parts[0]) }, v)
}

// partwise applies f to the real parts of some values, and to their imaginary parts if they have them.
func partwise(f func(parts ...*ir.Value) *ir.Value, values ...value) value {
	result := plain(f(ir.Map(values, func(v value) *ir.Value { return v.Value })...))
	if values[0].isComplex() {
		result.im = f(ir.Map(values, func(v value) *ir.Value { return v.im })...)
	}
	return result
}

// flatten lists the parts of some values.
func flatten(values []value) (parts []*ir.Value) {
	for _, v := range values {
		if parts = append(parts, v.Value); v.isComplex() {
			parts = append(parts, v.im)
		}
	}
	return parts
}

// unflatten undoes flatten, for values that are complex where those in like are.
func unflatten(like []value, parts []*ir.Value) []value {
	return ir.Map(like, func(v value) value {
		return v.each(func(*ir.Value) (part *ir.Value) {
			part, parts = parts[0], parts[1:]
			return part
		})
	})
}

// An elementType is one of aotc's, or a complex number of two such.
type elementType struct {
	part      ir.DType
	isComplex bool
}

var elementTypes = map[string]elementType{
	"bool": {part: ir.Bool}, "i32": {part: ir.I32}, "i64": {part: ir.I64}, "u32": {part: ir.U32}, "u64": {part: ir.U64},
	"f32": {part: ir.F32}, "f64": {part: ir.F64}, "c64": {ir.F32, true}, "c128": {ir.F64, true},
}

func (v value) elementType() elementType { return elementType{v.DType, v.isComplex()} }

func (e emitter) elementType(t *mlir.Type) elementType {
	known, ok := elementTypes[t.Element]
	if !ok {
		e.lacks("compute in bool, int32, int64, uint32, uint64, float32 or float64, and export again", "the element type %s", t.Element)
	}
	return known
}

// bitCountType is what jnp.bitwise_count gives, which NumPyro's sampler uses. Such a value is held as a u32. It can be converted or
// used as an index, and an op that would make another of its type is refused as usual.
const bitCountType = "u8"

func isBitCount(op *mlir.Op) bool {
	return op.Name == "convert" && op.Results[0].Type.Element == bitCountType && op.Operands[0].Op != nil && op.Operands[0].Op.Name == "popcnt"
}

func staticShape(t *mlir.Type) ir.Shape {
	if slices.Contains(t.Shape, mlir.Dynamic) {
		panic("its shape must be static")
	}
	return ir.Map(t.Shape, ir.Int)
}

// typed holds a value to the type that the module gives it. That checks the module, and the rules too.
func (e emitter) typed(v value, t *mlir.Type) value {
	if t.Element == mlir.Foreign || t.Element == bitCountType && v.DType == ir.U32 {
		return v
	}
	if v.elementType() != e.elementType(t) || v.Rank() != len(t.Shape) {
		e.malformed("a value of type %s is said to be %s", v.Type, t)
	}
	shape := slices.Clone(v.Shape)
	for axis, n := range t.Shape {
		if n != mlir.Dynamic {
			shape[axis] = ir.Int(n)
		}
	}
	return e.conformParts(v, shape)
}

func (s site) constant() value {
	a, t := s.attribute("value"), s.resultType()
	shape, data := staticShape(s.op.Results[0].Type), a.Data
	n, _ := shape.Elements().Static()
	if t.part == ir.Bool {
		data = a.Bools(n)
	}
	if !t.isComplex {
		return plain(s.constantOf(ir.Type{DType: t.part, Shape: shape}, data))
	}
	var parts [2][]byte
	for number := range slices.Chunk(data, 2*t.part.Bytes()) {
		parts[0], parts[1] = append(parts[0], number[:len(number)/2]...), append(parts[1], number[len(number)/2:]...)
	}
	return value{s.constantOf(ir.Type{DType: t.part, Shape: shape}, parts[0]), s.constantOf(ir.Type{DType: t.part, Shape: shape}, parts[1])}
}

// constantOf takes the bytes of each element, or of one that stands for all.
func (e emitter) constantOf(t ir.Type, data []byte) *ir.Value {
	switch width := t.DType.Bytes(); {
	case t.Shape.Elements().Is(0):
		return e.Zeros(t)
	case len(data) == width:
		return e.Broadcast(e.Data(ir.Type{DType: t.DType}, data), t.Shape, nil)
	case !t.Shape.Elements().Mul(ir.Int(width)).Is(int64(len(data))):
		e.malformed("a constant of type %s has %d bytes", t, len(data))
	}
	return e.Data(t, data)
}

// scalar returns a number in the element type of like. [ir.Builder.Apply] broadcasts it.
func (e emitter) scalar(like *ir.Value, x float64) *ir.Value {
	return e.Full(ir.Type{DType: like.DType}, x)
}

// word is scalar for a pattern of bits.
func (e emitter) word(like *ir.Value, bits uint64) *ir.Value {
	return e.Const(ir.Type{DType: like.DType}, like.DType.FromInt(int64(bits)))
}

// filled returns a scalar that is complex if like is.
func (e emitter) filled(like value, x float64) value {
	return e.convert(plain(e.scalar(like.Value, x)), like.elementType())
}

func (e emitter) convert(x value, to elementType) value {
	switch {
	case to.isComplex && !x.isComplex():
		x.im = e.Zeros(x.Type)
	case x.isComplex() && to.part == ir.Bool:
		return plain(e.Apply(ir.Or, e.Convert(x.Value, ir.Bool), e.Convert(x.im, ir.Bool)))
	case !to.isComplex:
		x.im = nil
	}
	return x.each(func(part *ir.Value) *ir.Value { return e.Convert(part, to.part) })
}
