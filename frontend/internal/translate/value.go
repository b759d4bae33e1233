package translate

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A value stands for a Go value: a number, a record or a slice. It is never modified.
//
// An array of T has the form of a T, with one more leading axis on each number. So a [5]struct{X, Y float64}
// is a record of two f64[5]. The nil value is a result that has not been set, and that nothing will read.
type value interface{ isValue() }

// A number is a Go number or bool, or an array of them.
type number struct{ *ir.Value }

// A record is a struct's fields, or a call's results.
type record []value

// A slice is a window on an array that is kept somewhere else, as in Go. So whoever is given one can write to its elements.
type slice struct {
	of                 place
	from, length, room *ir.Value // room is the capacity

	id      int       // which its copies share, and no other slice; 0 if it is not known
	version int       // of the cell, if the array is one of its rows
	names   []*cell   // the variables that it was read from, one for each function that has passed it on
	stale   *ir.Error // if its elements have been written through another name
	made    ir.Pos
	byData  bool // it may have been made or cut to a length that does not follow from sizes
}

func (number) isValue() {}
func (record) isValue() {}
func (slice) isValue()  {}

// A slice that is an element of another is not a window, but a copy: a record with these fields.
// All the rows are padded to the length of the longest.
const (
	rowLengths = iota
	rowElements
)

func scalarOf(v value) *ir.Value { return v.(number).Value }

// mapParts returns v with f applied to each part that is not a record.
func mapParts(v value, f func(value) value) value {
	switch v := v.(type) {
	case nil:
		return nil
	case record:
		return record(ir.Map(v, func(field value) value { return mapParts(field, f) }))
	}
	return f(v)
}

// mapNumbers returns v with f applied to each of its IR values, the bounds of its slices among them.
func mapNumbers(v value, f func(*ir.Value) *ir.Value) value {
	return mapParts(v, func(part value) value {
		s, isSlice := part.(slice)
		if !isSlice {
			return number{f(scalarOf(part))}
		}
		s.of = s.of.withIndices(ir.Map(s.of.indices(), f))
		s.from, s.length, s.room = f(s.from), f(s.length), f(s.room)
		return s
	})
}

// mapSlices returns v with f applied to each slice in it.
func mapSlices(v value, f func(slice) slice) value {
	return mapParts(v, func(part value) value {
		if s, ok := part.(slice); ok {
			return f(s)
		}
		return part
	})
}

// numbersOf returns the IR values in v, in order.
func numbersOf(v value) (all []*ir.Value) {
	mapNumbers(v, func(x *ir.Value) *ir.Value {
		all = append(all, x)
		return x
	})
	return all
}

// zipNumbers applies f to the matching IR values of some values that have one type.
func zipNumbers(f func(xs ...*ir.Value) *ir.Value, values ...value) value {
	all, i := ir.Map(values, numbersOf), -1
	return mapNumbers(values[0], func(*ir.Value) *ir.Value {
		i++
		return f(ir.Map(all, func(numbers []*ir.Value) *ir.Value { return numbers[i] })...)
	})
}

// widest returns the least shape that holds each of some arrays.
func widest(shapes ...ir.Shape) ir.Shape {
	shape := slices.Clone(shapes[0])
	for _, other := range shapes[1:] {
		for axis, n := range other {
			if !ir.Follows(nil, shape[axis].Sub(n)) { // which sees more than Max does, and so lets a loop's shapes settle
				shape[axis] = shape[axis].Max(n)
			}
		}
	}
	return shape
}

// padded lengthens x to a shape, with zeros.
func padded(b *ir.Builder, x *ir.Value, shape ir.Shape) *ir.Value {
	if !x.Shape.Equal(shape) && x.Shape.Elements().Is(0) {
		return b.Zeros(ir.Type{DType: x.DType, Shape: shape})
	}
	for axis, n := range shape {
		x = b.Pad(x, axis, ir.Size{}, n)
	}
	return x
}
