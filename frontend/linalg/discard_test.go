package linalg_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
)

// expectFirstDiscarded drops the first row of f's result, which is NaN. The first two derivatives must be those of dropping it from x.
func expectFirstDiscarded(t *testing.T, signature string, x any, f func(array) array) {
	rest := func(x array) array { return x.Slice(0, 1, x.Dim(0)) }
	derivatives := func(f func(array) array) []testkit.Value {
		return interpret(t, signature, func(x array) [3]array {
			loss := func(x array) array { return f(x).Sin().Sum() }
			slope := func(x array) array { return aot.Grad(x, loss).Sin().Sum() }
			return [3]array{aot.Grad(x, loss), aot.HVP(x, x.OnesLike(), loss), aot.Grad(x, slope)}
		}, x)
	}
	want := derivatives(func(x array) array { return f(rest(x)) })
	testkit.Expect(t, derivatives(func(x array) array { return rest(f(x)) }), want[0], want[1], want[2])
}

func TestADiscardedMatrixHasNoDerivative(t *testing.T) {
	batch := [][][]float64{{{math.NaN(), 1}, {1, 3}}, {{2, 1}, {0.5, 3}}}
	for name, f := range map[string]func(array) array{
		"Inverse":    linalg.Inverse,
		"Cholesky":   linalg.Cholesky,
		"SolveLower": func(a array) array { return linalg.SolveLower(a, a.At(1)) },
		"LogDet":     func(a array) array { _, logarithm := linalg.LogDet(a); return logarithm },
		"QR":         func(a array) array { _, r := linalg.QR(a); return r },
		"Eigh":       func(a array) array { _, vectors := linalg.Eigh(a); return vectors },
		"SVD":        func(a array) array { u, _, _ := linalg.SVD(a); return u },
		"a Vmap":     func(a array) array { return aot.Vmap(a, func(row array) array { return linalg.SolveUpper(a, row) }) },
		"CustomVJP": func(a array) array {
			return aot.CustomVJP(a, array.Square, func(x, _, dy array) array { return x.Mul(dy).Mul(2) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectFirstDiscarded(t, "as:f64[b,n,n]", batch, func(as array) array { return aot.Vmap(as, f) })
		})
	}
}

func TestADiscardedRightSideHasNoDerivative(t *testing.T) {
	rows := [][]float64{{math.NaN(), 1}, {2, 1}, {0.5, 3}}
	expectFirstDiscarded(t, "x:f64[r,2]", rows, func(x array) array {
		a := x.Slice(0, x.Dim(0).Sub(2), x.Dim(0))
		return linalg.Solve(a, x.Square().Transpose()).Transpose()
	})
}
