package ptx_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// An elimination is a function of a matrix and its right sides.
type elimination struct {
	name  string
	apply func(a, b aot.Array) aot.Array
	// launches is the number that a batch of small matrices takes, if it is only the kernel's.
	launches int
	waive    map[gpufit.Rule]string
}

func eliminations() []elimination {
	return []elimination{
		{name: "Cholesky", launches: 1, apply: func(a, _ aot.Array) aot.Array { return linalg.Cholesky(a) }},
		{name: "SolveLower", launches: 1, apply: linalg.SolveLower},
		{name: "SolveUpper", launches: 1, apply: func(a, b aot.Array) aot.Array { return linalg.SolveUpper(a.Transpose(), b) }},
		{name: "tangent", apply: func(a, _ aot.Array) aot.Array {
			_, change := aot.JVP(a, a, linalg.Cholesky)
			return change
		}},
		{name: "cotangent", apply: func(a, _ aot.Array) aot.Array {
			_, pullback := aot.VJP(a, linalg.Cholesky)
			return pullback(a)
		}},
		{name: "Solve", apply: linalg.Solve, waive: map[gpufit.Rule]string{gpufit.Parallel: "one block searches each column for its pivot"}},
	}
}

func (f elimination) mapped(t *testing.T, dtype ir.DType) *testkit.Program {
	return testkit.Trace(t, strings.ReplaceAll("a:T[k,n,n] b:T[k,n,r]", "T", dtype.String()), func(a, b aot.Array) aot.Array {
		return aot.Vmap([2]aot.Array{a, b}, func(x [2]aot.Array) aot.Array { return f.apply(x[0], x[1]) })
	})
}

func systems(k, n, r int) []gpufit.Array {
	return []gpufit.Array{gpufit.Definite(1, k, n, n), gpufit.Random(2, k, n, r)}
}

func TestABatchOfSmallEliminationsIsOneLaunch(t *testing.T) {
	for _, f := range eliminations() {
		if f.launches == 0 {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			p := f.mapped(t, ir.F32)
			p.Archs = p.Archs[:1]
			for _, size := range [][3]int{{1_000_000, 3, 1}, {1100, 9, 9}, {5000, 31, 2}, {1000, 64, 40}} {
				launches := gpufit.Check(t, p, gpufit.Case{Size: size[0], Args: func(k int) []gpufit.Array { return systems(k, size[1], size[2]) }})
				if len(launches) != f.launches {
					t.Errorf("%v: got %d launches", size, len(launches))
				}
			}
		})
	}
}

func TestEliminationsAreFit(t *testing.T) {
	testkit.Long(t)
	for _, f := range eliminations() {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			p := f.mapped(t, ir.F64)
			for _, size := range [][3]int{{20_000, 6, 1}, {1000, 50, 3}, {300, 101, 1}} {
				t.Run(fmt.Sprint(size), func(t *testing.T) {
					gpufit.Check(t, p, gpufit.Case{Size: size[0], Args: func(k int) []gpufit.Array { return systems(k, size[1], size[2]) }})
				})
			}
			for _, r := range []int{1, 2000} {
				t.Run(fmt.Sprint("large, by ", r), func(t *testing.T) {
					gpufit.Check(t, p, gpufit.Case{Size: 1500, Growth: gpufit.PerBlock, Waive: f.waive, Args: func(n int) []gpufit.Array { return systems(1, n, r) }})
				})
			}
		})
	}
}
