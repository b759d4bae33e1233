package ptx_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A sample's first launch reads real keys, and a pass does much the same whatever it reads.
func TestSortsAreFit(t *testing.T) {
	for _, c := range []struct {
		name, dtype string
		size        int
		shape       func(size int) []int
		launches    int
	}{
		{"rows of 3", "f32", 1_000_000, func(n int) []int { return []int{n, 3} }, 2},
		{"rows of 1000", "f64", 2000, func(n int) []int { return []int{n, 1000} }, 2},
		{"a million", "f64", 1_000_000, func(n int) []int { return []int{1, n} }, 2 * 10},
		{"2^26", "f32", 1 << 24, func(n int) []int { return []int{1, n} }, 2 * 14},
		{"a few long rows", "f32", 11_000, func(n int) []int { return []int{3, n} }, 2 * 6},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.launches > 2 {
				testkit.Long(t)
			}
			t.Parallel()
			p := testkit.Trace(t, "x:"+c.dtype+"[b,n]", sortRows)
			got := gpufit.Check(t, p, gpufit.Case{Size: c.size, Args: func(n int) []gpufit.Array {
				return []gpufit.Array{gpufit.Random(1, c.shape(n)...)}
			}})
			if len(got) > c.launches {
				t.Errorf("want at most %d launches for a Sort and an ArgSort", c.launches)
			}
		})
	}
}

func TestScattersAreFit(t *testing.T) {
	padded := func(i float64) float64 { return max(0, 2*i-10_000) } // half are 0
	for _, c := range []struct {
		name                 string
		fn                   ir.Fn
		rows, width, entries int
		index                func(float64) float64
		launches             int
		whole                bool
	}{
		{"two bins", ir.Add, 2, 1, 1 << 24, nil, 2, false},
		{"a thousand bins", ir.Max, 1000, 1, 100_000, nil, 2, false},
		{"a few wide rows", ir.Add, 10, 4096, 16, nil, 1, false},
		{"more wide rows", ir.Add, 10, 4096, 200, nil, 3, true},
		{"an embedding with padding", ir.Add, 10_000, 64, 33_000, padded, 12, true},
		{"scalars", ir.Add, 20_000, 1, 40_000, nil, 11, true},
		{"scalars that are set", ir.NoFn, 20_000, 1, 40_000, nil, 9, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.whole {
				testkit.Long(t)
			}
			t.Parallel()
			p := unchecked(t, "x:f32[n,d] updates:f32[m,d] i:i64[m]", c.fn, setRows)
			args := func(m int) []gpufit.Array {
				indices := gpufit.Indices(3, c.rows, m)
				if c.index != nil {
					indices = indices.Map(c.index)
				}
				return []gpufit.Array{gpufit.Random(1, c.rows, c.width), gpufit.Random(2, m, c.width), indices}
			}
			got := gpufit.Check(t, p, gpufit.Case{Size: c.entries, Larger: 2 * c.entries, Whole: c.whole, Args: args})
			if len(got) > 1+c.launches {
				t.Errorf("want at most %d launches after the copy", c.launches)
			}
		})
	}
}

func TestDistinctIndicesNeedNoKernelOfTheirOwn(t *testing.T) {
	t.Parallel()
	p := unchecked(t, "x:f32[b,n] labels:i64[b]", ir.Add, func(x, labels aot.Array) []aot.Array {
		g := x.Graph()
		return []aot.Array{
			x.Set(1, g.Iota(aot.I64, x.Dim(0)), labels),
			x.Set(1, g.Iota(aot.I64, x.Dim(0).Div(2)).Mul(2).Add(labels.At(0))),
			aot.Grad(x, func(x aot.Array) aot.Array { return x.TakeAlong(1, labels.Unsqueeze(1)).Square().Sum() }),
		}
	})
	launches := gpufit.Record(t, p, gpufit.Random(1, 100_000, 10), gpufit.Indices(2, 10, 100_000))
	// A table or a sort would take another number of launches for these few rows.
	if few := gpufit.Record(t, p, gpufit.Random(1, 500, 10), gpufit.Indices(2, 10, 500)); len(launches) != len(few) {
		t.Errorf("there is a kernel that sorts, or has a table:%v%v", launches, few)
	}
	if len(launches.Where(func(l gpufit.Launch) bool { return l.Longest > 5000 })) > 0 {
		t.Errorf("some warp makes many updates:%v", launches)
	}
}

func TestAScatterInALoopCostsOnlyItsUpdates(t *testing.T) {
	t.Parallel()
	p := unchecked(t, "x:f32[n] i:i64[t,m]", ir.Add, func(x, i aot.Array) aot.Array {
		x, _ = aot.Scan(x, i, func(x, i aot.Array) (aot.Array, aot.None) { return x.Set(1, i), aot.None{} })
		return x
	})
	for _, m := range []int{5, 500} {
		step := func(n int) int64 {
			total := func(steps int) int64 {
				return gpufit.RecordWhole(t, p, gpufit.Random(1, n), gpufit.Indices(2, 20_000, steps, m)).Total().Instructions
			}
			return total(2) - total(1)
		}
		if small, large := step(20_000), step(200_000); small <= 0 || large != small {
			t.Errorf("a step of %d updates takes %d instructions, and %d in a longer array", m, small, large)
		}
	}
}
