package mcmc_test

import (
	"fmt"
	"log"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
)

// This finds the mean of some measurements from two chains. It is interpreted, so they are short.
func ExampleNUTS() {
	values, err := aottest.Run(func(g *aot.Graph) [3]aot.Array {
		y := g.Const([]float64{9.5, 10.25, 9.75, 10.5})
		logDensity := func(mean aot.Array) aot.Array { return dist.Normal{Mean: mean, Scale: 0.5}.LogProb(y).Sum() }
		chains := aot.Vmap(random.Split(random.NewKey(g, 1), 2), func(key aot.Array) mcmc.Result[aot.Array] {
			return mcmc.NUTS(key, g.Const(0.0), mcmc.Settings{Warmup: 100, Draws: 100}, logDensity)
		})
		return [3]aot.Array{chains.Draws.Mean(), mcmc.RHat(chains.Draws), chains.Divergent.As(aot.I64).Sum()}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.0f, R-hat %.1f, %v divergent\n", values[0].Data[0], values[1].Data[0], values[2].Data[0])
	// Output: mean 10, R-hat 1.0, 0 divergent
}

// These two chains have not met.
func ExampleRHat() {
	values, err := aottest.Run(func(g *aot.Graph) aot.Array {
		return mcmc.RHat(g.Const([][]float64{{1, 3, 2, 4, 0, 2}, {7, 5, 8, 6, 9, 7}}))
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", values[0].Data[0])
	// Output: 1.64
}

// A chain that repeats each draw four times is worth about a quarter of its length.
func ExampleESS() {
	values, err := aottest.Run(func(g *aot.Graph) aot.Array {
		draws := random.Normal(random.NewKey(g, 1), aot.F64, 2, 64, 1)
		return mcmc.ESS(draws.BroadcastTo(2, 64, 4).Reshape(2, 256))
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f of 512\n", values[0].Data[0])
	// Output: 128 of 512
}
