package frontend_test

import (
	"flag"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// weighted returns a scalar that tells y's elements and their places apart.
func weighted(y array) array {
	y = y.Reshape(-1)
	return y.Sin().Dot(y.Graph().Iota(aot.F64, y.Dim(0)).Add(1).Sqrt())
}

func positiveDefinite(y array) array { return aot.Outer(y, y).Add(y.Graph().Eye(aot.F64, y.Dim(0))) }

func afterFirst(y array) array { return y.Slice(0, 1, y.Dim(0)) }

// usesOfASize are functions of an array x, and of an array y that has another size.
var usesOfASize = map[string]func(x, y array) array{
	"arithmetic": func(x, y array) array {
		k := y.Dim(0)
		return x.Graph().Iota(aot.F64, k.Mul(k).Add(x.Dim(0)).Div(2)).Mul(y.Mean())
	},
	"division":      func(x, y array) array { return x.Slice(0, 0, x.Dim(0).Div(y.Dim(0))).Mul(y.Sum()) },
	"a narrow type": func(_, y array) array { return y.Mul(y.Graph().Full(aot.I32, y.Dim(0)).As(aot.F64)) },
	"Reshape":       func(x, y array) array { return aot.Outer(x, y).Reshape(y.Dim(0), x.Dim(0)).Dot(x) },
	"Slice": func(x, y array) array {
		return afterFirst(y).Sub(y.Slice(0, 0, y.Dim(0).Sub(1))).Mul(x.Slice(0, 1, y.Dim(0)))
	},
	"SliceStep":      func(_, y array) array { return y.SliceStep(0, 1, y.Dim(0), 2).Reverse(0) },
	"Concat and Pad": func(x, y array) array { return aot.Concat(0, y, x, y.Pad(0, 1, x.Dim(0).Sub(y.Dim(0)))) },
	"Sort and TopK": func(x, y array) array {
		top, _ := x.TopK(0, y.Dim(0))
		two, _ := y.TopK(0, 2)
		return y.Sort(0).Mul(top).Add(two.Sum())
	},
	"running totals":  func(_, y array) array { return y.CumSum(0).Add(y.CumMax(0)).Add(y.CumLogSumExp(0)) },
	"Convolve":        func(x, y array) array { return aot.Convolve(x, y, aot.OverlapValid) },
	"StopGradient":    func(_, y array) array { return aot.StopGradient(y).Mul(y) },
	"a gradient by y": func(_, y array) array { return aot.Grad(y, weighted).Add(aot.Hessian(y, weighted).Sum(0)) },
	"a Jacobian":      func(x, y array) array { return aot.Jacobian(y, func(y array) array { return x.Mul(weighted(y)) }) },
	"Vmap":            func(x, y array) array { return aot.Vmap(y, func(v array) array { return x.Mul(v).Cos() }) },
	"a Slice in a Vmap": func(x, y array) array {
		return aot.Vmap(x, func(v array) array { return afterFirst(y.Mul(v)) })
	},
	"a Slice in a loop": func(x, y array) array {
		return aot.For(2, y, func(i, y array) array { return y.AddAt(y.Slice(0, 1, 3).Sin().Sum().Mul(x.At(i)), 0) })
	},
	"For and Scan": func(x, y array) array {
		_, ys := aot.Scan(x, y, func(x, v array) (array, array) { return x.Mul(v).Sin(), x })
		return aot.For(y.Dim(0), ys, func(i, ys array) array { return ys.Mul(y.At(i)).Cos() }, aot.Checkpoint())
	},
	"While and Cond": func(_, y array) array {
		return aot.While(y, func(y array) array { return y.Sum().Gt(1) }, func(y array) array {
			return aot.Cond(y.Sum().Gt(2), y.Sin, func() array { return y.Mul(0.5) }).Mul(0.9)
		})
	},
	"Call": func(x, y array) array {
		differences := func(v array) array { return afterFirst(v).Sub(v.Mean()) }
		return aot.Concat(0, aot.Call(x, differences), aot.Call(y, differences), aot.Call(y.Exp(), differences))
	},
	"random": func(x, y array) array {
		key := random.NewKey(x.Graph(), 1)
		return y.At(random.Permutation(key, y.Dim(0))).Mul(random.Normal(key, aot.F64, y.Dim(0)))
	},
}

// libraryUsesOfASize are large, so they are differentiated only once.
var libraryUsesOfASize = map[string]func(x, y array) array{
	"Solve":        func(_, y array) array { return linalg.Solve(positiveDefinite(y), y.Cos()) },
	"Cholesky":     func(_, y array) array { return linalg.Cholesky(positiveDefinite(y)) },
	"LeastSquares": func(_, y array) array { return linalg.LeastSquares(aot.Stack(1, y, y.Cos()), y.Sin()) },
	"Eigh":         func(_, y array) array { values, _ := linalg.Eigh(positiveDefinite(y).Add(y.Diag())); return values },
	"fft":          func(_, y array) array { return fft.InverseReal(fft.Real(y.Square()), y.Dim(0)) },
	"MeanPool": func(_, y array) array {
		return nn.MeanPool(y.Reshape(1, -1, 1), []int{2}, nn.Window{Stride: []int{2}})
	},
	"LBFGS": func(_, y array) array {
		return opt.LBFGS(y.ZerosLike(), opt.Settings{}, func(z array) array { return z.Sub(y).Cosh().Sum() }).X
	},
	"DormandPrince": func(x, y array) array {
		return ode.DormandPrince(func(_, z array) array { return z.Mul(y).Neg() }, y, x.Graph().Const(vector{0, 1}), ode.Settings{}).Y
	},
	"times of an ODE": func(x, y array) array {
		return ode.DormandPrince(func(_, z array) array { return z.Neg() }, x, y.Sort(0), ode.Settings{}).Y
	},
}

// withDerivatives returns f(x), its gradient, and its second derivative along x by forward over reverse mode and by reverse twice.
func withDerivatives(x array, f func(array) array) []array {
	value, gradient := aot.ValueAndGrad(x, f)
	twice := aot.Grad(x, func(z array) array { return aot.Grad(z, f).Dot(x) })
	return []array{value, gradient, aot.HVP(x, x, f), twice}
}

// tryPlaces compares a program that computes the places of x's positive elements with one that is given them.
func tryPlaces(t *testing.T, program func(x array, places func(x array) array) []array) {
	t.Helper()
	computed := testkit.Trace(t, "x:f64[n]", func(x array) []array { return program(x, func(x array) array { return x.Gt(0).Nonzero() }) })
	given := testkit.Trace(t, "x:f64[n] places:i64[k]", func(x, places array) []array { return program(x, func(array) array { return places }) })
	computed.Archs = nil
	for _, x := range []vector{{0.7, -1, 0.2, 1.1, 0, 0.4}, {-1, 0.3}, {-2}, {}} {
		places := []int{}
		for i, v := range x {
			if v > 0 {
				places = append(places, i)
			}
		}
		want, wantErr := given.Interpret(passes.Expanded, x, places)
		got, err := run(t, computed, x)
		if (err == nil) != (wantErr == nil) {
			t.Errorf("at %v: got the error %v, want %v", x, err, wantErr)
		} else if err == nil {
			testkit.Expect(t, got, testkit.Args(want)...)
		}
	}
}

func TestAComputedSizeIsLikeAnyOther(t *testing.T) {
	t.Parallel()
	for name, use := range usesOfASize {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tryPlaces(t, func(x array, places func(array) array) []array {
				return withDerivatives(x, func(x array) array { return weighted(use(x, x.At(places(x)))) })
			})
		})
	}
	for name, use := range libraryUsesOfASize {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tryPlaces(t, func(x array, places func(array) array) []array {
				value, gradient := aot.ValueAndGrad(x, func(x array) array { return weighted(use(x, x.At(places(x)))) })
				return []array{value, gradient}
			})
		})
	}
}

// waysOut take a function whose result has a computed size.
var waysOut = map[string]func(x array, f func(array) array) array{
	"JVP": func(x array, f func(array) array) array {
		y, dy := aot.JVP(x, x.Cos(), f)
		return y.Mul(dy).Add(f(x))
	},
	"VJP": func(x array, f func(array) array) array {
		y, pullback := aot.VJP(x, f)
		return pullback(y.Mul(f(x)))
	},
	"Jacobian": func(x array, f func(array) array) array { return f(x).Dot(aot.Jacobian(x, f)) },
	"aux": func(x array, f func(array) array) array {
		_, aux, gradient := aot.ValueAndGradAux(x, func(x array) (array, array) { return f(x).Sum(), afterFirst(f(x)) })
		return aot.Concat(0, aux, gradient)
	},
	"Call": func(x array, f func(array) array) array {
		return aot.Call(x, f).Mul(aot.Call(x, func(x array) array { return aot.Call(x, f) }))
	},
	"CustomJVP": func(x array, f func(array) array) array {
		return aot.CustomJVP(x, f, func(x, y, dx array) array { _, dy := aot.JVP(x, dx, f); return dy.Mul(y) })
	},
	"CustomVJP": func(x array, f func(array) array) array {
		return aot.CustomVJP(x, f, func(x, _, dy array) array { _, pullback := aot.VJP(x, f); return pullback(dy.Mul(2)) })
	},
}

func TestAComputedSizeLeavesADerivativeOrACall(t *testing.T) {
	t.Parallel()
	for name, way := range waysOut {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tryPlaces(t, func(x array, places func(array) array) []array {
				return withDerivatives(x, func(x array) array {
					return weighted(way(x, func(x array) array { return x.Log().At(places(x)) }))
				})
			})
		})
	}
}

// bodies call a function from a vector to a scalar.
var bodies = map[string]func(x array, f func(array) array) array{
	"Vmap": func(x array, f func(array) array) array {
		return aot.Vmap(x, func(v array) array { return f(x.Sub(v.Mul(0.9))) })
	},
	"a Vmap whose elements agree": func(x array, f func(array) array) array {
		return aot.Vmap(x, func(v array) array { return f(x).Mul(v) })
	},
	"For": func(x array, f func(array) array) array {
		return aot.For(x.Dim(0), x, func(i, x array) array { return x.AddAt(f(x).Sin(), i) }, aot.Checkpoint())
	},
	"While": func(x array, f func(array) array) array {
		return aot.While(x, func(x array) array { return f(x.Mul(8)).Gt(0.1) }, func(x array) array { return x.Sub(f(x).Cos().Add(1.1).Mul(0.2)) })
	},
	"Cond in a loop in a Vmap": func(x array, f func(array) array) array {
		return aot.Vmap(x, func(v array) array {
			return aot.For(2, x.Mul(v), func(_, y array) array { return aot.Cond(v.Gt(0.3), func() array { return y.Add(f(y)) }, y.Sin) })
		})
	},
	"Call": func(x array, f func(array) array) array { return aot.Call(x, f).Mul(aot.Call(x.Neg(), f)) },
	"a custom rule": func(x array, f func(array) array) array {
		return aot.CustomJVP(x, f, func(x, _, dx array) array { return dx.Sum().Mul(f(x.Neg())) })
	},
	"one after another": func(x array, f func(array) array) array {
		for range 3 {
			x = x.Sub(f(x).Mul(0.1))
		}
		return x
	},
	"a solver": func(x array, f func(array) array) array {
		return opt.LBFGS(x, opt.Settings{}, func(z array) array { return z.Sub(x).Square().Sum().Add(f(z.Square().Add(1))) }).X
	},
	"a slope": func(x array, f func(array) array) array {
		return ode.DormandPrince(func(_, z array) array { return z.Mul(f(z.Square().Add(1)).Cos()) }, x, x.Graph().Const(vector{0, 0.5}), ode.Settings{}).Y
	},
}

func TestASizeThatABodyComputesIsUsedThere(t *testing.T) {
	t.Parallel()
	byPlaces := func(x array) array {
		y := positives(x).Log1p()
		return y.At(y.Lt(0.6).Nonzero()).Sqrt().Sum().Add(y.Sum()) // of which the square roots of the others would be NaN
	}
	byMasks := func(x array) array {
		y := x.Log1p()
		return aot.Where(x.Gt(0), aot.Where(y.Lt(0.6), y.Sqrt(), 0).Add(y), 0).Sum()
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trace := func(f func(array) array) *testkit.Program {
				return testkit.Trace(t, "x:f64[n]", func(x array) []array {
					loss := func(x array) array { return weighted(body(x, f)) }
					if strings.HasPrefix(name, "a s") { // these are large
						return []array{aot.Grad(x, loss)}
					}
					return withDerivatives(x, loss)
				})
			}
			p, oracle := trace(byPlaces), trace(byMasks)
			p.Archs = nil
			for _, x := range []vector{{0.7, -2, 0.2, 1.1, 0.4}, {-2}, {}} {
				want, wantErr := oracle.Interpret(passes.Expanded, x)
				got, err := run(t, p, x)
				if err != nil || wantErr != nil {
					t.Fatal(err, wantErr)
				}
				testkit.Expect(t, got, testkit.Args(want)...)
			}
		})
	}
}

var compileAll = flag.Bool("compile", false, "compile every program of the tables of computed sizes")

// alwaysCompiled names the cases that the long tests compile. All would take a minute.
var alwaysCompiled = []string{"Slice", "a_Slice_in_a_Vmap", "a_Slice_in_a_loop", "For_and_Scan", "Solve", "Jacobian", "Vmap", "For", "Cond_in_a_loop_in_a_Vmap"}

// run runs a case in every way if it is to be compiled, and otherwise interprets it.
func run(t *testing.T, p *testkit.Program, args ...any) ([]testkit.Value, error) {
	t.Helper()
	if *compileAll || testkit.IsLong() && slices.Contains(alwaysCompiled, path.Base(t.Name())) {
		return p.Try(args...)
	}
	return p.Interpret(passes.Scheduled, args...)
}

func TestASizeCannotLeaveWhatRunsManyTimes(t *testing.T) {
	for want, f := range map[string]func(x array) array{
		"Vmap":  func(x array) array { return aot.Vmap(x, func(v array) array { return positives(x.Sub(v)) }) },
		"For":   func(x array) array { return aot.For(2, x, func(_, x array) array { return positives(x) }) },
		"While": func(x array) array { return aot.While(x, func(x array) array { return x.Lt(0).Any() }, positives) },
		"Scan": func(x array) array {
			_, rows := aot.Scan(x, x, func(c, _ array) (array, array) { return c, positives(c) })
			return rows
		},
		"Cond":   func(x array) array { return aot.Cond(x.Gt(0).Any(), func() array { return positives(x) }, x.Neg) },
		"Switch": func(x array) array { return aot.Switch(x.ArgMax(0), x.Neg, func() array { return positives(x) }) },
		"Grad": func(x array) array {
			var k aot.Dim
			aot.Grad(x, func(x array) array { k = positives(x).Dim(0); return x.Sum() })
			return x.Graph().Zeros(aot.F64, k)
		},
	} {
		err := testkit.BuildError("x:f64[n]", f)
		expectBuildError(t, err, "nonzero_test.go:12: ", "cannot leave the function given to "+want)
	}
}

func TestFaultsWithComputedSizes(t *testing.T) {
	for want, f := range map[string]func(x array) array{
		"Nonzero: needs a vector, not f64[n,1]":                                          func(x array) array { return x.Unsqueeze(1).Nonzero() },
		"f64[Nonzero@nonzero_test.go:12] and f64[Nonzero@nonzero_test.go:12#2] together": func(x array) array { return positives(x).Add(positives(x.Neg())) },
		"index each array with the same result of Nonzero":                               func(x array) array { return positives(x).Dot(x) },
		"escapes the function given to For": func(x array) (y array) {
			aot.For(2, x, func(_, x array) array { y = positives(x); return x })
			return y.Sum()
		},
		"a size that depends on this callback cannot leave the function given to Jacobian": func(x array) array {
			return aot.Jacobian(x, func(x array) array { return x.At(aot.Callback("Choose", x.Gt(0), x.Gt(0)).Nonzero()) })
		},
	} {
		err := testkit.BuildError("x:f64[n]", f)
		if expectBuildError(t, err, "_test.go:", want); strings.Contains(fmt.Sprint(err), "$") {
			t.Errorf("the error %v has a name of the compiler's", err)
		}
	}
}

func TestABranchThatIsNotTakenChecksNoComputedSize(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		y := positives(x)
		enough := x.Graph().Full(aot.I64, y.Dim(0)).Ge(3)
		return aot.Cond(enough, func() array { top, _ := y.TopK(0, 3); return y.Mul(top.Sum()) }, y.Neg)
	})
	testkit.Expect(t, p.Run(vector{1, -1, 2, 3, 4}), vector{9, 18, 27, 36})
	testkit.Expect(t, p.Run(vector{1, -1}), vector{-1})
}

// An op may be moved ahead of a check, so it must stay in bounds without one.
func TestAnOpOnAComputedSizeIsSafeWithoutItsCheck(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (array, array) {
		return aot.ValueAndGrad(x, func(x array) array { return positives(x).Slice(0, 100_000_000, 100_000_002).Square().Sum() })
	})
	p.DropChecks()
	testkit.Expect(t, p.Run(vector{1, 2}), 0, vector{0, 0})
}

func TestABoundThatNoMethodAskedForIsStillChecked(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		g := x.Graph()
		y := common.Tracer.Values(g, []array{positives(x)})[0]
		return common.Tracer.Arrays(g, []*ir.Value{common.Tracer.Builder(g).Slice(y, 0, ir.Int(1), ir.Int(2))})[0]
	})
	testkit.Expect(t, p.Run(vector{1, -1, 2, 3}), vector{2, 3})
	expectFailure(t, p, "a slice needs 0 <= Nonzero@nonzero_test.go:12-3, but here those are 0 and -1", vector{1, 2})
}

func TestEffectsKeepTheirOrderAroundAComputedSize(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x array) (array, array) {
		return aot.ValueAndGrad(x, func(x array) array {
			y := positives(x)
			aot.Print("first", x.Dim(0))
			aot.Print("second", y)
			fixed := aot.StopGradient(y)
			doubled, total := aot.Callback("Double", fixed, fixed), aot.StopGradient(x.Sum())
			aot.Print("third", aot.Callback("Total", total, total))
			z := y.Mul(doubled).Slice(0, 0, 2).Sum()
			aot.Print("last", z)
			return z
		})
	})
	p.Host = func(_ int, in, out []testkit.Value) error {
		copy(out[0].Data, ir.Map(testkit.Floats(in[0]), func(v float64) ir.Scalar { return ir.F64.FromFloat(2 * v) }))
		return nil
	}
	var got []testkit.Value
	var err error
	text := testkit.Stderr(t, func() { got, err = p.Native(0, vector{1, -1, 3}) })
	if want := "first: 3\nsecond: [1 3]\nthird: 6\nlast: 20\n"; err != nil || text != want {
		t.Fatalf("it printed %q, want %q; error %v", text, want, err)
	}
	testkit.Expect(t, got, 20, vector{2, 0, 6})
	text = testkit.Stderr(t, func() { _, err = p.Native(0, vector{1}) })
	if want := "first: 1\nsecond: [1]\nthird: 2\n"; err == nil || text != want {
		t.Errorf("it printed %q, want %q and a failure; error %v", text, want, err)
	}
}

func TestManyComputedSizesAreNotNested(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		for range 20 {
			x = x.Sub(positives(x).Mean())
		}
		return x
	})
	sized := slices.DeleteFunc(slices.Clone(p.Func.Body.Ops), func(op *ir.Op) bool { return op.Kind != ir.Sized })
	if len(sized) != 20 {
		t.Errorf("%d of 20 sizes are bound at the top", len(sized))
	}
}

func TestAComputedSizeInALoopCostsOnlyItsElements(t *testing.T) {
	t.Parallel()
	spread := func(x, near array) array { return x.AddAt(x.At(near).Sin().Mul(0.1), near) }
	near := func(x, rows, i array) array { return rows.At(i).Gt(-0.99).Nonzero().Add(i).Rem(x.Dim(0)) }
	for name, loop := range map[string]func(x, rows array) array{
		"in each step": func(x, rows array) array {
			return aot.For(x.Dim(0), x, func(i, x array) array { return spread(x, near(x, rows, i)) })
		},
		"with an inequality": func(x, rows array) array {
			return aot.For(x.Dim(0), x, func(i, x array) array { return spread(x, afterFirst(near(x, rows, i))) })
		},
		"of the carry": func(x, _ array) array {
			y := positives(x)
			return aot.For(y.Dim(0), y, func(i, y array) array { return y.AddAt(y.Slice(0, 0, 2).Sum().Sin(), i) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[n] rows:f64[n,m]", func(x, rows array) array {
				return aot.HVP(x, x, func(x array) array { return loop(x, rows).Square().Sum() })
			})
			measure := func(n int, limit testkit.Cost) testkit.Cost {
				cost, err := p.Measure(limit, testkit.Random(1, n), testkit.Random(2, n, 8))
				if err != nil {
					t.Fatalf("for %d steps: %v", n, err)
				}
				return cost
			}
			measure(20_000, measure(2000, testkit.Cost{Work: math.MaxInt32, Memory: 1 << 30}).Times(13, 13))
		})
	}
}
