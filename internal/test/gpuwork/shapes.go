package gpuwork

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
)

// Shapes returns single operations, most at shapes for which a plain schedule would leave the card idle.
// A name's part after the slash says what is special about the shape.
func Shapes() []Work {
	sum := func(axes ...int) func(aot.Array) aot.Array {
		return func(x aot.Array) aot.Array { return x.Sum(axes...) }
	}
	wide := func(d *draw, s []int) arrays { return arrays{d.near(1, s[1], s[0])} }
	tall := func(d *draw, s []int) arrays { return arrays{d.near(1, s...)} }
	updates := func(d *draw, s []int) arrays {
		return arrays{d.within(1, s[1]), d.within(1, s[0]), d.indices(s[1], s[0])}
	}
	const update = "x:f32[m] v:f32[n] at:i32[n]"
	set := tracer(update, func(x, v, at aot.Array) aot.Array { return x.Set(v, at) })
	addAt := tracer(update, func(x, v, at aot.Array) aot.Array { return x.AddAt(v, at) })
	return []Work{
		{Name: "Sum/all", Trace: tracer("x:f32[m,n]", sum()), Real: []int{8192, 8192}, Tiny: []int{40, 3}, args: tall},
		{Name: "SumRows/long", Trace: tracer("x:f32[m,n]", sum(1)), Real: []int{1 << 22, 8}, Tiny: []int{1100, 2}, args: wide},
		{Name: "SumColumns/tall", Trace: tracer("x:f32[m,n]", sum(0)), Real: []int{1_000_000, 64}, Tiny: []int{130, 33}, args: tall},
		{Name: "SumColumns/narrow", Trace: tracer("x:f32[m,n]", sum(0)), Real: []int{4_000_000, 3}, Tiny: []int{1100, 3}, args: tall},
		{
			Name: "CumSum/long", Trace: tracer("x:f32[n]", func(x aot.Array) aot.Array { return x.CumSum(0) }),
			Real: []int{1 << 22}, Tiny: []int{1100}, args: one,
		}, {
			Name: "Sort/long", Trace: tracer("x:f32[n]", func(x aot.Array) aot.Array { return x.Sort(0) }),
			Real: []int{1 << 22}, Tiny: []int{130}, args: one,
		},
		{
			Name: "Set/sparse", Trace: set, Real: []int{1 << 20, 1 << 20}, Tiny: []int{130, 100}, args: updates, fit: scattered(2),
			TwinError: func([]int) float64 { return math.Inf(1) }, // JAX does not say which write to an element wins
		},
		{Name: "AddAt/sparse", Trace: addAt, Real: []int{1 << 20, 1 << 20}, Tiny: []int{130, 100}, args: updates, fit: scattered(2)},
		{Name: "AddAt/crowded", Trace: addAt, Real: []int{1 << 20, 100}, Tiny: []int{130, 3}, args: updates, fit: scattered(2)},
		{
			Name: "WeightGradient/tall", Trace: tracer("x:f32[n,d] dy:f32[n,h]", func(x, dy aot.Array) aot.Array { return x.Transpose().Dot(dy) }),
			Real: []int{1_000_000, 64}, Tiny: []int{130, 9},
			args: func(d *draw, s []int) arrays { return arrays{d.within(1, s...), d.within(1, s...)} },
		}, {
			Name: "Dot/large", Trace: tracer("x:f32[m,k] y:f32[k,m]", aot.Array.Dot), Real: []int{4096, 4096}, Tiny: []int{40, 3},
			args: func(d *draw, s []int) arrays { return arrays{d.within(1, s[0], s[1]), d.within(1, s[1], s[0])} },
			fit:  gpufit.Case{Larger: 8192},
		}, {
			Name: "Dot/batched", Trace: tracer("x:f32[b,n,n] y:f32[b,n,n]", aot.Array.Dot), Real: []int{10_000, 16}, Tiny: []int{3, 5},
			args: func(d *draw, s []int) arrays {
				return arrays{d.within(1, s[0], s[1], s[1]), d.within(1, s[0], s[1], s[1])}
			},
		},
	}
}
