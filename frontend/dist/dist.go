// Package dist holds probability distributions, and the maps from free numbers to constrained ones.
//
// A distribution is a struct of operands, which broadcast with each other and with x:
//
//	dist.Normal{Mean: mu, Scale: 1}.LogProb(y).Sum()
package dist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// floats returns operands as arrays of the first float type among them, or else of F64.
func floats(operands ...aot.Operand) []aot.Array {
	g, t := common.Tracer.GraphOf(operands...), aot.F64
	for _, x := range operands {
		if a, ok := x.(aot.Array); ok && a.DType() == aot.F32 {
			t = aot.F32
		}
	}
	all := make([]aot.Array, len(operands))
	for i, x := range operands {
		all[i] = common.Setting(g, t, x, nil)
	}
	return all
}

func or(x, otherwise aot.Operand) aot.Operand {
	if x == nil {
		return otherwise
	}
	return x
}

func within(support, logProb aot.Array) aot.Array { return aot.Where(support, logProb, math.Inf(-1)) }

// Normal is the Gaussian distribution. Scale is its standard deviation.
type Normal struct{ Mean, Scale aot.Operand }

// LogProb returns the logarithm of the density at each x.
func (d Normal) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Mean, 0), or(d.Scale, 1))
	return v[0].Sub(v[1]).Mul(aot.Div(1, v[2])).Square().Mul(-0.5).Sub(v[2].Log().Add(math.Log(2*math.Pi) / 2))
}

// LogNormal is the distribution of exp(y), where y is normal with mean Mu and standard deviation Sigma.
type LogNormal struct{ Mu, Sigma aot.Operand }

// LogProb returns the logarithm of the density at each x.
func (d LogNormal) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Mu, 0), or(d.Sigma, 1))
	return within(v[0].Gt(0), Normal{v[1], v[2]}.LogProb(v[0].Log()).Sub(v[0].Log()))
}

// Cauchy is the Cauchy distribution.
type Cauchy struct{ Loc, Scale aot.Operand }

// LogProb returns the logarithm of the density at each x.
func (d Cauchy) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Loc, 0), or(d.Scale, 1))
	return v[0].Sub(v[1]).Div(v[2]).Square().Log1p().Add(v[2].Log().Add(math.Log(math.Pi))).Neg()
}

// StudentT is Student's t distribution, with DF degrees of freedom.
type StudentT struct{ DF, Loc, Scale aot.Operand }

// LogProb returns the logarithm of the density at each x.
func (d StudentT) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Loc, 0), or(d.Scale, 1), d.DF)
	half := v[3].Mul(0.5)
	peak := half.Add(0.5).Lgamma().Sub(half.Lgamma()).Sub(v[3].Mul(math.Pi).Sqrt().Mul(v[2]).Log())
	return peak.Sub(v[0].Sub(v[1]).Div(v[2]).Square().Div(v[3]).Log1p().Mul(half.Add(0.5)))
}

// Exponential is the exponential distribution, whose mean is 1/Rate.
type Exponential struct{ Rate aot.Operand }

// LogProb returns the logarithm of the density at each x.
func (d Exponential) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Rate, 1))
	return within(v[0].Ge(0), v[1].Log().Sub(v[0].Mul(v[1])))
}

// Gamma is the gamma distribution, whose mean is Shape/Rate.
type Gamma struct{ Shape, Rate aot.Operand }

// LogProb returns the logarithm of the density at each x.
func (d Gamma) LogProb(x aot.Operand) aot.Array {
	v := floats(x, d.Shape, or(d.Rate, 1))
	return within(v[0].Gt(0), v[1].Sub(1).Mul(v[0].Log()).Sub(v[0].Mul(v[2])).Add(v[1].Mul(v[2].Log()).Sub(v[1].Lgamma())))
}

// Poisson is the Poisson distribution. Set Rate or its logarithm, LogRate.
type Poisson struct{ Rate, LogRate aot.Operand }

// LogProb returns the logarithm of the probability of each x.
func (d Poisson) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Rate, d.LogRate))
	rate, log := v[1], v[1].Log()
	if d.Rate == nil {
		rate, log = v[1].Exp(), v[1]
	}
	return within(v[0].Ge(0), v[0].Mul(log).Sub(rate).Sub(v[0].Add(1).Lgamma()))
}

// Bernoulli is 1 with probability Prob, and otherwise 0. Set Prob or its log-odds, Logit.
type Bernoulli struct{ Prob, Logit aot.Operand }

// LogProb returns the logarithm of the probability of each x.
func (d Bernoulli) LogProb(x aot.Operand) aot.Array {
	v := floats(x, or(d.Prob, d.Logit))
	if d.Prob == nil {
		return aot.Where(v[0].Eq(1), v[1].Neg(), v[1]).Softplus().Neg()
	}
	return aot.Where(v[0].Eq(1), v[1].Log(), v[1].Neg().Log1p())
}

// Binomial counts the successes in N trials. Set Prob or its log-odds, Logit.
type Binomial struct{ N, Prob, Logit aot.Operand }

// LogProb returns the logarithm of the probability of each x.
func (d Binomial) LogProb(x aot.Operand) aot.Array {
	v := floats(x, d.N, or(d.Prob, d.Logit))
	k, rest := v[0], v[1].Sub(v[0])
	p, q := v[2].Log(), v[2].Neg().Log1p()
	if d.Prob == nil {
		p, q = v[2].Neg().Softplus().Neg(), v[2].Softplus().Neg()
	}
	return v[1].Add(1).Lgamma().Sub(k.Add(1).Lgamma()).Sub(rest.Add(1).Lgamma()).Add(k.Mul(p)).Add(rest.Mul(q))
}

// Positive maps free numbers to positive ones. The log-Jacobian has an element for each.
func Positive(free aot.Array) (x, logJacobian aot.Array) { return free.Exp(), free }

// PositiveInverse returns the free numbers that [Positive] maps to x.
func PositiveInverse(x aot.Array) aot.Array { return x.Log() }

// Bounded maps free numbers to ones between low and high. The log-Jacobian has an element for each.
func Bounded(free aot.Array, low, high aot.Operand) (x, logJacobian aot.Array) {
	v := floats(free, low, high)
	width := v[2].Sub(v[1])
	return v[1].Add(width.Mul(free.Sigmoid())), width.Log().Add(free).Sub(free.Softplus().Mul(2))
}

// BoundedInverse returns the free numbers that [Bounded] maps to x.
func BoundedInverse(x aot.Array, low, high aot.Operand) aot.Array {
	return x.Sub(low).Log().Sub(aot.Sub(high, x).Log())
}
