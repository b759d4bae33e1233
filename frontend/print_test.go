package frontend_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// A way runs a program.
type way func(p *testkit.Program, args ...any) ([]testkit.Value, error)

func interpretedAt(stage passes.Stage) way {
	return func(p *testkit.Program, args ...any) ([]testkit.Value, error) { return p.Interpret(stage, args...) }
}

func natively(p *testkit.Program, args ...any) ([]testkit.Value, error) { return p.Native(0, args...) }

// ways returns the ways that need no LLVM and, if asked, native code.
func ways(native bool) map[string]way {
	all := map[string]way{"expanded": interpretedAt(passes.Expanded), "scheduled": interpretedAt(passes.Scheduled), "PTX": (*testkit.Program).OnGPU}
	if native {
		all["native"] = natively
	}
	return all
}

func (run way) printed(t *testing.T, p *testkit.Program, args ...any) (text string, results []testkit.Value, err error) {
	text = testkit.Stderr(t, func() { results, err = run(p, args...) })
	return text, results, err
}

func TestPrintWritesEveryValue(t *testing.T) {
	type layer struct {
		W, b  array
		extra aot.None
	}
	p := testkit.Trace(t, "x:f64[n,m] none:f32[k,0]", func(g *aot.Graph, x, none array) array {
		aot.Print("tree", []layer{{W: x, b: x.Sum(), extra: aot.None{}}, {W: x.Transpose(), b: none}})
		aot.Print("f64", g.Const([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0.1, 1e21, 5e-324, 1.0 / 3}))
		aot.Print("f32", g.Const([]float32{0.1, 1.0 / 3, math.MaxFloat32, 16777216}))
		aot.Print("integers", [4]array{g.Full(aot.I32, math.MinInt32), g.Full(aot.I64, int64(math.MinInt64)), g.Zeros(aot.U32).Sub(1), g.Zeros(aot.U64).Sub(1)})
		aot.Print("", x.Gt(2).Unsqueeze(0))
		aot.Print("mixed", []any{7, "it", x.Dim(1).Add(1), nil, x.At(0, 0), []array{}})
		aot.Print("%d {0} \"\\\n\x00é`", g)
		return x
	})
	const want = `tree: [{W: [[1 2 3] [4 5 6]], b: 21, extra: {}}, {W: [[1 4] [2 5] [3 6]], b: [], extra: {}}]
f64: [NaN +Inf -Inf -0 0.1 1e+21 5e-324 0.3333333333333333]
f32: [0.1 0.33333334 3.4028235e+38 1.6777216e+07]
integers: [-2147483648, -9223372036854775808, 4294967295, 18446744073709551615]
[[[false false true] [true true true]]]
mixed: [7, it, 4, nil, 1, []]
` + "%d {0} \"\\\n\x00é`\n"
	all := ways(true)
	if testkit.IsLong() {
		for _, platform := range []testkit.Platform{testkit.Go, testkit.NEON, "386"} {
			all[string(platform)] = func(p *testkit.Program, args ...any) ([]testkit.Value, error) { return p.On(platform, args...) }
		}
	}
	for how, run := range all {
		if got, _, err := run.printed(t, p, matrix{{1, 2, 3}, {4, 5, 6}}, testkit.Random(1, 2, 0)); got != want || err != nil {
			t.Errorf("%s printed\n%swant\n%serror: %v", how, got, want, err)
		}
	}
}

// A printer is aot.Print, or does nothing.
type printer func(label string, x any)

// cube prints its argument.
func (say printer) cube(x array) array {
	say("x", x)
	return x.Mul(x).Mul(x)
}

func (say printer) loss(x array) array { return say.cube(x).Sum() }

// withPullback and withTangent are 2x, by functions and rules that print.
func (say printer) withPullback(x array) array {
	return aot.CustomVJP(x, func(x array) array { say("f", x); return x.Mul(2) }, func(_, _, dy array) array { say("dy", dy); return dy.Mul(2) })
}

func (say printer) withTangent(x array) array {
	return aot.CustomJVP(x, func(x array) array { say("f", x); return x.Mul(2) }, func(_, y, dx array) array { say("y", y); return dx.Mul(2) })
}

// doubling prints the first element at each step.
func (say printer) doubling(steps aot.Operand, x array, options ...aot.LoopOption) array {
	return aot.For(steps, x, func(_, x array) array { say("x", x.At(0)); return x.Mul(2).Add(x.Sin().Mul(0)) }, options...)
}

func (say printer) whileSmall(x array, options ...aot.LoopOption) array {
	return aot.While(x, func(x array) array { say("test", x.At(0)); return x.At(0).Lt(3) }, func(x array) array { say("step", x.At(0)); return x.Mul(2) }, options...)
}

func (say printer) branches(x array) array {
	return aot.Vmap(x, func(x array) array {
		return aot.Cond(x.Eq(2), func() array { say("two", x); return x.Square() }, func() array { say("other", x); return x.Sin() })
	})
}

func gradOfSum(x array, f func(array) array) array {
	return aot.Grad(x, func(x array) array { return f(x).Sum() })
}

// reachedCases has functions of [1 2 3], and the lines that they print, with a bar after each but the last.
var reachedCases = map[string]struct {
	f    func(say printer, x array) array
	want string
}{
	"equal and unused": {func(say printer, x array) array { say("a", x.Neg()); say("a", x.Neg()); return x }, "a: [-1 -2 -3]|a: [-1 -2 -3]"},
	"invariant": {func(say printer, x array) array {
		return aot.For(2, x, func(_, c array) array { say("a", x.Sum()); return c })
	}, "a: 6|a: 6"},
	"no steps":    {func(say printer, x array) array { return say.doubling(x.Dim(0).Sub(3), x) }, ""},
	"Grad":        {func(say printer, x array) array { return aot.Grad(x, say.loss) }, "x: [1 2 3]"},
	"unused Grad": {func(say printer, x array) array { aot.Grad(x, say.loss); aot.Grad(x, say.loss); return x }, "x: [1 2 3]|x: [1 2 3]"},
	"JVP":         {func(say printer, x array) array { _, dy := aot.JVP(x, x, say.cube); return dy }, "x: [1 2 3]"},
	"VJP": {func(say printer, x array) array {
		y, pullback := aot.VJP(x, say.cube)
		return pullback(y).Add(pullback(x))
	}, "x: [1 2 3]"},
	"HVP":              {func(say printer, x array) array { return aot.HVP(x, x, say.loss) }, "x: [1 2 3]"},
	"forward Jacobian": {func(say printer, x array) array { return aot.Jacobian(x, say.cube) }, "x: [1 2 3]"},
	"either Jacobian": {func(say printer, x array) array {
		return aot.Jacobian(x, func(x array) array { return say.cube(x).Slice(0, 0, 2) })
	}, "x: [1 2 3]"},
	"Hessian": {func(say printer, x array) array { return aot.Hessian(x, say.loss) }, "x: [1 2 3]"},
	"third order": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array { return aot.Hessian(x, say.loss) })
	}, "x: [1 2 3]"},
	"an inner gradient": {func(say printer, x array) array {
		return aot.Jacobian(x, func(x array) array { dx := aot.Grad(x, say.loss); say("dx", dx); return dx })
	}, "x: [1 2 3]|dx: [3 12 27]"},
	"For": {func(say printer, x array) array {
		return aot.Hessian(x, func(x array) array { return say.doubling(x.At(2).As(aot.I64), x).Square().Sum() })
	}, "x: 1|x: 2|x: 4"},
	"reversed Scan": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array {
			_, ys := aot.Scan(aot.None{}, x, func(c aot.None, x array) (aot.None, array) { return c, say.cube(x) }, aot.Reversed())
			return ys
		})
	}, "x: 3|x: 2|x: 1"},
	"Checkpoint": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array { return say.doubling(x.Dim(0).Mul(5), x, aot.Checkpoint()) })
	}, "x: 1|x: 2|x: 4|x: 8|x: 16|x: 32|x: 64|x: 128|x: 256|x: 512|x: 1024|x: 2048|x: 4096|x: 8192|x: 16384"},
	"While": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array { return say.whileSmall(x, aot.Checkpoint()).Square() })
	}, "test: 1|step: 1|test: 2|step: 2|test: 4"},
	"branches in a Vmap": {func(say printer, x array) array { return gradOfSum(x, say.branches) }, "other: 1|two: 2|other: 3"},
	"Vmap of Grad": {func(say printer, x array) array {
		return aot.Vmap(x, func(e array) array { say("all", x.Sum()); return aot.Grad(e, say.cube) })
	}, "all: 6|x: 1|all: 6|x: 2|all: 6|x: 3"},
	"Vmap of Vmap": {func(say printer, x array) array {
		return aot.Vmap(x.Slice(0, 0, 2), func(e array) array { y := aot.Vmap(x.Mul(e), say.cube); say("y", y); return y })
	}, "x: 1|x: 2|x: 3|y: [1 8 27]|x: 2|x: 4|x: 6|y: [8 64 216]"},
	"Vmap of loops": {func(say printer, x array) array {
		return aot.Vmap(x.Slice(0, 1, 3).Unsqueeze(1), func(x array) array { return say.whileSmall(x) })
	}, "test: 2|step: 2|test: 4|test: 3"},
	"Call": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array {
			return aot.Call(x, say.loss).Mul(aot.Call(x, say.loss)).Mul(aot.Call(aot.Concat(0, x, x), say.loss))
		})
	}, "x: [1 2 3]|x: [1 2 3]|x: [1 2 3 1 2 3]"},
	"a choice of arrays": {func(say printer, x array) array {
		return aot.For(2, x, func(i, c array) array {
			twice := x.Mul(2)
			return c.Add(aot.Cond(i.Eq(0), func() array { say("i", i); return x }, func() array { return twice }).At(i))
		})
	}, "i: 0"},
	"no derivative, no rule": {func(say printer, x array) array { return say.withTangent(say.withPullback(x)) }, "f: [1 2 3]|f: [2 4 6]"},
	"pullback": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array { return say.withPullback(x).Square() })
	}, "f: [1 2 3]|dy: [4 8 12]"},
	"pullback in a loop": {func(say printer, x array) array {
		return gradOfSum(x.At(0), func(x array) array {
			return aot.For(2, x, func(_, x array) array { return aot.Call(x, say.withPullback) })
		})
	}, "f: 1|f: 2|dy: 1|dy: 2"},
	"pullback in a Vmap": {func(say printer, x array) array {
		return gradOfSum(x, func(x array) array { return aot.Vmap(x, say.withPullback).Square() })
	}, "f: 1|f: 2|f: 3|dy: 4|dy: 8|dy: 12"},
	"pullback for each row": {func(say printer, x array) array { return aot.Jacobian(x, say.withPullback) }, "f: [1 2 3]|dy: [1 0 0]|dy: [0 1 0]|dy: [0 0 1]"},
	"pullback under a VJP": {func(say printer, x array) array {
		y, pullback := aot.VJP(x, func(x array) array {
			return gradOfSum(x, func(x array) array { return say.withPullback(x.Square()) })
		})
		return pullback(y)
	}, "f: [1 4 9]|dy: [1 1 1]"},
	"tangent":            {func(say printer, x array) array { _, dy := aot.JVP(x, x, say.withTangent); return dy }, "f: [1 2 3]|y: [2 4 6]"},
	"transposed tangent": {func(say printer, x array) array { return gradOfSum(x, say.withTangent) }, "f: [1 2 3]|y: [2 4 6]"},
	"a capture that is only printed": {func(say printer, x array) array {
		return gradOfSum(x, func(w array) array {
			return aot.CustomJVP(w.Neg(), func(x array) array { say("w", w); return x }, func(_, _, dx array) array { return dx })
		})
	}, "w: [1 2 3]"},
	"beside a rule that calls back": {func(say printer, x array) array {
		y, pullback := aot.VJP(x, func(x array) array {
			return aot.Grad(x, func(x array) array {
				return say.loss(x).Add(aot.CustomVJP(x.Sum(), array.Sin, func(_, _, dy array) array { return ask(dy) }))
			})
		})
		return pullback(y)
	}, "x: [1 2 3]"},
	"among callbacks": {func(say printer, x array) array {
		return aot.Hessian(x, func(y array) array {
			return aot.Vmap(y, func(y array) array { k := ask(aot.StopGradient(y)); say("k", k); return say.cube(y).Mul(k) }).Sum()
		})
	}, "k: 1|x: 1|k: 2|x: 2|k: 3|x: 3"},
}

// countingHost answers 1, 2, 3 and so on.
func countingHost() func(int, []testkit.Value, []testkit.Value) error {
	var calls int64
	return func(_ int, _, out []testkit.Value) error {
		calls++
		out[0].Data[0] = ir.F64.FromInt(calls)
		return nil
	}
}

// expectUnchanged checks that f gives the same bits with and without its Prints, in each way, and passes on what each prints.
func expectUnchanged(t *testing.T, all map[string]way, f func(printer, array) array, check func(how, text string)) {
	t.Helper()
	traced := func(say printer) *testkit.Program {
		p := testkit.Trace(t, "x:f64[n]", func(x array) array { return f(say, x) })
		p.KeepCalls = true
		return p
	}
	loud, silent := traced(aot.Print), traced(func(string, any) {})
	for how, run := range all {
		loud.Host, silent.Host = countingHost(), countingHost()
		text, got, err := run.printed(t, loud, vector{1, 2, 3})
		want, wantErr := run(silent, vector{1, 2, 3})
		if err != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v and the error %v, but %v and %v without Print", how, got, err, want, wantErr)
		}
		check(how, text)
	}
}

func barred(text string) string { return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "|") }

func TestPrintWritesOnceEachTimeItIsReached(t *testing.T) {
	for name, c := range reachedCases {
		t.Run(name, func(t *testing.T) {
			expectUnchanged(t, ways(testkit.IsLong()), c.f, func(how, text string) {
				if got := barred(text); got != c.want {
					t.Errorf("%s printed %q, want %q", how, got, c.want)
				}
			})
		})
	}
}

func TestSolversPrintNoMoreUnderADerivative(t *testing.T) {
	miss := func(say printer, x array) func(array) array {
		return func(v array) array { return say.cube(v).Add(v).Sub(x) }
	}
	for name, solve := range map[string]func(say printer, x array) array{
		"LBFGS": func(say printer, x array) array {
			return opt.LBFGS(x.OnesLike(), opt.Settings{}, func(v array) array { return miss(say, x)(v).Square().Sum() }).X
		},
		"Newton": func(say printer, x array) array {
			return opt.Newton(x.OnesLike(), opt.Settings{}, func(v array) array { return miss(say, x)(v).Square().Sum() }).X
		},
		"LeastSquares": func(say printer, x array) array {
			return opt.LeastSquares(x.OnesLike(), opt.Settings{}, miss(say, x)).X
		},
		"Root": func(say printer, x array) array { return opt.Root(x.OnesLike(), opt.Settings{}, miss(say, x)).X },
		"ConjugateGradients": func(say printer, x array) array {
			return linalg.ConjugateGradients(func(v array) array { say("v", v); return v.Mul(x) }, x.OnesLike(), linalg.CGSettings{})
		},
		"DormandPrince": func(say printer, x array) array {
			// No derivative can follow this one, and none has to.
			watched := ask(x.Sum())
			return ode.DormandPrince(func(t, y array) array {
				say("state", []array{t, y, watched})
				return y.Mul(x).Neg()
			}, x, x.Mul(0.01), ode.Settings{RelTol: 1e-4}).Y
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "Root" && name != "ConjugateGradients" && name != "DormandPrince" {
				testkit.Long(t)
			}
			all, plain := map[string]way{"expanded": interpretedAt(passes.Expanded)}, ""
			if expectUnchanged(t, all, solve, func(_, text string) { plain = text }); strings.Count(plain, "\n") < 3 {
				t.Fatalf("the solve printed only %q", plain)
			}
			for mode, derivative := range map[string]func(printer, array) array{
				"reverse": func(say printer, x array) array { return gradOfSum(x, func(x array) array { return solve(say, x) }) },
				"forward": func(say printer, x array) array {
					return aot.Jacobian(x, func(x array) array { return solve(say, x).Reshape(-1).Slice(0, 0, x.Dim(0)) })
				},
			} {
				expectUnchanged(t, all, derivative, func(_, text string) {
					if text != plain {
						t.Errorf("%s mode printed\n%sbut the solve alone printed\n%s", mode, text, plain)
					}
				})
			}
		})
	}
}

func TestASolveDoesNotFollowWhatIsComputedOnlyToBePrinted(t *testing.T) {
	t.Parallel()
	err := testkit.BuildError("x:f64[n]", func(x array) array {
		return gradOfSum(x, func(x array) array {
			watched := ask(x.Sum())
			return ode.DormandPrince(func(_, y array) array { aot.Print("y", y.Mul(watched)); return y }, x, aot.StopGradient(x), ode.Settings{}).Y
		})
	})
	if err != nil {
		t.Error(err)
	}
}

func TestPrintStopsWhereTheCallFails(t *testing.T) {
	checked := func(x array) array {
		aot.Print("before", x)
		aot.Assert(x.Ne(2), "two")
		aot.Print("after", x)
		return x.Square()
	}
	for want, f := range map[string]func(x array) array{
		"before: 1|after: 1|before: 2": func(x array) array { return gradOfSum(x, func(x array) array { return aot.Vmap(x, checked) }) },
		"i: 1|i: 2|i: 3": func(x array) array {
			return aot.Vmap(x.As(aot.I64), func(i array) array { aot.Print("i", i); return x.At(i) })
		},
		"t: 1": func(x array) array {
			return ode.DormandPrince(func(t, y array) array { aot.Print("t", t); return y.Mul(x.At(x.Dim(0))) }, x, x, ode.Settings{}).Y
		},
	} {
		p := testkit.Trace(t, "x:f64[n]", f)
		for how, run := range ways(testkit.IsLong()) {
			if text, _, err := run.printed(t, p, vector{1, 2, 3}); barred(text) != want || err == nil {
				t.Errorf("%s printed %q and gave the error %v, want %q and an error", how, barred(text), err, want)
			}
		}
	}
}

func TestPrintUnderAottest(t *testing.T) {
	const n = 5000
	got := testkit.Stderr(t, func() {
		aottest.Eval(t, func(g *aot.Graph) aot.None { aot.Print("all", g.Iota(aot.I32, n)); return aot.None{} })
	})
	if want := fmt.Sprintln("all:", ir.Range(0, n)); got != want {
		t.Errorf("printed %d bytes, starting %.40q, want %d", len(got), got, len(want))
	}
}

func TestPrintRefusesWhatItCannotWrite(t *testing.T) {
	t.Parallel()
	for want, value := range map[string]func(x array) any{
		"the struct {} holds no Array":                       func(array) any { return aot.None{} },
		"the float64 holds no Array":                         func(array) any { return 1.5 },
		"the <nil> holds no Array":                           func(array) any { return nil },
		"x has type *aot.Array, which cannot be printed":     func(x array) any { return &x },
		"x[1] has type map[int]int, which cannot be printed": func(x array) any { return []any{x, map[int]int{}} },
		"x[1] is not set":                                    func(x array) any { return [2]array{x} },
		"a Dim is used before it is set":                     func(array) any { return aot.Dim{} },
		"Graph does not belong to a trace":                   func(array) any { return (*aot.Graph)(nil) },
	} {
		err := testkit.BuildError("x:f64", func(x array) array { aot.Print("label", value(x)); return x })
		expectBuildError(t, err, "print_test.go", want)
	}
}
