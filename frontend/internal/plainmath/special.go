package plainmath

import "math"

// Atan is math.Atan.
func Atan(x float64) float64 { return math.Atan2(x, 1) }

// Sincos is math.Sincos.
func Sincos(x float64) (sin, cos float64) { return math.Sin(x), math.Cos(x) }

// Erfcinv is math.Erfcinv.
func Erfcinv(x float64) float64 { return math.Erfinv(1 - x) }

// Exp2 is math.Exp2.
func Exp2(x float64) float64 {
	const beyond = 2000 // the power of any float
	whole := math.RoundToEven(min(max(x, -beyond), beyond))
	if math.Abs(x) > beyond {
		x = whole
	}
	return Ldexp(math.Exp((x-whole)*math.Ln2), int(whole))
}

// Pow10 is math.Pow10.
func Pow10(n int) float64 {
	const exactly = 22 // up to which a power of ten is a float, so that the result is rounded once
	if n < -exactly || n > exactly {
		return math.Pow(10, float64(n))
	}
	power, square, bits := 1.0, 10.0, max(n, -n)
	for range 5 {
		if bits&1 == 1 {
			power *= square
		}
		square, bits = square*square, bits>>1
	}
	if n < 0 {
		return 1 / power
	}
	return power
}

// Log2 is math.Log2. It is exact for a power of two.
func Log2(x float64) float64 {
	fraction, n := Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, n = 2*fraction, n-1
	}
	return math.Log(fraction)*(1/math.Ln2) + float64(n)
}

// Log10 is math.Log10.
func Log10(x float64) float64 { return math.Log(x) * (1 / math.Ln10) }

// Hypot is math.Hypot.
func Hypot(x, y float64) float64 {
	// A power of two keeps the squares in range, and adds no rounding.
	scale, largest := 1.0, max(math.Abs(x), math.Abs(y))
	switch {
	case IsInf(x, 0) || IsInf(y, 0):
		return math.Inf(1)
	case largest > 0x1p500:
		scale = 0x1p-600
	case largest < 0x1p-500:
		scale = 0x1p600
	}
	x, y = x*scale, y*scale
	return math.Sqrt(x*x+y*y) / scale
}

// Gamma is math.Gamma.
func Gamma(x float64) float64 {
	// Within this bound, Γ(x+1) = xΓ(x) leads to [1, 2), where the logarithm is small and so loses no digits.
	const bound = 170
	if x < 0 && x == math.Floor(x) {
		return math.NaN()
	}
	above, below := 1.0, 1.0
	for x >= 2 && x <= bound+2 {
		x--
		above *= x
	}
	for x < 1 && x > -bound {
		below *= x
		x++
	}
	magnitude, sign := math.Lgamma(x)
	return float64(sign) * math.Exp(magnitude) * above / below
}

// GammaSign returns the second result of math.Lgamma.
func GammaSign(x float64) int {
	whole := math.Floor(x)
	if x < 0 && x != whole && math.Floor(whole/2) != whole/2 {
		return -1
	}
	return 1
}
