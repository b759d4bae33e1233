package aot

import (
	"math"
	"slices"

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

// Mean returns the average of floats along the given axes. That of no elements is NaN.
func (x Array) Mean(axes ...int) Array { return x.need(ir.Floats).Sum(axes...).Div(x.count(axes)) }

// Variance returns the mean squared distance from the mean along the given axes.
// Like NumPy's var, it divides by n and not n-1.
func (x Array) Variance(axes ...int) Array {
	return x.Sub(x.Mean(axes...).repeatedAs(x, axes)).Square().Mean(axes...)
}

// Prod multiplies the elements along the given axes.
func (x Array) Prod(axes ...int) Array {
	reduced := x.need(ir.Numbers).axes(axes)
	kept := ir.OtherAxes(x.Rank(), reduced)
	shape := x.typ().Shape.Pick(kept)
	rows := x.Transpose(slices.Concat(reduced, kept)...).reshape(slices.Concat(ir.Shape{x.count(axes).size()}, shape))
	product, _ := Scan(x.g.Ones(x.DType(), x.g.dims(shape)...), rows, func(product, row Array) (Array, None) { return product.Mul(row), None{} })
	return product
}

// Norm returns the square root of the sum of squares along the given axes, without
// overflow or underflow on the way. At 0 its slope is 0, and its higher derivatives
// are not finite.
func (x Array) Norm(axes ...int) Array {
	// Where the largest element is beyond far or 1/far, all are scaled by the factor, so that its
	// square is normal and 2^38 such squares can be added. A power of two adds no rounding.
	far, factor := 0x1p480, 0x1p600
	if x.need(ir.Floats).DType() == F32 {
		far, factor = 0x1p45, 0x1p90
	}
	return CustomJVP(x, func(x Array) Array {
		top, boost := x.Abs().Max(axes...), x.g.Full(x.DType(), factor)
		scale := Where(top.Gt(far), Div(1, boost), Where(top.Lt(1/far), boost, 1))
		return x.Mul(scale.repeatedAs(x, axes)).Square().Sum(axes...).Sqrt().Div(scale)
	}, func(x, norm, dx Array) Array {
		return direction(x, norm.repeatedAs(x, axes)).Mul(dx).Sum(axes...)
	})
}

// direction is x/norm, or 0 where the norm is. Its derivative is the quotient's even
// there, so that a curvature at 0 comes out as NaN and not as a false 0.
func direction(x, norm Array) Array {
	return CustomJVP([2]Array{x, norm},
		func(v [2]Array) Array { return Where(v[1].Eq(0), 0, v[0].Div(v[1])) },
		func(v [2]Array, unit Array, dv [2]Array) Array { return dv[0].Sub(unit.Mul(dv[1])).Div(v[1]) })
}

// Max returns the largest element along the given axes: NaN if there is one, and the
// type's lowest value if there are no elements. Tied elements share the derivative.
func (x Array) Max(axes ...int) Array { return x.reduce(ir.Max, axes) }

// Min is the counterpart of Max.
func (x Array) Min(axes ...int) Array { return x.reduce(ir.Min, axes) }

// ArgMax returns, as I64, the index along an axis of the first NaN, or else of the first
// largest element. If the axis is empty the call fails.
func (x Array) ArgMax(axis int) Array { return x.firstOf(StopGradient(x).Max(axis), axis) }

// ArgMin is the counterpart of ArgMax.
func (x Array) ArgMin(axis int) Array { return x.firstOf(StopGradient(x).Min(axis), axis) }

// firstOf returns the first index along an axis at which x is extreme, or NaN.
func (x Array) firstOf(extreme Array, axis int) Array {
	g, n := x.g, x.Dim(axis)
	g.check(g.operand(n, ir.I64).Gt(0), "an empty axis has no largest or smallest element")
	return Where(x.Eq(extreme.repeatedAs(x, []int{axis})).Or(x.IsNaN()), x.positions(axis), n).Min(axis)
}

// Any reports whether some element along the given axes is true.
func (x Array) Any(axes ...int) Array { return x.need(ir.Bools).reduce(ir.Or, axes) }

// All reports whether every element along the given axes is true.
func (x Array) All(axes ...int) Array { return x.need(ir.Bools).reduce(ir.And, axes) }

// LogSumExp returns log(sum(exp(x))) along the given axes, without overflow. If
// every element is -Inf, so is the result, and its derivative is 0.
func (x Array) LogSumExp(axes ...int) Array {
	top := StopGradient(x.need(ir.Floats)).Max(axes...)
	shift := Where(top.IsInf(), 0, top)
	// The largest term is 1. It is kept out of the sum, where it would swamp small ones.
	terms, largest := x.Sub(shift.repeatedAs(x, axes)).Exp(), x.Eq(top.repeatedAs(x, axes)).As(x.DType())
	rest := terms.Sub(largest).Sum(axes...).Add(largest.Sum(axes...).Sub(1))
	return Where(top.Eq(math.Inf(-1)), top, rest.Log1p().Add(shift))
}

// Softmax returns exp(x) scaled to add up to 1 along an axis.
func (x Array) Softmax(axis int) Array {
	axes := []int{axis}
	e := x.Sub(StopGradient(x.need(ir.Floats)).Max(axis).repeatedAs(x, axes)).Exp()
	return e.Div(e.Sum(axis).repeatedAs(x, axes))
}
