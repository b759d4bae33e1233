package sparse_test

import (
	"fmt"
	"log"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/sparse"
)

func ExampleJacobian() {
	values, err := aottest.Run(func(g *aot.Graph) sparse.Matrix {
		return sparse.Jacobian(g.Const([]float64{1, 2, 3, 4}), func(x aot.Array) aot.Array {
			return x.Slice(0, 0, 3).Mul(x.Slice(0, 1, 4))
		})
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rows:   ", values[0])
	fmt.Println("columns:", values[1])
	fmt.Println("values: ", values[2])
	// Output:
	// rows:    [0 0 1 1 2 2]
	// columns: [0 1 1 2 2 3]
	// values:  [2 1 3 2 4 3]
}
