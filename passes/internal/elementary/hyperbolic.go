package elementary

import "math"

// logOfOnePlus returns log(1+small) up to where a is so large that √(a²±1) is a, and from there log(2a), before a² can overflow.
func logOfOnePlus(small, a num) num {
	large, sum := a.above(0x1p28), exactSum(small, a.c(1))
	return logPlus(large.choose(a, sum.hi), large.choose(a.c(math.Ln2), sum.lo.div(sum.hi)))
}

// asinh is log(a + √(a²+1)), with the 1 taken out of the root.
func asinh(x num) num {
	a := x.abs()
	return logOfOnePlus(a.fma(a.div(a.fma(a, x.c(1)).sqrt().plus(1)), a), a).signed(x)
}

func acosh(x num) num {
	y := logOfOnePlus(x.plus(-1).add(x.fma(x, x.c(-1)).sqrt()), x)
	return x.below(1).choose(x.c(math.NaN()), y)
}

// atanh is log((1+a)/(1-a))/2.
func atanh(x num) num {
	a := x.abs()
	return log1p(a.add(a).div(x.c(1).sub(a))).times(0.5).signed(x)
}
