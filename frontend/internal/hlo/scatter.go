package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// A combine is the operation of a scatter or a reduction. It is given the values so far, and then as many new ones.
type combine struct {
	name  string // as combiner gives it
	apply func(e emitter, old, next []value) []value
}

var replace = combine{"second", func(_ emitter, _, next []value) []value { return next }}

// combineBy returns a region of scalars as an operation on arrays.
func (s site) combineBy(r *mlir.Region) combine {
	name := s.combiner(r)
	if name == replace.name {
		return replace
	}
	return combine{name, func(e emitter, old, next []value) []value {
		args := e.alike(slices.Concat(old, next))
		if fn := fnFor(name, args[0].DType); fn != ir.NoFn && !args[0].isComplex() {
			return []value{plain(e.Apply(fn, flatten(args)...))}
		}
		return e.mapped(args[0].Rank(), args, func(e emitter, scalars []value) []value { return e.region(s.env, r, scalars) })
	}}
}

// fn returns the IR's function for c, if that is one of those given and can be applied to each part of x.
func (c combine) fn(x value, allowed ...ir.Fn) (ir.Fn, bool) {
	fn := fnFor(c.name, x.DType)
	return fn, slices.Contains(allowed, fn) && (fn != ir.And && fn != ir.Or || x.DType == ir.Bool) && (!x.isComplex() || fn == ir.Add || fn == ir.Sub)
}

func (s site) dynamicUpdateSlice() value {
	x, update, b := s.args[0], s.args[1], blocks{}
	for axis, length := range update.Shape {
		b.spans = append(b.spans, s.clamped(s.args[2+axis].Value, length, x.Shape[axis]))
	}
	return s.write(s.args[:1], s.args[1:2], ir.Range(0, x.Rank()), b, replace)[0]
}

func (s site) scatter() []value {
	n := len(s.args) / 2
	xs, indices, updates := s.alike(s.args[:n]), s.args[n].Value, s.alike(s.args[n+1:])
	g := indexing{
		vectorAxis: s.number("index_vector_dim"), started: s.axes("scatter_dims_to_operand_dims"), collapsed: s.axes("inserted_window_dims"),
		paired: s.axes("input_batching_dims"), pairs: s.axes("scatter_indices_batching_dims"), blockAxes: s.axes("update_window_dims"), spanAt: s.dropped,
	}
	labels := g.labels(xs[0].Rank(), len(g.batchAxes(indices)))
	lengths := labelled{updates[0], labels}.sizesOf(ir.Range(0, xs[0].Rank()))
	return s.write(xs, updates, labels, s.blocksAt(g, xs[0].Shape, indices, lengths), s.combineBy(s.op.Regions[0]))
}

// write combines updates, whose axes have the given labels, into the blocks of some arrays.
func (e emitter) write(xs, updates []value, labels []int, b blocks, c combine) []value {
	shape := xs[0].Shape
	arranged := func(order []int) []value {
		return ir.Map(updates, func(u value) value { return e.arrange(labelled{u, labels}, order) })
	}
	if len(b.batch) == 0 && coversMuch(b, shape) {
		return e.writeOver(xs, arranged(ir.Range(0, len(shape))), b, c)
	}
	// The IR's Scatter writes whole axes, or at indices, of which it needs at least one.
	b.spans = slices.Clone(b.spans)
	for axis, s := range b.spans {
		if s.start == nil && !s.length.Equal(shape[axis]) {
			b.spans[axis].start = e.Broadcast(e.DimValue(s.offset), b.batch, nil)
		}
	}
	a := e.access(b)
	own, order := ir.Range(0, len(shape)), a.order
	if len(a.indices) == 0 {
		const spare = -1
		order, a.indices = slices.Insert(order, 0, spare), []*ir.Value{e.Zeros(ir.Type{DType: ir.I64, Shape: b.batch})}
	}
	xs = ir.Map(xs, func(x value) value { return e.arrange(labelled{x, own}, order) })
	updates = ir.Map(arranged(a.labels), func(u value) value {
		return e.conformParts(u, slices.Concat(a.indices[0].Shape, xs[0].Shape[len(a.indices):]))
	})
	return ir.Map(e.writeAt(xs, updates, a.indices, c), func(x value) value { return e.arrange(labelled{x, order}, own) })
}

func (e emitter) writeAt(xs, updates []value, indices []*ir.Value, c combine) []value {
	fn, direct := c.fn(xs[0], ir.Add, ir.Sub, ir.Max, ir.Min, ir.Or)
	switch {
	case fn == ir.Sub:
		return []value{e.scatterParts(ir.Add, xs[0], e.linear(ir.Neg, updates[0]), indices)}
	case direct, c.name == replace.name:
		return []value{e.scatterParts(fn, xs[0], updates[0], indices)}
	}
	// Any other operation takes the updates one by one.
	grid := indices[0].Shape
	steps := ir.Map(slices.Concat(updates, reals(indices)), func(v value) value {
		return e.reshapeParts(v, slices.Concat(ir.Shape{grid.Elements()}, v.Shape[len(grid):]))
	})
	return e.scan(forward(grid.Elements()), xs, steps, func(e emitter, _ *ir.Value, xs, rows []value) []value {
		at := flatten(rows[len(xs):])
		old := ir.Map(xs, func(x value) value { return x.each(func(v *ir.Value) *ir.Value { return e.Gather(v, at...) }) })
		next := c.apply(e, old, rows[:len(xs)])
		return ir.Map(ir.Range(0, len(xs)), func(i int) value { return e.scatterParts(ir.NoFn, xs[i], next[i], at) })
	})
}

func (e emitter) scatterParts(fn ir.Fn, x, update value, indices []*ir.Value) value {
	return partwise(func(parts ...*ir.Value) *ir.Value { return e.Scatter(fn, parts[0], parts[1], indices...) }, x, update)
}

// coversMuch reports whether a block is at a known place, and is so much of its array that a pass over all of that, in whole
// vectors, is quicker than an index for each element. A scattered element costs about as much as eight that are copied.
func coversMuch(b blocks, shape ir.Shape) bool {
	const leastShare = 1.0 / 8
	share := 1.0
	for axis, s := range b.spans {
		length, static := s.length.Static()
		margin, narrow := shape[axis].Sub(s.length).Static()
		if s.start != nil || !narrow {
			return false
		}
		if static && margin > 0 {
			share *= float64(length) / float64(length+margin)
		}
	}
	return share >= leastShare
}

// writeOver is write for such a block.
func (e emitter) writeOver(xs, updates []value, b blocks, c combine) []value {
	own := ir.Range(0, len(b.spans))
	updates = c.apply(e, ir.Map(xs, func(x value) value { return e.read(x, b, own) }), updates)
	place := func(v *ir.Value) *ir.Value {
		for axis, s := range b.spans {
			v = e.Pad(v, axis, s.offset, xs[0].Shape[axis])
		}
		return v
	}
	inside := place(e.Full(ir.Type{DType: ir.Bool, Shape: updates[0].Shape}, 1))
	return ir.Map(ir.Range(0, len(xs)), func(i int) value { return e.choose(inside, updates[i].each(place), xs[i]) })
}
