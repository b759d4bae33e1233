// Package kept has a large constant of each width.
package kept

import "github.com/aotc/aotc/frontend/aot"

// Lookup returns whether i is odd, its half and its square, each from a table.
//
//aotc:export i:i64
func Lookup(g *aot.Graph, i aot.Array) (odd, half, square aot.Array) {
	const n = 300
	odds, halves, squares := make([]bool, n), make([]float32, n), make([]int64, n)
	for k := range n {
		odds[k], halves[k], squares[k] = k%2 == 1, float32(k)/2, int64(k*k)
	}
	return g.Const(odds).At(i), g.Const(halves).At(i), g.Const(squares).At(i)
}
