package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A product by a power of two adds no rounding. So a problem whose numbers are near the ends of
// the floats' range is scaled to the middle, solved there, and scaled back. Exponents are
// whole numbers that are kept in floats.

// exponent returns that of the power of two nearest to |x|. It is -Inf for 0, and has no derivative.
func exponent(x aot.Array) aot.Array { return aot.StopGradient(x).Abs().Log().Mul(math.Log2E).Round() }

// finiteOrZero returns an exponent that is fit to scale by.
func finiteOrZero(e aot.Array) aot.Array { return aot.Where(e.Abs().Lt(math.Inf(1)), e, 0) }

// ldexp returns x times 2 to the power e, even where that power alone is out of range.
func ldexp(x, e aot.Array) aot.Array {
	// This takes the least float beyond the greatest, and a third of it is in range.
	span := common.ByPrecision(x, 300, 2200)
	e = e.Clamp(-span, span)
	third := e.Div(3).Round()
	factor := aot.Pow(2, third)
	return x.Mul(factor).Mul(factor).Mul(aot.Pow(2, e.Sub(third.Mul(2))))
}

// A wide is mantissa times 2 to the power exponent, which may be beyond any float.
type wide struct{ mantissa, exponent aot.Array }

// product multiplies the elements of a vector.
func product(x aot.Array) wide {
	exponents := finiteOrZero(exponent(x))
	first := wide{x.Graph().Ones(x.DType()), exponents.Sum()}
	last, _ := aot.Scan(first, ldexp(x, exponents.Neg()), func(w wide, factor aot.Array) (wide, aot.None) {
		// Each factor is within √2 of 1, so one doubling or halving keeps the mantissa near 1 too.
		m := w.mantissa.Mul(factor)
		large := m.Abs().Gt(1)
		return wide{aot.Where(large, m.Mul(0.5), m.Mul(2)), aot.Where(large, w.exponent.Add(1), w.exponent.Sub(1))}, aot.None{}
	})
	return last
}

// headroom returns a factor for numbers whose largest magnitude is top. Times that, their sums
// do not overflow and their rounding errors do not underflow. It is an even power of two, and 1
// except near the ends of the range. It shrinks by little, so that small numbers among them survive.
func headroom(top aot.Array) aot.Array {
	top = aot.StopGradient(top)
	huge, tiny := common.ByPrecision(top, 0x1p104, 0x1p1000), common.ByPrecision(top, 0x1p-70, 0x1p-900)
	one := top.OnesLike()
	return aot.Where(top.Gt(huge), 0x1p-24, aot.Where(top.Lt(tiny).And(top.Gt(0)), common.ByPrecision(top, 0x1p80, 0x1p200), one))
}

// perRow returns a vector in the shape that gives each row of b, a vector or matrix, one of its elements.
func perRow(v, b aot.Array) aot.Array {
	if b.Rank() == 1 {
		return v
	}
	return v.Unsqueeze(1)
}
