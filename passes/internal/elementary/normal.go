package elementary

import "math"

// The tail of the normal distribution beyond a >= 0 is its density divided by its hazard, which is a little
// more than a. One polynomial gives that excess, and every function here is built on it without a cancellation.

// normalPeak is the density at 0.
const normalPeak = 1 / (math.Sqrt2 * math.SqrtPi)

// bellEnd is past where every bell has underflowed. A factor is limited to it, so that their product is 0 too.
const bellEnd = 40

// excess returns hazard(a) - a, which falls from 0.8 like 1/a.
func excess(a num) num { return normalExcess.at(a.onHalfLine(4)).div(a.plus(1.25)) }

func hazard(a num) num { return a.add(excess(a)) }

// A bell is exp(-rate x²) as the product of two normal numbers, so that a multiple of it underflows only once.
type bell struct{ head, scale num }

// bellAt keeps what rounding takes from the square. The rate is a power of two.
func bellAt(x num, rate float64) bell {
	// At these exponents, even the largest factor times the bell is 0.
	a := x.abs().atMost(math.Sqrt(x.pick(112, 760) / rate))
	power := exactProduct(a, a.times(-rate))
	k, r := reduceExp(power.hi)
	half := k.right(1)
	scale := powerOfTwo(half)
	return bell{smallExpm1(r.add(power.lo)).fma(scale, scale), powerOfTwo(k.sub(half))}
}

func (b bell) times(factor num) num { return b.head.mul(factor).mul(b.scale) }

// normalTail returns the probability beyond |x|.
func normalTail(x num) num { return bellAt(x, 0.5).times(x.c(normalPeak).div(hazard(x.abs()))) }

func normalPDF(x num) num { return bellAt(x, 0.5).times(x.c(normalPeak)) }

func normalCurve(x num) num {
	return bellAt(x, 0.5).times(x.atLeast(-bellEnd).atMost(bellEnd).times(-normalPeak))
}

func normalCDF(x num) num {
	tail := normalTail(x)
	return x.below(0).choose(tail, x.c(1).sub(tail))
}

// logNormalCDF is -x²/2 - log(hazard) - log √(2π) on the left, and log(1 - tail) on the right. They share one logarithm.
func logNormalCDF(x num) num {
	left, tail := x.below(0), normalTail(x)
	rest := exactSum(x.c(1), tail.neg())
	l := logPlus(left.choose(hazard(x.abs()), rest.hi), left.choose(x.c(math.Copysign(0, -1)), rest.lo.div(rest.hi)))
	return left.choose(x.times(-0.5).fma(x, x.c(math.Log(normalPeak)).sub(l)), l.abs().neg())
}

// overCDF returns the factor by which the bell at x >= 0 gives the density over the CDF.
func overCDF(x num) num { return x.c(normalPeak).div(x.c(1).sub(normalTail(x))) }

func logNormalSlope(x num) num {
	return x.below(0).choose(hazard(x.abs()), bellAt(x, 0.5).times(overCDF(x)))
}

// logNormalCurve is -slope (x + slope). On the left, that sum is the excess.
func logNormalCurve(x num) num {
	x = x.atLeast(-0x1p40).atMost(bellEnd) // beyond which the result is -1 or 0
	a, b, factor := x.abs(), bellAt(x, 0.5), overCDF(x)
	right := b.times(factor.mul(x.add(b.times(factor))))
	return x.below(0).choose(hazard(a).mul(excess(a)), right).neg()
}
