package posteriors

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
)

// ChainCount is the number of chains in a run.
const ChainCount = 4

// Chains is a run of the sampler.
type Chains struct {
	Quantities aot.Array `aot:"f64[chains,draws,quantities]"`
	Gradients  aot.Array `aot:"i64"` // of all the chains, in the warm-up too
}

// sample runs the chains with NUTS's defaults. As in Stan, each free number starts anywhere from -2 to 2.
// The model gives the log density of a tree of them, and the quantities to report.
func sample[X any](seed aot.Array, like X, model func(X) (aot.Array, []aot.Array)) Chains {
	flat, unravel := aot.Ravel(like)
	all := aot.Vmap(random.Split(random.NewKey(seed.Graph(), seed), ChainCount), func(key aot.Array) Chains {
		start := unravel(random.Uniform(random.Fold(key, 0), aot.F64, flat.Dim(0)).Mul(4).Sub(2))
		chain := mcmc.NUTS(random.Fold(key, 1), start, mcmc.Settings{}, func(x X) aot.Array {
			logDensity, _ := model(x)
			return logDensity
		})
		return Chains{Gradients: chain.Gradients, Quantities: aot.Vmap(chain.Draws, func(x X) aot.Array {
			_, quantities := model(x)
			row, _ := aot.Ravel(quantities)
			return row
		})}
	})
	return Chains{all.Quantities, all.Gradients.Sum()}
}

// LeastESS returns the least bulk effective size of any quantity.
//
//aotc:export draws:f64[chains,draws,quantities]
func LeastESS(draws aot.Array) aot.Array { return mcmc.ESS(draws).Min() }
