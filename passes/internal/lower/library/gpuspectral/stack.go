package gpuspectral

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A stack is a matrix for each item of a batch, in the card's memory.
type stack struct {
	first code.Matrix
	apart code.Num // the distance from one item to the next
	// uneven is nil unless that varies. It then gives an item's distance from the first.
	uneven func(item code.Num) code.Num
}

// arrayOf returns one of a batch's arrays. A vector is one row.
func arrayOf(b code.Batch, i int) stack {
	s := stack{first: b.Item(b.Int(0))[i], apart: b.Int(0)}
	joinedSizes, joinedStrides := b.Arrays[i].Joined(ir.Range(0, len(b.Shape)))
	sizes, strides := ir.Map(joinedSizes, b.Dim), ir.Map(joinedStrides, b.Dim)
	if len(strides) > 0 {
		s.apart = strides[len(strides)-1]
	}
	if len(strides) > 1 {
		s.uneven = func(item code.Num) code.Num {
			offset := b.Int(0)
			for axis, digit := range code.Digits(item, sizes...) {
				offset = offset.Add(digit.Mul(strides[axis]))
			}
			return offset
		}
	}
	return s
}

// offset returns the distance to an item, which may be another in each lane.
func (s stack) offset(item code.Num) code.Num {
	if s.uneven != nil {
		return s.uneven(item)
	}
	return item.Mul(s.apart)
}

// hidden returns s with its place and spacing unknown at build time. A kernel then has one text for all its uses.
func (s stack) hidden() stack {
	for _, x := range []*code.Num{&s.first.Start, &s.first.Down, &s.first.Across, &s.apart} {
		if !x.Is(1) || x == &s.apart { // the way that it lies is worth a kernel of its own
			*x = x.Writer().Var(*x).Get()
		}
	}
	return s
}

// scratch returns a new stack with dense rows, and what frees it.
func (j job) scratch(rows, columns code.Num) (_ stack, free func()) {
	start, free := j.Scratch(j.dtype, j.items.Mul(rows).Mul(columns))
	return stack{first: code.Rows(start, columns), apart: rows.Mul(columns)}, free
}

// A wanted is a stack that is to be made, and its shape.
type wanted struct {
	stack         *stack
	rows, columns code.Num
}

// scratches is scratch for several.
func (j job) scratches(all ...wanted) (free func()) {
	frees := make([]func(), len(all))
	for i, w := range all {
		*w.stack, frees[i] = j.scratch(w.rows, w.columns)
	}
	return func() {
		for _, free := range slices.Backward(frees) {
			free()
		}
	}
}

// either returns the first stack if p is true.
func either(p code.Num, x, y stack) stack {
	pick := func(x, y code.Num) code.Num {
		if x.Instr() == y.Instr() {
			return x // which may then be a constant
		}
		return p.Choose(x, y)
	}
	first := code.Matrix{Start: pick(x.first.Start, y.first.Start), Down: pick(x.first.Down, y.first.Down), Across: pick(x.first.Across, y.first.Across), Lanes: 1}
	s := stack{first: first, apart: pick(x.apart, y.apart)}
	if x.uneven != nil || y.uneven != nil {
		s.uneven = func(item code.Num) code.Num { return pick(x.offset(item), y.offset(item)) }
	}
	return s
}

func (s stack) item(i code.Num) code.Matrix {
	s.first.Start = s.first.Start.Move(s.offset(i))
	return s.first
}

func (s stack) from(i, j code.Num) stack {
	s.first = s.first.From(i, j)
	return s
}

func (s stack) below(i code.Num) stack { return s.from(i, i.Like(0)) }

func (s stack) transposed() stack {
	s.first = s.first.T()
	return s
}

// A cell is an element of a stack for each lane in which it is inside.
type cell struct{ item, i, j, inside code.Num }

// only leaves out the lanes in which p is false.
func (c cell) only(p code.Num) cell {
	c.inside = c.inside.And(p)
	return c
}

// on returns another element of the same item.
func (c cell) on(i, j code.Num) cell { return cell{c.item, i, j, c.inside} }

func (s stack) place(c cell) code.Num {
	return s.offset(c.item).Add(c.i.Mul(s.first.Down)).Add(c.j.Mul(s.first.Across))
}

// at gives 0 where the cell is not inside.
func (s stack) at(c cell) code.Num { return s.first.Start.Gather(s.place(c), c.inside) }

func (s stack) set(c cell, x code.Num) { s.first.Start.Scatter(s.place(c), x, c.inside) }

// scalar reads the first element of an item.
func (s stack) scalar(item code.Num) code.Num { return s.item(item).Start.Load(1) }
