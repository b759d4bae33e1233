package elementary

import "math"

// cbrt writes |x| as 8^k m, guesses the root of m, and takes a step of Newton's method. The
// residual is exact, so that the root of a cube is too.
func cbrt(x num) num {
	a := x.abs()
	exponent, f := reduceLog(a)
	thirds, k := exponent.nearest(1.0 / 3)
	rest := thirds.fma(x.c(-3), exponent) // -1, 0 or 1
	power := func(base float64) num {
		return rest.below(0).choose(x.c(1/base), rest.above(0).choose(x.c(base), x.c(1)))
	}
	m, y := f.plus(1).mul(power(2)), cbrtGuess.at(f).mul(power(math.Cbrt(2)))
	square := exactProduct(y, y)
	residual := square.lo.neg().fma(y, square.hi.neg().fma(y, m))
	root := y.add(residual.div(square.hi.times(3))).mul(powerOfTwo(k))
	return a.above(0).and(a.finite()).choose(root.signed(x), x)
}
