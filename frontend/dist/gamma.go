package dist

import "github.com/aotc/aotc/frontend/aot"

// Exponential is the distribution of the wait for an event that comes at a steady rate.
type Exponential struct {
	Rate aot.Operand // positive, and 1 over the mean; nil means 1
}

func (d Exponential) spec() spec { return specOf("Exponential", optional("Rate", d.Rate, 1)) }

// LogProb returns the logarithm of the density at each x.
func (d Exponential) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProb(func(v []aot.Array) density {
		x, rate := v[0], v[1]
		return density{
			value:  log(rate).Sub(rate.Mul(x)),
			slopes: []aot.Array{onlyIf(isNumber(x), rate.Neg()), aot.Div(1, rate).Sub(x)},
			valid:  isPositive(rate), outside: x.Lt(0).Or(x.Eq(inf)),
		}
	})
}

// Sample returns draws of a float type.
func (d Exponential) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	return s.positive(isPositive(s.fields[0]), uniform(key, s.shape).Log().Neg().Div(s.fields[0]))
}

// Gamma is the gamma distribution, whose mean is Shape/Rate.
type Gamma struct {
	Shape aot.Operand // positive
	Rate  aot.Operand // positive, and 1 over SciPy's scale; nil means 1
}

func (d Gamma) spec() spec {
	return specOf("Gamma", required("Shape", d.Shape), optional("Rate", d.Rate, 1))
}

// LogProb returns the logarithm of the density at each x.
func (d Gamma) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProbInF64(func(v []aot.Array) density {
		x, shape, rate := v[0], v[1], v[2]
		power, logX, logRate := shape.Sub(1), log(x), log(rate)
		quick := times(power, logX).Sub(rate.Mul(x)).Add(shape.Mul(logRate).Sub(lgamma(shape)))
		return density{
			value: refined(shape.Gt(large), quick, func() aot.Array {
				return logGammaDensity(shape, rate.Mul(x), logRate.Add(logX), minusProduct(shape, rate, x).Sub(1)).Add(logRate)
			}),
			slopes: []aot.Array{ratio(power, x).Sub(rate), logX.Add(logRate.Sub(shape.Digamma())), shape.Div(rate).Sub(x)},
			valid:  isPositive(shape).And(isPositive(rate)), outside: x.Lt(0).Or(x.Eq(inf)),
		}
	})
}

// Sample returns draws of a float type.
func (d Gamma) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	a, rate := s.fields[0], s.fields[1]
	t := logGammaRatio(key, a, s.shape)
	// Adding the logarithms costs a few digits, so it is kept for where exp(t) alone would underflow.
	tiny := t.Lt(-700)
	x := aot.Where(tiny, t.Add(log(a).Sub(log(rate))), t).Exp().Mul(aot.Where(tiny, 1, a.Div(rate)))
	return s.positive(isPositive(a).And(isPositive(rate)), x)
}
