package nn_test

import (
	"fmt"
	"log"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/nn"
)

func Example() {
	results, err := aottest.Run(func(g *aot.Graph) []aot.Array {
		x := g.Const([]float64{1, 4, 2, 2, 7, 8}).Reshape(1, -1, 1) // a batch of one, with one channel
		rises := nn.Conv(x, g.Const([]float64{-1, 1}).Reshape(2, 1, 1), nn.Window{Same: true})
		steepest := nn.MaxPool(rises, []int{2}, nn.Window{Stride: []int{2}})
		return []aot.Array{rises.Reshape(-1), steepest.Reshape(-1)}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0], results[1])
	// Output: [3 -2 0 5 1 -8] [3 5 1]
}
