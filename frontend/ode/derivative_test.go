package ode_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// baseline is a response that is at rest at 10 if the effect e is 0. It ends at 10 + 10e, to ten digits.
func baseline(e array) array {
	return solve(e.Graph().Full(e.DType(), 10), 0, 48, func(_, r array) array { return e.Add(1).Mul(5).Sub(r.Mul(0.5)) })
}

// recovery solves y' = 1 - y e^p from y = 1, where it stays if p is 0. Then its derivatives by p are recovered(t).
func recovery(p, times array) array {
	return ode.DormandPrince(func(_, y array) array { return aot.Sub(1, y.Mul(p.Exp())) }, p.OnesLike(), times, ode.Settings{}).Y
}

func recovered(t float64) (first, second, third float64) {
	decay := math.Exp(-t)
	return decay - 1, 1 - (1+2*t)*decay, (1+3*t*t)*decay - 1
}

func recoveryAt30(p array) array {
	return recovery(p, p.Graph().Const([]float64{0, 30}).As(p.DType())).At(1)
}

func TestSlopesAtRestOnEveryTarget(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "e:f64", func(e array) []array { return bothModes(e, baseline) })
	near(t, 1e-8, p.Run(0), 10, 10)
	plain, err := p.On(testkit.Go, 0)
	if err != nil {
		t.Fatal(err)
	}
	near(t, 1e-8, plain, 10, 10)
}

func TestSecondDerivativesAtRest(t *testing.T) {
	t.Parallel()
	_, second, _ := recovered(30)
	p := testkit.Trace(t, "p:f64", func(p array) []array { return allNestings(p, recoveryAt30) })
	near(t, 1e-7, run(t, p, 0), same(4, second)...)
}

func TestThirdDerivativesAtRest(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	_, _, third := recovered(30)
	for _, inner := range modes {
		for _, middle := range modes {
			p := testkit.Trace(t, "p:f64", func(p array) []array { return bothModes(p, middle(inner(recoveryAt30))) })
			near(t, 1e-7, interpret(t, p, 0), third, third)
		}
	}
}

func TestSinglePrecisionAtRest(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "p:f32", func(p array) []array { return append(bothModes(p, baseline), aot.Hessian(p, recoveryAt30)) })
	near(t, 1e-4, run(t, p, 0), 10, 10, 1)
}

func TestASpringAtRestByItsStart(t *testing.T) {
	t.Parallel()
	last := func(y0 swing) array {
		spring := func(_ array, s swing) swing { return swing{s.v, s.v.Mul(-0.1).Sub(s.x)} }
		return ode.DormandPrince(spring, y0, y0.x.Graph().Const([]float64{0, 50}), ode.Settings{}).Y.x.At(1)
	}
	p := testkit.Trace(t, "x:f64[n] size:f64", func(x, size array) (_, _ array) {
		y0 := swing{x, x}
		_, pushed := aot.JVP(y0, swing{x.OnesLike().Mul(size), x.ZerosLike()}, last)
		_, pullback := aot.VJP(y0, last)
		return pushed, pullback(x.OnesLike().Mul(size)).x
	})
	w := math.Sqrt(1 - 0.05*0.05)
	slope := math.Exp(-0.05*50) * (math.Cos(w*50) + 0.05/w*math.Sin(w*50))
	for _, size := range []float64{1, -1e-200, 1e200, 0} {
		want := vector{size * slope, size * slope}
		near(t, 2e-6, run(t, p, vector{0, 0}, size), want, want)
	}
	near(t, 0, run(t, p, vector{}, 1), vector{}, vector{})
}

// Each parameter drives a state of its own, whose slope by it is the inverse of its size.
func TestParametersOfAnyScale(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "p:f64[n] sizes:f64[n]", func(p, sizes array) (_, _ array) {
		rates := sizes.Graph().Iota(aot.F64, p.Dim(0)).Mul(5).Add(1)
		last := func(q array) array {
			return solve(p.Div(sizes), 0, 20, func(_, y array) array { return q.Sub(y.Mul(sizes)).Div(sizes).Mul(rates) })
		}
		return aot.Jacobian(p, last).Diagonal().Mul(sizes), aot.Grad(p, func(q array) array { return last(q).Sum() }).Mul(sizes)
	})
	near(t, 1e-7, run(t, p, vector{0, 0x1p-50, 0x1p50}, vector{1, 0x1p-50, 0x1p50}), vector{1, 1, 1}, vector{1, 1, 1})
}

// A dose is in other units than the state, and so it or its effect is far from 1. The slope by it is (sin 5t - 5 cos 5t)/26 in the end.
func TestAParameterInOtherUnits(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64 in:f64 out:f64", func(x, in, out array) []array {
		return bothModes(x, func(x array) array {
			dose := x.Mul(in)
			return solve(x.OnesLike(), 0, 20, func(t, y array) array { return t.Mul(5).Sin().Mul(dose).Mul(out).Add(1).Sub(y) })
		})
	})
	for _, c := range [][2]float64{{1e7, 1e-7}, {1, 1e-7}, {1e-7, 1e7}} {
		near(t, 1e-6, run(t, p, 0, c[0], c[1]), same(2, c[0]*c[1]*(math.Sin(100)-5*math.Cos(100))/26)...)
	}
}

// At an exact fit the cotangent is 0, and all of the Hessian comes from its derivative.
func TestTheHessianOfAnExactFit(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "p:f64 times:f64[k] v:f64", func(p, times, v array) (_, _ array) {
		loss := func(p array) array { return recovery(p, times).Sub(1).Square().Sum() }
		return aot.HVP(p, v, loss), aot.Grad(p, func(p array) array { return aot.Grad(p, loss).Mul(v) })
	})
	early, _, _ := recovered(1)
	late, _, _ := recovered(30)
	for _, v := range []float64{1, 1e-100, 1e100} {
		near(t, 1e-7, run(t, p, 0, vector{0, 1, 30}, v), same(2, 2*v*(early*early+late*late))...)
	}
}

func TestAForceThatOnlyTheDerivativeFeels(t *testing.T) {
	t.Parallel()
	// The estimate of a step's error can be a few hundred times too low across a jump, as it can for y.
	for dtype, tolerance := range map[ir.DType]float64{ir.F64: 5e-6, ir.F32: 5e-3} {
		p := testkit.Trace(t, fmt.Sprintf("p:%[1]s gain:%[1]s from:%[1]s absolute:%[1]s", dtype), func(p, gain, from, absolute array) []array {
			times := aot.Stack(0, from, from.Add(9))
			return bothModes(p, func(p array) array {
				return ode.DormandPrince(func(t, y array) array {
					return aot.Where(t.Gt(from.Add(7)), gain, 0).Mul(p).Add(1).Sub(y)
				}, p.OnesLike(), times, ode.Settings{AbsTol: absolute}).Y.At(1)
			})
		})
		for _, c := range []struct{ gain, from, absolute float64 }{{1, 0, 1e-8}, {1e4, 0, 1e-8}, {1, -100, 0}} {
			near(t, tolerance, run(t, p, 0, c.gain, c.from, c.absolute), same(2, c.gain*(1-math.Exp(-2)))...)
		}
	}
}

// y' = cos t - y has the solution s(t) + (y0 - s(t0)) e^(t0-t), where s = (cos + sin)/2.
func TestDerivativesByTheTimes(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "times:f64[k]", func(times array) []array {
		total := func(times array) array {
			return ode.DormandPrince(func(t, y array) array { return t.Cos().Sub(y) }, times.Graph().Const(2.0), times, ode.Settings{}).Y.Sum()
		}
		exact := func(times array) array {
			s := times.Cos().Add(times.Sin()).Mul(0.5)
			return s.Add(aot.Sub(2, s.At(0)).Mul(times.At(0).Sub(times).Exp())).Sum()
		}
		var all []array
		for _, f := range []func(array) array{total, exact} {
			gradient := func(times array) array { return aot.Grad(times, f) }
			all = append(all, byEach(times, f), gradient(times), aot.Jacobian(times, gradient))
		}
		return all
	})
	for _, times := range []vector{{0, 1, 1, 4}, {3, 1, 2}, {5, 5}, {7}} {
		got := run(t, p, times)
		near(t, 1e-6, got[:3], got[3], got[4], got[5])
	}
}

func TestMixedDerivativesByATimeAndAParameter(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	// y = exp(p (end - from)), at p = -1, from = 1 and end = 3.
	for _, inner := range modes {
		p := testkit.Trace(t, "p:f64 from:f64 end:f64", func(p, from, end array) []array {
			y := func(p, from, end array) array {
				return solve(p.OnesLike(), from, end, func(_, y array) array { return y.Mul(p) })
			}
			byP := func(from, end array) array { return inner(func(p array) array { return y(p, from, end) })(p) }
			byFrom := func(p array) array { return inner(func(from array) array { return y(p, from, end) })(from) }
			return append(bothModes(end, func(end array) array { return byP(from, end) }), bothModes(p, byFrom)...)
		})
		near(t, 1e-6, interpret(t, p, -1, 1, 3), -math.Exp(-2), -math.Exp(-2), math.Exp(-2), math.Exp(-2))
	}
}

func TestTheFirstTimeDoesNotMoveAJumpInTheSlope(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "from:f64", func(from array) []array {
		return bothModes(from, func(from array) array {
			return solve(from.ZerosLike(), from, 9, func(t, _ array) array { return aot.Where(t.Gt(5), t.OnesLike(), 3) })
		})
	})
	near(t, 1e-9, run(t, p, 0), -3, -3)
}

func TestAFailedDerivativeIsNaN(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "e:f64 limit:i64", func(e, limit array) []array {
		times := e.Graph().Const([]float64{0, 48})
		r := func(e array) ode.Result[array] {
			return ode.DormandPrince(func(_, y array) array { return e.Sub(y) }, e.ZerosLike(), times, ode.Settings{MaxSteps: limit})
		}
		y := func(e array) array { return r(e).Y.At(1) }
		value, slope := aot.JVP(e, e.OnesLike(), r)
		return []array{value.Y.At(1), value.Status, slope.Y.At(1), aot.Grad(e, y)}
	})
	nan := math.NaN()
	near(t, 1e-8, run(t, p, 0, 1000), 0, ode.Done, 1, 1)
	near(t, 0, run(t, p, 0, 10), 0, ode.Done, nan, nan)
	near(t, 0, run(t, p, 0, 2), nan, ode.StepLimit, nan, nan)
}

func TestOnlyTheTimesThatAreUsedNeedBeReached(t *testing.T) {
	t.Parallel()
	// y = y0/(1 - y0 t), which blows up at 1.
	p := testkit.Trace(t, "x:f64[4] i:i64", func(x, i array) (_, _ array) {
		y := func(x array) array {
			return ode.DormandPrince(func(_, y array) array { return y.Square() }, x.At(0), x.Slice(0, 1, 4), ode.Settings{RelTol: 1e-6}).Y.At(i)
		}
		_, slope := aot.JVP(x, x.ZerosLike().Set(1, 0), y)
		return slope, aot.Grad(x, y).Slice(0, 0, 3)
	})
	nan := math.NaN()
	near(t, 1e-5, run(t, p, vector{1, 0, 0.5, 2}, 1), 4, vector{4, -4, 4})
	near(t, 0, run(t, p, vector{1, 0, 0.5, 2}, 2), nan, vector{nan, nan, 0})
}

// The total of these large compartments does not depend on the rate, so its derivative is nothing but rounding.
func TestADerivativeThatCancels(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "rate:f32", func(rate array) []array {
		return bothModes(rate, func(rate array) array {
			return solve(rate.Graph().Const([]float32{1e7, 1e5, 0}), 0, 50, func(_, y array) array {
				infected, cured := y.At(0).Mul(y.At(1)).Mul(rate).Div(y.Sum()), y.At(1).Mul(0.1)
				return aot.Stack(0, infected.Neg(), infected.Sub(cured), cured)
			}).Sum()
		})
	})
	for _, slope := range interpret(t, p, 0.3) {
		if err := testkit.CompareWithin(slope, testkit.Array(ir.F32, 0), 1e7*1e-5); err != nil {
			t.Error(err)
		}
	}
}

func TestSlopesThatHaveNoDerivativeSomewhere(t *testing.T) {
	t.Parallel()
	t.Run("at the start", func(t *testing.T) {
		// A tank fills from empty, and drains as the root of its level. It tends to p².
		p := testkit.Trace(t, "p:f64", func(p array) []array {
			return bothModes(p, func(p array) array {
				return solve(p.ZerosLike(), 0, 100, func(_, y array) array { return p.Sub(y.Sqrt()) })
			})
		})
		near(t, 1e-7, run(t, p, 1), 2, 2)
	})
	t.Run("just outside the solution", func(t *testing.T) {
		// A dose passes down a chain, whose seventh amount is t⁶ e^-t/6!. The last adds up a power of that.
		p := testkit.Trace(t, "power:f64", func(power array) []array {
			return bothModes(power, func(power array) array {
				return solve(power.Graph().Const(vector{1, 0, 0, 0, 0, 0, 0, 0}), 0, 20, func(_, y array) array {
					chain := y.Slice(0, 0, 7)
					return aot.Concat(0, chain.Slice(0, 0, 6).Pad(0, 1, 0).Sub(chain), y.Slice(0, 6, 7).Pow(power))
				}).At(7)
			})
		})
		near(t, 1e-6, run(t, p, 1.5), same(2, -0.70621416355)...) // by mpmath's quad
	})
	t.Run("in an element that is not used", func(t *testing.T) {
		p := testkit.Trace(t, "v:f64", func(v array) []array {
			return bothModes(v, func(v array) array {
				travel := func(_, y array) array { return aot.Stack(0, y.At(0).Neg(), y.At(0).Square().Sqrt()) }
				return solve(aot.Stack(0, v, v.ZerosLike()), 0, 2, travel).At(0)
			})
		})
		near(t, 1e-7, run(t, p, 0), same(2, math.Exp(-2))...)
	})
	t.Run("by a parameter that is not differentiated", func(t *testing.T) {
		p := testkit.Trace(t, "p:f64 q:f64", func(p, q array) []array {
			return bothModes(p, func(p array) array {
				return solve(p.ZerosLike(), 0, 30, func(t, y array) array { return p.Sub(y).Add(q.Mul(t).Sqrt()) })
			})
		})
		near(t, 1e-7, run(t, p, 0, 0), 1, 1)
	})
}

// y' = u(t) - y from rest, where u is constant between whole times. Its last state is linear in u.
func TestAControlThatIsLookedUp(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "u:f64[n]", func(u array) (_, _ array) {
		last := func(u array) array {
			n := u.Dim(0)
			return solve(u.Graph().Const(0.0), 0, n, func(t, y array) array { return u.At(aot.Minimum(t.As(aot.I64), n.Sub(1))).Sub(y) })
		}
		return aot.Grad(u, last), aot.HVP(u, u.OnesLike(), func(u array) array { return last(u).Square() })
	})
	const n = 3
	slopes := ir.Map(ir.Range(0, n), func(i int) float64 { return math.Exp(float64(i+1-n)) - math.Exp(float64(i-n)) })
	curvatures := ir.Map(slopes, func(s float64) float64 { return 2 * s * (1 - math.Exp(-n)) })
	near(t, 1e-5, run(t, p, make(vector, n)), slopes, curvatures)
}

func TestAGradientCostsAFewSolvesWhateverTheSize(t *testing.T) {
	t.Parallel()
	for name, solve := range map[string]func(array) ode.Result[array]{"a rate for each state": fisher, "a control for each interval": steered} {
		loss := func(p array) array { return solve(p).Y.Square().Sum() }
		value, gradient := testkit.Trace(t, "p:f64[n]", loss), testkit.Trace(t, "p:f64[n]", reverse(loss))
		var ratios vector
		for _, n := range []int{10, 100} {
			rates := testkit.Random(1, n)
			interpret(t, value, rates)
			interpret(t, gradient, rates)
			ratios = append(ratios, float64(gradient.Work)/float64(value.Work))
		}
		if ratios[1] > 1.5*ratios[0] {
			t.Errorf("%s: the gradient costs %.1f solves, and %.1f at ten times the size", name, ratios[0], ratios[1])
		}
	}
}

func TestDerivativesUnderOtherTransforms(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]func(e array) array{
		"Vmap": func(e array) array { return aot.Vmap(e.BroadcastTo(2), baseline).Mean() },
		"Cond": func(e array) array { return aot.Cond(e.Lt(1), func() array { return baseline(e) }, e.Sqrt) },
		"Checkpoint": func(e array) array {
			return aot.For(3, e.ZerosLike(), func(_, sum array) array { return sum.Add(baseline(e.Add(sum.Mul(0)))) }, aot.Checkpoint()).Div(3)
		},
		"While": func(e array) array {
			return aot.While(e.ZerosLike(), func(sum array) array { return sum.Lt(15) }, func(sum array) array { return sum.Add(baseline(e)) }).Div(2)
		},
		"discarded": func(e array) array { return aot.Where(e.Gt(1), baseline(e.Sub(1).Sqrt()), e.Mul(10)) },
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.Trace(t, "es:f64[n]", func(es array) []array { return aot.Vmap(es, func(e array) []array { return bothModes(e, f) }) })
			near(t, 1e-8, run(t, p, vector{0, 0.1}), vector{10, 10}, vector{10, 10})
		})
	}
}

func TestASolveOfNoStepsUsesNothingThatItCaptures(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64 times:f64[k]", func(x, times array) []array {
		return bothModes(x, func(x array) array {
			return ode.DormandPrince(func(_, y array) array { return x.Sqrt().Sub(y) }, x, times, ode.Settings{}).Y.Sum()
		})
	})
	near(t, 0, run(t, p, 0, vector{5}), 1, 1)
}

func TestAFitThatStartsAtRest(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	// The fit is e = (target - 10)/10.
	p := testkit.Trace(t, "target:f64", func(target array) (_, _ array) {
		return aot.ValueAndGrad(target, func(target array) array {
			return opt.LeastSquares(target.ZerosLike(), opt.Settings{}, func(e array) array { return baseline(e).Sub(target) }).X
		})
	})
	near(t, 1e-7, run(t, p, 12), 0.2, 0.1)
}
