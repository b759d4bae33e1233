package plainmath

import "math"

// J0 is math.J0.
func J0(x float64) float64 { return Jn(0, x) }

// J1 is math.J1.
func J1(x float64) float64 { return Jn(1, x) }

// Y0 is math.Y0.
func Y0(x float64) float64 { return Yn(0, x) }

// Y1 is math.Y1.
func Y1(x float64) float64 { return Yn(1, x) }

// far is where the asymptotic series start to reach full precision: their least term is about exp(-2x).
const far = 20

// Jn is math.Jn.
func Jn(n int, x float64) float64 {
	sign := 1.0
	if n&1 == 1 && (n < 0) != (x < 0) {
		sign = -1
	}
	if n = max(n, -n); x < 0 {
		x = -x
	}
	switch {
	case !isFinite(x):
		return 1 / x
	case x < 1:
		return sign * nearZero(n, x)
	case x < far || x < float64(n):
		return sign * downward(n, x).jn
	}
	j0, _ := asymptotic(0, x)
	j1, _ := asymptotic(1, x)
	return sign * upward(n, x, j0, j1)
}

// Yn is math.Yn.
func Yn(n int, x float64) float64 {
	sign := 1.0
	if n < 0 && n&1 == 1 {
		sign = -1
	}
	var y0, y1 float64
	switch {
	case !(x >= 0):
		return math.NaN()
	case x == 0:
		return sign * math.Inf(-1)
	case !isFinite(x):
		return 0
	case x >= far:
		_, y0 = asymptotic(0, x)
		_, y1 = asymptotic(1, x)
	default:
		y0, y1 = neumann(x)
	}
	return sign * upward(max(n, -n), x, y0, y1)
}

// nearZero sums the power series of Jn, for x below 1.
func nearZero(n int, x float64) float64 {
	term := 1.0
	for k := 1; k <= n && (term != 0 || k < 8); k++ { // at 0, the first few derivatives need the product
		term *= x / float64(2*k)
	}
	sum := term
	for k := 1; k <= 10; k++ { // the next term is below 1e-21 of the first
		term *= -x * x / float64(4*k*(k+n))
		sum += term
	}
	return sum
}

// upward climbs from orders 0 and 1 to order n. That is stable for Y, and for J while n is below x.
func upward(n int, x, lower, upper float64) float64 {
	for k := 1; k <= n && isFinite(lower); k++ {
		lower, upper = upper, float64(2*k)/x*upper-lower
	}
	return lower
}

// orders holds some orders of J, and the sums over all of them from which Y follows.
type orders struct{ j0, j1, jn, evenSum, oddSum float64 }

func (o orders) times(s float64) orders {
	return orders{o.j0 * s, o.j1 * s, o.jn * s, o.evenSum * s, o.oddSum * s}
}

// downward is Miller's method. The recurrence runs down from an order that is negligible, and J0 + 2(J2 + J4 + ...) = 1 gives the scale.
func downward(n int, x float64) orders {
	const huge = 0x1p300
	top := max(float64(n), x)
	o, norm := orders{j0: 1}, 0.0 // j0 and j1 are orders k and k+1
	for k := int(top + 20 + 12*math.Cbrt(top)); k > 0; k-- {
		half, alternate := float64(k/2), float64(1-k&2)
		if k&1 == 0 {
			norm, o.evenSum = norm+2*o.j0, o.evenSum+alternate*o.j0/half
		} else if k > 1 {
			o.oddSum += alternate * o.j0 * float64(k) / (half * (half + 1))
		}
		if o.j0, o.j1 = float64(2*k)/x*o.j0-o.j1, o.j0; k-1 == n {
			o.jn = o.j0
		}
		if math.Abs(o.j0) > huge {
			o, norm = o.times(1/huge), norm/huge
		}
	}
	return o.times(1 / (norm + o.j0))
}

// neumann returns Y0 and Y1 from Neumann's series in the orders of J.
func neumann(x float64) (y0, y1 float64) {
	const eulerGamma = 0.57721566490153286061
	o := orders{j0: 1, j1: x / 2}
	if x > 0x1p-30 { // below which the other terms are lost in rounding
		o = downward(0, x)
	}
	log := math.Log(x) - math.Ln2 + eulerGamma
	return 2 / math.Pi * (log*o.j0 - 2*o.evenSum), 2 / math.Pi * ((log-1)*o.j1 - o.j0/x - o.oddSum)
}

// asymptotic returns J and Y of order 0 or 1 by Hankel's series, for x that is far from 0.
func asymptotic(n int, x float64) (j, y float64) {
	p, q, term := 1.0, 0.0, 1.0
	for k := 1; k < 2*far; k += 2 {
		term *= float64(4*n*n-(2*k-1)*(2*k-1)) / (float64(8*k) * x)
		q += term
		term *= float64((2*k+1)*(2*k+1)-4*n*n) / (float64(8*k+8) * x)
		p += term
	}
	// These are the sine and cosine of x - (2n+1)π/4, times √2.
	sin, cos := math.Sin(x)-math.Cos(x), math.Sin(x)+math.Cos(x)
	if n == 1 {
		sin, cos = -cos, sin
	}
	scale := 1 / (math.SqrtPi * math.Sqrt(x))
	return scale * (p*cos - q*sin), scale * (p*sin + q*cos)
}
