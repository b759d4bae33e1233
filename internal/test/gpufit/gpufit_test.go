package gpufit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ptx/sim"
)

func vector(n int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, n)} }

func TestASampleCountsWhatAWholeRunDoes(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[n] scale:f32", func(x, scale aot.Array) aot.Array { return x.Mul(scale) })
	args := []gpufit.Array{gpufit.Random(1, 200_003), gpufit.Scalar(2)}
	sample, whole := gpufit.Record(t, p, args...).Total(), gpufit.RecordWhole(t, p, args...).Total()
	for _, pair := range [][2]int64{
		{sample.Instructions, whole.Instructions}, {sample.Sectors, whole.Sectors}, {sample.Widest.Busy(), whole.Widest.Busy()},
		{whole.NeededSectors - whole.Widest.Warps, 2 * 200_003 * 4 / 32}, // each warp also reads the status
		{int64(sample.Waits), 1},
	} {
		if math.Abs(float64(pair[0])/float64(pair[1])-1) > 0.05 {
			t.Errorf("got %d, want %d; the sample is %+v, and the whole %+v", pair[0], pair[1], sample, whole)
		}
	}
}

func TestPrograms(t *testing.T) {
	gather := func(x, at aot.Array) aot.Array { return x.At(at) }
	indexed := func(n int) []gpufit.Array { return append(vector(n), gpufit.Indices(2, n, n)) }
	// Each step needs the sum of the one before, so the host runs the loop.
	steps := func(x aot.Array, n aot.Dim) aot.Array {
		return aot.For(n, x, func(_, x aot.Array) aot.Array { return x.Sub(x.Mean()).Sin() })
	}
	stepped := func(n int) []gpufit.Array { return append(vector(1<<20), gpufit.Size(n)) }
	for _, test := range []struct {
		name    string
		program *testkit.Program
		gpufit.Case
		want []gpufit.Rule
	}{
		{"elementwise", testkit.Trace(t, "x:f32[n]", aot.Array.Neg), gpufit.Case{Size: 64 << 20, Args: vector}, nil},
		{"too small", testkit.Trace(t, "x:f32[n]", aot.Array.Neg), gpufit.Case{Size: 1000, Args: vector}, []gpufit.Rule{gpufit.Wide}},
		{"a recurrence", testkit.Trace(t, "x:f32[n]", func(x aot.Array) aot.Array {
			return aot.For(x.Dim(0), x.At(0), func(i, h aot.Array) aot.Array { return h.Mul(h).Mul(0.1).Add(x.At(i)) })
		}), gpufit.Case{Size: 2000, Args: vector}, []gpufit.Rule{gpufit.Wide, gpufit.Parallel}},
		{"a gather", testkit.Trace(t, "x:f32[n] at:i32[n]", gather), gpufit.Case{Size: 1 << 20, Args: indexed}, []gpufit.Rule{gpufit.Coalesced}},
		{"a gather that says so", testkit.Trace(t, "x:f32[n] at:i32[n]", gather),
			gpufit.Case{Size: 1 << 20, Args: indexed, Scattered: func(n int) int { return n }}, nil},
		{"a loop", testkit.Trace(t, "x:f32[m] n", steps), gpufit.Case{Size: 4, Args: stepped}, []gpufit.Rule{gpufit.FewLaunches}},
		{"a loop that says so", testkit.Trace(t, "x:f32[m] n", steps), gpufit.Case{Size: 4, Args: stepped, Growth: gpufit.PerStep}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			v := gpufit.Judge(t, test.program, test.Case)
			t.Log(v)
			if got := slices.Compact(ir.Map(v.Faults, func(f gpufit.Fault) gpufit.Rule { return f.Rule })); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOnlyASampleGoesOnAfterAFailedCheck(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[n] at:i32", func(x, at aot.Array) aot.Array { return x.Mul(x.At(at)) })
	args := []gpufit.Array{gpufit.Random(1, 1<<20), gpufit.Scalar(1 << 20)}
	if _, err := gpufit.RecordCode(t.Context(), p.Export, p.GPU().Code, sim.Unchecked, args); err == nil {
		t.Error("a whole run took an index that is out of range")
	}
	if launches := gpufit.Record(t, p, args...); launches.Total().Widest.Busy() < 32_768 {
		t.Errorf("the product was not run:%v", launches)
	}
}
