package ode_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// Far from 0 a time is rounded coarsely, and the state must move by the step that the time does.
func TestDormandPrinceFarFromTimeZero(t *testing.T) {
	t.Parallel()
	for dtype, start := range map[ir.DType]float64{ir.F32: 100_000, ir.F64: 1.7e12} {
		p := testkit.Trace(t, "times:"+dtype.String()+"[k]", func(times array) (array, array) {
			r := ode.DormandPrince(func(_, y array) array { return y.OnesLike() }, times.Sum().ZerosLike(), times, ode.Settings{})
			return r.Y, r.Status
		})
		testkit.Expect(t, p.Run(vector{start, start + 1, start + 3}), vector{0, 1, 3}, 0)
		testkit.Expect(t, p.Run(vector{start, start - 100}), vector{0, -100}, 0)
	}
}

// y = sqrt(y0² + 2e50 t) starts with steps of 1e-39.
func TestStepsThatAreLostBesideTheTime(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "from:f64", func(from array) array {
		return solve(from.Graph().Const(1e6), from, from.Add(1), func(_, y array) array { return aot.Div(1e50, y) })
	})
	for _, from := range []float64{0, 1, -1, 1e9, -1e15} {
		near(t, 1e-7, run(t, p, from), math.Sqrt2*1e25)
	}
}

// Nothing happens until a late output time, and then y² grows at the given rate from almost nothing.
func TestAFastTransientAfterALateOutput(t *testing.T) {
	t.Parallel()
	for dtype, rate := range map[ir.DType]float64{ir.F32: 1e6, ir.F64: 1e20} {
		p := testkit.Trace(t, "times:"+dtype.String()+"[3]", func(times array) array {
			growth := func(t, y array) array { return aot.Where(t.Ge(times.At(1)), aot.Div(rate/2, y), 0) }
			return ode.DormandPrince(growth, times.At(0).OnesLike(), times, ode.Settings{}).Y.At(2)
		})
		near(t, map[ir.DType]float64{ir.F32: 1e-4, ir.F64: 1e-7}[dtype], run(t, p, vector{0, 1000, 1001}), math.Sqrt(1+rate))
	}
}
