package aot

import (
	"math"

	"github.com/aotc/aotc/ir"
)

func (x Array) reduce(fn ir.Fn, axes []int) Array {
	return x.need(fn.Domain()).unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Reduce(fn, v, x.axes(axes)) })
}

// repeatedAs undoes the change of shape by which x came from whole, reduced along axes.
func (x Array) repeatedAs(whole Array, axes []int) Array {
	return x.unary(func(b *ir.Builder, v *ir.Value) *ir.Value { return b.Unreduce(v, whole.typ().Shape, whole.axes(axes)) })
}

// count returns the number of elements that a reduction along axes combines.
func (x Array) count(axes []int) Dim { return x.g.dim(x.typ().Shape.Pick(x.axes(axes)).Elements()) }

// Sum adds up the given axes. Here and in the other reductions, no axes means all.
func (x Array) Sum(axes ...int) Array { return x.reduce(ir.Add, axes) }

// Mean returns the average along the given axes.
func (x Array) Mean(axes ...int) Array { return x.need(ir.Floats).Sum(axes...).Div(x.count(axes)) }

// Max returns the largest element along the given axes: NaN if there is one, and the
// type's lowest value if there are no elements. Tied elements share the derivative.
func (x Array) Max(axes ...int) Array { return x.reduce(ir.Max, axes) }

// Min is the counterpart of Max.
func (x Array) Min(axes ...int) Array { return x.reduce(ir.Min, axes) }

// Any reports whether some element along the given axes is true.
func (x Array) Any(axes ...int) Array { return x.need(ir.Bools).reduce(ir.Or, axes) }

// All reports whether every element along the given axes is true.
func (x Array) All(axes ...int) Array { return x.need(ir.Bools).reduce(ir.And, axes) }

// LogSumExp returns log(sum(exp(x))) along the given axes, without overflow. If
// every element is -Inf, so is the result, and its derivative is 0.
func (x Array) LogSumExp(axes ...int) Array {
	top := StopGradient(x.need(ir.Floats)).Max(axes...)
	shift := Where(top.IsInf(), 0, top)
	sum := x.Sub(shift.repeatedAs(x, axes)).Exp().Sum(axes...)
	return Where(top.Eq(math.Inf(-1)), top, sum.Log().Add(shift))
}

// Softmax returns exp(x) scaled to add up to 1 along an axis.
func (x Array) Softmax(axis int) Array {
	axes := []int{axis}
	e := x.Sub(StopGradient(x.need(ir.Floats)).Max(axis).repeatedAs(x, axes)).Exp()
	return e.Div(e.Sum(axis).repeatedAs(x, axes))
}
