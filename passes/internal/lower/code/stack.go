package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

// An Axis is a length and a stride.
type Axis struct{ Size, Stride Num }

// A Span is the axes of an array that one index counts through, outermost first.
type Span []Axis

// SpanOf returns that of some axes, with neighbours made one where they can be.
func (w *Writer) SpanOf(v *buffer.View, axes []int) Span {
	sizes, strides := v.Joined(axes)
	return ir.Map(ir.Range(0, len(sizes)), func(i int) Axis { return Axis{w.Dim(sizes[i]), w.Dim(strides[i])} })
}

// IsPlain reports whether one stride leads from each index to the next.
func (s Span) IsPlain() bool { return len(s) == 1 }

// Innermost returns the axis that goes fastest.
func (s Span) Innermost() Axis { return s[len(s)-1] }

// Offset returns the distance to an index, which may be another in each lane.
func (s Span) Offset(index Num) Num {
	offset := index.Like(0)
	for i, digit := range Digits(index, ir.Map(s, func(a Axis) Num { return a.Size })...) {
		offset = offset.Add(digit.Mul(s[i].Stride))
	}
	return offset
}

// Loose returns a plain span with nothing known of its stride at build time. It leaves several axes as they are, since it is quicker to divide by a constant.
func (s Span) Loose() Span {
	if s.IsPlain() {
		return Span{{s[0].Size, s[0].Stride.Loose()}}
	}
	return s
}

// A Stack is a matrix for each item of a batch, in a GPU's memory. They all have the same strides.
type Stack struct {
	Matrix      // of the first item
	Items  Num  // their number
	Batch  Span // where they start
}

// StackOf returns array i.
func (b Batch) StackOf(i int) Stack {
	first := b.Item(b.Int(0))[i]
	first.Start = b.Wrap(b.Arrays[i].Pointer)
	return Stack{first, b.Items(), b.SpanOf(b.Arrays[i], ir.Range(0, len(b.Shape)))}
}

// ScratchStack is Scratch for some dense matrices.
func (w *Writer) ScratchStack(t ir.DType, items, rows, columns Num) (_ Stack, free func()) {
	size := rows.Mul(columns)
	start, free := w.Scratch(t, items.Mul(size))
	return Stack{Rows(start, columns), items, Span{{items, size}}}, free
}

// Item returns the matrix of one.
func (s Stack) Item(i Num) Matrix {
	s.Start = s.Start.Move(s.Batch.Offset(i))
	return s.Matrix
}

// From returns the part of each matrix from a row and a column on.
func (s Stack) From(i, j Num) Stack {
	s.Matrix = s.Matrix.From(i, j)
	return s
}

// Below returns the part of each matrix from a row on.
func (s Stack) Below(i Num) Stack { return s.From(i, i.Like(0)) }

// T returns the transposes.
func (s Stack) T() Stack {
	s.Matrix = s.Matrix.T()
	return s
}

// Upended returns matrices of n rows with the last first.
func (s Stack) Upended(n Num) Stack {
	s.Matrix = s.Matrix.Upended(n)
	return s
}

// Diagonal returns that of each matrix, as a row.
func (s Stack) Diagonal() Stack {
	s.Across = s.Across.Add(s.Down)
	return s
}

// Loose returns s with nothing known at build time of its place, strides or number of items. See [Loosen].
func (s Stack) Loose() Stack {
	Loosen(&s.Start, &s.Down, &s.Across, &s.Items)
	s.Batch = s.Batch.Loose()
	return s
}

// A Cell is an element of a stack, for each lane in which it is inside.
type Cell struct{ Item, Row, Column, Inside Num }

// Only leaves out the lanes in which p is false.
func (c Cell) Only(p Num) Cell {
	c.Inside = c.Inside.And(p)
	return c
}

// On returns another element of the same item.
func (c Cell) On(i, j Num) Cell { return Cell{c.Item, i, j, c.Inside} }

// Offset returns the distance to a cell.
func (s Stack) Offset(c Cell) Num {
	return s.Batch.Offset(c.Item).Add(c.Row.Mul(s.Down)).Add(c.Column.Mul(s.Across))
}

// At reads a cell, and gives 0 where it is not inside.
func (s Stack) At(c Cell) Num { return s.Start.Gather(s.Offset(c), c.Inside) }

// Set writes a cell.
func (s Stack) Set(c Cell, x Num) { s.Start.Scatter(s.Offset(c), x, c.Inside) }
