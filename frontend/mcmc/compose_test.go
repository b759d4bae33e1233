package mcmc_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// Each of these draws from a normal density whose mean is 1, in a roundabout way.
func TestNUTSComposes(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	s := mcmc.Settings{Warmup: 200, Draws: 2500}
	twice := func(x array, logDensity func(array) array) array {
		return aot.Vmap(random.Split(keyFor(x), 2), func(key array) array { return mcmc.NUTS(key, x, s, logDensity).Draws })
	}
	for name, f := range map[string]func(x array) array{
		"an adaptive solve in the density": func(x array) array {
			return twice(x, func(rate array) array {
				times := x.Graph().Iota(aot.F64, 2)
				growth := ode.DormandPrince(func(_, y array) array { return y.Mul(rate) }, x.OnesLike(), times, ode.Settings{})
				return standardNormal(growth.Y.At(1).Log().Sub(1))
			})
		},
		"a factorisation, a call and a large constant": func(x array) array {
			ones := x.Graph().Const(slices.Repeat(vector{1}, 5000))
			return twice(x, func(x array) array {
				logs := aot.Call(x, func(x array) array { return linalg.Cholesky(x.Mul(2).Exp().Diag()).Diagonal().Log() })
				return standardNormal(logs.Unsqueeze(1).Sub(ones)).Div(5000)
			})
		},
		"many short chains, in a Vmap of a Vmap": func(x array) array {
			return aot.Vmap(random.Split(keyFor(x), 50), func(key array) array {
				return aot.Vmap(random.Split(key, 100), func(key array) array {
					short := mcmc.Settings{Warmup: 30, Draws: 1, MaxDepth: 4}
					return mcmc.NUTS(key, x, short, func(x array) array { return standardNormal(x.Sub(1)) }).Draws
				})
			})
		},
		"a draw at each step of a loop": func(x array) array {
			_, draws := aot.Scan(x, random.Split(keyFor(x), 5000), func(x, key array) (array, array) {
				x = mcmc.NUTS(key, x, mcmc.Settings{Warmup: 10, Draws: 1}, func(x array) array { return standardNormal(x.Sub(1)) }).Draws.At(0)
				return x, x
			})
			return draws
		},
	} {
		t.Run(name, func(t *testing.T) {
			draws := testkit.Floats(run(t, testkit.Trace(t, "x:f64[2]", f), vector{0, 0})[0])
			wantMean(t, "the mean", draws, 1, 0.03)
			wantMean(t, "the variance", ir.Map(draws, func(x float64) float64 { return (x - 1) * (x - 1) }), 1, 0.04)
		})
	}
}
