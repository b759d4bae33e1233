package dist

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// logRootTwoPi is log √(2π).
const logRootTwoPi = 0.918938533204672741780329736405617639861

// times is c*x, or 0 where c is, as the logarithm of 0⁰ needs. It is for values, and not to be differentiated.
func times(c, x aot.Array) aot.Array { return aot.Where(c.Eq(0), 0, c.Mul(x)) }

// ratio is c/x, or 0 where both are 0: the derivative by x of times(c, log x).
// Its own derivative by c is infinite there, which only a rule can say.
func ratio(c, x aot.Array) aot.Array {
	quotient := func(c, x aot.Array) aot.Array { return c.Div(aot.Where(c.Eq(0).And(x.Eq(0)), 1, x)) }
	return aot.CustomJVP([2]aot.Array{c, x}, func(v [2]aot.Array) aot.Array { return quotient(v[0], v[1]) },
		func(v [2]aot.Array, y aot.Array, dv [2]aot.Array) aot.Array {
			return dv[0].Div(v[1]).Sub(quotient(y, v[1]).Mul(dv[1]))
		})
}

// minusProduct is c - x*y, rounded once.
func minusProduct(c, x, y aot.Array) aot.Array {
	g, t := c.Graph(), common.Tracer
	operands := t.Values(g, t.Broadcast(x.Neg(), y, c))
	return t.Arrays(g, []*ir.Value{t.Builder(g).Apply(ir.FMA, operands...)})[0]
}

// polynomial takes its coefficients lowest power first.
func polynomial(x aot.Array, coefficients ...float64) aot.Array {
	last := len(coefficients) - 1
	sum := x.Graph().Full(x.DType(), coefficients[last])
	for _, c := range slices.Backward(coefficients[:last]) {
		sum = sum.Mul(x).Add(c)
	}
	return sum
}

// deviance returns k log(k/m) - gap, where gap is k-m, if near says that k and m are close. That is where the two terms cancel.
// With v = gap/(k+m), log(k/m) is 2 atanh v, and the first term of its series takes up the gap.
func deviance(k, m, gap aot.Array) (value, near aot.Array) {
	const reach, terms = 0.25, 13 // the square of the reach, to that power, is 2⁻⁵²
	v := gap.Mul(0.5).Div(k.Mul(0.5).Add(m.Mul(0.5)))
	series := polynomial(v.Square(), ir.Map(ir.Range(0, terms), func(i int) float64 { return 2 / float64(2*i+3) })...)
	return v.Mul(gap.Add(k.Mul(v.Square()).Mul(series))), v.Abs().Lt(reach)
}

// log1pRest is log(1+u) - u, accurately for small u.
func log1pRest(u aot.Array) aot.Array {
	series, near := deviance(u.OnesLike(), u.Add(1), u.Neg())
	return aot.Where(near, series.Neg(), log1p(u).Sub(u))
}

// stirlingFrom is where five terms of Stirling's series are exact to rounding.
const stirlingFrom = 15

// logPeak is log(kᵏ e⁻ᵏ / k!), by Stirling's series.
func logPeak(k aot.Array) aot.Array {
	w := aot.Div(1, k)
	return log(k).Mul(-0.5).Sub(w.Mul(polynomial(w.Square(), 1.0/12, -1.0/360, 1.0/1260, -1.0/1680, 1.0/1188)).Add(logRootTwoPi))
}

// logGammaDensity is the log-density at m of the gamma distribution with rate 1, accurately for any shape. That is also the
// log-probability of shape-1 for a Poisson rate of m. The caller knows log m, and the gap shape-1-m, better than m would give them.
//
// The densities of Beta, Dirichlet, Binomial and NegativeBinomial are products of these, in which nothing large cancels.
// The idea is from Loader, "Fast and accurate computation of binomial probabilities".
func logGammaDensity(shape, m, logM, gap aot.Array) aot.Array {
	k := shape.Sub(1)
	fall, near := deviance(k, m, gap)
	return aot.Where(near.And(k.Ge(stirlingFrom)), logPeak(k).Sub(fall), times(k, logM).Sub(m).Sub(lgamma(shape)))
}

// digammaRise is ψ(sum) - ψ(a), where sum is a+b. The poles at 0 are taken out, as they would cancel for a tiny a.
func digammaRise(a, b, sum aot.Array) aot.Array {
	quick := sum.Add(1).Digamma().Sub(a.Add(1).Digamma()).Add(b.Div(sum).Div(a))
	return refined(a.Gt(large), quick, func() aot.Array { return log1p(b.Div(a)).Add(digammaRiseRest(a, b)) })
}

// digammaRiseRest is ψ(a+b) - ψ(a) - log(1+b/a), for a large a. It is the change in -1/2x - 1/12x² + 1/120x⁴, with 1/a - 1/(a+b) taken out.
func digammaRiseRest(a, b aot.Array) aot.Array {
	i, j := aot.Div(1, a), aot.Div(1, a.Add(b))
	higher := i.Add(j).Mul(aot.Sub(1.0/12, i.Square().Add(j.Square()).Div(120)))
	return b.Mul(j).Mul(i).Mul(higher.Add(0.5))
}

// least returns the least positive float of a type, and greatest the greatest finite one.
func least(t aot.DType) float64 {
	if t == aot.F32 {
		return math.SmallestNonzeroFloat32
	}
	return math.SmallestNonzeroFloat64
}

func greatest(t aot.DType) float64 {
	if t == aot.F32 {
		return math.MaxFloat32
	}
	return math.MaxFloat64
}
