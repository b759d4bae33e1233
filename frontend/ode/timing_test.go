package ode_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestAThresholdThatJumpsPastTheState(t *testing.T) {
	t.Parallel()
	// A state rises at the speed x[0], and from the time x[1] at 3. The threshold then drops below it, and so it is squared.
	p := testkit.Trace(t, "x:f64[2] closed:bool marked:bool", func(x, closed, marked array) []array {
		solve := func(x array) array {
			early := func(t array) array { return aot.Where(closed, t.Le(x.At(1)), t.Lt(x.At(1))) }
			return ode.Solve(problem{
				Slope: func(t, _ array) array { return aot.Where(early(t), x.At(0), 3) },
				Event: func(t, y array) array { return aot.Where(early(t), 10, t.ZerosLike()).Sub(y) },
				Jump:  func(_, y array) array { return y.Square() },
				Stops: aot.Where(marked, x.Slice(0, 1, 2), 100),
			}, x.At(0).ZerosLike(), x.Graph().Const(vector{0, 2}), ode.Settings{}).Y.At(1)
		}
		return []array{solve(x), forward(solve)(x), aot.Grad(x, solve)}
	})
	for _, closed := range []bool{false, true} {
		near(t, 1e-9, native(t, p, vector{4, 0.5}, closed, true), 8.5, 15, vector{2, 13})
		// With no stop, nothing says what the time of the jump depends on.
		got := native(t, p, vector{4, 0.5}, closed, false)
		near(t, 1e-6, got[:2], 8.5, nan)
		if slope := testkit.Floats(got[2])[0]; !math.IsNaN(slope) {
			t.Errorf("with no stop, reverse mode gave %v", slope)
		}
	}
}

func TestTheRateAtAnEvent(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	// A tank drains from 4 units to the given level, which takes 2(2 - √level)/k. At the level 0 it comes to rest on the event.
	p := testkit.Trace(t, "k:f64 level:f64 unit:f64", func(k, level, unit array) (_, _ array) {
		return aot.ValueAndGrad(k, func(k array) array {
			return ode.Solve(problem{
				Slope: func(t, y array) array {
					return span(aot.Maximum(y.At(0), 0).Mul(unit).Sqrt().Mul(k).Neg(), t.OnesLike())
				},
				Event: func(_, y array) array { return y.At(0).Sub(level.Mul(unit)) },
			}, span(unit.Mul(4), unit.ZerosLike()), k.Graph().Const(vector{0, 100}), ode.Settings{}).Y.At(1, 1)
		})
	})
	near(t, 1e-4, native(t, p, 0.5, 1e-4, 1), 7.96, -15.92)
	near(t, 1e-4, native(t, p, 0.5, 1, 1e-10), 4, -8)
	near(t, 1e-4, native(t, p, 0.5, 0, 1), 8, nan)
}

func TestAKinkJustBeforeAStiffOutput(t *testing.T) {
	t.Parallel()
	// The first element hugs the second, whose slope is 1 until the output at 5, and then grows.
	p := testkit.Trace(t, "end:f64", func(end array) array {
		return forward(func(end array) array {
			return stiffly(func(t, y array) array {
				return span(y.At(1).Sub(y.At(0)).Mul(1e6), aot.Maximum(t.Sub(5), 0).Mul(100).Add(1))
			}, end.Graph().Zeros(aot.F64, 2), end.Graph().Const(vector{0, 5, 0}).Set(end, 2), ode.Settings{}).Y.At(2)
		})(end)
	})
	near(t, 1e-6, native(t, p, 5.01), vector{1.9999, 2})
}
