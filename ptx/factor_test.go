package ptx_test

import (
	"cmp"
	"slices"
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
	alone bool // it is one kernel's work, with no ops around it
	waive map[gpufit.Rule]string
}

func eliminations() []elimination {
	return []elimination{
		{name: "Cholesky", alone: true, apply: func(a, _ aot.Array) aot.Array { return linalg.Cholesky(a) }},
		{name: "SolveLower", alone: true, apply: linalg.SolveLower},
		{name: "SolveUpper", alone: true, apply: func(a, b aot.Array) aot.Array { return linalg.SolveUpper(a.Transpose(), b) }},
		{name: "tangent", apply: func(a, _ aot.Array) aot.Array {
			_, change := aot.JVP(a, a, linalg.Cholesky)
			return change
		}},
		{name: "cotangent", apply: func(a, _ aot.Array) aot.Array {
			_, pullback := aot.VJP(a, linalg.Cholesky)
			return pullback(a)
		}},
		{name: "LU", waive: map[gpufit.Rule]string{gpufit.Parallel: "one block searches each column for its pivot"}, apply: func(a, _ aot.Array) aot.Array {
			_, logarithm := linalg.LogDet(a)
			return logarithm
		}},
	}
}

// mapEliminations returns the program for a batch of k systems.
func mapEliminations(t *testing.T, dtype ir.DType, all ...elimination) *testkit.Program {
	return testkit.Trace(t, strings.ReplaceAll("a:T[k,n,n] b:T[k,n,r]", "T", dtype.String()), func(a, b aot.Array) []aot.Array {
		return aot.Vmap([2]aot.Array{a, b}, func(x [2]aot.Array) []aot.Array {
			return ir.Map(all, func(e elimination) aot.Array { return e.apply(x[0], x[1]) })
		})
	})
}

func systems(k, n, r int) []gpufit.Array {
	return []gpufit.Array{gpufit.Definite(1, k, n, n), gpufit.Random(2, k, n, r)}
}

func TestBatchedEliminationsAreFit(t *testing.T) {
	for _, e := range eliminations() {
		t.Run(e.name, func(t *testing.T) {
			dtype := ir.F32 // whose short rows waste more of a sector
			if e.name == "tangent" {
				dtype = ir.F64 // in f32, the nests that transpose its operand waste too much at some sizes
			}
			if !e.alone {
				testkit.Long(t)
			}
			t.Parallel()
			p := mapEliminations(t, dtype, e)
			p.Archs = nil
			for _, size := range [][3]int{{1_000_000, 3, 1}, {1100, 9, 9}, {1000, 64, 40}, {5000, 31, 2}, {300, 101, 1}}[:testkit.Amount(3, 5)] {
				launches := gpufit.Check(t, p, gpufit.Case{Size: size[0], Args: func(k int) []gpufit.Array { return systems(k, size[1], size[2]) }})
				if e.alone && size[1] <= 64 && len(launches) != 1 {
					t.Errorf("%v: got %d launches, want 1", size, len(launches))
				}
			}
		})
	}
}

func TestLargeEliminationsAreFit(t *testing.T) {
	testkit.Long(t)
	for _, e := range eliminations() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			p := mapEliminations(t, ir.F64, e)
			p.Archs = nil
			sides := 1
			if e.name == "SolveLower" {
				sides = 2000
			}
			gpufit.Check(t, p, gpufit.Case{Size: 1100, Growth: gpufit.PerBlock, Waive: e.waive, Args: func(n int) []gpufit.Array { return systems(1, n, sides) }})
		})
	}
}

// One program has them all, so that ptxas sees each kernel that they share once. Registers are scarcest in f64.
func TestEliminationsDoNotSpill(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	expectNoSpills(t, mapEliminations(t, ir.F64, eliminations()...))
}

func TestAMappedLoopOfEliminationsIsOneKernel(t *testing.T) {
	for _, c := range []struct {
		rows string
		n, k int
	}{{"3", 3, 40_000}, {"n", 6, 1100}} { // a thread for each loop, and a warp
		t.Run(c.rows, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, strings.ReplaceAll("a:f64[k,N,N] b:f64[k,N,1]", "N", c.rows), func(a, b aot.Array) aot.Array {
				return aot.Vmap([2]aot.Array{a, b}, func(x [2]aot.Array) aot.Array {
					fixed := linalg.Cholesky(x[0]) // which is not batched for being outside the loop
					return aot.For(10, x[1], func(_, y aot.Array) aot.Array {
						return linalg.SolveLower(linalg.Cholesky(x[0].Add(y.Mul(y.Transpose()))), linalg.SolveLower(fixed, y)).Cos()
					})
				})
			})
			p.Archs = nil
			args := gpufit.Values(p.Export, systems(33, c.n, 1))
			expectInterpreted(t, p, 1e-11, args[0], args[1])
			if launches := gpufit.Check(t, p, gpufit.Case{Size: c.k, Args: func(k int) []gpufit.Array { return systems(k, c.n, 1) }}); len(launches) > 3 {
				t.Errorf("got %d launches, want at most 3", len(launches))
			}
		})
	}
}

// Det has a loop over the pivots, which must not leave each matrix to one warp.
func TestMappedDeterminantsAreBatched(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "a:f32[k,n,n]", func(a aot.Array) aot.Array { return aot.Vmap(a, linalg.Det) })
	p.Archs = nil
	launches := gpufit.Record(t, p, gpufit.Definite(1, 500, 64, 64))
	most := slices.MaxFunc(launches, func(a, b gpufit.Launch) int { return cmp.Compare(a.Instructions, b.Instructions) })
	if most.Busy() < 32_768 {
		t.Errorf("the work is on too few threads:%v", launches)
	}
}
