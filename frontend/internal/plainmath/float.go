package plainmath

import "math"

// IsNaN is math.IsNaN.
func IsNaN(x float64) bool { return !(x <= 0) && !(x > 0) }

// IsInf is math.IsInf.
func IsInf(x float64, sign int) bool {
	return sign >= 0 && x > math.MaxFloat64 || sign <= 0 && x < -math.MaxFloat64
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Signbit is math.Signbit.
func Signbit(x float64) bool { return int64(math.Float64bits(x)) < 0 }

// Copysign is math.Copysign.
func Copysign(x, sign float64) float64 {
	if Signbit(x) != Signbit(sign) {
		return -x
	}
	return x
}

// Dim is math.Dim.
func Dim(x, y float64) float64 { return max(x-y, 0) }

// Ceil is math.Ceil.
func Ceil(x float64) float64 { return -math.Floor(-x) }

// Trunc is math.Trunc.
func Trunc(x float64) float64 { return Copysign(math.Floor(math.Abs(x)), x) }

// Round is math.Round.
func Round(x float64) float64 {
	whole := math.Floor(math.Abs(x))
	if math.Abs(x)-whole >= 0.5 {
		whole++
	}
	return Copysign(whole, x)
}

// Modf is math.Modf.
func Modf(x float64) (whole, fraction float64) {
	whole = Trunc(x)
	if fraction = x - whole; Signbit(x) && fraction == 0 {
		return whole, -(whole - x)
	}
	return whole, fraction
}

// Remainder is math.Remainder.
func Remainder(x, y float64) float64 {
	y = math.Abs(y)
	r := math.Mod(Copysign(x, 1), 2*y) // which keeps whether the quotient is odd
	switch {
	case r <= y-r:
	case r-y < y-(r-y):
		r -= y
	default:
		r = r - y - y
	}
	if Signbit(x) {
		return -r
	}
	return r
}

// The layout of a float64.
const (
	fractionBits = 52
	exponentBias = 1023
	exponentMask = 1<<11 - 1
	leastNormal  = 0x1p-1022
)

// twoTo returns 2 to a power, for which that is normal.
func twoTo(n int) float64 { return math.Float64frombits(uint64(n+exponentBias) << fractionBits) }

// Ldexp is math.Ldexp.
func Ldexp(x float64, n int) float64 {
	// Three normal factors span every float. The largest is last, so only it can round.
	const most = exponentBias - 1
	last := min(max(n, -most), most)
	middle := min(max(n-last, -most), most)
	first := min(max(n-last-middle, -most), most)
	return x * twoTo(first) * twoTo(middle) * twoTo(last)
}

// exponent returns the power of two that is at most a finite x's magnitude, and more than half of it.
func exponent(x float64) int {
	shift := 0
	if math.Abs(x) < leastNormal {
		x, shift = x*(1<<fractionBits), fractionBits
	}
	return int(math.Float64bits(x)>>fractionBits&exponentMask) - exponentBias - shift
}

// Frexp is math.Frexp.
func Frexp(x float64) (fraction float64, n int) {
	if x != 0 && isFinite(x) {
		n = exponent(x) + 1
	}
	return Ldexp(x, -n), n
}

// Ilogb is math.Ilogb.
func Ilogb(x float64) int {
	switch {
	case x == 0:
		return math.MinInt32
	case !isFinite(x):
		return math.MaxInt32
	}
	return exponent(x)
}

// Logb is math.Logb.
func Logb(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case !isFinite(x):
		return math.Abs(x)
	}
	return float64(exponent(x))
}

// Nextafter is math.Nextafter.
func Nextafter(x, toward float64) float64 {
	next := math.Float64frombits(neighbour(math.Float64bits(x), 1<<63, x, toward))
	return nudged(x, toward, next, math.Float64frombits(math.Float64bits(x)))
}

// Nextafter32 is math.Nextafter32.
func Nextafter32(x, toward float32) float32 {
	next := math.Float32frombits(uint32(neighbour(uint64(math.Float32bits(x)), 1<<31, float64(x), float64(toward))))
	return nudged(x, toward, next, math.Float32frombits(math.Float32bits(x)))
}

// neighbour returns the bits of the float that follows x in some direction.
func neighbour(bits, signBit uint64, x, toward float64) uint64 {
	switch {
	case x == 0 && toward < 0:
		return signBit + 1
	case x == 0:
		return 1
	case (toward > x) == (x > 0):
		return bits + 1
	}
	return bits - 1
}

// nudged returns next, with x's derivative. Fixed is x without its own.
func nudged[T float32 | float64](x, toward, next, fixed T) T {
	switch {
	case x == toward:
		return x
	case IsNaN(float64(x)) || IsNaN(float64(toward)):
		return x + toward
	case !isFinite(float64(x)):
		return next
	}
	return next - (fixed - x)
}
