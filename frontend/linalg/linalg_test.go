package linalg_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
)

type array = aot.Array

// TestIdentities runs each function on batches of several sizes, and checks that what
// defines its result holds, and goes on holding as the matrix moves.
func TestIdentities(t *testing.T) {
	eye := func(a array) array { return a.Graph().Eye(a.DType(), a.Dim(0)) }
	positive := func(a array) array { return a.Dot(a.Transpose()).Add(eye(a)) }
	for name, residual := range map[string]func(a array) array{
		"Cholesky": func(a array) array {
			l := linalg.Cholesky(positive(a)).Tril(0)
			return l.Dot(l.Transpose()).Sub(positive(a))
		},
		"SolveLower": func(a array) array {
			return positive(a).Tril(0).Dot(linalg.SolveLower(positive(a), a)).Sub(a)
		},
		"Inverse": func(a array) array { return a.Dot(linalg.Inverse(a)).Sub(eye(a)) },
		"Det and LogDet": func(a array) array {
			sign, logarithm := linalg.LogDet(a.Transpose())
			return linalg.Det(a).Div(logarithm.Exp()).Sub(sign)
		},
		"QR": func(a array) array {
			tall := aot.Concat(0, a, a.Square())
			q, r := linalg.QR(tall)
			return aot.Concat(0, q.Dot(r.Triu(0)).Sub(tall), q.Transpose().Dot(q).Sub(eye(a)))
		},
		"ConjugateGradients": func(a array) array {
			m := positive(a)
			return m.Dot(linalg.ConjugateGradients(m.Dot, a.Sum(0), linalg.CGSettings{})).Sub(a.Sum(0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "as:f64[b,n,n]", func(as array) (array, array) {
				return aot.ValueAndGrad(as, func(as array) array { return aot.Vmap(as, residual).Expm1().Sum() })
			})
			for _, n := range []int{0, 1, 2, 19} {
				got, err := p.Native(testkit.Variants()-1, testkit.Random(uint64(n), 3, n, n))
				if err != nil {
					t.Fatal(err)
				}
				for _, x := range append(testkit.Floats(got[0]), testkit.Floats(got[1])...) {
					if !(math.Abs(x) < 1e-9) {
						t.Fatalf("n = %d: got %v, want 0", n, x)
					}
				}
			}
		})
	}
}

func TestMatricesThatDoNotQualify(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "a:f64[n,n]", func(a array) []array {
		sign, logarithm := linalg.LogDet(a)
		unsolved := linalg.ConjugateGradients(a.Dot, a.Diagonal(), linalg.CGSettings{MaxIter: 1})
		return []array{sign, logarithm, linalg.Cholesky(a).IsNaN().Any(), linalg.Inverse(a).Abs().Lt(math.Inf(1)).All(), unsolved.IsNaN().All()}
	})
	testkit.Expect(t, p.Run([][]float64{{1, 2}, {2, 4}}), 0, math.Inf(-1), true, false, true)
	testkit.Expect(t, p.Run([][]float64{{0, 2}, {2, 1}}), -1, math.Log(4), true, true, true)
}

func TestAThirdDerivativeOfDetIsNeverAGuess(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64 a:f64[n,n]", func(x, a array) array {
		return aot.Grad(x, func(x array) array { return aot.Hessian(x, func(x array) array { return linalg.Det(a.Mul(x)) }) })
	})
	got, err := p.Interpret("simplified", 0, [][]float64{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}})
	if err != nil {
		t.Fatal(err)
	}
	if x := testkit.Floats(got[0])[0]; x != 6 && !math.IsNaN(x) {
		t.Errorf("got %v, want 6 or NaN", x)
	}
}

func TestTheHessianOfASingularDeterminant(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		return aot.Hessian(x, func(x array) array { return linalg.Det(x.Diag()) })
	})
	for _, c := range [][2]any{
		{[]int{0, 5, 0}, [][]int{{0, 0, 5}, {0, 0, 0}, {5, 0, 0}}},
		{[]int{2, 5, 0}, [][]int{{0, 0, 5}, {0, 0, 2}, {5, 2, 0}}},
		{[]int{0, 0, 0}, [][]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}},
	} {
		got, err := p.Native(0, c[0])
		if err != nil {
			t.Fatal(err)
		}
		testkit.Expect(t, got, c[1])
	}
}

func TestAWideMatrixIsRefusedByName(t *testing.T) {
	err := testkit.BuildError("a:f64[n,n+2] b:f64[n]", linalg.LeastSquares)
	if want := "LeastSquares: needs at least as many rows as columns"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
