package linalg_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func interpret(t *testing.T, signature string, f any, args ...any) []testkit.Value {
	t.Helper()
	got, err := testkit.Trace(t, signature, f).Interpret(passes.Expanded, args...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// The matrix has the values 1, 1 and 4, and the last has a vector of equal elements.
func TestDerivativesWhereValuesRepeat(t *testing.T) {
	a := [][]float64{{2, 1, 1}, {1, 2, 1}, {1, 1, 2}}
	for name, spectrum := range map[string]func(a array) (values, vectors array){
		"Eigh": linalg.Eigh,
		"SVD": func(a array) (values, vectors array) {
			u, s, _ := linalg.SVD(a)
			return s.Reverse(0), u.Reverse(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			squares := func(a array) array { values, _ := spectrum(a); return values.Square().Sum().Div(2) }
			element := func(j int) func(array) array {
				return func(a array) array { _, vectors := spectrum(a); return vectors.At(0, j) }
			}
			got := interpret(t, "a:f64[n,n]", func(a array) []array {
				corner := a.ZerosLike().Set(1, 0, 0)
				_, forward := aot.JVP(a, corner, element(2))
				second := aot.HVP(a, corner, squares)
				return []array{
					aot.Grad(a, squares), forward, aot.Grad(a, element(2)).At(0, 0),
					aot.Grad(a, element(0)).IsNaN().Any(), second.IsNaN().Or(second.Sub(corner).Abs().Lt(1e-12)).All(),
				}
			}, a)
			slope := 2 / (9 * math.Sqrt(3))
			testkit.Expect(t, got, a, slope, slope, true, true)
		})
	}
}
