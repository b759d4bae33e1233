package dist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/random"
)

// A standardised x is its distance z from a location, in units of a scale. It and the rest are NaN unless the scale is positive and finite.
type standardised struct{ z, perScale, logScale aot.Array }

// standardise divides only once for each scale. A subnormal one is first made normal, as its inverse would overflow.
func standardise(x, loc, scale aot.Array) standardised {
	subnormal := scale.Lt(common.ByPrecision(scale, 0x1p-126, 0x1p-1022))
	boost := aot.Where(isPositive(scale), aot.Where(subnormal, 0x1p54, scale.Graph().Ones(scale.DType())), math.NaN())
	inverse := aot.Div(1, scale.Mul(boost))
	return standardised{x.Sub(loc).Mul(boost).Mul(inverse), inverse.Mul(boost), log(scale)}
}

// Normal is the Gaussian distribution.
type Normal struct {
	Mean  aot.Operand // nil means 0
	Scale aot.Operand // the standard deviation, which is positive; nil means 1
}

func (d Normal) spec() spec {
	return specOf("Normal", optional("Mean", d.Mean, 0), optional("Scale", d.Scale, 1))
}

// LogProb returns the logarithm of the density at each x.
func (d Normal) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProb(func(v []aot.Array) density { return normalDensity(v[0], v[1], v[2]) })
}

func normalDensity(x, mean, scale aot.Array) density {
	s := standardise(x, mean, scale)
	byMean := s.z.Mul(s.perScale)
	return density{
		value:  s.z.Mul(-0.5).Mul(s.z).Sub(s.logScale.Add(logRootTwoPi)),
		slopes: []aot.Array{byMean.Neg(), byMean, s.z.Square().Sub(1).Mul(s.perScale)},
	}
}

// Sample returns draws of a float type.
func (d Normal) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	return s.placed(random.Normal(key, dtype, s.shape...), s.fields[0].As(dtype), s.fields[1].As(dtype))
}

// LogNormal is the distribution of a positive x whose logarithm is normal.
type LogNormal struct {
	Mu    aot.Operand // the mean of log x; nil means 0
	Sigma aot.Operand // the standard deviation of log x, which is positive; nil means 1
}

func (d LogNormal) spec() spec {
	return specOf("LogNormal", optional("Mu", d.Mu, 0), optional("Sigma", d.Sigma, 1))
}

// LogProb returns the logarithm of the density at each x.
func (d LogNormal) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProb(func(v []aot.Array) density {
		x, mu, sigma := v[0], v[1], v[2]
		ofLog := normalDensity(log(x), mu, sigma)
		return density{
			value:  ofLog.value.Sub(log(x)),
			slopes: []aot.Array{ofLog.slopes[0].Sub(1).Div(x), ofLog.slopes[1], ofLog.slopes[2]},
			valid:  isNumber(mu).And(isPositive(sigma)), outside: x.Le(0).Or(x.Eq(inf)),
		}
	})
}

// Sample returns draws of a float type.
func (d LogNormal) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	mu, sigma := s.fields[0], s.fields[1]
	return s.positive(isPlacing(mu, sigma), random.Normal(key, aot.F64, s.shape...).Mul(sigma).Add(mu).Exp())
}

// Laplace is the double exponential distribution, whose density falls as exp(-|x-Loc|/Scale).
type Laplace struct {
	Loc   aot.Operand // nil means 0
	Scale aot.Operand // positive; nil means 1
}

func (d Laplace) spec() spec {
	return specOf("Laplace", optional("Loc", d.Loc, 0), optional("Scale", d.Scale, 1))
}

// LogProb returns the logarithm of the density at each x. Its slope at Loc is 0.
func (d Laplace) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProb(func(v []aot.Array) density {
		s := standardise(v[0], v[1], v[2])
		byLoc := v[0].Sub(v[1]).Sign().Mul(s.perScale)
		return density{
			value:  s.z.Abs().Add(s.logScale.Add(math.Ln2)).Neg(),
			slopes: []aot.Array{byLoc.Neg(), byLoc, s.z.Abs().Sub(1).Mul(s.perScale)},
		}
	})
}

// Sample returns draws of a float type.
func (d Laplace) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	u := uniform(key, s.shape).Mul(2).Sub(1)
	return s.placed(u.Abs().Neg().Log1p().Mul(u.Sign()), s.fields[0], s.fields[1])
}
