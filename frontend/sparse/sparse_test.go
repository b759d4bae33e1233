package sparse_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/testkit"
)

// spread returns a matrix in full.
func spread(m sparse.Matrix, rows, columns aot.Size) aot.Array {
	return m.Value.Graph().Zeros(m.Value.DType(), rows, columns).AddAt(m.Value, m.Row, m.Col)
}

// chain has a band, a dense row and a dense column.
func chain(x aot.Array) aot.Array {
	n := x.Dim(0)
	band := x.Pad(0, 1, 0).Slice(0, 0, n).Sin().Mul(x).Mul(x.Slice(0, 0, 1).Sum())
	return aot.Concat(0, band, x.Square().Sum().Reshape(1))
}

func energy(x aot.Array) aot.Array { return chain(x).Sum() }

func TestMatchesDense(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) (got, want []aot.Array) {
		n := x.Dim(0)
		return []aot.Array{
			spread(sparse.Jacobian(x, chain), n.Add(1), n), spread(sparse.HessianPattern(x, energy).Hessian(x, energy), n, n),
		}, []aot.Array{aot.Jacobian(x, chain), aot.Hessian(x, energy).Tril(0)}
	})
	p.Archs = nil
	for _, n := range []int{1, 2, 20} {
		out := p.Run(testkit.Random(1, n))
		testkit.Expect(t, out[:2], testkit.Args(out[2:])...)
	}
}
