package suite

import (
	"math/rand/v2"
	"slices"

	"github.com/aotc/aotc/runtime/tensor"
)

type float interface{ float32 | float64 }

func seeded() *rand.Rand { return rand.New(rand.NewPCG(3, 4)) }

func uniform[T float](rng *rand.Rand, low, high float64, n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(low + (high-low)*rng.Float64())
	}
	return data
}

func matrix[T float](rows, cols int, data []T) tensor.Matrix[T] {
	return tensor.Matrix[T]{Rows: rows, Cols: cols, Data: data}
}

// randomMatrix has no negative elements, so that sums of products do not cancel.
func randomMatrix[T float](rng *rand.Rand, rows, cols int) tensor.Matrix[T] {
	return matrix(rows, cols, uniform[T](rng, 0, 1, rows*cols))
}

// widen joins arrays into one, to be compared.
func widen[T float | int32 | int64](parts ...[]T) (all []float64) {
	for _, part := range parts {
		for _, x := range part {
			all = append(all, float64(x))
		}
	}
	return all
}

// patterns makes arrays that repeat, so that JAX can be sent the period alone.
type patterns struct {
	rng     *rand.Rand
	Periods [][]float32 `json:"patterns"`
}

func newPatterns() *patterns { return &patterns{seeded(), [][]float32{}} }

func (p *patterns) array(n int) []float32 {
	const prime = 10007
	period := uniform[float32](p.rng, 0.9, 1.1, min(n, prime))
	p.Periods = append(p.Periods, period)
	return slices.Repeat(period, (n+prime-1)/prime)[:n]
}
