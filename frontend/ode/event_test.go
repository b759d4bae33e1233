package ode_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

var nan = math.NaN()

// byEachMethod runs a test for the explicit method, and among the long tests for the implicit one too.
func byEachMethod(t *testing.T, test func(t *testing.T, stiff bool)) {
	t.Helper()
	for _, stiff := range []bool{false, true} {
		t.Run(fmt.Sprint("stiff=", stiff), func(t *testing.T) {
			if stiff {
				testkit.Long(t)
			}
			t.Parallel()
			test(t, stiff)
		})
	}
}

func span(from, to array) array { return aot.Stack(0, from, to) }

// countEvents returns how often g falls through 0 as the state keeps time, and the status.
func countEvents(stiff bool, from, to array, g func(t, clock array) array) []array {
	r := ode.Solve(problem{
		Slope: func(_, y array) array { return y.ZerosLike().Set(1, 0) }, Stiff: stiff,
		Event: func(t, y array) array { return g(t, y.At(0)) },
		Jump:  func(_, y array) array { return y.AddAt(1, 1) },
	}, span(from, from.ZerosLike()), span(from, to), ode.Settings{})
	return []array{r.Y.At(1, 1), r.Status}
}

func TestEveryCrossingIsFoundOnce(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name     string
		g        func(t, x array) array
		from, to float64
		events   float64
	}{
		{"a shallow dip", func(_, x array) array { return x.Sub(5.3).Square().Sub(1e-7) }, 0, 1000, 1},
		{"a near miss", func(_, x array) array { return x.Sub(5.3).Square().Add(1e-7) }, 0, 1000, 0},
		{"three crossings close together", func(_, x array) array { return x.Sub(3).Mul(x.Sub(3.01)).Mul(aot.Sub(3.02, x)) }, 0, 100, 2},
		{"a fast wave in time", func(t, _ array) array { return t.Mul(200 * math.Pi).Cos() }, 0, 10, 1000},
		{"the troughs of a wave", func(_, x array) array { return x.Mul(20 * math.Pi).Cos().Add(0.999999) }, 0, 10, 100},
		{"a tiny wave", func(_, x array) array { return x.Mul(20 * math.Pi).Cos().Add(0.9).Mul(1e-30) }, 0, 10, 100},
		{"a huge wave", func(_, x array) array { return x.Mul(20 * math.Pi).Cos().Add(0.9).Mul(1e30) }, 0, 10, 100},
		{"a narrow well", func(_, x array) array { return aot.Sub(0.5, x.Sub(6.1).Div(0.01).Square().Neg().Exp()) }, 0, 10, 1},
		{"a kink", func(_, x array) array { return x.Sub(4.4).Abs().Sub(1e-4) }, 0, 10, 1},
		{"a step", func(_, x array) array { return aot.Where(x.Rem(2).Lt(1.5), x.OnesLike(), -1) }, 0, 10, 5},
		{"infinite until it matters", func(t, x array) array { return aot.Where(t.Lt(2), math.Inf(1), aot.Sub(7, x)) }, 0, 10, 1},
		{"rising", func(_, x array) array { return x.Sub(5) }, 0, 10, 0},
		{"rising, as time falls", func(_, x array) array { return x.Sub(5) }, 10, 0, 1},
		{"starting at 0", func(_, x array) array { return x.Neg() }, 0, 10, 0},
		{"always 0", func(_, x array) array { return x.ZerosLike() }, 0, 10, 0},
		{"at the last time", func(t, _ array) array { return aot.Sub(10, t) }, 0, 10, 1},
		{"late", func(t, _ array) array { return t.Sub(1e9).Mul(2 * math.Pi).Cos() }, 1e9, 1e9 + 10, 10},
		{"of a large state", func(_, x array) array { return x.Sub(1e9).Mul(2 * math.Pi).Cos() }, 1e9, 1e9 + 10, 10},
		{"that cancels", func(_, x array) array { return aot.Sub(1e6+5.3, x.Add(1e6)) }, 0, 10, 1},
		{"that jumps at once", func(t, _ array) array { return aot.Where(t.Gt(0), -1, t.OnesLike()) }, 0, 10, 1},
		{"in no time", func(_, x array) array { return aot.Sub(5, x) }, 5, 5, 0},
	}
	byEachMethod(t, func(t *testing.T, stiff bool) {
		p := testkit.Trace(t, "i:i64 from:f64 to:f64", func(i, from, to array) []array {
			return countEvents(stiff, from, to, func(t, x array) array {
				return aot.Switch(i, ir.Map(ir.Range(0, len(cases)), func(i int) func() array { return func() array { return cases[i].g(t, x) } })...)
			})
		})
		for i, c := range cases {
			t.Run(c.name, func(t *testing.T) { near(t, 0, native(t, p, i, c.from, c.to), c.events, ode.Done) })
		}
	})
}

// heightOf returns that of a ball which was dropped from 10, or NaN once its bounces have piled up.
func heightOf(kept, t float64) float64 {
	const gravity = 9.81
	speed := math.Sqrt(2 * gravity * 10)
	for t += speed / gravity; speed > 1e-100; speed *= kept {
		if t < 2*speed/gravity {
			return speed*t - gravity*t*t/2
		}
		t -= 2 * speed / gravity
	}
	return nan
}

func TestBouncesThatPileUp(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		for dtype, tolerance := range map[ir.DType]float64{ir.F64: 1e-7, ir.F32: 1e-3} {
			p := testkit.Trace(t, fmt.Sprintf("p:%[1]s[3] times:%[1]s[k] tolerances:%[1]s[2]", dtype), func(p, times, tolerances array) (_, _ array) {
				problem, y0 := ball(p)
				problem.Stiff = stiff
				r := ode.Solve(problem, y0, times, ode.Settings{RelTol: tolerances.At(0), AbsTol: tolerances.At(1)})
				return r.Y.Transpose().At(0), r.Status
			})
			usual := map[ir.DType]float64{ir.F64: 1e-8, ir.F32: 1e-5}[dtype]
			for _, kept := range []float64{0.8, 0.99, 0.1, 1e-3, 1e-6, 1e-12} {
				for _, times := range []vector{{0, 1, 12, 12.8, 13, 300}, {0, 1, 1e4}} {
					heights := ir.Map(times, func(t float64) float64 { return heightOf(kept, t) })
					near(t, tolerance, native(t, p, vector{10, 9.81, kept}, times, vector{usual, usual}), heights, ode.PiledUp)
				}
				// With little or no AbsTol, a bounce may start from further below the floor than that, or be over within a rounding of the time.
				for _, tolerances := range []vector{{100 * usual, 0}, {1e-3, 1e-12}} {
					near(t, 0, native(t, p, vector{10, 9.81, kept}, vector{0, 300}, tolerances), vector{10, nan}, ode.PiledUp)
				}
			}
		}
	})
}

func TestEventsThatPileUpFromAbove(t *testing.T) {
	t.Parallel()
	// The first element falls to 0, and is then set to half of what it was last time. They pile up at 2.
	p := testkit.Trace(t, "times:f64[k]", func(times array) (_, _ array) {
		r := ode.Solve(problem{
			Slope: func(_, y array) array { return y.ZerosLike().Set(-1, 0) },
			Event: func(_, y array) array { return y.At(0) },
			Jump:  func(_, y array) array { return y.At(1).Mul(0.5).BroadcastTo(2) },
		}, times.Graph().Ones(aot.F64, 2), times, ode.Settings{})
		return r.Y.Transpose().At(1), r.Status
	})
	near(t, 0, native(t, p, vector{0, 1.8, 3}), vector{1, 0.125, nan}, ode.PiledUp)
}

func TestAnEventThatIsNaN(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "to:f64", func(to array) []array {
		return countEvents(false, to.ZerosLike(), to, func(t, _ array) array { return aot.Sub(2, t).Sqrt().Add(1) })
	})
	near(t, 0, native(t, p, 1), 0, ode.Done)
	near(t, 0, native(t, p, 3), nan, ode.Stalled)
}

// A decay from x[0], at the rate x[1], meets a level that rises as x[2] t from 0. It ends there, or else is raised by x[3] t y.
// It starts at x[4], and is read at x[5].
func meeting(x array, stiff, ends bool) array {
	p := problem{
		Slope: func(_, y array) array { return y.Square().Mul(x.At(1)).Neg() }, Stiff: stiff,
		Event: func(t, y array) array { return y.Sub(x.At(2).Mul(t)) },
	}
	if !ends {
		p.Jump = func(t, y array) array { return y.Add(x.At(3).Mul(t).Mul(y)) }
	}
	return ode.Solve(p, x.At(0), x.Slice(0, 4, 6), ode.Settings{RelTol: 1e-10, AbsTol: 1e-10}).Y.At(1)
}

// met is meeting in closed form, for one event.
func met(x array, ends bool) array {
	rate, rise := x.At(1), x.At(2)
	offset := aot.Div(1, x.At(0)).Sub(rate.Mul(x.At(4))) // 1/y = offset + rate t
	when := offset.Square().Add(rate.Mul(4).Div(rise)).Sqrt().Sub(offset).Div(rate.Mul(2))
	y := rise.Mul(when)
	if ends {
		return y
	}
	return aot.Div(1, aot.Div(1, y.Add(x.At(3).Mul(when).Mul(y))).Add(rate.Mul(x.At(5).Sub(when))))
}

// checkSlopes compares a solve with its closed form: its value, and its gradient in both modes.
func checkSlopes(t *testing.T, tolerance float64, solve, exact func(x array) array, at ...vector) {
	t.Helper()
	p := testkit.Trace(t, fmt.Sprintf("x:f64[%d]", len(at[0])), func(x array) []array {
		return []array{solve(x), byEach(x, solve), aot.Grad(x, solve), exact(x), aot.Grad(x, exact)}
	})
	for _, x := range at {
		got := native(t, p, x)
		near(t, tolerance, got[:3], got[3], got[4], got[4])
	}
}

// checkCurvatures does the same for its Hessian, in all four ways.
func checkCurvatures(t *testing.T, tolerance float64, solve, exact func(x array) array, at ...vector) {
	t.Helper()
	for _, gradient := range []func(array, func(array) array) array{byEach, aot.Grad[array]} {
		p := testkit.Trace(t, fmt.Sprintf("x:f64[%d]", len(at[0])), func(x array) []array {
			rows := aot.Vmap(x.Graph().Eye(aot.F64, x.Dim(0)), func(v array) [2]array {
				slope := func(x array) array { return gradient(x, solve).Dot(v) }
				_, pushed := aot.JVP(x, v, func(x array) array { return gradient(x, solve) })
				return [2]array{pushed, aot.Grad(x, slope)}
			})
			return []array{rows[0], rows[1], aot.Hessian(x, exact)}
		})
		for _, x := range at {
			got := native(t, p, x)
			near(t, tolerance, got[:2], got[2], got[2])
		}
	}
}

func TestDerivativesThroughAnEvent(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		for _, ends := range []bool{true, false} {
			solve, exact := func(x array) array { return meeting(x, stiff, ends) }, func(x array) array { return met(x, ends) }
			at := vector{2, 0.7, 0.5, 3, 0.1, 1.6}
			checkSlopes(t, 1e-8, solve, exact, at)
			if testkit.IsLong() && ends == stiff {
				checkCurvatures(t, 1e-7, solve, exact, at)
			}
		}
	})
}

func TestASlopeThatJumpsAtItsEvent(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		// A state decays from x[0] until it is x[1], and from then on falls at the speed x[2].
		byState := func(x array) array {
			return ode.Solve(problem{
				Slope: func(_, y array) array { return aot.Where(y.Ge(x.At(1)), y, x.At(2)).Neg() }, Stiff: stiff,
				Event: func(_, y array) array { return y.Sub(x.At(1)) }, Jump: func(_, y array) array { return y },
			}, x.At(0), x.Graph().Const(vector{0, 2}), tight).Y.At(1)
		}
		checkSlopes(t, 1e-7, byState, func(x array) array {
			return x.At(0).Div(x.At(1)).Log().Sub(2).Mul(x.At(2)).Add(x.At(1))
		}, vector{2, 1, 5}, vector{3, 0.7, 0.1})
		// A step that ends on so sharp a change is thrown back from it, and seldom lands where it was aimed.
		near(t, 1e-8, native(t, testkit.Trace(t, "x:f64[3]", byState), vector{3, 0.7, 0.01}), (math.Log(3/0.7)-2)*0.01+0.7)
		if !testkit.IsLong() {
			return
		}
		// Here it changes at the time x[1], which in the first case is that of an output.
		byTime := func(x array) array {
			return ode.Solve(problem{
				Slope: func(t, y array) array { return aot.Where(t.Le(x.At(1)), y, x.At(2)).Neg() }, Stiff: stiff,
				Event: func(t, _ array) array { return x.At(1).Sub(t) }, Jump: func(_, y array) array { return y },
			}, x.At(0), x.Graph().Const(vector{0, 1, 2}), tight).Y.At(2)
		}
		checkSlopes(t, 1e-7, byTime, func(x array) array {
			return x.At(1).Sub(2).Mul(x.At(2)).Add(x.At(1).Neg().Exp().Mul(x.At(0)))
		}, vector{2, 1, 5}, vector{3, 0.7, 0.01})
	})
}

func TestAnEventLongBeforeTheLastTime(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		// A stone is thrown up from the ground, and lands at the time 2. A stop then changes nothing.
		p := testkit.Trace(t, "end:f64 byClock:bool stops:f64[m]", func(end, byClock, stops array) (_, _ array) {
			r := ode.Solve(problem{
				Slope: func(t, _ array) array { return span(aot.Sub(1, t), t.OnesLike()) }, Stiff: stiff, Stops: stops,
				Event: func(t, y array) array { return aot.Where(byClock, aot.Sub(2, t), y.At(0)) },
			}, end.Graph().Zeros(aot.F64, 2), span(end.ZerosLike(), end), ode.Settings{})
			return r.Y.At(1, 1), r.Status
		})
		for _, end := range []float64{3, 1e9, 1e30, 1e300, math.Inf(1)} {
			for _, stops := range []vector{{}, {2}} {
				near(t, 1e-9, native(t, p, end, false, stops), 2, ode.Done)
				near(t, 1e-9, native(t, p, end, true, stops), 2, ode.Done)
			}
		}
	})
}

func TestAnEventEndsEachElementOfAVmapInItsOwnTime(t *testing.T) {
	t.Parallel()
	// Each falls until it lands, which those of 20 and -1 do not, and keeps time until then.
	p := testkit.Trace(t, "heights:f64[n]", func(heights array) []array {
		times := heights.Graph().Const(vector{0, 1.5, 3, 3, 4})
		fall := func(height array) ode.Result[array] {
			return ode.Solve(problem{
				Slope: func(t, _ array) array { return span(t.Mul(-2), t.OnesLike()) },
				Event: func(_, y array) array { return y.At(0) },
			}, span(height, height.ZerosLike()), times, ode.Settings{})
		}
		r := aot.Vmap(heights, fall)
		total := func(heights array) array { return aot.Vmap(heights, fall).Y.Transpose().At(1).Sum() }
		return []array{r.Y.Transpose(2, 0, 1).At(1), r.Status, aot.Grad(heights, total)}
	})
	never := vector{0, 1.5, 3, 3, 4}
	near(t, 1e-9, run(t, p, vector{1, 4, 20, -1}), []vector{{0, 1, 1, 1, 1}, {0, 1.5, 2, 2, 2}, never, never}, vector{0, 0, 0, 0}, vector{2, 0.75, 0, 0})
}
