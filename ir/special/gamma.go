package special

import "math"

// Bernoulli holds the Bernoulli numbers B2, B4, and so on.
var Bernoulli = [...]float64{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6, -3617.0 / 510}

// Lgamma is +Inf at both infinities, as in C, and is right for subnormals.
func Lgamma(x float64) float64 {
	switch {
	case math.IsInf(x, 0):
		return math.Inf(1)
	case math.Abs(x) < 0x1p-1022:
		return -Log(math.Abs(x))
	}
	y, _ := math.Lgamma(x)
	return y
}

// PolygammaSeries returns the coefficients of the asymptotic series of the polygamma
// function of order n, divided by n!: B2k (2k+n-1)! / ((2k)! n!) for k = 1, 2, ...
func PolygammaSeries(n int) []float64 {
	series := make([]float64, len(Bernoulli))
	for i, b := range Bernoulli {
		k := float64(2*i + 2)
		series[i] = b * math.Gamma(k+float64(n)) / (math.Gamma(k+1) * math.Gamma(float64(n+1)))
	}
	return series
}

// CotDerivative returns derivative n of π cot πx as a polynomial in cot πx, lowest power first.
func CotDerivative(n int) []float64 {
	p := []float64{0, math.Pi}
	for range n {
		next := make([]float64, len(p)+1)
		for i := 1; i < len(p); i++ {
			// The derivative of c = cot πx is -π (1 + c²).
			term := float64(math.Pi * float64(i) * p[i]) // rounded, so that it is fused into the sums on no machine
			next[i-1] -= term
			next[i+1] -= term
		}
		p = next
	}
	return p
}

func horner(p []float64, x float64) float64 {
	if len(p) == 1 {
		return p[0]
	}
	return p[0] + x*horner(p[1:], x)
}

// DigammaZero and DigammaZeroRest add up to the one positive zero of Digamma.
const (
	DigammaZero     = 0x1.762d86356be3fp0
	DigammaZeroRest = 9.549995429965697e-17
)

// Digamma returns the derivative of Lgamma. At either zero it is the limit from that side.
func Digamma(x float64) float64 {
	switch {
	case math.Abs(x) < 0x1p-70:
		return -1 / x
	case 0.5 < x && x < 4:
		return digammaFromZero(x)
	}
	return Polygamma(0, x)
}

// digammaFromZero keeps its accuracy near the zero z. It is ψ(x) - ψ(z) by the recurrence and the
// asymptotic series, with x - z taken out of each difference as a factor.
func digammaFromZero(x float64) float64 {
	const steps = 15 // from there on, the series is right to rounding
	d := x - DigammaZero - DigammaZeroRest
	u, v := 1/(x+steps), 1/(DigammaZero+steps)
	// quotient is (v^n - u^n)/d, for n = 1, 2, ...
	quotient, power := u*v, v
	sum := quotient / 2
	for n := 2; n <= 2*len(Bernoulli); n++ {
		quotient, power = u*(quotient+power*v), power*v
		if n%2 == 0 {
			sum += Bernoulli[n/2-1] / float64(n) * quotient
		}
	}
	for k := steps - 1.0; k >= 0; k-- {
		sum += 1 / ((x + k) * (DigammaZero + k))
	}
	return math.Log1p(d*v) + d*sum
}

// Polygamma returns derivative order+1 of Lgamma.
func Polygamma(order, x float64) float64 {
	n, sign := int(order), math.Pow(-1, order)
	if x < 0 {
		fraction := x - math.Round(x)
		if fraction == 0 || math.IsNaN(fraction) {
			return math.NaN()
		}
		cot := math.Sin(math.Pi*(0.5-math.Abs(fraction))) / math.Sin(math.Pi*fraction)
		return sign*Polygamma(order, 1-x) - horner(CotDerivative(n), cot)
	}
	sum := 0.0
	for x = math.Abs(x); x < 15+2*order; x++ {
		sum += math.Pow(x, -order-1)
	}
	sum += math.Pow(x, -order-1) * (0.5 + horner(PolygammaSeries(n), 1/(x*x))/x)
	if n == 0 {
		return math.Log(x) - sum
	}
	return -sign * math.Gamma(order+1) * (sum + math.Pow(x, -order)/order)
}
