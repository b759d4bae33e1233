package dist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

// logGamma returns the logarithms of gamma draws with rate 1 and the shapes a.
func logGamma(key, a aot.Array, shape []aot.Size) aot.Array {
	return logGammaRatio(key, a, shape).Add(log(a))
}

// logGammaRatio returns log(x/a) for gamma draws x with rate 1 and the shapes a. In that form, a draw neither underflows for a
// tiny shape nor loses its spread for a huge one. Its derivative is that of the quantile that was drawn. A bad shape counts as 1.
func logGammaRatio(key, a aot.Array, shape []aot.Size) aot.Array {
	return aot.CustomJVP(a, func(a aot.Array) aot.Array { return drawLogGammaRatio(key, a, shape) },
		func(a, t, da aot.Array) aot.Array { return quantileSlope(a, t).Mul(da) })
}

// drawLogGammaRatio has the method of Marsaglia and Tsang, "A simple method for generating gamma variables": it proposes
// d(1+w)³ for a normal w. A shape below 1 is raised by 1, and its draw multiplied by a uniform one to the power 1/a.
func drawLogGammaRatio(key, a aot.Array, shape []aot.Size) aot.Array {
	const huge = 0x1p1000 // stands for an infinite shape
	a = aot.Where(a.Gt(0), aot.Minimum(a, huge), 1)
	raised := a.Lt(1)
	d := aot.Where(raised, a.Add(1), a).Sub(1.0 / 3)
	w := eachElement(random.Fold(key, 0), shape, []aot.Array{d}, func(r stream, v []aot.Array) aot.Array {
		d := v[0]
		return r.firstAccepted(d.Graph().Ones(aot.Bool), func(u, v aot.Array) (w, accepted aot.Array) {
			w = u.Mul(2).Sub(1).ErfInv().Mul(aot.Div(math.Sqrt2/3, d.Sqrt()))
			// This is 3d times the terms of log(1+w) from the fourth power on. It is NaN below -1, and so refuses that.
			logChance := log1pRest(w).Add(w.Square().Mul(aot.Sub(0.5, w.Div(3)))).Mul(d.Mul(3))
			return w, v.Log().Lt(logChance)
		})
	})
	lowered := uniform(random.Fold(key, 1), shape).Log().Div(a).Add(log(d).Sub(log(a)))
	return w.Log1p().Mul(3).Add(aot.Where(raised, lowered, log1p(aot.Div(-1.0/3, a))))
}
