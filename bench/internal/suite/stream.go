package suite

import (
	"math"

	"github.com/aotc/aotc/runtime/tensor"
)

// A stream counts the numbers that it has given. Each is a hash of the count, as in library_peer.py.
type stream uint64

// next returns a number from 0 up to 1.
func (s *stream) next() float64 {
	*s++
	x := uint64(*s) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xbf58476d1ce4e5b9
	return float64(x>>11) * 0x1p-53
}

// draw returns n numbers from -scale to scale.
func draw[T float](s *stream, scale float64, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T((2*s.next() - 1) * scale)
	}
	return x
}

func drawMatrix[T float](s *stream, scale float64, rows, cols int) tensor.Matrix[T] {
	return matrix(rows, cols, draw[T](s, scale, rows*cols))
}

func (s *stream) dense(scale float64, shape ...int) tensor.Dense[float32] {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.Dense[float32]{Shape: shape, Data: draw[float32](s, scale, n)}
}

// indices returns n integers from 0 up to limit.
func (s *stream) indices(limit, n int) []int32 {
	x := make([]int32, n)
	for i := range x {
		x[i] = int32(s.next() * float64(limit))
	}
	return x
}

type layer = struct {
	W tensor.Matrix[float32]
	B []float32
}

// layers returns a layer for each pair of sizes.
func (s *stream) layers(sizes ...int) (p []layer) {
	for i := 0; i < len(sizes); i += 2 {
		in, out := sizes[i], sizes[i+1]
		p = append(p, layer{drawMatrix[float32](s, 2/math.Sqrt(float64(in)), in, out), draw[float32](s, 0.1, out)})
	}
	return p
}

// lattice returns side³ points near those of a cubic grid.
func (s *stream) lattice(side int) tensor.Matrix[float64] {
	x := drawMatrix[float64](s, 0.1, side*side*side, 3)
	for i := range x.Rows {
		for axis, at := range [3]int{i / side / side, i / side % side, i % side} {
			x.Data[3*i+axis] += 1.2 * float64(at)
		}
	}
	return x
}

// definite returns count n×n matrices, whose heavy diagonals make their symmetric parts positive definite.
func (s *stream) definite(count, n int) []float64 {
	x := draw[float64](s, 1, count*n*n)
	for row := range count * n {
		x[row*n+row%n] += float64(n)
	}
	return x
}
