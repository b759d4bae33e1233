package aotbeam

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// A codec turns the values of one type into bytes and back. The bytes say nothing of the type, since both ends are
// the same program. Equal bits give equal bytes, so a type can be a key.
//
// Nothing at hand would do. Beam codes a struct as a schema's row, which drops unexported fields without a word,
// changes a signalling float32 NaN, and carries a Matrix's padding. For a map it has JSON, which refuses NaN and Inf.
// encoding/gob drops such fields too, turns a field of -0 into 0, and an empty slice into nil. BenchmarkCoder times them.
type codec struct {
	t reflect.Type
	// least is the fewest bytes that a value takes. It is never 0, so the bytes at hand bound a slice's length.
	least int
	// put appends v, and get reads into a zero v. Each needs v to be addressable.
	put func(b []byte, v reflect.Value) []byte
	get func(r *reader, v reflect.Value)
}

func (c *codec) decode(data []byte) (reflect.Value, error) {
	r, v := reader{data: data}, reflect.New(c.t).Elem()
	c.get(&r, v)
	if r.damaged || len(r.data) > 0 {
		return reflect.Value{}, fmt.Errorf("aotbeam: these %d bytes are damaged, or are not a %v", len(data), c.t)
	}
	return v, nil
}

// newCodec returns the codec of t, which is at that path within the outer types.
func newCodec(t reflect.Type, path string, outer []reflect.Type) (*codec, error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%s is a %v within a %v, and a type may not contain itself", path, t, t)
	}
	outer = append(outer, t)
	switch kind := t.Kind(); {
	case t == timeType:
		return &codec{t, 3, putTime, getTime}, nil
	case isScalar(t):
		return scalarCodec(t), nil
	case kind == reflect.String:
		return &codec{t, 1, putString, getString}, nil
	case kind == reflect.Struct:
		return structCodec(t, path, outer)
	case kind == reflect.Map:
		return mapCodec(t, path, outer)
	case kind != reflect.Slice && kind != reflect.Array && kind != reflect.Pointer:
		return nil, fmt.Errorf("%s is a %v\n\tuse numbers, bools, strings, and structs, arrays, slices and maps of them", cmp.Or(path, "it"), t)
	}
	if t.Kind() != reflect.Pointer {
		path += "[]"
	}
	element, err := newCodec(t.Elem(), path, outer)
	switch {
	case err != nil:
		return nil, err
	case t.Kind() == reflect.Slice:
		return sliceCodec(t, element), nil
	case t.Kind() == reflect.Array:
		return partsCodec(t, slices.Repeat([]*codec{element}, t.Len()), reflect.Value.Index), nil
	}
	return pointerCodec(t, element), nil
}

func isFloat(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }

func scalarCodec(t reflect.Type) *codec {
	switch zero := reflect.Zero(t); {
	case isFloat(t):
		return &codec{t, int(t.Size()), putFloats(t), getFloats(t)}
	case zero.CanInt():
		return &codec{t, 1, func(b []byte, v reflect.Value) []byte { return binary.AppendVarint(b, v.Int()) }, func(r *reader, v reflect.Value) {
			n := r.signed()
			r.check(!v.OverflowInt(n))
			v.SetInt(n)
		}}
	case zero.CanUint():
		return &codec{t, 1, func(b []byte, v reflect.Value) []byte { return binary.AppendUvarint(b, v.Uint()) }, func(r *reader, v reflect.Value) {
			n := r.unsigned()
			r.check(!v.OverflowUint(n))
			v.SetUint(n)
		}}
	}
	return &codec{t, 1, func(b []byte, v reflect.Value) []byte { return putBool(b, v.Bool()) }, func(r *reader, v reflect.Value) { v.SetBool(r.bool()) }}
}

// putFloats returns the put of a float of type t, which also serves a slice of them.
// It moves bits, since reflect would pass a float32 through float64, and that changes a signalling NaN.
func putFloats(t reflect.Type) func([]byte, reflect.Value) []byte {
	if t.Kind() == reflect.Float32 {
		return func(b []byte, v reflect.Value) []byte {
			words := view[uint32](v)
			b = slices.Grow(b, 4*len(words))
			for _, word := range words {
				b = binary.LittleEndian.AppendUint32(b, word)
			}
			return b
		}
	}
	return func(b []byte, v reflect.Value) []byte {
		floats := view[float64](v)
		b = slices.Grow(b, 8*len(floats))
		for _, x := range floats {
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(x))
		}
		return b
	}
}

// getFloats is the get that goes with putFloats.
func getFloats(t reflect.Type) func(*reader, reflect.Value) {
	if t.Kind() == reflect.Float32 {
		return func(r *reader, v reflect.Value) {
			words := view[uint32](v)
			for i, data := 0, r.take(4*len(words)); len(data) > 0; i, data = i+1, data[4:] {
				words[i] = binary.LittleEndian.Uint32(data)
			}
		}
	}
	return func(r *reader, v reflect.Value) {
		floats := view[float64](v)
		for i, data := 0, r.take(8*len(floats)); len(data) > 0; i, data = i+1, data[8:] {
			floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data))
		}
	}
}

func putBool(b []byte, x bool) []byte {
	if x {
		return append(b, 1)
	}
	return append(b, 0)
}

func putString(b []byte, v reflect.Value) []byte {
	return append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
}

func getString(r *reader, v reflect.Value) { v.SetString(string(r.take(r.bound(r.unsigned(), 1)))) }

var timeType = reflect.TypeFor[time.Time]()

// putTime keeps the instant and the zone's offset, as JSON does.
func putTime(b []byte, v reflect.Value) []byte {
	t, _ := reflect.TypeAssert[time.Time](v)
	_, offset := t.Zone()
	for _, n := range [...]int64{t.Unix(), int64(t.Nanosecond()), int64(offset)} {
		b = binary.AppendVarint(b, n)
	}
	return b
}

func getTime(r *reader, v reflect.Value) {
	t := time.Unix(r.signed(), r.signed()).UTC()
	if offset := r.signed(); offset != 0 {
		t = t.In(time.FixedZone("", int(offset)))
	}
	v.Set(reflect.ValueOf(t))
}

func structCodec(t reflect.Type, path string, outer []reflect.Type) (*codec, error) {
	var fields []*codec
	for field := range t.Fields() {
		path := join(path, field.Name)
		if !field.IsExported() {
			return nil, fmt.Errorf("the field %s is not exported\n\texport it, or leave it out", path)
		}
		c, err := newCodec(field.Type, path, outer)
		if err != nil {
			return nil, err
		}
		fields = append(fields, c)
	}
	c := partsCodec(t, fields, reflect.Value.Field)
	if isMatrix(t) {
		put := c.put
		c.put = func(b []byte, v reflect.Value) []byte { return put(b, withoutPadding(v)) }
	}
	return c, nil
}

func join(path, field string) string {
	if path == "" {
		return field
	}
	return path + "." + field
}

// withoutPadding returns the matrix v with only its elements. A malformed one stays as it is, for a call to refuse.
func withoutPadding(v reflect.Value) reflect.Value {
	m := matrixOf(v)
	elements, ok := m.elements()
	if !ok || elements.Len() == m.data.Len() {
		return v
	}
	v = addressable(v)
	v.FieldByName("Data").Set(elements)
	v.FieldByName("Stride").SetInt(int64(min(m.stride, m.cols)))
	return v
}

// partsCodec returns the codec of a struct or an array.
func partsCodec(t reflect.Type, parts []*codec, part func(reflect.Value, int) reflect.Value) *codec {
	if len(parts) == 0 {
		return &codec{t, 1, func(b []byte, _ reflect.Value) []byte { return putBool(b, false) }, func(r *reader, _ reflect.Value) { r.check(!r.bool()) }}
	}
	c := &codec{t: t}
	for _, p := range parts {
		c.least += p.least
	}
	c.put = func(b []byte, v reflect.Value) []byte {
		for i, p := range parts {
			b = p.put(b, part(v, i))
		}
		return b
	}
	c.get = func(r *reader, v reflect.Value) {
		for i, p := range parts {
			p.get(r, part(v, i))
		}
	}
	return c
}

// putLength appends 0 for a nil slice or map, and otherwise one more than its length.
func putLength(b []byte, v reflect.Value) []byte {
	if v.IsNil() {
		return append(b, 0)
	}
	return binary.AppendUvarint(b, uint64(v.Len())+1)
}

func sliceCodec(t reflect.Type, element *codec) *codec {
	whole := isFloat(element.t)
	put := func(b []byte, v reflect.Value) []byte {
		b = putLength(b, v)
		if whole {
			return element.put(b, v)
		}
		for i := range v.Len() {
			b = element.put(b, v.Index(i))
		}
		return b
	}
	empty := reflect.MakeSlice(t, 0, 0)
	get := func(r *reader, v reflect.Value) {
		n, ok := r.length(element.least)
		if !ok {
			return
		}
		v.Set(empty)
		v.Grow(n)
		v.SetLen(n)
		v.SetCap(n) // or two transforms that append to it would share the room
		if whole {
			element.get(r, v)
			return
		}
		for i := range n {
			element.get(r, v.Index(i))
		}
	}
	return &codec{t, 1, put, get}
}

func pointerCodec(t reflect.Type, element *codec) *codec {
	put := func(b []byte, v reflect.Value) []byte {
		if b = putBool(b, !v.IsNil()); v.IsNil() {
			return b
		}
		return element.put(b, v.Elem())
	}
	get := func(r *reader, v reflect.Value) {
		if r.bool() {
			v.Set(reflect.New(element.t))
			element.get(r, v.Elem())
		}
	}
	return &codec{t, 1, put, get}
}

func mapCodec(t reflect.Type, path string, outer []reflect.Type) (*codec, error) {
	key, err := newCodec(t.Key(), "a key of "+cmp.Or(path, "it"), outer)
	if err != nil {
		return nil, err
	}
	element, err := newCodec(t.Elem(), path+"[]", outer)
	if err != nil {
		return nil, err
	}
	put := func(b []byte, v reflect.Value) []byte {
		var entries [][]byte
		for k, e := range v.Seq2() {
			entries = append(entries, element.put(key.put(nil, addressable(k)), addressable(e)))
		}
		slices.SortFunc(entries, bytes.Compare)
		return append(putLength(b, v), slices.Concat(entries...)...)
	}
	get := func(r *reader, v reflect.Value) {
		n, ok := r.length(key.least + element.least)
		if !ok {
			return
		}
		v.Set(reflect.MakeMapWithSize(t, n))
		for range n {
			k, e := reflect.New(key.t).Elem(), reflect.New(element.t).Elem()
			key.get(r, k)
			element.get(r, e)
			v.SetMapIndex(k, e)
		}
	}
	return &codec{t, 1, put, get}, nil
}
