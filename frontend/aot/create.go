package aot

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/aotc/aotc/ir"
)

// Const returns a Go number, bool, or nested slice or array of them as an array. A
// float64 is F64 and an int is I64. Other Go types keep their kind and width, except
// that integers narrower than 32 bits are widened to that.
//
// The elements are copied. A large array, such as a model's weights, is stored as data and not compiled.
func (g *Graph) Const(v any) Array {
	if v == nil {
		fail(constRemedy, "cannot make an array from nil")
	}
	var t ir.Type
	elem, first := reflect.TypeOf(v), reflect.ValueOf(v)
	var lengths []int
	elements := 1
	for ; elem.Kind() == reflect.Slice || elem.Kind() == reflect.Array; elem = elem.Elem() {
		n := first.Len()
		lengths, t.Shape, elements = append(lengths, n), append(t.Shape, ir.Int(n)), elements*n
		if n > 0 {
			first = first.Index(0)
		} else {
			first = reflect.Zero(elem.Elem())
		}
	}
	var ok bool
	if t.DType, ok = naturalTypes[elem.Kind()]; !ok {
		fail(goValueRemedy(reflect.TypeOf(v), constRemedy), "cannot make an array from a %T", v)
	}
	b := g.builder()
	// What cannot fit is refused before it is copied. Anything less may be equal to a constant that is counted already.
	if size := constantBytes(t.DType, elements); exceeds(size, g.limits.Constants) {
		g.needRoom(size)
	}
	data := make([]byte, 0, elements*t.DType.Bytes())
	return g.wrap(b.Data(t, appendElements(data, t.DType, reflect.ValueOf(v), lengths)))
}

const constRemedy = "give a Go number, a bool, or nested slices of them"

// appendElements appends the elements of v, which has an axis for each of lengths, in the form that [ir.Builder.Data] takes.
func appendElements(data []byte, t ir.DType, v reflect.Value, lengths []int) []byte {
	if len(lengths) == 0 {
		return t.Append(data, widened(v, t))
	}
	if v.Len() != lengths[0] {
		fail("make all rows the same length", "the rows have different lengths, %d and %d", lengths[0], v.Len())
	}
	if row, ok := elementsInMemory(v, t); ok {
		return append(data, row...)
	}
	for i := range v.Len() {
		data = appendElements(data, t, v.Index(i), lengths[1:])
	}
	return data
}

// elementsInMemory returns the memory of a slice of numbers, if they are little-endian and as wide as t.
// Copying that is many times as quick as reflecting on each.
func elementsInMemory(v reflect.Value, t ir.DType) ([]byte, bool) {
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	elem := v.Type().Elem()
	if _, numbers := naturalTypes[elem.Kind()]; !numbers || v.Kind() != reflect.Slice || int(elem.Size()) != t.Bytes() || !littleEndian {
		return nil, false
	}
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*t.Bytes()), true
}

// widened returns a Go number or bool as its natural type t, in which it always fits.
func widened(v reflect.Value, t ir.DType) ir.Scalar {
	switch {
	case v.CanInt():
		return t.FromInt(v.Int())
	case v.CanUint():
		return ir.Scalar(v.Uint())
	}
	return scalar(v, t)
}

// Full returns an array filled with v. An Array must have the type t, and is broadcast to the shape.
func (g *Graph) Full(t DType, v Operand, shape ...Size) Array {
	return g.operand(v, t.checked()).BroadcastTo(shape...)
}

// Zeros returns an array filled with 0 or false.
func (g *Graph) Zeros(t DType, shape ...Size) Array {
	return g.wrap(g.builder().Zeros(ir.Type{DType: t.checked(), Shape: g.shape(shape)}))
}

// Ones returns an array filled with 1 or true.
func (g *Graph) Ones(t DType, shape ...Size) Array {
	return g.wrap(g.builder().Full(ir.Type{DType: t.checked(), Shape: g.shape(shape)}, 1))
}

// Iota returns 0, 1, ..., n-1.
func (g *Graph) Iota(t DType, n Size) Array {
	return g.wrap(g.builder().Iota(g.shape([]Size{n})[0])).As(t)
}

// Eye returns the n by n identity matrix.
func (g *Graph) Eye(t DType, n Size) Array {
	i := g.Iota(I64, n)
	return i.Unsqueeze(1).Eq(i).As(t)
}
