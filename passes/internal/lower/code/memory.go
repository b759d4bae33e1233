package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/machine"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Move returns the pointer that is n elements on from p.
func (x Num) Move(n Num) Num { return x.w.Wrap(x.w.B.Offset(x.in, n.in)) }

// Skip is Move by a constant.
func (x Num) Skip(n int) Num { return x.Move(x.w.Int(n)) }

// PointerTo returns the same address, as that of elements of type t.
func (x Num) PointerTo(t ir.DType) Num {
	return x.w.Wrap(x.w.B.Add(&loop.Instr{Kind: loop.Offset, Type: loop.Pointer(t), Args: []*loop.Instr{x.in, x.w.B.Int(0)}}))
}

// At reads element i from a pointer.
func (x Num) At(i Num) Num { return x.Move(i).Load(1) }

// Set writes a scalar or a vector, from element i on.
func (x Num) Set(i, value Num) { x.Move(i).Store(value) }

// Load reads a vector from a pointer.
func (x Num) Load(lanes int) Num { return Mask{Lanes: lanes}.Load(x) }

// Store writes a scalar or a vector there.
func (x Num) Store(value Num) { x.w.B.Store(x.in, value.in, nil) }

// Swap exchanges the vectors at two pointers.
func Swap(p, q Num, only Mask) {
	x, y := only.Load(p), only.Load(q)
	only.Store(p, y)
	only.Store(q, x)
}

// Prefetch asks for what a pointer points to, which may be nothing, to be brought to the level 1 cache.
func (x Num) Prefetch() { x.w.B.Do(loop.Prefetch, 0, x.in) }

// PrefetchLater asks for it in the level 2 cache.
func (x Num) PrefetchLater() { x.w.B.Do(loop.Prefetch, 1, x.in) }

// A Mask says which lanes of a vector are in memory. At first that is all of them.
type Mask struct {
	Lanes int
	used  *loop.Instr
}

// First returns the mask of the first n lanes, or of all if there are not so many.
func (w *Writer) First(n Num, lanes int) Mask {
	if least, known := n.Static(); known && least >= lanes {
		return Mask{Lanes: lanes}
	}
	used, _ := w.FirstLanes(n.in, lanes)
	return Mask{lanes, used}
}

// Load reads the lanes, and gives 0 for the others.
func (m Mask) Load(p Num) Num { return p.w.Wrap(p.w.B.Load(p.in, m.Lanes, m.used)) }

// Store writes the lanes.
func (m Mask) Store(p, value Num) { p.w.B.Store(p.in, value.Splat(m.Lanes).in, m.used) }

// Fill writes n copies of a scalar.
func Fill(p, n, value Num) {
	w := p.w
	w.Vectors(n, w.Lanes(p.DType().Bytes()), func(i Num, only Mask) { only.Store(p.Move(i), value) })
}

// Stack returns room for n elements, which lasts until the function or the task ends.
func (w *Writer) Stack(t ir.DType, n int) Num {
	return w.Wrap(w.B.Add(&loop.Instr{Kind: loop.Stack, Type: loop.Pointer(t), N: int64(n)}))
}

// Take returns room for n elements in the present frame.
func (w *Writer) Take(t ir.DType, n ir.Size) Num {
	w.Frame.Uses(n)
	view, _ := w.Frame.Take(ir.Type{DType: t, Shape: ir.Shape{n}})
	return w.Wrap(view.Pointer)
}

// WithScratch runs body with room for n elements, where n is not a size of the program. That takes
// about a tenth of a microsecond, so it is for work that is much longer.
func (w *Writer) WithScratch(t ir.DType, n Num, body func(room Num)) {
	room, free := w.Scratch(t, n)
	body(room)
	free()
}

// Scratch is WithScratch for room that lasts until it is freed. That must be in the same block, and the last taken goes first.
func (w *Writer) Scratch(t ir.DType, n Num) (room Num, free func()) {
	block := w.B.Add(&loop.Instr{Kind: loop.Alloc, Type: loop.Pointer(ir.Bool), Args: []*loop.Instr{n.Times(t.Bytes()).RoundUp(machine.VectorBytes).in}})
	return w.Wrap(block).PointerTo(t), func() { w.B.Do(loop.Release, 0, block) }
}

// WithRoom is WithScratch that uses the stack if n is small. It writes body twice, so that had better be a call.
func (w *Writer) WithRoom(t ir.DType, n Num, body func(room Num)) {
	small := tuning.StackBytes / t.Bytes()
	w.IfElse(n.AtMost(small), func() { body(w.Stack(t, small)) }, func() { w.WithScratch(t, n, body) })
}

// A Matrix is the address of one, and the distances to the next row and the next column. It does not know its shape.
type Matrix struct {
	Start, Down, Across Num
	// Lanes is 1, or else each element is a vector that holds the same element of so many matrices.
	Lanes int
}

// Rows returns the matrix whose rows are dense, and start a given distance apart.
func Rows(start, down Num) Matrix { return Matrix{start, down, start.w.Int(1), 1} }

// DType returns the type of the elements.
func (m Matrix) DType() ir.DType { return m.Start.DType() }

// Row returns the address of row i.
func (m Matrix) Row(i Num) Num { return m.Start.Move(i.Mul(m.Down)) }

// Address returns that of an element.
func (m Matrix) Address(i, j Num) Num { return m.Row(i).Move(j.Mul(m.Across)) }

// At reads an element.
func (m Matrix) At(i, j Num) Num { return m.Address(i, j).Load(m.Lanes) }

// Set writes an element.
func (m Matrix) Set(i, j, x Num) { m.Address(i, j).Store(x.Splat(m.Lanes)) }

// From returns the part of m from a row and a column on.
func (m Matrix) From(i, j Num) Matrix {
	m.Start = m.Address(i, j)
	return m
}

// Below returns the part of m from a row on.
func (m Matrix) Below(i Num) Matrix { return m.From(i, m.Start.w.Int(0)) }

// T returns the transpose.
func (m Matrix) T() Matrix {
	m.Down, m.Across = m.Across, m.Down
	return m
}

// Upended returns a matrix of n rows with the last first.
func (m Matrix) Upended(n Num) Matrix {
	m.Start, m.Down = m.Row(n.Plus(-1)), m.Down.Neg()
	return m
}

// Loose returns m with nothing known at build time of the distance between its rows. A function then has one form, whatever that is.
func (m Matrix) Loose() Matrix {
	m.Down = m.Down.Loose()
	return m
}
