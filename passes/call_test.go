package passes_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// A caller is aot.Call, or a call in Go.
type caller = func(x array, f func(array) array) array

func inGo(x array, f func(array) array) array { return f(x) }

func calls(f *ir.Func) (n int) {
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind == ir.Call {
			n++
		}
	})
	return n
}

// bodies have one of each thing that a callee may hold. Each takes x:f64[n,d], and captures w:f64[d,d].
var bodies = map[string]func(x, w array) array{
	"a layer":       func(x, w array) array { return x.Dot(w).Tanh().Add(x) },
	"a maximum":     func(x, w array) array { return x.Mul(w.Sum(0)).Add(0.1).Max(1).Unsqueeze(1).Mul(x) },
	"a mask":        func(x, w array) array { return aot.Where(x.Gt(0), x.Sqrt(), x.Mul(w.Mean())) },
	"no derivative": func(x, w array) array { return aot.StopGradient(x.Sin()).Mul(x).Add(w.Floor().Sum()) },
	"a loop": func(x, w array) array {
		return aot.For(x.Dim(1), x, func(_, h array) array { return h.Dot(w).Sin().Add(x) })
	},
	"a checkpoint": func(x, w array) array {
		return aot.For(40, x, func(_, h array) array { return h.Mul(w.Mean()).Cos() }, aot.Checkpoint())
	},
	"a while": func(x, w array) array {
		return aot.While(x.Add(w.Square().Sum()).Add(3), func(h array) array { return h.Square().Sum().Gt(1) }, func(h array) array { return h.Mul(0.6) })
	},
	"a branch": func(x, w array) array {
		return aot.Cond(x.Sum().Gt(w.Sum()), x.Sin, func() array { return x.Mul(w.Max()) })
	},
	"a gradient": func(x, w array) array {
		return aot.Grad(x, func(x array) array { return x.Dot(w).Sin().Mul(x).Sum() })
	},
	"a Vmap": func(x, w array) array { return aot.Vmap(x, func(row array) array { return w.Dot(row).Cos().Mul(row) }) },
	"a solve": func(x, w array) array {
		return linalg.Solve(w.Dot(w.Transpose()).Add(w.Graph().Eye(aot.F64, w.Dim(0))), x.Sin().Transpose()).Transpose()
	},
	"another call": func(x, w array) array {
		inner := func(x array) array { return x.Dot(w).Sin() }
		return aot.Call(aot.Call(x, inner), inner).Mul(x)
	},
}

// transforms are applied to a function of x and w.
var transforms = map[string]func(f func(x, w array) array, x, w array) array{
	"Grad": func(f func(x, w array) array, x, w array) array {
		g := aot.Grad([2]array{x, w}, func(a [2]array) array { return f(a[0], a[1]).Square().Sum() })
		return g[0].Dot(g[1])
	},
	"HVP of a Vmap": func(f func(x, w array) array, x, w array) array {
		return aot.HVP(w, w.Cos(), func(w array) array {
			return aot.Vmap(aot.Stack(0, x, x.Neg()), func(x array) array { return f(x, w) }).Square().Sum()
		})
	},
	"Grad of Grad in a loop": func(f func(x, w array) array, x, w array) array {
		return aot.Grad(x, func(x array) array {
			return aot.Grad(x, func(x array) array {
				return aot.For(2, x, func(_, h array) array { return f(h, w).Sin() }).Sum()
			}).Square().Sum()
		})
	},
}

func TestCallIsTheFunctionItself(t *testing.T) {
	for name, body := range bodies {
		for how, transform := range transforms {
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				trace := func(call caller) *testkit.Program {
					return testkit.Trace(t, "x:f64[n,d] w:f64[d,d]", func(x, w array) array {
						return transform(func(x, w array) array {
							f := func(x array) array { return body(x, w) }
							return call(call(x, f), f)
						}, x, w)
					})
				}
				plain, called := trace(inGo), trace(aot.Call[array, array])
				called.KeepCalls = true
				for _, size := range [][2]int{{3, 2}, {0, 2}, {2, 0}} {
					args := []any{testkit.Random(1, size[0], size[1]), testkit.Random(2, size[1], size[1])}
					want, err := plain.Interpret(passes.Expanded, args...)
					if err != nil {
						t.Fatal(err)
					}
					got, err := called.Interpret(passes.Scheduled, args...)
					if err != nil {
						t.Fatal(err)
					}
					expectClose(t, fmt.Sprint("the size ", size), got, want)
					if how == "Grad" && testkit.IsLong() || name == "a layer" {
						expectClose(t, fmt.Sprint("compiled, the size ", size), called.Run(args...), want)
					}
				}
				if how == "Grad" && calls(called.At(passes.Scheduled)) == 0 {
					t.Error("no call was kept, so none was tested")
				}
			})
		}
	}
}

func TestAnAdaptiveSolveInACall(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "y:f64[n] rate:f64", func(y, rate array) array {
		return aot.Grad(rate, func(rate array) array {
			decay := func(y array) array {
				slope := func(_, y array) array { return aot.Call(y, func(y array) array { return y.Mul(rate).Neg() }) }
				return ode.DormandPrince(slope, y.Sin().Asin(), y.Graph().Const([]float64{0, 1}), ode.Settings{}).Y.Sum(0).Sub(y)
			}
			return aot.Call(aot.Call(y, decay), decay).Sum()
		})
	})
	p.KeepCalls = true
	got, err := p.Interpret(passes.Scheduled, []float64{0.5, 0.25}, 0.3)
	if want := -2 * 0.75 * math.Exp(-0.6); err != nil || math.Abs(testkit.Floats(got[0])[0]-want) > 1e-5 {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func denseLayers(t *testing.T, depth int, call caller) *testkit.Program {
	return testkit.Trace(t, fmt.Sprintf("w:f32[%d,d,d] x:f32[n,d]", depth), func(w, x array) array {
		weights := ir.Map(ir.Range(0, depth), func(i int) array { return w.At(i) })
		return aot.Stack(0, aot.Grad(weights, func(weights []array) array {
			h := x
			for _, w := range weights {
				h = call(h, func(h array) array { return h.Dot(w).Tanh() })
			}
			return h.Square().Sum()
		})...)
	})
}

func TestEqualCallsAreDifferentiatedAndCompiledOnce(t *testing.T) {
	t.Parallel()
	few, many := denseLayers(t, 10, aot.Call[array, array]), denseLayers(t, 100, aot.Call[array, array])
	if traced := many.At(passes.Traced); len(traced.Callees()) != 1 {
		t.Errorf("the trace has %d callees", len(traced.Callees()))
	}
	if a, b := len(few.At(passes.Scheduled).Callees()), len(many.At(passes.Scheduled).Callees()); a != b || a == 0 {
		t.Errorf("10 layers have %d callees, and 100 have %d", a, b)
	}
	_, short := functions(t, few)
	if _, long := functions(t, many); long > 2*short {
		t.Errorf("10 layers take %d lines, and 100 take %d", short, long)
	}
	args := []any{testkit.Random(1, 10, 5, 5), testkit.Random(2, 7, 5)}
	want, err := denseLayers(t, 10, inGo).Interpret(passes.Expanded, args...)
	if err == nil {
		err = testkit.Compare(few.Run(args...)[0], want[0], testkit.Rounding(ir.F32))
	}
	if err != nil {
		t.Error(err)
	}
}

func TestCallsOnOtherSizesShareACallee(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n] y:f64[m]", func(x, y array) (a, b array) {
		inner := func(x array) array { return x.Slice(0, 1, x.Dim(0)).Exp().Div(x.Sum()) }
		return aot.Call(x, inner), aot.Call(y, inner)
	})
	p.KeepCalls, p.Cases = true, []ir.Case{{"n": 2}}
	if f := p.At(passes.Scheduled); len(f.Callees()) != 1 || calls(f) != 2 {
		t.Errorf("got %s", f)
	}
	testkit.Expect(t, p.Run([]float64{4, 0}, []float64{1, 0, 0}), []float64{0.25}, []float64{1, 1})
	if _, err := p.Native(0, []float64{1}, []float64{}); err == nil || !strings.Contains(err.Error(), "Slice") {
		t.Errorf("an empty argument gives %v", err)
	}
}

func TestRepeatedLoopsAreSharedWithoutCall(t *testing.T) {
	t.Parallel()
	program := func(copies int) *testkit.Program {
		return testkit.Trace(t, "x:f64[n] steps", func(x array, steps aot.Dim) array {
			for range copies {
				x = aot.For(steps, x.Div(x.Sum()), func(_, h array) array { return h.Sin().Add(h.Max()).Log1p() })
			}
			return x
		})
	}
	p := program(6)
	if f := p.At(passes.Scheduled); len(f.Callees()) != 1 || calls(f) != 6 {
		t.Errorf("got %s", f)
	}
	p.Run([]float64{1, 2, 3}, 4)
}

func TestACheckInACalleeFailsOnlyWhereItIsReached(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] s:f64", func(x, s array) array {
		root := func(s array) array {
			aot.Assert(s.Ge(0), "a negative number")
			return s.Sqrt()
		}
		return aot.Vmap(x, func(x array) array {
			aot.Call(s, root) // its result is unused, and it is the same for every element
			return aot.Grad(x, func(x array) array { return aot.Call(x, root) })
		})
	})
	p.KeepCalls = true
	testkit.Expect(t, p.Run([]float64{4}, 1), []float64{0.25})
	testkit.Expect(t, p.Run([]float64{}, -1), []float64{})
	for _, args := range [][]any{{[]float64{4, -1}, 1}, {[]float64{4}, -1}} {
		if _, err := p.Try(args...); err == nil || !strings.Contains(err.Error(), "a negative number") {
			t.Errorf("%v gives %v", args, err)
		}
	}
}

func TestWhatACallerDiscardsHasNoDerivative(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		return aot.Grad(x, func(x array) array {
			both := aot.Call(x, func(x array) [2]array { return [2]array{x.Log(), x.Sqrt()} })
			return aot.Where(x.Gt(0), both[0], x).Sum()
		})
	})
	p.KeepCalls = true
	testkit.Expect(t, p.Run([]float64{2, 0, -1}), []float64{0.5, 1, 1})
}

func TestCallbacksInACallRunOnceEach(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64", func(x array) array {
		return aot.Grad(x, func(x array) array {
			scale := func(x array) array { return x.Mul(aot.Callback("Host", aot.None{}, x.ZerosLike())) }
			return aot.Call(aot.Call(x, scale), scale)
		})
	})
	runs := 0
	p.KeepCalls, p.Host = true, func(_ int, _, out []testkit.Value) error {
		runs++
		out[0].Data[0] = ir.F64.FromFloat(3)
		return nil
	}
	got, err := p.Native(0, 1)
	if err != nil || runs != 2 {
		t.Fatalf("the host ran %d times: %v", runs, err)
	}
	testkit.Expect(t, got, 9)
}

func TestWorkThatIsTheSameOnEveryStepLeavesACallee(t *testing.T) {
	p := testkit.Trace(t, "x:f64[d] w:f64[d,d] steps", func(x, w array, steps aot.Dim) array {
		return aot.For(steps, x, func(_, h array) array {
			return aot.Call(h, func(h array) array { return h.Mul(w.Exp().Mean(0)).Sin() })
		})
	})
	p.KeepCalls = true
	const d, steps = 30, 50
	p.Run(testkit.Random(1, d), testkit.Random(2, d, d), steps)
	if p.Work > 20*(d*d+d*steps) {
		t.Errorf("the work is %d", p.Work)
	}
}

func TestAnUpdateThroughACallCostsOneElement(t *testing.T) {
	oneThread(t)
	p := testkit.Trace(t, "x:f64[n]", gradOf(func(x array) array {
		return aot.For(x.Dim(0), x, func(i, c array) array {
			step := func(c array) array { return c.Set(c.At(i).Sin().Exp().Log1p(), i) }
			return aot.Call(aot.Call(c, step), step)
		})
	}))
	p.KeepCalls = true
	expectLinear(t, p, p, func(scale int) []any { return []any{testkit.Random(1, columns*scale)} })
}
