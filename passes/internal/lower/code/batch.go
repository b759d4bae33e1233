package code

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A Batch is the arrays of an op that does the same for each index of their leading axes.
type Batch struct {
	*Writer
	Shape ir.Shape // of those axes
	// Arrays are the operands and then the results. Each has at most two more axes.
	Arrays []*buffer.View
}

// Dims returns the shape of each item of array i.
func (b Batch) Dims(i int) ir.Shape { return b.Arrays[i].Shape[len(b.Shape):] }

// DType returns the type of the first operand's elements.
func (b Batch) DType() ir.DType { return b.Arrays[0].DType() }

// Call writes body as a function of the batch.
func (b Batch) Call(name string, body func(b Batch)) {
	c := b.NewCall(name)
	b.Shape = ir.Map(b.Shape, c.Size)
	b.Arrays = ir.Map(b.Arrays, func(v *buffer.View) *buffer.View { return c.View(v, ir.Map(v.Shape, c.Size)) })
	Function{b.Writer, c}.Body(func() { body(b) })
}

// An Item has a matrix for each array. A vector is one row, and a scalar one element.
type Item []Matrix

// item returns the item at an index of the leading axes.
func (b Batch) item(index []*loop.Instr) Item {
	return ir.Map(b.Arrays, func(v *buffer.View) Matrix {
		for _, i := range index {
			v = b.Row(v, i)
		}
		strides := slices.Concat(ir.Shape{ir.Size{}, ir.Int(1)}[:2-len(v.Shape)], v.Strides)
		if len(v.Shape) == 1 {
			strides[0] = v.Shape[0].Mul(v.Strides[0])
		}
		return Matrix{b.Wrap(v.Pointer), b.Dim(strides[0]), b.Dim(strides[1]), 1}
	})
}

// Each runs a body for each item, with so much work in each. It is made by start, which may take scratch memory for it.
func (b Batch) Each(work ir.Size, start func() func(Item)) {
	b.EachWithin(work, func(items func(body func(Item))) { items(start()) })
}

// EachWithin is Each for a task that has more to do after its items. It calls items to go through them.
func (b Batch) EachWithin(work ir.Size, task func(items func(body func(Item)))) {
	if len(b.Shape) == 0 {
		task(func(body func(Item)) { body(b.item(nil)) })
		return
	}
	counts := ir.Map(b.Shape, b.Size)
	b.share(b.Wrap(emit.Product(b.B, counts)), work, func(from, to Num) {
		task(func(body func(Item)) { b.For(from, to, func(i Num) { body(b.item(emit.Digits(b.B, i.in, counts))) }) })
	})
}

// share gives each task a frame, unless it is known that there will be only one.
func (b Batch) share(n Num, work ir.Size, task func(from, to Num)) {
	confined := b.Confined()
	b.Tasks(n, b.Wrap(b.Estimate(b.Shape.Elements().Mul(work))), 1, func(from, to Num) {
		if confined || !b.InTask() {
			task(from, to)
		} else {
			b.WithFrame("each thread", func(s emit.Scope) { b.Within(s, func() { task(from, to) }) })
		}
	})
}

// FillsLanes reports whether there are items enough for InLanes.
func (b Batch) FillsLanes() Num {
	if len(b.Shape) == 0 || !b.HasVectors() {
		return b.Bool(false)
	}
	return b.Dim(b.Shape[len(b.Shape)-1]).AtLeast(b.Lanes(b.DType().Bytes()) / 2)
}

// A Group is as many items as a vector has lanes, or those that are left.
type Group struct {
	Batch
	first Item
	count Num
}

// InLanes is Each for a body that takes a Group.
func (b Batch) InLanes(work ir.Size, start func() func(Group)) {
	lanes, last := b.Lanes(b.DType().Bytes()), len(b.Shape)-1
	counts := ir.Map(b.Shape.With(last, b.Shape[last].CeilDiv(ir.Int(lanes))), b.Size)
	b.share(b.Wrap(emit.Product(b.B, counts)), work, func(from, to Num) {
		body := start()
		b.For(from, to, func(i Num) {
			index := emit.Digits(b.B, i.in, counts)
			first := b.Wrap(index[last]).Times(lanes)
			index[last] = first.in
			body(Group{b, b.item(index), b.Dim(b.Shape[last]).Sub(first).Min(b.Int(lanes))})
		})
	})
}

// Interleaved takes room for a group's items of array i, each in a lane. It is empty if they have more than so many elements,
// since a frame also has the memory for a branch that is not taken.
func (b Batch) Interleaved(i, most int) Matrix {
	lanes, shape := b.Lanes(b.DType().Bytes()), b.matrixShape(i)
	start := b.Take(b.Arrays[i].DType(), shape.Elements().Min(ir.Int(most)).Mul(ir.Int(lanes)))
	m := Matrix{start, b.Dim(shape[1]).Times(lanes), b.Int(lanes), lanes}
	if b.liesByColumns(i) {
		m.Down, m.Across = b.Int(lanes), b.Dim(shape[0]).Times(lanes)
	}
	return m
}

func (b Batch) matrixShape(i int) ir.Shape {
	return slices.Concat(ir.Shape{ir.Int(1), ir.Int(1)}[len(b.Dims(i)):], b.Dims(i))
}

// liesByColumns reports whether the items of array i are the transposes of dense matrices.
func (b Batch) liesByColumns(i int) bool {
	dims, strides := b.Dims(i), b.Arrays[i].Strides[len(b.Shape):]
	return len(dims) == 2 && strides[0].Is(1) && strides[1].Equal(dims[0])
}

func (b Batch) liesByRows(i int) bool {
	dims, strides := b.Dims(i), b.Arrays[i].Strides[len(b.Shape):]
	dense := buffer.Dense(nil, dims).Strides
	return !slices.ContainsFunc(axes.Long(dims), func(axis int) bool { return !strides[axis].Equal(dense[axis]) })
}

// Read copies the group's items of array i to room that is Interleaved for them.
func (g Group) Read(i int, into Matrix) {
	g.move(i, into, Copy)
	// The next group is asked for now, to arrive while this one is worked on.
	next := g.first[i].Start.Move(g.Dim(g.Arrays[i].Strides[len(g.Shape)-1]).Times(into.Lanes))
	g.For(g.Int(0), g.Dim(g.Dims(i).Elements()), func(line Num) { next.Move(line.Times(into.Lanes)).PrefetchLater() }).Short()
}

// Write is the reverse of Read.
func (g Group) Write(i int, from Matrix) {
	g.move(i, from, func(room, array Matrix, rows, columns Num) { Copy(array, room, rows, columns) })
}

// move matches the room and the array as matrices that have a row for each element, and a column for each item.
func (g Group) move(i int, room Matrix, move func(room, array Matrix, rows, columns Num)) {
	shape, item, next := g.matrixShape(i), g.first[i], g.Dim(g.Arrays[i].Strides[len(g.Shape)-1])
	if g.liesByRows(i) || g.liesByColumns(i) {
		move(Rows(room.Start, g.Int(room.Lanes)), Matrix{item.Start, g.Int(1), next, 1}, g.Dim(shape.Elements()), g.count)
		return
	}
	g.For(g.Int(0), g.Dim(shape[0]), func(row Num) {
		move(Rows(room.Row(row), room.Across), Matrix{item.Row(row), item.Across, next, 1}, g.Dim(shape[1]), g.count)
	})
}
