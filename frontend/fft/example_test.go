package fft_test

import (
	"fmt"
	"log"
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/fft"
)

func ExampleReal() {
	results, err := aottest.Run(func(g *aot.Graph) []aot.Array {
		const n = 10
		wave := g.Iota(aot.F64, n).Mul(3 * 2 * math.Pi / n).Sin() // three cycles
		terms := fft.Real(wave.Add(2))
		return []aot.Array{terms.Re.Square().Add(terms.Im.Square()).Sqrt().Div(n)}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", results[0].Data)
	// Output: [2.0 0.0 0.0 0.5 0.0 0.0]
}
