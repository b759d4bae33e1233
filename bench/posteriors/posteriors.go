// Package posteriors samples four posteriors of posteriordb. Each is the model of the same name in bench/stan.
package posteriors

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/linalg"
)

//go:generate go tool aotc build

// EightSchools is a hierarchy of effects, each measured with a known error. Its quantities are the effects, their mean and their spread.
//
//aotc:export seed:u64 y:f64[j] sigma:f64[j]
func EightSchools(g *aot.Graph, seed, y, sigma aot.Array) Chains {
	type free struct{ z, mu, tau aot.Array }
	like := free{y, g.Zeros(aot.F64), g.Zeros(aot.F64)}
	return sample(seed, like, func(p free) (aot.Array, []aot.Array) {
		tau, jacobian := dist.Positive(p.tau)
		theta := p.mu.Add(tau.Mul(p.z))
		return total(
			jacobian,
			dist.Normal{Mean: 0, Scale: 1}.LogProb(p.z),
			dist.Normal{Mean: 0, Scale: 5}.LogProb(p.mu),
			dist.Cauchy{Loc: 0, Scale: 5}.LogProb(tau),
			dist.Normal{Mean: theta, Scale: sigma}.LogProb(y),
		), []aot.Array{theta, p.mu, tau}
	})
}

// KidIQ is a linear regression. Its quantities are the intercept, the slope and the noise.
//
//aotc:export seed:u64 score:f64[n] iq:f64[n]
func KidIQ(g *aot.Graph, seed, score, iq aot.Array) Chains {
	type free struct{ beta, sigma aot.Array }
	like := free{g.Zeros(aot.F64, 2), g.Zeros(aot.F64)}
	return sample(seed, like, func(p free) (aot.Array, []aot.Array) {
		sigma, jacobian := dist.Positive(p.sigma)
		return total(
			jacobian,
			dist.Cauchy{Loc: 0, Scale: 2.5}.LogProb(sigma),
			dist.Normal{Mean: p.beta.At(0).Add(p.beta.At(1).Mul(iq)), Scale: sigma}.LogProb(score),
		), []aot.Array{p.beta, sigma}
	})
}

// GARCH is a series whose variance follows its last value and its last variance. Its quantities are the mean and the three weights.
//
//aotc:export seed:u64 y:f64[t] sigma1:f64
func GARCH(g *aot.Graph, seed, y, sigma1 aot.Array) Chains {
	type free struct{ mu, alpha0, alpha1, beta1 aot.Array }
	zero := g.Zeros(aot.F64)
	return sample(seed, free{zero, zero, zero, zero}, func(p free) (aot.Array, []aot.Array) {
		alpha0, jacobian0 := dist.Positive(p.alpha0)
		alpha1, jacobian1 := dist.Bounded(p.alpha1, 0, 1)
		beta1, jacobian2 := dist.Bounded(p.beta1, 0, aot.Sub(1, alpha1))
		_, variances := aot.Scan(sigma1.Square(), y, func(variance, y aot.Array) (aot.Array, aot.Array) {
			return alpha0.Add(alpha1.Mul(y.Sub(p.mu).Square())).Add(beta1.Mul(variance)), variance
		})
		return total(
			jacobian0, jacobian1, jacobian2,
			dist.Normal{Mean: p.mu, Scale: variances.Sqrt()}.LogProb(y),
		), []aot.Array{p.mu, alpha0, alpha1, beta1}
	})
}

// GPPoisson has counts whose log-rates are a Gaussian process. Its quantities are the process's length, its size and the log-rates.
//
//aotc:export seed:u64 x:f64[n] counts:i64[n]
func GPPoisson(g *aot.Graph, seed, x, counts aot.Array) Chains {
	type free struct{ rho, alpha, z aot.Array }
	like := free{g.Zeros(aot.F64), g.Zeros(aot.F64), x}
	return sample(seed, like, func(p free) (aot.Array, []aot.Array) {
		rho, jacobian0 := dist.Positive(p.rho)
		alpha, jacobian1 := dist.Positive(p.alpha)
		squaredGaps := x.Unsqueeze(1).Sub(x).Square()
		covariance := alpha.Square().Mul(squaredGaps.Div(rho.Square().Mul(-2)).Exp())
		f := linalg.Cholesky(covariance.Add(g.Eye(aot.F64, x.Dim(0)).Mul(1e-10))).Dot(p.z)
		return total(
			jacobian0, jacobian1,
			dist.Gamma{Shape: 25, Rate: 4}.LogProb(rho),
			dist.Normal{Mean: 0, Scale: 2}.LogProb(alpha),
			dist.Normal{Mean: 0, Scale: 1}.LogProb(p.z),
			dist.Poisson{LogRate: f}.LogProb(counts),
		), []aot.Array{rho, alpha, f}
	})
}

// total adds up all the elements of some terms.
func total(terms ...aot.Array) aot.Array {
	sum := terms[0].Sum()
	for _, term := range terms[1:] {
		sum = sum.Add(term.Sum())
	}
	return sum
}
