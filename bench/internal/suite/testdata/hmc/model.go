// Package model is a hierarchical model of grouped measurements, and a sampler for its posterior. The benchmarks
// of compile time build it with the release too, so it uses neither dist nor mcmc.
//
//	y[i]     ~ Normal(theta[group[i]], sigma)
//	theta[j] ~ Normal(mu, tau)
//	mu       ~ Normal(0, 5)
//	tau      ~ HalfNormal(5), and sigma likewise
package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

const priorScale = 5

// Data are measurements, and the group that each belongs to.
type Data struct {
	Y     aot.Array `aot:"f64[n]"`
	Group aot.Array `aot:"i64[n]"`
}

// Params are the model's unknowns.
type Params struct{ Mu, Tau, Sigma, Theta aot.Array }

// A position is Params as the sampler sees them: with no bounds, and with theta as
// mu + tau z, which takes the funnel out of the posterior.
type position struct{ mu, logTau, logSigma, z aot.Array }

func (q position) params() Params {
	tau := q.logTau.Exp()
	return Params{q.mu, tau, q.logSigma.Exp(), q.z.Mul(tau).Add(q.mu)}
}

// logDensity is that of the posterior, but for a constant.
func (q position) logDensity(data Data) aot.Array {
	normal := func(x aot.Array, scale aot.Operand) aot.Array { return x.Div(scale).Square().Sum().Mul(-0.5) }
	p := q.params()
	prior := normal(p.Mu, priorScale).Add(normal(p.Tau, priorScale)).Add(normal(p.Sigma, priorScale)).Add(normal(q.z, 1))
	likelihood := normal(data.Y.Sub(p.Theta.At(data.Group)), p.Sigma).Sub(q.logSigma.Mul(data.Y.Dim(0)))
	return prior.Add(likelihood).Add(q.logTau).Add(q.logSigma) // the last two are for the change of variables
}

// Sample runs chains from scattered starts. Each result has a row for each chain, and
// in it an entry for each draw. Accept is the chance with which that move was accepted.
//
//aotc:export seed:i64
func Sample(data Data, seed aot.Array, groups, chains, warmup, draws aot.Dim) (params Params, accept aot.Array) {
	g := seed.Graph()
	aot.Assert(g.Full(aot.I64, warmup).Ge(100), "tuning needs a warm-up of at least 100 moves")
	zero := g.Zeros(aot.F64)
	like, unravel := aot.Ravel(position{zero, zero, zero, g.Zeros(aot.F64, groups)})
	logDensity := func(q aot.Array) aot.Array { return unravel(q).logDensity(data) }
	all := aot.Vmap(random.Split(random.NewKey(g, seed), chains), func(key aot.Array) draw {
		start := random.Normal(random.Fold(key, 0), aot.F64, like.Shape()...)
		return chain(random.Fold(key, 1), logDensity, start, warmup, draws)
	})
	return aot.Vmap(all.q, func(qs aot.Array) Params {
		return aot.Vmap(qs, func(q aot.Array) Params { return unravel(q).params() })
	}), all.accept
}
