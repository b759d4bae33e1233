package dist

import "github.com/aotc/aotc/frontend/aot"

// Bernoulli is 1, or true, with some probability, and otherwise 0. Set exactly one field.
type Bernoulli struct {
	Prob  aot.Operand // from 0 to 1
	Logit aot.Operand // log(Prob/(1-Prob)), which may be infinite
}

func (d Bernoulli) spec() (spec, chanceForm) {
	f, form := probOrLogit("Bernoulli", d.Prob, d.Logit)
	return specOf("Bernoulli", f), form
}

// LogProb returns the logarithm of the probability of each x.
func (d Bernoulli) LogProb(x aot.Operand) aot.Array {
	s, form := d.spec()
	return s.at(count("x", x)).logProb(func(v []aot.Array) density {
		k, c := v[0], form(v[1])
		return density{
			value:  aot.Where(k.Eq(1), c.logP, c.logQ),
			slopes: []aot.Array{noSlope, c.slope(k, aot.Sub(1, k))},
			valid:  c.valid.And(isNumber(k)), outside: k.Ne(0).And(k.Ne(1)),
		}
	})
}

// Sample returns draws of any type.
func (d Bernoulli) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	spec, form := d.spec()
	s := spec.discrete(key, dtype, shape)
	c := form(s.fields[0])
	return s.whole(c.valid, uniform(key, s.shape).Lt(c.p).As(aot.F64))
}

// Binomial is the number of successes in N trials. Set exactly one of Prob and Logit.
type Binomial struct {
	N     aot.Operand // a whole number, 0 or more. No derivative is taken by it
	Prob  aot.Operand // the probability of a success, from 0 to 1
	Logit aot.Operand // log(Prob/(1-Prob)), which may be infinite
}

func (d Binomial) spec() (spec, chanceForm) {
	f, form := probOrLogit("Binomial", d.Prob, d.Logit)
	return specOf("Binomial", count("N", d.N), f), form
}

func isCount(n aot.Array) aot.Array { return isNoCount(n).Not().And(isNumber(n)) }

// LogProb returns the logarithm of the probability of each x.
func (d Binomial) LogProb(x aot.Operand) aot.Array {
	s, form := d.spec()
	return s.at(count("x", x)).logProbInF64(func(v []aot.Array) density {
		k, n, c := v[0], v[1], form(v[2])
		failures := n.Sub(k)
		oneWay := k.Eq(0).Or(failures.Eq(0))
		logWays := aot.Where(oneWay, 0, lgamma(n.Add(1)).Sub(lgamma(k.Add(1))).Sub(lgamma(failures.Add(1))))
		quick := times(k, c.logP).Add(times(failures, c.logQ)).Add(logWays)
		return density{
			value: refined(n.Gt(large), quick, func() aot.Array {
				return aot.Where(oneWay, quick, c.logBinomial(n, k, c.excess(k, failures)))
			}),
			slopes: []aot.Array{noSlope, noSlope, c.slope(k, failures)},
			valid:  c.valid.And(isCount(n)), outside: isNoCount(k).Or(k.Gt(n)),
		}
	})
}

// logBinomial is the log-probability of k successes in n trials, which are at least stirlingFrom. The excess is k-np.
func (c chance) logBinomial(n, k, excess aot.Array) aot.Array {
	return c.logSplit(n, k.Add(1), excess, n.Sub(k).Add(1), excess.Neg())
}

// Sample returns draws of any type that holds them.
func (d Binomial) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	spec, form := d.spec()
	s := spec.discrete(key, dtype, shape)
	n, c := s.fields[0], form(s.fields[1])
	valid := c.valid.And(isCount(n))
	rarer := drawBinomial(key, aot.Where(valid, n, 0), aot.Where(valid, aot.Minimum(c.p, c.q), 0), s.shape)
	return s.whole(valid, aot.Where(c.p.Le(c.q), rarer, n.Sub(rarer)))
}
