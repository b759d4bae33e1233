// Package model is a hierarchical model of grouped measurements, and the sampling of its posterior.
//
//	y[i]     ~ Normal(theta[group[i]], sigma)
//	theta[j] ~ Normal(mu, tau)
//	mu       ~ Normal(0, 5)
//	tau      ~ HalfNormal(5), and sigma likewise
package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
)

//go:generate go tool aotc build

// Data are measurements, and the group that each belongs to.
type Data struct {
	Y     aot.Array `aot:"f64[n]"`
	Group aot.Array `aot:"i64[n]"`
}

// unknowns are the parameters as the sampler sees them: with no bounds, and with theta as
// mu + tau z, which takes the funnel out of the posterior.
type unknowns struct{ mu, freeTau, freeSigma, z aot.Array }

// params returns the model's own parameters, and the log-Jacobian of the change to them.
func (u unknowns) params() (tau, sigma, theta, logJacobian aot.Array) {
	tau, forTau := dist.Positive(u.freeTau)
	sigma, forSigma := dist.Positive(u.freeSigma)
	return tau, sigma, u.z.Mul(tau).Add(u.mu), forTau.Add(forSigma)
}

// logDensity is that of the posterior, but for a constant.
func (data Data) logDensity(u unknowns) aot.Array {
	tau, sigma, theta, logJacobian := u.params()
	wide := dist.Normal{Scale: 5}
	prior := wide.LogProb(u.mu).Add(wide.LogProb(tau)).Add(wide.LogProb(sigma)).Add(dist.Normal{}.LogProb(u.z).Sum())
	return prior.Add(logJacobian).Add(dist.Normal{Mean: theta.At(data.Group), Scale: sigma}.LogProb(data.Y).Sum())
}

// Chains has a row for each chain, and in it an entry for each draw.
type Chains struct {
	// Params are mu, tau, sigma and then each theta.
	Params    aot.Array `aot:"f64[chains,draws,groups+3]"`
	Divergent aot.Array `aot:"bool[chains,draws]"`
}

// Sample runs chains from scattered starts. It tells the host whenever one of them has got further.
//
//aotc:export seed:i64 targetAccept:f64
func Sample(data Data, seed, targetAccept aot.Array, groups, chains, warmup, draws aot.Dim) (posterior Chains) {
	g := seed.Graph()
	settings := mcmc.Settings{
		Warmup: warmup, Draws: draws, TargetAccept: targetAccept,
		Progress: func(done, _ aot.Array) { aot.Callback("Progress", done, aot.None{}) },
	}
	zero := g.Zeros(aot.F64)
	like, unravel := aot.Ravel(unknowns{zero, zero, zero, g.Zeros(aot.F64, groups)})
	return aot.Vmap(random.Split(random.NewKey(g, seed), chains), func(key aot.Array) Chains {
		start := dist.Uniform{Low: -2, High: 2}.Sample(random.Fold(key, 0), aot.F64, like.Dim(0))
		chain := mcmc.NUTS(random.Fold(key, 1), unravel(start), settings, data.logDensity)
		return Chains{Divergent: chain.Divergent, Params: aot.Vmap(chain.Draws, func(u unknowns) aot.Array {
			tau, sigma, theta, _ := u.params()
			return aot.Concat(0, aot.Stack(0, u.mu, tau, sigma), theta)
		})}
	})
}

// Diagnose says for each parameter whether the chains agree, and how many independent draws they are worth.
//
//aotc:export params:f64[chains,draws,k]
func Diagnose(params aot.Array) (rHat, ess aot.Array) { return mcmc.RHat(params), mcmc.ESS(params) }
