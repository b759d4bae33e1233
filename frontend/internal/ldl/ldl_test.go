package ldl

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

// TestTraced solves with one plan, for a matrix by itself and then for a batch.
func TestTraced(t *testing.T) {
	program := testkit.Trace(t, "row:i64[e] col:i64[e] values:f64[e] diagonal:f64[n] b:f64[n] scales:f64[k]",
		func(row, col, values, diagonal, b, scales aot.Array) (d, x, batch aot.Array) {
			plan := Analyse(b.Dim(0), row, col)
			factors := plan.Factor(values, diagonal)
			return factors.D, plan.Solve(factors, b), aot.Vmap(scales, func(scale aot.Array) aot.Array {
				return plan.Solve(plan.Factor(values.Mul(scale), diagonal.Mul(scale)), b).Mul(scale)
			})
		})
	scales := []float64{1, -2, 3}
	for _, m := range []*matrix{grid(6, 5), scattered(1, 9, 20, 2), arrowhead(5, 0), arrowhead(1, 0), ofSize(0)} {
		x := wave(len(m.diagonal))
		b, _ := m.times(x)
		_, d := analyse(m).factor(m)
		testkit.Expect(t, program.Run(m.row, m.col, m.values, m.diagonal, b, scales), d, x, slices.Repeat([][]float64{x}, len(scales)))
	}
	singular := program.Run([]int{1}, []int{0}, []float64{2}, []float64{1, 4}, []float64{1, 1}, scales)
	if d := testkit.Floats(singular[0]); !slices.Contains(d, 0) {
		t.Errorf("a singular matrix has the pivots %v", d)
	}
}
