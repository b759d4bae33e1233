package linalg_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// Solvers look for a NaN to learn that a factorisation has failed, so a kernel must give one wherever its definition does.
func TestAKernelFailsOnAnInfinityAsItsDefinitionDoes(t *testing.T) {
	t.Parallel()
	names := []string{"Cholesky", "Solve", "QR", "Eigh", "SVD"}
	p := testkit.Trace(t, "a:f64[n,n]", func(a aot.Array) []aot.Array {
		_, r := linalg.QR(a)
		values, _ := linalg.Eigh(a)
		_, singular, _ := linalg.SVD(a)
		return []aot.Array{linalg.Cholesky(a), linalg.Solve(a, a.At(0).OnesLike().Unsqueeze(1)), r, values.Unsqueeze(0), singular.Unsqueeze(0)}
	})
	fails := func(x testkit.Value) bool { return slices.ContainsFunc(testkit.Floats(x), math.IsNaN) }
	for _, n := range []int{2, 35} {
		for _, at := range [][2]int{{0, 0}, {n - 1, n - 1}, {n - 1, 0}} {
			a := testkit.Random(1, n, n)
			for i := range n {
				a.Data[i*n+i] = ir.F64.FromInt(int64(n))
			}
			a.Data[at[0]*n+at[1]] = ir.F64.FromFloat(math.Inf(1))
			want, err := p.Interpret(passes.Expanded, a)
			if err != nil {
				t.Fatal(err)
			}
			got, err := p.Native(testkit.Variants()-1, a)
			if err != nil {
				t.Fatal(err)
			}
			for i, name := range names {
				if fails(got[i]) != fails(want[i]) {
					t.Errorf("%s of size %d, with an infinity at %v: the kernel fails: %t, and the definition: %t", name, n, at, fails(got[i]), fails(want[i]))
				}
			}
		}
	}
}
