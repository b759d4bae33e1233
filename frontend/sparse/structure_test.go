package sparse_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func TestWhatCountsAsStructure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		f    func(x, index aot.Array) aot.Array
		want []any
	}{
		"both sides of a Where that sizes decide": {
			func(x, index aot.Array) aot.Array {
				return aot.Where(x.Graph().Iota(aot.I64, 3).Eq(0), x.At(index), x.Mul(2))
			},
			[]any{[]int{0, 1, 1, 0, 2}, []int{0, 0, 1, 2, 2}, []float64{0, 0, 2, 1, 2}},
		},
		"rows that indices choose": {
			func(x, index aot.Array) aot.Array { return x.At(index.Nonzero()).Square() },
			[]any{[]int{0, 1}, []int{0, 2}, []float64{-2, 6}},
		},
		"rows that x chooses": {
			func(x, _ aot.Array) aot.Array { return x.At(x.Gt(0).Nonzero()).Square() },
			[]any{[]int{0, 1, 0, 1, 0, 1}, []int{0, 0, 1, 1, 2, 2}, []float64{0, 0, 4, 0, 0, 6}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[3] index:i64[3]", func(x, index aot.Array) sparse.Matrix {
				return sparse.Jacobian(x, func(x aot.Array) aot.Array { return c.f(x, index) })
			})
			got, err := p.Interpret(passes.Simplified, []float64{-1, 2, 3}, []int{2, 0, 2})
			if err != nil {
				t.Fatal(err)
			}
			testkit.Expect(t, got, c.want...)
		})
	}
}

// The sizes of the colouring's arrays are formulas of these, and each access to them must be proved in bounds.
func TestSizesMayBeFormulas(t *testing.T) {
	t.Parallel()
	products := func(x aot.Array) aot.Array { return x.Slice(0, 1, x.Dim(0)).Mul(x.Slice(0, 0, x.Dim(0).Sub(1))) }
	for name, f := range map[string]func(x aot.Array) sparse.Matrix{
		"fewer rows": func(x aot.Array) sparse.Matrix { return sparse.Jacobian(x, products) },
		"fewer columns": func(x aot.Array) sparse.Matrix {
			return sparse.Hessian(products(products(x)), func(x aot.Array) aot.Array { return products(x).Sum() })
		},
	} {
		if err := testkit.BuildError("x:f64[n]", f); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
