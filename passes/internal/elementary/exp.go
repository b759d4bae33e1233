package elementary

import "math"

// reduceExp writes x as k ln 2 + r, with |r| <= ln 2 / 2.
func reduceExp(x num) (k, r num) {
	n, k := x.nearest(math.Log2E)
	ln2 := x.split(math.Ln2, ln2Rest)
	return k, n.fma(ln2.lo.neg(), n.fma(ln2.hi.neg(), x))
}

// smallExpm1 is expm1 for a reduced r.
func smallExpm1(r num) num { return r.mul(r).fma(expTail.at(r), r) }

// clampExp limits x to just beyond where exp(x) underflows and overflows.
func clampExp(x num) num { return x.atLeast(x.pick(-105, -750)).atMost(x.pick(90, 712)) }

func exp(x num) num { return scaledExp(reduceExp(clampExp(x))) }

// scaledExp returns 2^k exp(r). Scaling in two steps reaches the subnormals, and overflows where it should.
func scaledExp(k, r num) num {
	tail, half := smallExpm1(r), k.right(1)
	scale := powerOfTwo(half)
	return tail.fma(scale, scale).mul(powerOfTwo(k.sub(half)))
}

func expm1(x num) num {
	k, r := reduceExp(x.atLeast(-40).atMost(x.pick(89, 710)))
	half := powerOfTwo(k.plus(-1))
	return x.abs().below(0x1p-60).choose(x, smallExpm1(r).fma(half, half.plus(-0.5)).times(2))
}

// halfExp returns exp(a)/2 for a large a, without overflowing early.
func halfExp(a num) num {
	root := exp(a.times(0.5))
	return root.times(0.5).mul(root)
}

func sinh(x num) num {
	a := x.abs()
	t := expm1(a)
	return a.above(80).choose(halfExp(a), t.add(t.div(t.plus(1))).times(0.5)).signed(x)
}

func cosh(x num) num {
	a := x.abs()
	e := exp(a)
	return a.above(80).choose(halfExp(a), e.add(e.inverse()).times(0.5))
}

// decay is exp(-2|x|), which tanh and its derivative share.
func decay(x num) num { return exp(x.abs().times(-2)) }

func tanh(x num) num {
	a, e := x.abs(), decay(x)
	z := a.mul(a)
	return a.below(0.9).choose(a.mul(z).fma(tanhTail.at(z), a), e.div(e.plus(1)).fma(x.c(-2), x.c(1))).signed(x)
}

func sech2(x num) num {
	e := decay(x)
	return e.times(4).div(e.fma(e.plus(2), x.c(1)))
}

func sigmoid(x num) num {
	e := decay(x.times(0.5))
	return x.below(0).choose(e, x.c(1)).div(e.plus(1))
}

func softplus(x num) num { return x.atLeast(0).add(log1p(decay(x.times(0.5)))) }
