package dist_test

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/random"
)

// The log-posterior of a rate, as a function of a free number.
func Example() {
	values, _ := aottest.Run(func(g *aot.Graph) [2]aot.Array {
		counts := g.Const([]int{3, 0, 4})
		value, slope := aot.ValueAndGrad(g.Const(0.0), func(free aot.Array) aot.Array {
			rate, logJacobian := dist.Positive(free)
			prior := dist.Gamma{Shape: 2, Rate: 1}.LogProb(rate)
			return dist.Poisson{Rate: rate}.LogProb(counts).Sum().Add(prior).Add(logJacobian)
		})
		return [2]aot.Array{value, slope}
	})
	fmt.Printf("%.4f %.4f\n", values[0].Data[0], values[1].Data[0])
	// Output: -8.9698 5.0000
}

// The mean of a gamma draw is its shape, so on average the draws move as fast as that does.
func ExampleGamma_Sample() {
	values, _ := aottest.Run(func(g *aot.Graph) aot.Array {
		return aot.Grad(g.Const(3.0), func(shape aot.Array) aot.Array {
			return dist.Gamma{Shape: shape}.Sample(random.NewKey(g, 1), aot.F64, 500).Mean()
		})
	})
	fmt.Printf("%.1f\n", values[0].Data[0])
	// Output: 1.0
}

func ExampleSimplex() {
	values, _ := aottest.Run(func(g *aot.Graph) aot.Array {
		shares, _ := dist.Simplex(g.Zeros(aot.F64, 3))
		return shares
	})
	fmt.Printf("%.2f\n", values[0].Data)
	// Output: [0.25 0.25 0.25 0.25]
}
