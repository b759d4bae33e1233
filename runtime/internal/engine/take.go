package engine

import (
	"unsafe"

	"github.com/aotc/aotc/runtime/tensor"
)

// A cursor runs through the arguments, the results, or the inputs and outputs of a callback.
type cursor struct {
	arrays, more []Array
	addresses    []uint64
	next         int
	shapes       []int // holds the shapes of a callback's arrays
}

// start is quicker than assigning a whole cursor, which goes through the stack.
func (c *cursor) start(arrays []Array) { c.arrays, c.next = arrays, 0 }

func (c *cursor) array() *Array {
	if c.next < len(c.arrays) {
		return &c.arrays[c.next]
	}
	return &c.more[c.next-len(c.arrays)]
}

// address returns the current array's memory, which the State keeps alive.
func (c *cursor) address() unsafe.Pointer { return pointerIn(&c.addresses[c.next]) }

//go:nocheckptr
func pointerIn(word *uint64) unsafe.Pointer { return unsafe.Add(nil, *word) }

// The functions below take a call's next result or, within a callback, its next input or output.

// Scalar takes a number or a bool.
func Scalar[T tensor.Element](s *State) T { return Vector[T](s)[0] }

// Vector takes an array of one axis.
func Vector[T tensor.Element](s *State) []T {
	c, n := &s.cursor, 1
	for _, size := range c.array().Shape {
		n *= int(s.layout.sizes[size])
	}
	data := []T{}
	if n > 0 { // the address of an empty array may be just past the end of its block
		data = unsafe.Slice((*T)(c.address()), n)
	}
	c.next++
	return data
}

// Matrix takes an array of two axes.
func Matrix[T tensor.Element](s *State) tensor.Matrix[T] {
	shape := s.cursor.array().Shape
	rows, cols := int(s.layout.sizes[shape[0]]), int(s.layout.sizes[shape[1]])
	return tensor.Matrix[T]{Rows: rows, Cols: cols, Data: Vector[T](s), Stride: cols}
}

// Dense takes an array of three or more axes.
func Dense[T tensor.Element](s *State) tensor.Dense[T] {
	c := &s.cursor
	sizes := c.array().Shape
	var shape []int
	if s.running {
		c.shapes = append(c.shapes, sizes...)
		shape = c.shapes[len(c.shapes)-len(sizes) : len(c.shapes) : len(c.shapes)]
	} else {
		room := c.addresses[c.next] - 8*uint64(len(sizes))
		shape = unsafe.Slice((*int)(pointerIn(&room)), len(sizes))
	}
	for axis, size := range sizes {
		shape[axis] = int(s.layout.sizes[size])
	}
	return tensor.Dense[T]{Shape: shape, Data: Vector[T](s)}
}
