package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Transpose returns the array whose axis i is x's axes[i]. With no axes it reverses them.
func (x Array) Transpose(axes ...int) Array {
	order := ir.Map(axes, x.axis)
	if len(x.axes(axes)) != x.Rank() {
		fail(x.transposeRemedy(order), "the axes %v do not cover %s", axes, x)
	}
	if len(axes) == 0 {
		order = ir.Range(0, x.Rank())
		slices.Reverse(order)
	}
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Transpose(v, order) })
}

func (x Array) moveAxis(from, to int) Array {
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.MoveAxis(v, x.axis(from), x.axis(to)) })
}

// Reshape gives the elements of x, in row-major order, another shape. One size may
// be -1, and is then worked out from the others.
func (x Array) Reshape(shape ...Size) Array {
	g, elements := x.Graph(), x.typ().Shape.Elements()
	var others *ir.Size
	if i := slices.IndexFunc(shape, func(n Size) bool { return g.size(n).Is(-1) }); i >= 0 {
		shape = slices.Clone(shape)
		shape[i] = 1
		others = new(g.shape(shape).Elements())
		shape[i] = g.dim(elements.Div(*others))
	}
	to := g.shape(shape)
	if !elements.Equal(to.Elements()) {
		failSizes(elements, to.Elements(), x.reshapeRemedy(to, others), "cannot reshape %s to %s", x, to)
	}
	return x.reshape(to)
}

func (x Array) reshape(shape ir.Shape) Array {
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Reshape(v, shape) })
}

func (x Array) asVector() Array { return x.reshape(ir.Shape{x.typ().Shape.Elements()}) }

// Unsqueeze inserts an axis of size 1, which is the given axis of the result.
func (x Array) Unsqueeze(axis int) Array {
	return x.reshape(slices.Insert(slices.Clone(x.typ().Shape), x.axisAmong(axis, x.Rank()+1), ir.Int(1)))
}

// Squeeze removes an axis of size 1.
func (x Array) Squeeze(axis int) Array {
	shape, axis := x.typ().Shape, x.axis(axis)
	if !shape[axis].Is(1) {
		failSizes(shape[axis], ir.Int(1), x.squeezeRemedy(axis), "cannot remove axis %d of %s", axis, x)
	}
	return x.reshape(slices.Delete(slices.Clone(shape), axis, axis+1))
}

// BroadcastTo repeats x to fill a shape.
func (x Array) BroadcastTo(shape ...Size) Array { return x.stretch(x.Graph().shape(shape)) }

// Slice returns the part of an axis from one index up to another. It never clamps:
// a call fails unless 0 <= from <= to <= size.
func (x Array) Slice(axis int, from, to Size) Array {
	g, axis := x.Graph(), x.axis(axis)
	start, end := g.size(from), g.size(to)
	what, remedy := "a slice of "+x.String(), sliceRemedy(axis, start, end)
	g.requireOr(remedy, ir.Size{}, start, what)
	g.requireOr(remedy, start, end, what)
	if end.AtMost(ir.Int(-1)) { // each of the others may hold in some call, but not both
		g.requireOr(remedy, ir.Size{}, end, what)
	}
	g.requireOr(remedy, end, x.typ().Shape[axis], what)
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Slice(v, axis, start, end.Sub(start)) })
}

// SliceStep is Slice that keeps only every step-th element, starting with the first.
// The step must be positive; to go backwards, use [Array.Reverse].
func (x Array) SliceStep(axis int, from, to, step Size) Array {
	if x.Graph().size(step).AtMost(ir.Size{}) {
		defer adviseInstead("the step must be positive: to go backwards, use Reverse")
	}
	part := x.Slice(axis, from, to)
	count := part.Dim(axis).Add(step).Sub(1).Div(step)
	return part.take(axis, x.g.wrap(x.g.builder().Iota(count.size())).Mul(step))
}

// Reverse reverses the order along an axis.
func (x Array) Reverse(axis int) Array {
	n := x.Dim(axis)
	return x.take(axis, Sub(n.Sub(1), x.g.Iota(I64, n)))
}

// Pad adds zeros before and after the elements of an axis. Neither count may be negative.
func (x Array) Pad(axis int, before, after Size) Array {
	axis = x.axis(axis)
	if x.g.size(before).AtMost(ir.Int(-1)) || x.g.size(after).AtMost(ir.Int(-1)) {
		defer adviseInstead("Pad only adds elements: remove some with Slice")
	}
	extra := x.g.shape([]Size{before, after})
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Pad(v, axis, extra[0], v.Shape[axis].Add(extra[0]).Add(extra[1]))
	})
}

// Concat joins arrays along an axis that they have.
func Concat(axis int, xs ...Array) Array {
	if len(xs) == 0 {
		fail("give at least one", "there are no arrays to join")
	}
	first := xs[0]
	if axis >= first.Rank() {
		defer adviseInstead(newAxisRemedy(axis, xs))
	}
	g, axis := first.Graph(), first.axis(axis)
	for _, x := range xs {
		if g.operand(x, first.typ().DType).Rank() != first.Rank() {
			fail(g.setting().Concat(axis, first.typ(), x.typ()), "cannot join %s and %s", first, x)
		}
		for _, other := range ir.OtherAxes(x.Rank(), []int{axis}) {
			if m, n := first.typ().Shape[other], x.typ().Shape[other]; !m.Equal(n) {
				failSizes(m, n, g.setting().Concat(axis, first.typ(), x.typ()), "cannot join %s and %s", first, x)
			}
		}
	}
	return g.wrap(g.builder().Concat(axis, g.useAll(xs)...))
}

// Stack joins arrays of one shape along a new axis.
func Stack(axis int, xs ...Array) Array {
	rows := ir.Map(xs, func(x Array) Array { return x.Unsqueeze(axis) })
	if i := slices.IndexFunc(xs, func(x Array) bool { return !x.v.Shape.Equal(xs[0].v.Shape) }); i >= 0 && xs[i].DType() == xs[0].DType() {
		defer adviseInstead(stackRemedy(xs[0], xs[i]))
	}
	return Concat(axis, rows...)
}
