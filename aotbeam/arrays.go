package aotbeam

import (
	"reflect"
	"slices"
	"unsafe"
)

// The types of runtime/tensor are known by their fields, so that this module needs no version of aotc.
// That also takes in gonum's blas64.General.

func isMatrix(t reflect.Type) bool {
	size := reflect.TypeFor[int]()
	return holdsData(t, 4) && hasField(t, "Rows", size) && hasField(t, "Cols", size) && hasField(t, "Stride", size)
}

func isDense(t reflect.Type) bool {
	return holdsData(t, 2) && hasField(t, "Shape", reflect.TypeFor[[]int]())
}

// holdsData reports whether the struct t has that many fields, one of which is Data, a slice of scalars.
func holdsData(t reflect.Type, fields int) bool {
	data, ok := t.FieldByName("Data")
	return ok && t.NumField() == fields && len(data.Index) == 1 && data.Type.Kind() == reflect.Slice && isScalar(data.Type.Elem())
}

func hasField(t reflect.Type, name string, want reflect.Type) bool {
	field, ok := t.FieldByName(name)
	return ok && len(field.Index) == 1 && field.Type == want
}

// isScalar reports whether t is a bool, an integer or a float.
func isScalar(t reflect.Type) bool {
	return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Float64 && t.Kind() != reflect.Uintptr
}

// A matrix is the value of a type for which isMatrix holds.
type matrix struct {
	rows, cols, stride int
	data               reflect.Value
}

func matrixOf(v reflect.Value) matrix {
	size := func(name string) int { return int(v.FieldByName(name).Int()) }
	return matrix{size("Rows"), size("Cols"), size("Stride"), v.FieldByName("Data")}
}

// elements returns a slice of the elements with no padding, or false if generated code would refuse m.
func (m matrix) elements() (reflect.Value, bool) {
	if m.stride == 0 {
		m.stride = m.cols
	}
	switch {
	case m.rows < 0 || m.cols < 0 || m.stride < m.cols:
		return reflect.Value{}, false
	case m.rows == 0 || m.cols == 0:
		return m.data.Slice(0, 0), true
	case m.data.Len() < m.cols || (m.data.Len()-m.cols)/m.stride < m.rows-1:
		return reflect.Value{}, false
	case m.stride == m.cols:
		return m.data.Slice(0, m.rows*m.cols), true
	}
	packed := reflect.MakeSlice(m.data.Type(), 0, m.rows*m.cols)
	for i := range m.rows {
		packed = reflect.AppendSlice(packed, m.data.Slice(i*m.stride, i*m.stride+m.cols))
	}
	return packed, true
}

// denseElements returns as much of data as the shape takes, or false if the two do not fit.
func denseElements(shape []int, data reflect.Value) (reflect.Value, bool) {
	switch {
	case len(shape) == 0:
		return data, data.Len() <= 1 // an unset Dense, or a scalar
	case slices.Min(shape) <= 0:
		return data.Slice(0, 0), slices.Min(shape) == 0
	}
	count := 1
	for _, size := range shape {
		if size > data.Len()/count {
			return reflect.Value{}, false
		}
		count *= size
	}
	return data.Slice(0, count), true
}

// view returns the memory of v as Ts, which must be of the same size as its scalars.
// v is a slice of scalars, or an addressable scalar.
func view[T any](v reflect.Value) []T {
	if v.Kind() == reflect.Slice {
		return unsafe.Slice((*T)(v.UnsafePointer()), v.Len())
	}
	return unsafe.Slice((*T)(v.Addr().UnsafePointer()), 1)
}

// addressable returns a shallow copy of v that has an address.
func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
