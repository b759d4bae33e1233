package ode_test

import (
	"fmt"
	"log"
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/ode"
)

// This follows a mass on a spring for half a period.
func ExampleDormandPrince() {
	type state struct{ position, velocity aot.Array }
	spring := func(_ aot.Array, s state) state { return state{s.velocity, s.position.Neg()} }
	values, err := aottest.Run(func(g *aot.Graph) aot.Array {
		times := g.Iota(aot.F64, 4).Mul(math.Pi / 3)
		return ode.DormandPrince(spring, state{g.Const(1.0), g.Const(0.0)}, times, ode.Settings{}).Y.position
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", values[0].Data)
	// Output: [1.0000 0.5000 -0.5000 -1.0000]
}

// This drops a ball from a height of 5, and finds how its height at a later time depends on its bounce.
func ExampleSolve() {
	type state struct{ height, velocity aot.Array }
	values, err := aottest.Run(func(g *aot.Graph) [2]aot.Array {
		height, slope := aot.ValueAndGrad(g.Const(0.8), func(kept aot.Array) aot.Array {
			return ode.Solve(ode.Problem[state]{
				Slope: func(_ aot.Array, s state) state { return state{s.velocity, g.Const(-10.0)} },
				Event: func(_ aot.Array, s state) aot.Array { return s.height },
				Jump:  func(_ aot.Array, s state) state { return state{s.height, s.velocity.Mul(kept).Neg()} },
			}, state{g.Const(5.0), g.Const(0.0)}, g.Const([]float64{0, 2}), ode.Settings{}).Y.height.At(1)
		})
		return [2]aot.Array{height, slope}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f %.4f\n", values[0].Data, values[1].Data)
	// Output: [3.0000] [10.0000]
}
