package hlo

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Slices at an index, gathers and scatters all read or write a block of an array for each index of a batch.
// The axes of the blocks are labelled as the array's are numbered, and those of the batch follow on from there.

// A span is the part of one axis that the blocks cover.
type span struct {
	start  *ir.Value // i64, in the shape of the batch. If it is nil, every block starts at the offset
	offset ir.Size
	length ir.Size
}

type blocks struct {
	batch ir.Shape
	spans []span
}

func (b blocks) batchLabels() []int { return ir.Range(len(b.spans), len(b.spans)+len(b.batch)) }

// index converts to i64. An unsigned number beyond that stays out of range at the same end.
func (e emitter) index(v *ir.Value) *ir.Value {
	if v.DType == ir.U64 {
		v = e.Apply(ir.Min, v, e.word(v, math.MaxInt64))
	}
	return e.Convert(v, ir.I64)
}

// knownStart returns a start's formula, if it is the same for every block and does not depend on data.
func (e emitter) knownStart(start *ir.Value) (ir.Size, bool) {
	if start.Rank() == 0 {
		return e.exactSize(start)
	}
	if c, known := uniform(start); known {
		return constantSize(start.DType, c)
	}
	return ir.Size{}, false
}

// clamped returns a span of an axis of size n that is moved to lie within it, as all are but a scatter's.
func (e emitter) clamped(start *ir.Value, length, n ir.Size) span {
	last := n.Sub(length)
	if last.Is(0) {
		return span{length: length}
	}
	e.require(zero, last, "")
	if offset, known := e.knownStart(start); known {
		return span{offset: e.lesser(e.greater(offset, zero), last), length: length}
	}
	return span{start: e.Apply(ir.Min, e.Apply(ir.Max, e.index(start), e.Int(0)), e.DimValue(last)), length: length}
}

// dropped returns a scatter's span. A block that does not fit is moved wholly out of range, where the IR passes over it.
func (e emitter) dropped(start *ir.Value, length, n ir.Size) span {
	last := n.Sub(length)
	if offset, known := e.knownStart(start); known && e.atMost(zero, offset) && e.atMost(offset, last) {
		return span{offset: offset, length: length}
	}
	if start = e.index(start); !length.Is(1) {
		fits := e.Apply(ir.And, e.Apply(ir.Le, e.Int(0), start), e.Apply(ir.Le, start, e.DimValue(last)))
		start = e.Apply(ir.Select, fits, start, e.DimValue(n))
	}
	return span{start: start, length: length}
}

// An access is some blocks as the IR's Gather and Scatter take them.
type access struct {
	order   []int       // of the array's axes, with those that are indexed first
	indices []*ir.Value // for each of those
	labels  []int       // of the axes of what is read or written
}

func (e emitter) access(b blocks) (a access) {
	all := ir.Range(0, len(b.spans))
	indexed := slices.DeleteFunc(slices.Clone(all), func(axis int) bool { return b.spans[axis].start == nil })
	wide := slices.DeleteFunc(slices.Clone(indexed), func(axis int) bool { return b.spans[axis].length.Is(1) })
	grid := slices.Concat(b.batch, ir.Map(wide, func(axis int) ir.Size { return b.spans[axis].length }))
	for _, axis := range indexed {
		index := e.Broadcast(b.spans[axis].start, grid, ir.Range(0, len(b.batch)))
		if i := slices.Index(wide, axis); i >= 0 {
			index = e.Apply(ir.Add, index, e.positions(grid, len(b.batch)+i))
		}
		a.indices = append(a.indices, index)
	}
	a.order, a.labels = slices.Concat(indexed, without(all, indexed)), slices.Concat(b.batchLabels(), wide, without(all, indexed))
	return a
}

// read returns the blocks of x, with their axes in the order of the labels.
func (e emitter) read(x value, b blocks, labels []int) value {
	a := e.access(b)
	taken := x.each(func(v *ir.Value) *ir.Value {
		for axis, s := range b.spans {
			if s.start == nil {
				v = e.slice(v, axis, s.offset, s.length)
			}
		}
		if len(a.indices) == 0 {
			return e.Broadcast(v, slices.Concat(b.batch, v.Shape), ir.Range(len(b.batch), len(b.batch)+v.Rank()))
		}
		return e.Gather(e.Transpose(v, a.order), a.indices...)
	})
	return e.arrange(labelled{taken, a.labels}, labels)
}

func (s site) dynamicSlice() value {
	x, b := s.args[0], blocks{}
	for axis, length := range s.sizes("slice_sizes") {
		b.spans = append(b.spans, s.clamped(s.args[1+axis].Value, length, x.Shape[axis]))
	}
	return s.read(x, b, ir.Range(0, x.Rank()))
}

func (s site) realDynamicSlice() value {
	x, starts, limits, b := s.args[0], s.scalars(s.args[1]), s.scalars(s.args[2]), blocks{}
	for axis, start := range starts {
		b.spans = append(b.spans, s.clamped(start, s.fixed(s.sizeOf(limits[axis]).Sub(s.sizeOf(start))), x.Shape[axis]))
	}
	return s.read(x, b, ir.Range(0, x.Rank())).each(func(v *ir.Value) *ir.Value {
		for axis, stride := range s.shapeIn(s.args[3]) {
			v = s.everyNth(v, axis, stride)
		}
		return v
	})
}

// An indexing is the attributes that a gather and a scatter share, under other names.
type indexing struct {
	vectorAxis    int   // of the indices, along which the starts of one block lie
	started       []int // the array's axes that those are for
	paired, pairs []int // axes of the array, and those of the indices that they run beside
	collapsed     []int // axes of the array along which a block has one element, and no axis
	blockAxes     []int // of what is read or written. The others are the batch
	spanAt        func(start *ir.Value, length, n ir.Size) span
}

// labels returns those of the axes of what is read from, or written to, an array of some rank.
func (g indexing) labels(rank, batchRank int) []int {
	within, batch := without(ir.Range(0, rank), slices.Concat(g.collapsed, g.paired)), ir.Range(rank, rank+batchRank)
	return ir.Map(ir.Range(0, len(within)+batchRank), func(axis int) (label int) {
		if slices.Contains(g.blockAxes, axis) {
			label, within = within[0], within[1:]
		} else {
			label, batch = batch[0], batch[1:]
		}
		return label
	})
}

func (g indexing) batchAxes(indices *ir.Value) []int {
	return ir.OtherAxes(indices.Rank(), []int{g.vectorAxis})
}

func (e emitter) blocksAt(g indexing, shape ir.Shape, indices *ir.Value, lengths ir.Shape) blocks {
	batchAxes := g.batchAxes(indices)
	b := blocks{batch: indices.Shape.Pick(batchAxes), spans: ir.Map(lengths, func(n ir.Size) span { return span{length: n} })}
	for i, axis := range g.started {
		start := indices
		if len(b.batch) == 0 {
			start = e.element(indices, int64(i))
		} else if g.vectorAxis < indices.Rank() {
			start = e.reshape(e.column(indices, g.vectorAxis, i), b.batch)
		}
		b.spans[axis] = g.spanAt(start, lengths[axis], shape[axis])
	}
	for i, axis := range g.paired {
		b.spans[axis] = span{start: e.positions(b.batch, slices.Index(batchAxes, g.pairs[i])), length: one}
	}
	return b
}

// column slices out one start of each block. JAX joins them just before, and one that is a constant is worth knowing.
func (e emitter) column(indices *ir.Value, axis, i int) *ir.Value {
	if from := indices.From(ir.Concat); from != nil && from.Axes[0] == axis && !slices.ContainsFunc(from.Args, func(v *ir.Value) bool { return !v.Shape[axis].Is(1) }) {
		return from.Args[i]
	}
	return e.slice(indices, axis, ir.Int(i), one)
}

func (s site) gather() value {
	x, indices := s.args[0], s.args[1].Value
	g := indexing{
		vectorAxis: s.number("index_vector_dim"), started: s.axes("start_index_map"), collapsed: s.axes("collapsed_slice_dims"),
		paired: s.axes("operand_batching_dims"), pairs: s.axes("start_indices_batching_dims"), blockAxes: s.axes("offset_dims"), spanAt: s.clamped,
	}
	var lengths ir.Shape
	if len(s.args) > 2 {
		lengths = s.shapeIn(s.args[2])
	} else {
		lengths = s.sizes("slice_sizes")
	}
	for _, axis := range g.paired {
		lengths[axis] = one // it is 0 if the axis is empty
	}
	b := s.blocksAt(g, x.Shape, indices, lengths)
	return s.read(x, b, g.labels(x.Rank(), len(b.batch)))
}
