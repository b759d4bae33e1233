package elementary

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// reduceLog writes a positive, finite x as 2^k (1 + f), with 1+f between √½ and √2.
func reduceLog(x num) (k, f num) {
	const boost = 60 // makes a subnormal normal
	tiny := x.below(x.pick(0x1p-126, 0x1p-1022))
	bits := tiny.choose(x.times(1<<boost), x).bits()
	exponent := bits.sub(x.c(math.Sqrt2 / 2).bits()).right(x.fractionBits())
	return exponent.float().sub(tiny.choose(x.c(boost), x.c(0))), bits.sub(exponent.left(x.fractionBits())).bits().plus(-1)
}

// logOf returns y, the logarithm of a positive, finite x, with the other cases put in.
func logOf(x, y num) num {
	other := x.is(0).choose(x.c(math.Inf(-1)), x.below(0).choose(x.c(math.NaN()), x))
	return x.above(0).and(x.below(math.Inf(1))).choose(y, other)
}

func log(x num) num { return logPlus(x, x.c(math.Copysign(0, -1))) }

// logPlus returns log(x) + small. With s = f/(2+f), log(1+f) = 2 atanh(s) = f - s (f - 2 s^2 P(s^2)).
func logPlus(x, small num) num {
	k, f := reduceLog(x)
	s := f.div(f.plus(2))
	z, ln2 := s.mul(s), x.split(math.Ln2, ln2Rest)
	rest := s.fma(z.add(z).fma(logTail.at(z), f.neg()), k.fma(ln2.lo, small))
	return logOf(x, k.fma(ln2.hi, f.add(rest)))
}

func log1p(x num) num {
	u := exactSum(x, x.c(1))
	return x.is(0).choose(x, logPlus(u.hi, u.lo.div(u.hi)))
}

// fineLog returns the logarithm of a positive, finite f64 to about 64 bits.
func fineLog(x num) pair {
	k, f := reduceLog(x)
	d := exactSum(f, x.c(2))
	hi := f.div(d.hi)
	s := pair{hi, hi.neg().fma(d.lo, hi.neg().fma(d.hi, f)).div(d.hi)}
	z := s.mul(s)
	third := x.split(1.0/3, 1.0/3-0x1.5555555555555p-2).add(exactProduct(z.hi, logFineTail.at(z.hi)))
	atanh := s.add(s.mul(z).mul(third))
	sum := x.split(math.Ln2, ln2Rest).mul(pair{k, x.c(0)}).add(pair{atanh.hi.times(2), atanh.lo.times(2)})
	return exactSum(sum.hi, sum.lo)
}

func pow(x, y num) num {
	a := x.abs()
	var magnitude num
	if x.dtype() == ir.F32 {
		magnitude = exp(log(a.as(ir.F64)).mul(y.as(ir.F64))).as(ir.F32)
	} else {
		l := fineLog(a)
		t := pair{logOf(a, l.hi), l.lo}.mul(pair{y, y.c(0)})
		k, r := reduceExp(clampExp(t.hi))
		magnitude = scaledExp(k, r.add(t.hi.abs().below(750).choose(t.lo, x.c(0))))
	}
	isWhole := func(v num) num { return v.op(ir.Eq, v.round()) }
	whole := isWhole(y)
	result := whole.and(isWhole(y.times(0.5)).op(ir.Not)).choose(magnitude.signed(x), magnitude)
	result = x.below(0).and(x.finite()).and(whole.op(ir.Not)).choose(x.c(math.NaN()), result)
	return y.is(0).or(x.is(1)).or(a.is(1).and(y.abs().is(math.Inf(1)))).choose(x.c(1), result)
}
