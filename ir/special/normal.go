package special

import "math"

// bell returns factor exp(-rate x²), where rate is a power of two. It keeps what rounding takes from the
// square, and underflows only in its last product.
func bell(factor, rate, x float64) float64 {
	if math.Abs(x) > 40 {
		return math.Copysign(0, factor)
	}
	square := float64(x * x)
	root := math.Exp(-rate * square / 2)
	return factor * (1 - rate*math.FMA(x, x, -square)) * root * root
}

// ErfSlope returns the derivative of the error function.
func ErfSlope(x float64) float64 { return bell(2/math.SqrtPi, 1, x) }

// ErfCurve returns the second derivative of the error function.
func ErfCurve(x float64) float64 { return bell(-4/math.SqrtPi*x, 1, x) }

// ErfInv improves on math.Erfinv by a step of Newton's method.
func ErfInv(x float64) float64 {
	a := math.Abs(x)
	y := math.Erfinv(a)
	switch {
	case a < 0.5:
		y -= (math.Erf(y) - a) / ErfSlope(y)
	case a < 1:
		y += (math.Erfc(y) - (1 - a)) / ErfSlope(y)
	}
	return math.Copysign(y, x)
}

// ErfInvSlope returns the derivative of ErfInv.
func ErfInvSlope(x float64) float64 { return 1 / ErfSlope(ErfInv(x)) }

const normalPeak = 1 / (math.Sqrt2 * math.SqrtPi)

// NormalPDF returns the density of the standard normal distribution.
func NormalPDF(x float64) float64 { return bell(normalPeak, 0.5, x) }

// NormalCurve returns the derivative of NormalPDF.
func NormalCurve(x float64) float64 { return bell(-normalPeak*x, 0.5, x) }

// leftTail is where normalExcess takes over from math.Erfc, which would magnify the rounding of x/√2.
const leftTail = -1

// normalExcess returns NormalPDF(a)/NormalCDF(-a) - a for a >= 1, by Laplace's continued fraction
// 1/(a + 2/(a + 3/(a + ...))). Its error falls as exp(-2a√n) with the number of terms.
func normalExcess(a float64) float64 {
	fraction := 0.0
	for n := math.Ceil(20 + 500/(a*a)); n > 0; n-- {
		fraction = n / (a + fraction)
	}
	return fraction
}

// NormalCDF returns the probability that a standard normal variable is below x.
func NormalCDF(x float64) float64 {
	if x < leftTail {
		return bell(normalPeak/LogNormalSlope(x), 0.5, x)
	}
	return math.Erfc(-x/math.Sqrt2) / 2
}

// LogNormalCDF returns the logarithm of NormalCDF.
func LogNormalCDF(x float64) float64 {
	if x < leftTail {
		return -x/2*x - math.Log(LogNormalSlope(x)) + math.Log(normalPeak)
	}
	return math.Log1p(-NormalCDF(-x))
}

// LogNormalSlope returns the derivative of LogNormalCDF.
func LogNormalSlope(x float64) float64 {
	if x < leftTail {
		return normalExcess(-x) - x
	}
	return NormalPDF(x) / NormalCDF(x)
}

// LogNormalCurve returns the second derivative of LogNormalCDF.
func LogNormalCurve(x float64) float64 {
	if x < leftTail {
		a := min(-x, 0x1p40) // beyond which the result is -1
		return -normalExcess(a) * (a + normalExcess(a))
	}
	return -bell(normalPeak*(x+LogNormalSlope(x))/NormalCDF(x), 0.5, x)
}
