package interp

import (
	"iter"
	"slices"

	"github.com/aotc/aotc/ir"
)

func elements(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}

// indices yields each offset of a with its index, which the caller must not keep or modify.
func (a Array) indices() iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index := make([]int, len(a.Shape))
		for offset := range a.Data {
			if !yield(offset, index) {
				return
			}
			for axis := len(index) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < a.Shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	}
}

// offset returns the place of the element whose index along each axis is given by at.
func (a Array) offset(at func(axis int) int) int {
	offset := 0
	for axis, n := range a.Shape {
		offset = offset*n + at(axis)
	}
	return offset
}

// shifted returns the place of index moved along an axis.
func (a Array) shifted(index []int, axis, by int) int {
	return a.offset(func(i int) int { return index[i] }) + by*elements(a.Shape[axis+1:])
}

func (a Array) row(i int) Array {
	n := elements(a.Shape[1:])
	return Array{DType: a.DType, Shape: a.Shape[1:], Data: a.Data[i*n : (i+1)*n]}
}

// place writes piece into a, from start along an axis.
func (a Array) place(piece Array, axis, start int) {
	for i, index := range piece.indices() {
		a.Data[a.shifted(index, axis, start)] = piece.Data[i]
	}
}

// indexed returns the part of a that element i of the indices selects: nothing, if one is out of range.
func (a Array) indexed(indices []Array, i int) []ir.Scalar {
	for _, index := range indices {
		if index.Data[i] >= ir.Scalar(a.Shape[0]) {
			return nil
		}
		a = a.row(int(index.Data[i]))
	}
	return a.Data
}

// array evaluates an op that has one result and no regions or effects.
func (m *Machine) array(op *ir.Op, args []Array) Array {
	out := m.start(op, args)
	work := len(out.Data)
	m.tracer.begin(op, out, args)
	switch op.Kind {
	case ir.Const:
		if out.Data = op.Data; m.tracer != nil {
			out = m.tracer.given(out)
		}
	case ir.Iota:
		for i := range out.Data {
			out.Data[i] = ir.Scalar(i)
		}
	case ir.DimValue:
		out = integer(m.size(op.Sizes[0]))
	case ir.Elementwise:
		m.elementwise(op, out, args)
	case ir.Reshape:
	case ir.Pad:
		out.place(args[0], op.Axes[0], m.size(op.Sizes[0]))
	case ir.Concat:
		start := 0
		for _, piece := range args {
			out.place(piece, op.Axes[0], start)
			start += piece.Shape[op.Axes[0]]
		}
	case ir.Reduce:
		m.reduce(op, out, args[0])
		work += len(args[0].Data)
	case ir.Dot, ir.AddDot:
		x, y := args[len(args)-2], args[len(args)-1]
		m.dot(out, x, y)
		work *= x.Shape[len(out.Shape)-1]
		for _, addend := range args[:len(args)-2] {
			for i, a := range addend.Data {
				out.Data[i] = m.eval(i, ir.Add, out.DType, out.DType, a, out.Data[i])
			}
		}
	case ir.Gather:
		width := elements(args[0].Shape[len(args)-1:])
		for i := range args[1].Data {
			copy(out.Data[i*width:], args[0].indexed(args[1:], i))
		}
	case ir.Scatter:
		m.scatter(op, out, args[1], args[2:])
		work = len(args[1].Data)
	case ir.Broadcast, ir.Transpose, ir.Slice, ir.Window:
		m.rearrange(op, out, args[0])
	default:
		panic(ir.NoRule("case in the interpreter", op.Kind))
	}
	m.Work += int64(work)
	return out
}

// start returns op's result as it is before any element is computed.
func (m *Machine) start(op *ir.Op, args []Array) Array {
	switch {
	case op.Kind == ir.Reshape:
		return Array{DType: args[0].DType, Shape: ir.Map(op.Results[0].Shape, m.size), Data: args[0].Data}
	case op.Kind != ir.Scatter:
		return m.zeros(op.Results[0])
	case args[0].owned:
		return args[0]
	}
	own := args[0].detached()
	own.owned = true
	return own
}

func (m *Machine) elementwise(op *ir.Op, out Array, args []Array) {
	operands := make([]ir.Scalar, len(args))
	for i := range out.Data {
		for j, a := range args {
			operands[j] = a.Data[i]
		}
		out.Data[i] = m.eval(i, op.Fn, args[len(args)-1].DType, out.DType, operands...)
	}
}

// rearrange evaluates a Broadcast, Transpose, Slice or Window.
func (m *Machine) rearrange(op *ir.Op, out, x Array) {
	starts := ir.Map(op.Sizes, m.size)
	for i, index := range out.indices() {
		switch op.Kind {
		case ir.Broadcast:
			out.Data[i] = x.Data[x.offset(func(axis int) int { return index[op.Axes[axis]] })]
		case ir.Transpose:
			out.Data[i] = x.Data[x.offset(func(axis int) int { return index[slices.Index(op.Axes, axis)] })]
		case ir.Window:
			axis := op.Axes[0]
			source := slices.Concat(index[:axis], []int{index[axis]*starts[0] + index[axis+1]*starts[1]}, index[axis+2:])
			out.Data[i] = x.Data[x.shifted(source, axis, 0)]
		default:
			out.Data[i] = x.Data[x.shifted(index, op.Axes[0], starts[0])]
		}
	}
}

// fold combines xs in pairs, so that the error of a sum grows only as the logarithm of its length.
func (m *Machine) fold(offset int, fn ir.Fn, t ir.DType, xs []ir.Scalar) ir.Scalar {
	switch len(xs) {
	case 0:
		return fn.Identity(t)
	case 1:
		return xs[0]
	}
	half := len(xs) / 2
	return m.eval(offset, fn, t, t, m.fold(offset, fn, t, xs[:half]), m.fold(offset, fn, t, xs[half:]))
}

func (m *Machine) reduce(op *ir.Op, out, x Array) {
	kept := ir.OtherAxes(len(x.Shape), op.Axes)
	groups := make([][]ir.Scalar, len(out.Data))
	for i, index := range x.indices() {
		at := out.offset(func(axis int) int { return index[kept[axis]] })
		groups[at] = append(groups[at], x.Data[i])
	}
	for i, group := range groups {
		out.Data[i] = m.sum(i, op.Fn, x.DType, group)
	}
}

func (m *Machine) dot(out, x, y Array) {
	last := len(out.Shape) - 1
	rows, k, n := out.Shape[last-1], x.Shape[last], out.Shape[last]
	products := make([]ir.Scalar, k)
	for i := range out.Data {
		row, column := i/n, i%n
		for j := range products {
			products[j] = m.product(i, j, x.DType, x.Data[row*k+j], y.Data[(row/rows*k+j)*n+column])
		}
		out.Data[i] = m.sum(i, ir.Add, x.DType, products)
	}
}

func (m *Machine) scatter(op *ir.Op, out, updates Array, indices []Array) {
	for i := range indices[0].Data {
		part := out.indexed(indices, i)
		start := cap(out.Data) - cap(part)
		for j, old := range part {
			part[j] = updates.Data[i*len(part)+j]
			if op.Fn != ir.NoFn {
				part[j] = m.eval(start+j, op.Fn, out.DType, out.DType, old, part[j])
			}
		}
	}
}
