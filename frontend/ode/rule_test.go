package ode_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// recoveryWith is the end of a recovery, with another way to work out y e^p.
func recoveryWith(end float64, product func(y, p array) array) func(array) array {
	return func(p array) array {
		return solve(p.OnesLike(), 0, end, func(_, y array) array { return aot.Sub(1, product(y, p)) })
	}
}

func TestASlopeWithACustomVJP(t *testing.T) {
	t.Parallel()
	f := recoveryWith(30, func(y, p array) array {
		return aot.CustomVJP([2]array{y, p}, func(x [2]array) array { return x[0].Mul(x[1].Exp()) },
			func(x [2]array, z, dz array) [2]array { return [2]array{dz.Mul(x[1].Exp()), dz.Mul(z)} })
	})
	first, second, _ := recovered(30)
	p := testkit.Trace(t, "p:f64", func(p array) (_, _ array) { return aot.Grad(p, f), aot.Hessian(p, f) })
	near(t, 1e-7, run(t, p, 0), first, second)
	if err := testkit.BuildError("p:f64", forward(f)); err == nil || !strings.Contains(err.Error(), "rule_test.go") || !strings.Contains(err.Error(), "no forward-mode") {
		t.Errorf("forward mode gave the error %v", err)
	}
}

func TestACustomVJPInACallInASlope(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	f := recoveryWith(30, func(y, p array) array {
		return aot.Call([2]array{y, p}, func(x [2]array) array {
			return aot.CustomVJP(x, func(x [2]array) array { return x[0].Mul(x[1].Exp()) },
				func(x [2]array, z, dz array) [2]array { return [2]array{dz.Mul(x[1].Exp()), dz.Mul(z)} })
		})
	})
	_, second, _ := recovered(30)
	near(t, 1e-7, run(t, testkit.Trace(t, "p:f64", func(p array) array { return aot.Hessian(p, f) }), 0), second)
}

func TestASlopeThatSolvesOrDifferentiates(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	for name, product := range map[string]func(y, p array) array{
		"LinearSolve": func(y, p array) array {
			return aot.LinearSolve(func(z array) array { return z.Div(p.Exp()) }, y, func(b array) array { return b.Mul(p.Exp()) }, nil)
		},
		"Grad": func(y, p array) array {
			return aot.Grad(y, func(y array) array { return y.Square().Mul(p.Exp()).Mul(0.5) })
		},
		"DormandPrince": func(y, p array) array {
			return solve(y.ZerosLike(), 0, 1, func(_, _ array) array { return y.Mul(p.Exp()) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := recoveryWith(2, product)
			first, second, _ := recovered(2)
			p := testkit.Trace(t, "p:f64", func(p array) []array { return append(bothModes(p, f), aot.Hessian(p, f)) })
			near(t, 1e-6, interpret(t, p, 0), first, first, second)
		})
	}
}

func TestALongSlopeIsNotCopiedForEachStage(t *testing.T) {
	t.Parallel()
	const pairs = 600
	f := recoveryWith(2, func(y, p array) array {
		for range pairs {
			y = y.Neg().Neg()
		}
		return y.Mul(p.Exp())
	})
	first, _, _ := recovered(2)
	p := testkit.Trace(t, "p:f64", func(p array) []array { return bothModes(p, f) })
	near(t, 1e-7, run(t, p, 0), first, first)

	ops := 0
	testkit.Trace(t, "p:f64", f).Func.Body.Walk(func(*ir.Op) { ops++ })
	if ops > 3*2*pairs {
		t.Errorf("a slope of %d ops makes a solve of %d", 2*pairs, ops)
	}
}

func TestASlopeWithCallbacks(t *testing.T) {
	t.Parallel()
	const ask = 1 // the number of the second callback
	solved := func(e array) ode.Result[array] {
		return ode.DormandPrince(func(t, y array) array {
			aot.Callback("Watch", aot.StopGradient(y), aot.None{})
			return e.Mul(aot.Callback("Ask", t, t)).Sub(y)
		}, e.ZerosLike(), e.Graph().Const([]float64{0, 30}), ode.Settings{})
	}
	last := func(e array) array { return solved(e).Y.At(1) }
	// y = e (cos t + sin t)/2 in the end.
	slope := (math.Cos(30) + math.Sin(30)) / 2
	for name, c := range map[string]struct {
		f    func(array) array
		want float64
		long bool
	}{
		"forward":          {forward(last), slope, false},
		"reverse":          {reverse(last), slope, false},
		"Hessian":          {func(e array) array { return aot.Hessian(e, func(e array) array { return last(e).Square() }) }, 2 * slope * slope, true},
		"twice in reverse": {reverse(reverse(func(e array) array { return last(e).Square() })), 2 * slope * slope, true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.long {
				testkit.Long(t)
			}
			watched := 0
			host := func(index int, in, out []testkit.Value) error {
				if index == ask {
					out[0].Data[0] = ir.F64.FromFloat(math.Cos(testkit.Floats(in[0])[0]))
				} else {
					watched++
				}
				return nil
			}
			plain, derivative := testkit.Trace(t, "e:f64", last), testkit.Trace(t, "e:f64", c.f)
			plain.Host, derivative.Host = host, host
			interpret(t, plain, 0)
			once := watched
			if interpret(t, derivative, 0); watched != 2*once {
				t.Errorf("the host watched %d slopes, and %d of the plain solve", watched-once, once)
			}
			near(t, 1e-6, run(t, derivative, 0), c.want)
		})
	}
}

func TestASlopeThatCapturesOtherTypes(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "p:f32 n:i64 tolerances:f64[2]", func(p, n, tolerances array) []array {
		return bothModes(p, func(p array) array {
			slope := func(t, y array) array {
				return aot.For(n, y.Neg(), func(_, sum array) array { return sum.Add(p.Mul(t.Ge(0).As(aot.F32)).As(aot.F64)) })
			}
			times := p.Graph().Const([]float64{0, 30})
			return ode.DormandPrince(slope, tolerances.ZerosLike(), times, ode.Settings{RelTol: tolerances, AbsTol: tolerances}).Y.Sum().As(aot.F32)
		})
	})
	near(t, 1e-6, run(t, p, 0, 3, vector{1e-8, 1e-12}), 6, 6)
}

// stiffRecovery is recoveryWith, by the stiff method.
func stiffRecovery(product func(y, p array) array) func(array) array {
	return func(p array) array {
		return stiffly(func(_, y array) array { return aot.Sub(1, product(y, p)) }, p.OnesLike(), p.Graph().Const(vector{0, 2}), ode.Settings{}).Y.At(1)
	}
}

func TestAStiffSlopeWithRules(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	first, _, _ := recovered(2)
	for name, product := range map[string]func(y, p array) array{
		"CustomVJP": func(y, p array) array {
			return aot.CustomVJP([2]array{y, p}, func(x [2]array) array { return x[0].Mul(x[1].Exp()) },
				func(x [2]array, z, dz array) [2]array { return [2]array{dz.Mul(x[1].Exp()), dz.Mul(z)} })
		},
		"LinearSolve": func(y, p array) array {
			return aot.LinearSolve(func(z array) array { return z.Div(p.Exp()) }, y, func(b array) array { return b.Mul(p.Exp()) }, nil)
		},
		"a loop": func(y, p array) array {
			return aot.While(y, func(z array) array { return z.Lt(1000) }, func(z array) array { return z.Add(600) }).Sub(1200).Mul(p.Exp())
		},
		"Grad": func(y, p array) array {
			return aot.Grad(y, func(y array) array { return y.Square().Mul(p.Exp()).Mul(0.5) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			near(t, 1e-6, interpret(t, testkit.Trace(t, "p:f64", reverse(stiffRecovery(product))), 0), first)
		})
	}
}

func TestAJumpActsOnceForEachEvent(t *testing.T) {
	for _, stiff := range []bool{false, true}[:testkit.Amount(1, 2)] {
		p := testkit.Trace(t, "p:f64[3]", reverse(func(p array) array {
			problem, y0 := ball(p)
			bounce := problem.Jump
			problem.Stiff, problem.Jump = stiff, func(t, y array) array {
				aot.Print("bounce", t.Mul(100).As(aot.I64))
				aot.Callback("Bounced", aot.StopGradient(t), aot.None{})
				return bounce(t, y)
			}
			return ode.Solve(problem, y0, p.Graph().Const(vector{0, 6}), ode.Settings{}).Y.At(1, 0)
		}))
		calls := 0
		p.Host = func(int, []testkit.Value, []testkit.Value) error { calls++; return nil }
		printed := testkit.Stderr(t, func() { interpret(t, p, vector{10, 9.81, 0.8}) })
		if want := "bounce: 142\nbounce: 371\nbounce: 554\n"; printed != want || calls != 3 {
			t.Errorf("it called back %d times, and printed\n%s", calls, printed)
		}
	}
}
