package dist

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

// Poisson is the number of events that come independently. Set exactly one field.
type Poisson struct {
	Rate    aot.Operand // the mean, 0 or more
	LogRate aot.Operand // its logarithm, which may be -Inf
}

func (d Poisson) spec() spec {
	return specOf("Poisson", oneOf("Poisson", required("Rate", d.Rate), required("LogRate", d.LogRate)))
}

// rate returns both forms of the field that is set.
func (d Poisson) rate(given aot.Array) (rate, logRate, valid aot.Array) {
	if d.Rate != nil {
		return given, log(given), given.Ge(0)
	}
	return exp(given), given, isNumber(given)
}

// LogProb returns the logarithm of the probability of each x. That is -Inf for an infinite rate.
func (d Poisson) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(count("x", x)).logProbInF64(func(v []aot.Array) density {
		k := v[0]
		rate, logRate, valid := d.rate(v[1])
		slope := k.Sub(rate)
		if d.Rate != nil {
			slope = ratio(k, rate).Sub(1)
		}
		quick := times(k, logRate).Sub(rate).Sub(lgamma(k.Add(1)))
		return density{
			value:  refined(k.Gt(large), quick, func() aot.Array { return logGammaDensity(k.Add(1), rate, logRate, k.Sub(rate)) }),
			slopes: []aot.Array{noSlope, slope},
			valid:  valid, outside: isNoCount(k).Or(v[1].Eq(inf).And(isNumber(k))),
		}
	})
}

// Sample returns draws of any type that holds them. The rate must be finite.
func (d Poisson) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().discrete(key, dtype, shape)
	rate, _, valid := d.rate(s.fields[0])
	return s.poisson(key, valid, rate)
}

func (s sampler) poisson(key, valid, rate aot.Array) aot.Array {
	valid = valid.And(rate.Lt(inf))
	return s.whole(valid, drawPoisson(key, aot.Where(valid, rate, 0), s.shape))
}

// NegativeBinomial is the number of failures before success number N. It is also a count that varies more than a Poisson
// one: its variance is Mean + Mean²/N. Set N, and exactly one other field.
type NegativeBinomial struct {
	N       aot.Operand // positive, and need not be whole
	Prob    aot.Operand // the probability of a success: above 0, and at most 1
	Logit   aot.Operand // log(Prob/(1-Prob))
	Mean    aot.Operand // N(1-Prob)/Prob
	LogMean aot.Operand // its logarithm
}

func (d NegativeBinomial) spec() spec {
	const name = "NegativeBinomial"
	return specOf(name, field{name: "N", value: d.N, anyType: true},
		oneOf(name, required("Prob", d.Prob), required("Logit", d.Logit), required("Mean", d.Mean), required("LogMean", d.LogMean)))
}

// chance returns that of a success, from N and the other field that is set.
func (d NegativeBinomial) chance(r, given aot.Array) (c chance) {
	switch {
	case d.Prob != nil:
		c = chanceOfProb(given)
		c.valid = c.valid.And(given.Gt(0))
	case d.Logit != nil:
		c = chanceOfLogit(given)
		c.valid = given.Gt(-inf)
	case d.Mean != nil:
		unlikely := r.Lt(given)
		c = chanceOfOdds(unlikely, aot.Where(unlikely, r, given).Div(aot.Where(unlikely, given, r)), log(r).Sub(log(given)))
		c.valid = given.Ge(0).And(given.Lt(inf))
		c.excess = func(_, k aot.Array) aot.Array { return c.p.Mul(given.Sub(k)) }
		c.slope = func(_, k aot.Array) aot.Array { return c.p.Mul(ratio(k, given).Sub(1)) }
	default:
		c = chanceOfLogit(log(r).Sub(given))
		c.valid = given.Lt(inf)
		c.slope = func(r, k aot.Array) aot.Array { return c.excess(r, k).Neg() }
	}
	c.valid = c.valid.And(isPositive(r))
	return c
}

// LogProb returns the logarithm of the probability of each x.
func (d NegativeBinomial) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(count("x", x)).logProbInF64(func(v []aot.Array) density {
		k, r, c := v[0], v[1], d.chance(v[1], v[2])
		n, excess := k.Add(r), c.excess(r, k)
		quick := r.Mul(c.logP).Add(aot.Where(k.Eq(0), 0, k.Mul(c.logQ).Add(lgamma(n).Sub(lgamma(r))).Sub(lgamma(k.Add(1)))))
		byR := digammaRise(r, k, n).Add(c.logP)
		if d.Mean != nil || d.LogMean != nil {
			// The chance then moves with N. Near the Poisson limit, that cancels all but a part in N of the rest.
			u := excess.Div(r).Neg()
			direct := byR.Sub(u)
			byR = refined(r.Gt(large), direct, func() aot.Array {
				return aot.Where(u.Abs().Lt(0.5), log1pRest(u).Add(digammaRiseRest(r, k)), direct)
			})
		}
		return density{
			value: refined(n.Gt(large), quick, func() aot.Array {
				return aot.Where(k.Eq(0), quick, c.logSplit(n, r, excess.Sub(1), k.Add(1), excess.Neg()).Add(c.logP))
			}),
			slopes: []aot.Array{noSlope, byR, c.slope(r, k)},
			valid:  c.valid, outside: isNoCount(k),
		}
	})
}

// Sample returns draws of any type that holds them.
func (d NegativeBinomial) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().discrete(key, dtype, shape)
	r, c := s.fields[0], d.chance(s.fields[0], s.fields[1])
	logRate := logGamma(random.Fold(key, 0), r, s.shape).Add(c.logQ.Sub(c.logP))
	return s.poisson(random.Fold(key, 1), c.valid, logRate.Exp())
}
