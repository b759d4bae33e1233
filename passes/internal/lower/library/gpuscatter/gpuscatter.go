// Package gpuscatter has a GPU's kernels for a Scatter whose updates may meet. They use no atomics, and combine the updates of
// a row in their order, though not always from the left, so the result is the same in every run.
//
// A row is the part of the array that one index names, and an entry is one index with its row of updates. Where one of the index
// arrays counts along an axis, as in a Vmap, the entries fall into items that cannot meet. The sizes choose among three methods:
//
//	few.go     an item has no more entries than a warp has lanes, so they are compared with each other: one launch
//	table.go   the array is small, so each block has a copy: two launches
//	sorted.go  otherwise the entries are sorted by row, and each run of them is reduced
package gpuscatter

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An Element computes an operand at an index, in the lanes where a bool is true. So an operand need not be in memory.
type Element func(s emit.Scope, v *ir.Value, index []ir.Size, where *loop.Instr) *loop.Instr

// A layout has the sizes of a Scatter.
type layout struct {
	op              *ir.Op
	indices         []*ir.Value
	leading, rest   ir.Shape // of the array: the axes that are indexed, and those of a row
	apart, clashing []int    // of the indices: the axes that number the items, and those within one
}

func layoutOf(op *ir.Op, clashing []int) layout {
	indices, shape := op.Args[2:], op.Args[0].Shape
	return layout{op, indices, shape[:len(indices)], shape[len(indices):], ir.OtherAxes(indices[0].Rank(), clashing), clashing}
}

func (l layout) itemLength() ir.Size { return l.indices[0].Shape.Pick(l.clashing).Elements() }

// tableType returns the type of a copy in shared memory, which cannot hold bools.
func (l layout) tableType() ir.DType {
	if t := l.op.Args[0].DType; t != ir.Bool {
		return t
	}
	return ir.U32
}

func (l layout) tableRoom() int { return tuning.TableBytes / l.tableType().Bytes() }

// OrderLength returns the number of words that op needs in its [Order], which is 0 unless it sorts.
// A table has no mark for an element that was never set, so only a Scatter that combines can have one.
func OrderLength(op *ir.Op, clashing []int, warp int) ir.Size {
	l := layoutOf(op, clashing)
	length := l.itemLength().IfAtLeast(warp+1, l.indices[0].Shape.Elements())
	if op.Fn == ir.NoFn {
		return length
	}
	return op.Args[0].Shape.Elements().IfAtLeast(l.tableRoom()+1, length)
}

type scatter struct {
	*code.Writer
	layout
	to      *buffer.View
	element Element

	entries, rows, width code.Num
}

// Scatter makes the updates of op in an array, from outside any task. They can meet only along the clashing axes of the indices.
func Scatter(in emit.Scope, op *ir.Op, clashing []int, to *buffer.View, element Element, order Order) {
	w, l := &code.Writer{Scope: in}, layoutOf(op, clashing)
	s := scatter{w, l, to, element, w.Dim(l.indices[0].Shape.Elements()), w.Dim(l.leading.Elements()), w.Dim(l.rest.Elements())}
	if to.Shape.Elements().Is(0) {
		return
	}
	w.If(s.entries.Min(s.rows).Min(s.width).AtLeast(1), func() {
		w.IfElse(w.Dim(l.itemLength()).AtMost(w.Warp), s.few, func() {
			sorts := w.Bool(op.Fn == ir.NoFn).Or(w.Dim(to.Shape.Elements()).AtLeast(l.tableRoom() + 1))
			w.IfElse(sorts, func() { s.sorted(order) }, s.inTables)
		})
	})
}

// combine returns what an element, or an earlier update, becomes with a later one.
func (s scatter) combine(earlier, later code.Num) code.Num {
	return s.Wrap(s.B.Apply(s.op.Fn, earlier.Instr(), later.Instr()))
}

// Indices are polynomials in these two names, so that the divisions which find them cancel in the address of a dense array.
const major, minor = "#major", "#minor"

// digits returns the index in a shape of the element whose number is a name.
func digits(name string, shape ir.Shape) []ir.Size {
	index, rest := make([]ir.Size, len(shape)), ir.Name(name)
	for axis, n := range slices.Backward(shape) {
		var carry ir.Size
		if axis > 0 {
			carry = rest.Div(n)
		}
		index[axis], rest = rest.Sub(carry.Mul(n)), carry
	}
	return index
}

func (s scatter) naming(first, second code.Num) emit.Scope {
	return s.Bind(major, first.Instr()).Bind(minor, second.Instr())
}

func (s scatter) offset(in *buffer.View, index []ir.Size, first, second code.Num) code.Num {
	return s.Wrap(emit.Index(s.B, in.Offset(index), s.naming(first, second).Named))
}

// byItem returns the entry that comes at some place if they are taken an item at a time.
func (s scatter) byItem(at code.Num) code.Num {
	shape, order := s.indices[0].Shape, slices.Concat(s.apart, s.clashing)
	index := make([]ir.Size, len(shape))
	for i, digit := range digits(major, shape.Pick(order)) {
		index[order[i]] = digit
	}
	return s.offset(buffer.Dense(nil, shape), index, at, at)
}

// row returns the one that an entry names. It is s.rows if that is out of range, or where is false.
func (s scatter) row(entry, where code.Num) code.Num {
	row, inRange := s.Int(0), where
	for axis, v := range s.indices {
		i, n := s.Wrap(s.element(s.naming(entry, entry), v, digits(major, v.Shape), where.Instr())), s.Dim(s.leading[axis])
		row, inRange = row.Mul(n).Add(i), inRange.And(i.Bits(ir.U64).Lt(n.Bits(ir.U64)))
	}
	return inRange.Choose(row, s.rows)
}

// update returns one of an entry's.
func (s scatter) update(entry, column, where code.Num) code.Num {
	index := slices.Concat(digits(major, s.indices[0].Shape), digits(minor, s.rest))
	return s.Wrap(s.element(s.naming(entry, column), s.op.Args[1], index, where.Instr()))
}

// A cell is an element of the array for each lane in which where is true.
type cell struct{ array, offset, where code.Num }

func (s scatter) cell(row, column, where code.Num) cell {
	return cell{s.Wrap(s.to.Pointer), s.offset(s.to, slices.Concat(digits(major, s.leading), digits(minor, s.rest)), row, column), where}
}

func (c cell) get() code.Num { return c.array.Gather(c.offset, c.where) }

func (c cell) set(x code.Num) { c.array.Scatter(c.offset, x, c.where) }

// withEarlier combines each lane's x with that of the lane some way before it, if their keys are equal. Where equal keys
// are side by side, doing so for doubling distances leaves the total of each run in its last lane.
func (s scatter) withEarlier(key, x, distance code.Num) code.Num {
	from := s.Lane().Sub(distance)
	return from.AtLeast(0).And(key.Permute(from).Eq(key)).Choose(s.combine(x.Permute(from), x), x)
}

// inFlight returns what f gives for each of the vectors that a warp loads together.
func inFlight[T any](f func(i int) T) []T { return ir.Map(ir.Range(0, tuning.ScatterLoads), f) }
