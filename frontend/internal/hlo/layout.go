package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A labelled array has a number for each of its axes, by which a rule says where the axis is to go.
type labelled struct {
	value
	labels []int
}

func (x labelled) axis(label int) int { return slices.Index(x.labels, label) }

// sizesOf returns the size that each label has in x, or 1 if it has none.
func (x labelled) sizesOf(labels []int) ir.Shape {
	return ir.Map(labels, func(label int) ir.Size {
		if x.axis(label) < 0 {
			return one
		}
		return x.Shape[x.axis(label)]
	})
}

// among returns the labels that are also in others, and without those that are not. Both keep their order.
func among(labels, others []int) []int {
	return slices.DeleteFunc(slices.Clone(labels), func(label int) bool { return !slices.Contains(others, label) })
}

func without(labels, others []int) []int {
	return slices.DeleteFunc(slices.Clone(labels), func(label int) bool { return slices.Contains(others, label) })
}

func pick[T any](items []T, places []int) []T {
	return ir.Map(places, func(i int) T { return items[i] })
}

// arrange puts the axes of x in the order of the labels. An axis that only one of the two has is of size 1.
func (e emitter) arrange(x labelled, labels []int) value {
	kept := among(x.labels, labels)
	order := ir.Map(among(labels, kept), func(label int) int { return slices.Index(kept, label) })
	return x.each(func(v *ir.Value) *ir.Value {
		return e.reshape(e.Transpose(e.reshape(v, x.sizesOf(kept)), order), x.sizesOf(labels))
	})
}

// spread is arrange that repeats x along the axes which it lacks.
func (e emitter) spread(x labelled, labels []int, shape ir.Shape) value {
	own := among(labels, x.labels)
	axes := ir.Map(own, func(label int) int { return slices.Index(labels, label) })
	return e.arrange(x, own).each(func(v *ir.Value) *ir.Value { return e.Broadcast(e.conform(v, shape.Pick(axes)), shape, axes) })
}

func (e emitter) reshape(v *ir.Value, shape ir.Shape) *ir.Value {
	if have, want := v.Shape.Elements(), shape.Elements(); !have.Equal(want) {
		v = e.conform(e.Reshape(v, ir.Shape{have}), ir.Shape{want})
	}
	if from := v.From(ir.Reshape); from != nil {
		v = from.Args[0]
	}
	return e.Reshape(v, shape)
}

func (e emitter) reshapeParts(x value, shape ir.Shape) value {
	return x.each(func(v *ir.Value) *ir.Value { return e.reshape(v, shape) })
}

func (s site) reshapeOp() value {
	x, shape := s.args[0], s.resultShape(1)
	if n, small := smallCount(x.Value); small && n == 1 && len(shape) == 0 {
		return plain(s.element(x.Value, 0))
	}
	return s.reshapeParts(x, shape)
}

// transpose has a product that nothing else uses come out in the new order. JAX writes the gradient of every weight so.
func (s site) transpose() value {
	if product := madeBy(s.op.Operands[0], "dot_general"); product != nil && product.Results[0].Uses == 1 {
		return s.at(product).dotInOrder(s.axes("permutation"))
	}
	return s.args[0].each(func(v *ir.Value) *ir.Value { return s.Transpose(v, s.axes("permutation")) })
}

// positions returns, in some shape, each element's index along an axis.
func (e emitter) positions(shape ir.Shape, axis int) *ir.Value {
	return e.Broadcast(e.Iota(shape[axis]), shape, []int{axis})
}

func (s site) iota() value {
	shape, axis := s.resultShape(0), s.number("iota_dimension")
	return s.spread(labelled{s.convert(plain(s.Iota(shape[axis])), s.resultType()), []int{axis}}, ir.Range(0, len(shape)), shape)
}

// broadcast differs from the IR's in that it also stretches axes of size 1, and may reorder them.
func (s site) broadcast() value {
	x, shape := labelled{s.args[0], s.axes("broadcast_dimensions")}, s.resultShape(1)
	kept := slices.DeleteFunc(slices.Clone(x.labels), func(label int) bool { return x.Shape[x.axis(label)].Is(1) })
	return s.spread(labelled{s.arrange(x, kept), kept}, ir.Range(0, len(shape)), shape)
}

func (s site) concatenate() value {
	axis := s.number("dimension")
	parts := ir.Map(s.args, func(x value) value { return s.conformParts(x, s.args[0].Shape.With(axis, x.Shape[axis])) })
	return partwise(func(parts ...*ir.Value) *ir.Value { return s.Concat(axis, parts...) }, parts...)
}

// take gathers along one axis, with a vector of indices.
func (e emitter) take(v *ir.Value, axis int, indices *ir.Value) *ir.Value {
	return e.MoveAxis(e.Gather(e.MoveAxis(v, axis, 0), indices), 0, axis)
}

func (e emitter) reverse(x value, axes []int) value {
	for _, axis := range axes {
		if n := x.Shape[axis]; !n.Is(1) {
			backward := e.Apply(ir.Sub, e.DimValue(n.Sub(one)), e.Iota(n))
			x = x.each(func(v *ir.Value) *ir.Value { return e.take(v, axis, backward) })
		}
	}
	return x
}

func (e emitter) slice(v *ir.Value, axis int, start, length ir.Size) *ir.Value {
	e.require(zero, start, "")
	e.require(zero, length, "")
	e.require(start.Add(length), v.Shape[axis], "")
	return e.Slice(v, axis, start, length)
}

// everyNth keeps the first element along an axis, and those a whole number of strides after it.
func (e emitter) everyNth(v *ir.Value, axis int, stride ir.Size) *ir.Value {
	if stride.Is(1) {
		return v
	}
	e.require(one, stride, "")
	count := v.Shape[axis].CeilDiv(stride)
	return e.Reshape(e.Window(v, axis, count, one, stride, one), v.Shape.With(axis, count))
}

func (s site) sliceOp() value {
	starts, limits, strides := s.sizes("start_indices"), s.sizes("limit_indices"), s.sizes("strides")
	return s.args[0].each(func(v *ir.Value) *ir.Value {
		for axis, start := range starts {
			v = s.everyNth(s.slice(v, axis, start, limits[axis].Sub(start)), axis, strides[axis])
		}
		return v
	})
}

// A padding is the number of elements to put before an axis, after it, and between each two of its own. The first two may be negative.
type padding struct{ low, high, interior ir.Size }

func (s site) padOp() value {
	var low, high, interior ir.Shape
	if len(s.args) > 2 {
		low, high, interior = s.shapeIn(s.args[2]), s.shapeIn(s.args[3]), s.shapeIn(s.args[4])
	} else {
		low, high, interior = s.sizes("edge_padding_low"), s.sizes("edge_padding_high"), s.sizes("interior_padding")
	}
	return s.pad(s.args[0], s.args[1], ir.Map(ir.Range(0, len(low)), func(i int) padding { return padding{low[i], high[i], interior[i]} }))
}

func (e emitter) pad(x, fill value, pads []padding) value {
	withZeros := func(v *ir.Value) *ir.Value {
		for axis, p := range pads {
			v = e.padAxis(v, axis, p)
		}
		return v
	}
	return partwise(func(parts ...*ir.Value) *ir.Value {
		padded := withZeros(parts[0])
		if c, known := uniform(parts[1]); known && c == 0 || padded == parts[0] {
			return padded
		}
		return e.Apply(ir.Select, withZeros(e.Full(ir.Type{DType: ir.Bool, Shape: x.Shape}, 1)), padded, parts[1])
	}, x, fill)
}

// uniform is [ir.Value.Uniform] that sees through the conversion of a Python number to an array's type.
func uniform(v *ir.Value) (ir.Scalar, bool) {
	if op := v.From(ir.Elementwise); op != nil && op.Fn == ir.Convert {
		c, known := uniform(op.Args[0])
		return ir.Convert.Eval(op.Args[0].DType, v.DType, c), known
	}
	if op := v.From(ir.Broadcast); op != nil {
		return uniform(op.Args[0])
	}
	return v.Uniform()
}

func (e emitter) padAxis(v *ir.Value, axis int, p padding) *ir.Value {
	n := v.Shape[axis]
	end := n.Add(e.greater(n.Sub(one), zero).Mul(p.interior)).Add(p.high) // counted from the first element
	if !p.interior.Is(0) {
		// Each element is followed by its zeros, the last one too.
		e.require(zero, p.interior, "")
		each := p.interior.Add(one)
		rows := e.Reshape(v, slices.Insert(slices.Clone(v.Shape), axis+1, one))
		n = n.Mul(each)
		v = e.Reshape(e.Pad(rows, axis+1, zero, each), v.Shape.With(axis, n))
	}
	before := e.greater(p.low, zero)
	v = e.Pad(v, axis, before, before.Add(e.greater(n, end)))
	return e.slice(v, axis, before.Sub(p.low), p.low.Add(end))
}
