package ptx_test

import (
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// edges are sizes on both sides of a warp, and one that takes several.
var edges = []int{0, 1, 31, 33, 257}

func expectInterpreted(t *testing.T, p *testkit.Program, tolerance float64, args ...any) {
	t.Helper()
	got, want := p.BesideGPU(t, passes.Simplified, args...)
	for i := range want {
		if err := testkit.Compare(got[i], want[i], tolerance); err != nil {
			t.Errorf("%s, result %d: %v", p.Name, i, err)
		}
	}
}

// expectNoSpills asks nothing in the quick tests, which assemble nothing.
func expectNoSpills(t *testing.T, p *testkit.Program) {
	t.Helper()
	for i, assembly := range p.Assemblies() {
		for name, usage := range assembly.Kernels {
			if usage.SpillBytes > 0 {
				t.Errorf("%s spills %d bytes on %s", name, usage.SpillBytes, p.Archs[i])
			}
		}
	}
}

func TestTheFivePrograms(t *testing.T) {
	t.Parallel()
	five, random := testkit.Package(t, "../examples/five"), testkit.Random
	for _, n := range edges {
		kinds := ir.Map(ir.Range(0, n), func(i int) int { return i % 3 % 2 })
		expectInterpreted(t, five["Hessian"], 1e-6, random(1, 1, n))
		expectInterpreted(t, five["ScanGrad"], 1e-5, random(1, 3, n), random(2, 3, n), random(3, 4, 3, n))
		expectInterpreted(t, five["ScanGrad"], 1e-5, random(1, 2, 2), random(2, 2, 2), random(3, n, 2, 2))
		expectInterpreted(t, five["Pick"], 0, n%2, random(1, n), random(2, n))
		expectInterpreted(t, five["PickEach"], 0, kinds, random(1, n, 33), random(2, n, 33))
		expectInterpreted(t, five["Fit"], 1e-9, random(1, n), 2.5)

		calls := 0
		five["Refactor"].Host = func(_ int, _, out []testkit.Value) error {
			calls++
			out[0].Data[0] = ir.F64.FromInt(int64(calls / (n + 1) * 7))
			return nil
		}
		got, err := five["Refactor"].OnGPU()
		if err != nil || calls != n+1 {
			t.Fatalf("got %d callbacks for %d, and the error %v", calls, n+1, err)
		}
		testkit.Expect(t, got, 7)
	}
}
