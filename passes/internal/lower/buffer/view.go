// Package buffer gives memory to the arrays of the kernel IR. A View says where an array is, a Frame
// hands out scratch memory, and a Storage knows where each value of one block is and when its memory is free.
package buffer

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A Binding is where a value is: in a register if it is a scalar, otherwise in memory.
type Binding struct {
	Scalar *loop.Instr
	Array  *View
}

// A View is an array in memory. Strides count elements.
type View struct {
	Pointer        *loop.Instr
	Shape, Strides ir.Shape
	// Ahead is the distance to elements that will soon be read, if the processor could not guess it.
	Ahead ir.Size
	// Padded says that the rest of the last vector is free to be written.
	Padded bool
}

// Dense returns the view of a row-major array.
func Dense(pointer *loop.Instr, shape ir.Shape) *View {
	strides := ir.Map(ir.Range(0, len(shape)), func(axis int) ir.Size { return shape[axis+1:].Elements() })
	return &View{Pointer: pointer, Shape: shape, Strides: strides}
}

// Offset returns the distance to an element.
func (v *View) Offset(index []ir.Size) (offset ir.Size) {
	for axis, i := range index {
		offset = offset.Add(i.Mul(v.Strides[axis]))
	}
	return offset
}

// DType returns the type of the elements.
func (v *View) DType() ir.DType { return v.Pointer.Type.DType }

// IsDenseFrom reports whether the elements lie in row-major order along the axes from the given one on.
func (v *View) IsDenseFrom(axis int) bool {
	return v.Strides[axis:].Equal(Dense(nil, v.Shape[axis:]).Strides)
}

// Joined returns the sizes and strides of some axes, with neighbours made one where a stride allows. There is at least one.
func (v *View) Joined(axes []int) (sizes, strides ir.Shape) {
	sizes, strides = ir.Shape{ir.Int(1)}, ir.Shape{ir.Int(1)}
	for _, axis := range axes {
		last, n, stride := len(sizes)-1, v.Shape[axis], v.Strides[axis]
		if sizes[last].Is(1) || strides[last].Equal(stride.Mul(n)) {
			sizes[last], strides[last] = sizes[last].Mul(n), stride
		} else {
			sizes, strides = append(sizes, n), append(strides, stride)
		}
	}
	return sizes, strides
}
