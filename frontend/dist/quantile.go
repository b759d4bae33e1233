package dist

import (
	"slices"
	"sync"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
)

// A gamma draw is made by rejection, so its steps have no useful derivative. It is instead moved as its quantile moves with the
// shape a: with P the distribution function, log x changes by -∂P/∂a over x times the density. Every loop here has a fixed
// length, so the result is smooth, and has derivatives of its own.

const (
	// expansionFrom is the shape from which the expansion in 1/a is used.
	expansionFrom = 32
	// steps is the length of the series and the continued fraction. Below that shape, they then converge to rounding.
	steps = 64
	// seriesReach is how far above the shape the series is used. Its terms cancel more and more there, while the fraction converges sooner.
	seriesReach = 2
)

// quantileSlope returns the derivative by a of t = log(x/a), where x is a fixed quantile of the gamma distribution with that shape.
func quantileSlope(a, t aot.Array) aot.Array {
	big := a.Ge(expansionFrom)
	small := aot.Where(big, 1, a)
	bySteps := logQuantileSlope(small, aot.Where(big, 0, t).Add(log(small))).Sub(aot.Div(1, small))
	return aot.Where(big, expandedSlope(aot.Where(big, a, expansionFrom), aot.Where(big, t, 0)), bySteps)
}

// logQuantileSlope returns the derivative of log x, for a shape below expansionFrom.
// Over x times the density, P is series/a and 1-P is 1/fraction.
func logQuantileSlope(a, logX aot.Array) aot.Array {
	x := logX.Exp()
	reach := a.Add(seriesReach)
	lower := x.Lt(reach)
	below, above := aot.Where(lower, x, reach), aot.Where(lower, reach, x)
	// series = 1 + x/(a+1) (1 + x/(a+2) (1 + ...)), and fraction = x+1-a - 1(1-a)/(x+3-a - 2(2-a)/(x+5-a - ...)).
	type tails struct{ series, fraction aot.Array }
	sums, byA := aot.JVP(a, a.OnesLike(), func(a aot.Array) tails {
		return aot.For(steps, tails{x.OnesLike(), above.Add(2 * steps)}, func(i aot.Array, rest tails) tails {
			n := i.As(aot.F64).Add(1)
			return tails{
				series:   below.Mul(aot.Div(1, a.Add(n))).Mul(rest.series).Add(1),
				fraction: above.Add(n.Mul(2).Sub(1).Sub(a)).Sub(n.Mul(n.Sub(a)).Div(rest.fraction)),
			}
		}, aot.Reversed())
	})
	bySeries := a.Add(1).Digamma().Sub(logX).Mul(sums.series).Sub(byA.series).Div(a)
	byFraction := logX.Sub(a.Digamma()).Sub(byA.fraction.Div(sums.fraction)).Div(sums.fraction)
	return aot.Where(lower, bySeries, byFraction)
}

// expandedSlope is quantileSlope for a large shape, as a polynomial in t and 1/a.
func expandedSlope(a, t aot.Array) aot.Array {
	inverse := aot.Div(1, a)
	sum, _ := aot.Scan(t.ZerosLike(), t.Graph().Const(expansion()), func(sum, row aot.Array) (aot.Array, aot.None) {
		coefficient := row.At(orders - 1)
		for _, order := range slices.Backward(ir.Range(0, orders-1)) {
			coefficient = coefficient.Mul(inverse).Add(row.At(order))
		}
		return sum.Mul(t).Add(coefficient), aot.None{}
	}, aot.Reversed())
	return sum.Mul(inverse)
}

// The expansion has so many powers of 1/a and of t. It converges for |t| < 2π, and a draw with such a shape has |t| < 2.1.
const orders, degrees = 9, 28

// expansion returns the coefficients of h-1, by power of t and then of 1/a, where h is a times the derivative of log x.
//
// That the quantiles carry the density along gives h′/a - h (eᵗ-1) + t + log a - ψ(a) = 0. So the leading term of h is
// t/(eᵗ-1), and each next one is the derivative of the last, less its value at 0, over eᵗ-1.
var expansion = sync.OnceValue(func() (table [degrees][orders]float64) {
	// overExpm1 multiplies a power series by t/(eᵗ-1), by long division.
	overExpm1 := func(series []float64) {
		for i := range series {
			factorial := 1.0
			for j := 1; j <= i; j++ {
				factorial *= float64(j + 1)
				series[i] -= series[i-j] / factorial
			}
		}
	}
	term := make([]float64, degrees+2*orders) // each order has two coefficients fewer
	term[0] = 1
	for order := range orders {
		overExpm1(term)
		for power := range table {
			table[power][order] = term[power]
		}
		term = term[2:]
		for power := range term {
			term[power] *= float64(power + 2)
		}
	}
	table[0][0] = 0
	return table
})
