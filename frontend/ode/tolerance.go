package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A tolerance bounds the error of a step, in the state and in each of its derivatives.
type tolerance struct {
	relative, absolute aot.Array
	// unit is 1. Each of its derivatives is the size of the tangents that it is taken along.
	unit aot.Array
}

func newTolerance(times aot.Array, s Settings) tolerance {
	setting := func(value aot.Operand) aot.Array {
		return aot.StopGradient(common.Setting(times.Graph(), times.DType(), value, common.ByPrecision(times, 1e-5, 1e-8)))
	}
	return tolerance{relative: setting(s.RelTol), absolute: setting(s.AbsTol)}
}

// scaleOf returns the change in each element of x that counts as one unit: 1, or its own size if that is
// more. The derivative by a large parameter is small, and its error matters in proportion.
func scaleOf(x aot.Array) aot.Array {
	return aot.StopGradient(aot.Where(x.Abs().Gt(1), x.Abs(), 1))
}

// unitOf returns the unit for a solve that depends on x.
func unitOf(x []aot.Array) aot.Array {
	size := x[0].Graph().Zeros(x[0].DType())
	for _, leaf := range x {
		scale := scaleOf(leaf)
		size = size.Add(adaptive.AsLinear(func(d ...aot.Array) aot.Array { return greatestFinite(d[0].Div(scale)) }, leaf).As(size.DType()))
	}
	// Only its derivatives count, so a plain solve never reads all of x. Exp makes a second derivative the product of two sizes.
	return aot.CustomJVP(size, aot.Array.ZerosLike, func(_, _, d aot.Array) aot.Array { return d }).Exp()
}

func greatestFinite(x aot.Array) aot.Array { return common.Largest(aot.Where(isFinite(x), x, 0)) }

func isFinite(x aot.Array) aot.Array { return x.Abs().Lt(math.Inf(1)) }

// roundings returns about n times the gap between x and the next number. At 0 it is tiny, but products with it do not underflow.
func roundings(x aot.Array, n float64) aot.Array {
	return x.Abs().Mul(n * common.Epsilon(x)).Add(common.ByPrecision(x, 0x1p-100, 0x1p-900))
}

// A change is what one step does to an array.
type change struct {
	before, after aot.Array
	slope         aot.Array // at the step's start
	miss          aot.Array // the estimate of the error
}

// excess returns how many times its allowance the worst error in c is, derivatives included.
func (t tolerance) excess(c change) aot.Array {
	own := aot.StopGradient(common.Largest(c.ratios(t.relative, t.absolute)))
	measure := t.ofDerivative(t.unit.Graph().Ones(t.unit.DType()), t.grain(c.before, c.after))
	return aot.Maximum(own, adaptive.Worst(measure, c.before, c.after, c.slope, c.miss, t.unit, t.unit))
}

// ratios returns each element's error over its allowance.
func (c change) ratios(relative, absolute aot.Array) aot.Array {
	allowed := aot.Maximum(c.before.Abs(), c.after.Abs()).Mul(relative).Add(absolute)
	return aot.Where(c.miss.Eq(0), 0, c.miss.Div(allowed))
}

// ofDerivative returns the measure of the excess in a derivative, each element of which counts for weight times its value.
// That takes the fields of a change, the size of the tangents or cotangents that drive it, and a factor for the grain.
//
// A derivative has no units that the absolute tolerance could be in. So that is scaled down by the size of what drives the
// derivative, and by its own size, as far as rounding. Then neither a tiny tangent nor a faint effect is lost under it.
func (t tolerance) ofDerivative(weight, grain aot.Array) adaptive.Measure {
	return func(d ...aot.Array) aot.Array {
		c, drive, grains := change{d[0], d[1], d[2], d[3]}, d[4], d[5]
		size := aot.Minimum(aot.Minimum(drive, greatestFinite(c.after.Mul(weight))), 1)
		rounding := aot.Minimum(t.absolute, common.Epsilon(drive)).Mul(drive)
		absolute := aot.Maximum(t.absolute.Mul(size), rounding).Add(grain.Mul(grains)).Div(weight)
		// An element that is not finite from the start stays so whatever the step, and is passed over so that the others can be found.
		return common.Largest(aot.Where(isFinite(c.before.Add(c.slope)), c.ratios(t.relative, absolute), 0))
	}
}

// confiner returns a function that brings an interpolated state strictly between those at the ends of its step, in each element that
// strays from them by no more than its error. An amount that starts from 0 must not go below it, where a power has no value, or
// stay on it, where a root has no derivative.
func (t tolerance) confiner(before, after aot.Array) func(y aot.Array) aot.Array {
	const errors = 4 // an interpolant's error can be a few times that of its step
	before, after = aot.StopGradient(before), aot.StopGradient(after)
	margin := after.Sub(before).Abs().Mul(common.Epsilon(before))
	low, high := aot.Minimum(before, after).Add(margin), aot.Maximum(before, after).Sub(margin)
	slack := before.Abs().Mul(t.relative).Add(t.absolute).Add(margin).Mul(errors)
	return func(y aot.Array) aot.Array {
		return aot.CustomJVP(y, func(y aot.Array) aot.Array {
			inside := y.Clamp(low, high)
			return aot.Where(inside.Sub(y).Abs().Le(slack), inside, y)
		}, func(_, _, dy aot.Array) aot.Array { return dy })
	}
}

// grain returns the noise that rounding puts in each element of a state as it goes from before to after. A derivative
// that cancels to 0 is all such noise, and no step makes it smaller. A state at rest has none, and is given
// a trace, which lets a derivative start from 0 even if there is no absolute tolerance.
func (t tolerance) grain(before, after aot.Array) aot.Array {
	const most = 4
	ulp := before.Abs().Mul(common.Epsilon(before))
	return aot.StopGradient(after.Sub(before).Abs().Clamp(ulp.Mul(t.relative), ulp.Mul(most)))
}
