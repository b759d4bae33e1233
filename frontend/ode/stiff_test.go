package ode_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

func stiffly(slope func(t, y array) array, y0, times array, s ode.Settings) ode.Result[array] {
	return ode.Solve(problem{Slope: slope, Stiff: true}, y0, times, s)
}

func TestAStiffProblemThatIsNotMarked(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "rate:f64 spring:f64 limit:i64", func(rate, spring, limit array) []array {
		r := ode.Solve(problem{Slope: func(t, y array) array {
			return aot.Stack(0, t.Cos().Sub(y.At(0)).Mul(rate).Sub(t.Sin()), y.At(2), y.At(1).Mul(spring).Neg())
		}}, rate.Graph().Ones(aot.F64, 3), rate.Graph().Const(vector{0, 10}), ode.Settings{MaxSteps: limit})
		return []array{r.Y.At(1, 0), r.Status, r.Steps.Lt(5000)}
	})
	near(t, 1e-7, native(t, p, 1e9, 0, 100_000), nan, ode.Stiff, true)
	near(t, 1e-7, native(t, p, 1e6, 0, 100_000), nan, ode.Stiff, true)
	near(t, 1e-7, native(t, p, 1e6, 0, 500), nan, ode.Stiff, true)
	near(t, 1e-7, native(t, p, 1e4, 0, 100_000), math.Cos(10), ode.Done, false) // slow, but within the limit
	near(t, 1e-7, native(t, p, 1, 1e10, 100_000), nan, ode.StepLimit, false)    // fast, but not stiff
	for _, r := range references[:testkit.Amount(1, 3)] {
		if r.name != "HIRES" { // which takes 10,000 steps
			p := testkit.Trace(t, "p:f64[n]", func(p array) array { return r.solve(p, false, ode.Settings{}).Status })
			near(t, 0, native(t, p, r.p), ode.Stiff)
		}
	}
}

func TestTheStiffMethodSaysWhyItStopped(t *testing.T) {
	t.Parallel()
	for _, signature := range []string{"y:f64[1]", "y:f64[n]"} {
		p := testkit.Trace(t, signature+" power:f64 limit:i64", func(y, power, limit array) (_, _ array) {
			r := stiffly(func(_, y array) array { return y.Pow(power) }, y, y.Graph().Const(vector{0, 0.5, 2}), ode.Settings{MaxSteps: limit})
			return r.Y.Sum(1), r.Status
		})
		near(t, 1e-7, run(t, p, vector{1}, 1, 1000), vector{1, math.Exp(0.5), math.Exp(2)}, ode.Done)
		near(t, 1e-7, native(t, p, vector{1}, 2, 100_000), vector{1, 2, nan}, ode.Stalled) // it blows up at 1
		near(t, 0, native(t, p, vector{-1}, 0.5, 100_000), vector{-1, nan, nan}, ode.Stalled)
		near(t, 0, native(t, p, vector{1}, 1, 3), vector{1, nan, nan}, ode.StepLimit)
	}
}

func TestAStepWhoseMatrixIsSingular(t *testing.T) {
	t.Parallel()
	// At rest, the first step is 1e-4 of the span. This rate makes its matrix 0.
	rate := 1 / (1e-4 * 0.21193756319429014)
	for _, signature := range []string{"y:f64[1]", "y:f64[n]"}[:testkit.Amount(1, 2)] {
		p := testkit.Trace(t, signature+" rate:f64", func(y, rate array) (_, _ array) {
			r := stiffly(func(_, y array) array { return y.Mul(rate) }, y, y.Graph().Const(vector{0, 1}), ode.Settings{})
			return r.Y.Sum(), r.Status
		})
		for _, r := range []float64{math.Nextafter(rate, 0), rate, math.Nextafter(rate, 1e9)} {
			near(t, 0, native(t, p, vector{0}, r), 0, ode.Done)
		}
	}
}

// Heat spreads along a rod whose ends are held at 0. A sine wave keeps its shape.
func TestAStiffProblemOfAnySize(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] rate:f64", func(x, rate array) []array {
		n := x.Dim(0)
		angle := aot.Div(math.Pi, rate.Graph().Full(aot.F64, n.Add(1)))
		wave := rate.Graph().Iota(aot.F64, n).Add(1).Mul(angle).Sin()
		solve := func(rate array) array {
			return stiffly(func(_, y array) array {
				padded := y.Pad(0, 1, 1)
				return padded.Slice(0, 0, n).Add(padded.Slice(0, 2, n.Add(2))).Sub(y.Mul(2)).Mul(rate).Div(angle.Square())
			}, wave, rate.Graph().Const(vector{0, 1}), ode.Settings{}).Y.At(1).Sum()
		}
		exact := func(rate array) array {
			return angle.Cos().Sub(1).Mul(2).Mul(rate).Div(angle.Square()).Exp().Mul(wave.Sum())
		}
		return append(bothModes(rate, solve), solve(rate), aot.Grad(rate, exact), exact(rate))
	})
	for _, n := range []int{0, 1, 3, 100} {
		got := native(t, p, make(vector, n), 2)
		near(t, 1e-7, got[:3], got[3], got[3], got[4])
	}
}

// The state hugs cos(x[1] t) ever more closely as the rate grows, and the slope at it has ever fewer right digits.
func TestDerivativesByTimesOfAVeryStiffState(t *testing.T) {
	t.Parallel()
	hug := func(x array) func(t, y array) array {
		return func(t, y array) array {
			angle := t.Mul(x.At(1))
			return angle.Cos().Add(2).Square().Sub(y.Square()).Mul(x.At(0)).Sub(angle.Sin().Mul(x.At(1)))
		}
	}
	t.Run("an output", func(t *testing.T) {
		solve := func(x array) array {
			return stiffly(hug(x), x.Graph().Const(3.0), span(x.Graph().Const(0.0), x.At(2)), ode.Settings{}).Y.At(1)
		}
		exact := func(x array) array { return x.At(1).Mul(x.At(2)).Cos().Add(2) }
		checkSlopes(t, 1e-5, solve, exact, vector{1, 1, 2}, vector{1e3, 1, 2}, vector{1e6, 1.3, 2}, vector{1e10, 1, 4})
	})
	t.Run("an event", func(t *testing.T) {
		testkit.Long(t)
		solve := func(x array) array {
			return ode.Solve(problem{
				Slope: func(t, y array) array { return span(hug(x)(t, y.At(0)), t.OnesLike()) }, Stiff: true,
				Event: func(_, y array) array { return y.At(0).Sub(x.At(2)) },
			}, x.Graph().Const(vector{3, 0}), x.Graph().Const(vector{0, 10}), ode.Settings{}).Y.At(1, 1)
		}
		exact := func(x array) array { return x.At(2).Sub(2).Acos().Div(x.At(1)) }
		checkSlopes(t, 1e-5, solve, exact, vector{1, 1, 2.2}, vector{1e3, 1, 2.2}, vector{1e6, 1.3, 1.5}, vector{1e10, 1, 2.2})
	})
}

func TestStiffSlopesThatAreNotSmoothAtTheStart(t *testing.T) {
	t.Parallel()
	t.Run("a root", func(t *testing.T) {
		// A tank fills, and drains as the root u of its level. It takes -2(u + log(1-u)) to get there.
		p := testkit.Trace(t, "y:f64 end:f64", func(y, end array) array {
			return stiffly(func(_, y array) array { return aot.Sub(1, y.Sqrt()) }, y, span(end.ZerosLike(), end), ode.Settings{}).Y.At(1)
		})
		for _, start := range []float64{0, 1e-300, 1e-30} {
			near(t, 1e-6, native(t, p, start, -2*(0.5+math.Log(0.5))), 0.25)
		}
	})
	t.Run("a power", func(t *testing.T) {
		testkit.Long(t)
		// The first element grows as x[0] t, and the second adds up a power of that.
		solve := func(x array) array {
			g := x.Graph()
			return stiffly(func(_, y array) array { return span(x.At(0), y.At(0).Pow(x.At(1))) }, g.Zeros(aot.F64, 2), g.Const(vector{0, 1}), ode.Settings{}).Y.At(1, 1)
		}
		checkSlopes(t, 1e-6, solve, func(x array) array { return x.At(0).Pow(x.At(1)).Div(x.At(1).Add(1)) }, vector{2, 1.5}, vector{2, 3})
	})
}

func TestTheStiffMethodInSinglePrecision(t *testing.T) {
	t.Parallel()
	r := references[0]
	p := testkit.Trace(t, "p:f32[3]", func(p array) []array {
		first := func(p array) array { return r.solve(p, true, ode.Settings{AbsTol: 1e-9}).Y.At(1, 0) }
		return []array{first(p), byEach(p, first).Mul(p), aot.Grad(p, first).Mul(p)}
	})
	near(t, 1e-3, native(t, p, r.p), r.y[0], r.slopes, r.slopes)
}

func TestSecondDerivativesOfAStiffProblem(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	// A fast decay feeds a slow one.
	solve := func(x array) array {
		g := x.Graph()
		return stiffly(func(_, y array) array {
			fast := y.At(0).Mul(x.At(0)).Mul(1e6)
			return span(fast.Neg(), fast.Sub(y.At(1).Mul(x.At(1))))
		}, span(x.At(2), x.At(2).ZerosLike()), g.Const(vector{0, 2}), ode.Settings{}).Y.At(1, 1)
	}
	exact := func(x array) array {
		fast := x.At(0).Mul(1e6)
		return x.At(1).Mul(-2).Exp().Mul(x.At(2)).Mul(fast).Div(fast.Sub(x.At(1)))
	}
	checkCurvatures(t, 1e-7, solve, exact, vector{1, 0.5, 2}, vector{1, 0.5, 0})
}

// With many outputs, reverse mode goes forward if it has few inputs, unless that meets an infinite slope.
func TestTheGradientOfManyOutputs(t *testing.T) {
	t.Parallel()
	// Each of x but the first adds to a rate of decay. The second element grows as x[0] t, and the third adds up its root.
	solve := func(x, times array) array {
		return stiffly(func(_, y array) array {
			return aot.Stack(0, x.Slice(0, 1, x.Dim(0)).Square().Mul(y.At(0)).Sum().Neg(), x.At(0), y.At(1).Sqrt())
		}, aot.Stack(0, x.At(0), x.At(1), x.At(0).ZerosLike()), times, ode.Settings{}).Y.Sum()
	}
	exact := func(x, times array) array {
		decay, grown := x.Slice(0, 1, x.Dim(0)).Square().Sum().Mul(times).Neg().Exp().Mul(x.At(0)), times.Mul(x.At(0)).Add(x.At(1))
		return decay.Add(grown).Add(grown.Pow(1.5).Sub(x.At(1).Pow(1.5)).Div(x.At(0).Mul(1.5))).Sum()
	}
	p := testkit.Trace(t, "x:f64[n] times:f64[k]", func(x, times array) (all []array) {
		for _, f := range []func(x, times array) array{solve, exact} {
			loss := func(x array) array { return f(x, times) }
			if all = append(all, aot.Grad(x, loss)); testkit.IsLong() {
				all = append(all, aot.HVP(x, x.OnesLike().Set(0, 1), loss))
			}
		}
		return all
	})
	many := ir.Map(ir.Range(0, 30), func(i int) float64 { return float64(i) / 10 })
	for _, times := range []vector{many, many[:3]} {
		for _, x := range []vector{{2, 1}, {2, 1, 30, 0.5}, {2, 1, 1, 1, 1, 1, 1, 1, 1, 1}} {
			got := native(t, p, x, times)
			near(t, 1e-6, got[:len(got)/2], testkit.Args(got[len(got)/2:])...)
		}
	}
	// At 0 the root has an infinite slope, which the derivative by x[0] does not need.
	want := 0.0
	for _, time := range many {
		want += 1 + time + math.Pow(time, 1.5)/(3*math.Sqrt2)
	}
	if got := testkit.Floats(native(t, p, vector{2, 0}, many)[0])[0]; !(math.Abs(got-want) < 1e-6*want) {
		t.Errorf("from 0, got the slope %g, want %g", got, want)
	}
}
