package elementary

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/special"
)

// stirlingFrom is where the asymptotic series take over.
const stirlingFrom = 10

func lgamma(x num) num {
	t := x.dtype()
	x = x.as(ir.F64)
	a := x.abs()
	y := positiveLgamma(a)
	// Γ(x) Γ(-x) = -π / (x sin πx)
	sine := sinAt(reduceHalfTurns(x.sub(x.round()))).abs()
	y = x.below(-0x1p-70).choose(log(x.c(math.Pi).div(a.mul(sine))).sub(y), y)
	return a.is(math.Inf(1)).choose(a, y).as(t)
}

// positiveLgamma steps a small x to 2+z by Γ(x+1) = x Γ(x), and uses Stirling's series for a large one.
func positiveLgamma(x num) num {
	n := x.round()
	z := x.sub(n)
	steps := n.is(0).choose(x.fma(x, x), n.is(1).choose(x, x.c(1)))
	for k := 2.0; k < stirlingFrom; k++ {
		steps = steps.mul(n.above(k).choose(z.plus(k), x.c(1)))
	}
	small := x.below(stirlingFrom)
	l := log(small.choose(steps, x))
	near := z.fma(lgammaNearTwo.at(z), n.below(2).choose(l.neg(), l))

	w := x.inverse()
	series := polynomial{double: ir.Map(ir.Range(1, len(special.Bernoulli)+1), func(k int) float64 {
		return special.Bernoulli[k-1] / float64(2*k*(2*k-1))
	})}
	return small.choose(near, x.plus(-0.5).fma(l.plus(-1), w.fma(series.at(w.mul(w)), x.c((math.Log(2*math.Pi)-1)/2))))
}

func digamma(x num) num {
	t := x.dtype()
	x = x.as(ir.F64)
	negative := x.below(-0x1p-70) // any nearer to 0, the result is -1/x on both sides
	y := positiveDigamma(negative.choose(x.neg().plus(1), x))
	return y.except(negative, x, func(x num) num {
		// ψ(x) = ψ(1-x) - π cot πx
		fraction := x.sub(x.round())
		reflected := x.c(-math.Pi).div(tanAt(reduceHalfTurns(fraction))).add(y)
		return fraction.is(0).choose(x.c(math.NaN()), reflected)
	}).as(t)
}

// positiveDigamma is the sum of two terms that both have the sign of d, the distance from the zero,
// so that nothing cancels there. One grows as the function does, and the other has its pole.
func positiveDigamma(x num) num {
	d := x.plus(-special.DigammaZero).plus(-special.DigammaZeroRest)
	const far = 0x1p60 // beyond which d/x is 1, and the product with d must not overflow
	return log1p(d.times(0.25)).add(d.atMost(far).mul(digammaRest.at(x.onHalfLine(2))).div(x.atMost(far)))
}

// polygamma returns derivative n of digamma. The order n is a constant, and at least 1.
func polygamma(order, x num) num {
	t := x.dtype()
	n := int(t.Float(order.v.Data[0]))
	x = x.as(ir.F64)
	negative := x.below(0)
	y := positivePolygamma(n, negative.choose(x.neg().plus(1), x))
	// ψ(x) = ψ(1-x) - π cot πx, differentiated n times.
	fraction := x.sub(x.round())
	cot := tanAt(reduceHalfTurns(fraction)).inverse()
	reflected := y.times(math.Pow(-1, float64(n))).sub(polynomial{double: special.CotDerivative(n)}.at(cot))
	return negative.choose(fraction.is(0).choose(x.c(math.NaN()), reflected), y).as(t)
}

func power(x num, n int) num {
	product := x.c(1)
	for range n {
		product = product.mul(x)
	}
	return product
}

// positivePolygamma steps x up by the recurrence until the asymptotic series holds.
func positivePolygamma(n int, x num) num {
	steps := stirlingFrom + 2*n
	far := x.plus(float64(steps))
	w := far.inverse()
	series := polynomial{double: special.PolygammaSeries(n)}
	sum := power(w, n+1).mul(w.fma(series.at(w.mul(w)), x.c(0.5)))
	for k := steps - 1; k >= 0; k-- {
		sum = sum.add(power(x.plus(float64(k)).inverse(), n+1))
	}
	return sum.add(power(w, n).times(1 / float64(n))).times(math.Pow(-1, float64(n+1)) * math.Gamma(float64(n+1)))
}
