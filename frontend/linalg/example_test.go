package linalg_test

import (
	"fmt"
	"log"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/linalg"
)

func ExampleSolve() {
	values, err := aottest.Run(func(g *aot.Graph) []aot.Array {
		a, b := g.Const([][]float64{{2, 1}, {4, 3}}), g.Const([]float64{4, 10})
		first := func(b aot.Array) aot.Array { return linalg.Solve(a, b).At(0) }
		return []aot.Array{linalg.Solve(a, b), aot.Grad(b, first)}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("x:", values[0])
	fmt.Println("gradient of x[0] by b:", values[1])
	// Output:
	// x: [1 2]
	// gradient of x[0] by b: [1.5 -0.5]
}

func ExampleEigh() {
	results, err := aottest.Run(func(g *aot.Graph) []aot.Array {
		values, vectors := linalg.Eigh(g.Const([][]float64{{34, 12}, {12, 41}}))
		return []aot.Array{values, vectors.Transpose().At(0)}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("values: %.1f\nfirst vector: %.1f\n", results[0].Data, results[1].Data)
	// Output:
	// values: [25.0 50.0]
	// first vector: [0.8 -0.6]
}

func ExampleSVD() {
	results, err := aottest.Run(func(g *aot.Graph) []aot.Array {
		u, s, _ := linalg.SVD(g.Const([][]float64{{3, 2, 2}, {2, 3, -2}}))
		return []aot.Array{s, u.Transpose().At(0)}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("values: %.1f\nfirst left vector: %.3f\n", results[0].Data, results[1].Data)
	// Output:
	// values: [5.0 3.0]
	// first left vector: [0.707 0.707]
}
