package elementary

import "math"

func erf(x num) num {
	a := x.abs().atMost(6)
	z := a.mul(a)
	far := exp(z.neg()).neg().fma(erfcScaled.at(a.plus(-2).div(a.plus(2)).plus(-1.0/16)), x.c(1))
	return a.below(1).choose(a.fma(erfHead.at(z), a), far).signed(x)
}

// erfc(a) is twice the normal tail beyond √2 a. Only the hazard is given that rounded product, as the bell would magnify its error.
func erfc(x num) num {
	a := x.abs()
	tail := bellAt(a, 1).times(x.c(math.Sqrt2 / math.SqrtPi).div(hazard(a.times(math.Sqrt2))))
	return x.below(0).choose(x.c(2).sub(tail), tail)
}

func erfSlope(x num) num { return bellAt(x, 1).times(x.c(2 / math.SqrtPi)) }

func erfCurve(x num) num {
	return bellAt(x, 1).times(x.atLeast(-bellEnd).atMost(bellEnd).times(-4 / math.SqrtPi))
}

// erfInv is a polynomial in w = -log(1-x²), or in the tails one in 1/√w. They hold one in 300 of evenly spread arguments.
func erfInv(x num) num {
	w := log(x.neg().fma(x, x.c(1))).neg()
	return x.abs().mul(erfInvHead.at(w.plus(-2))).except(w.above(5), w, func(w num) num {
		s := w.sqrt()
		return s.finite().choose(s.mul(erfInvTail.at(s.inverse().plus(-0.25))), s)
	}).signed(x)
}

// erfInvSlope is 1/erfSlope(y). In the tails that is found from erfc(|y|) = 1-|x|, which is exact.
func erfInvSlope(x num) num {
	a := x.abs()
	y := erfInv(a)
	near := exp(y.mul(y)).times(math.SqrtPi / 2)
	far := x.c(math.Sqrt2 / 2).div(x.c(1).sub(a).mul(hazard(y.times(math.Sqrt2))))
	return a.below(0.5).choose(near, a.is(1).choose(y, far))
}
