package opt_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

// parametric has a parameter in the objective, an equation, an inequality and the bounds. It minimises √(p₀x₄)(x₀+x₁) + (x₂-3)² + (x₃-3)², with
// x₀²+x₁² = 2p₁², x₂² ≤ p₂, x₃ ≤ p₃ and p₀ ≤ x₄ ≤ p₀. It returns x₀, x₂, x₃, the value and both multipliers, and the status.
func parametric(p array) (results, status array) {
	g := p.Graph()
	lower, upper := g.Full(aot.F64, -inf, 5).Set(p.At(0), 4), g.Full(aot.F64, inf, 5).Set(p.At(3), 3).Set(p.At(0), 4)
	r := opt.Constrained(g.Const(vector{-1, 0, 0, 0, 0}), opt.Settings{Lower: lower, Upper: upper}, constraints{
		Zero:        func(x array) array { return x.Slice(0, 0, 2).Square().Sum().Sub(p.At(1).Square().Mul(2)) },
		NonNegative: func(x array) array { return p.At(2).Sub(x.At(2).Square()) },
	}, func(x array) array {
		return x.Slice(0, 0, 2).Sum().Mul(x.At(4).Mul(p.At(0)).Sqrt()).Add(x.Slice(0, 2, 4).Sub(3).Square().Sum())
	})
	return aot.Stack(0, r.X.At(0), r.X.At(2), r.X.At(3), r.Value, r.Zero.At(0), r.NonNegative.At(0)), r.Status
}

// closedForm is parametric's answer.
func closedForm(p array) (results, status array) {
	x2, x3 := aot.Minimum(p.At(2).Sqrt(), 3), aot.Minimum(p.At(3), 3)
	value := p.At(0).Mul(p.At(1)).Mul(-2).Add(x2.Sub(3).Square()).Add(x3.Sub(3).Square())
	results = aot.Stack(0, p.At(1).Neg(), x2, x3, value, p.At(0).Div(p.At(1)).Div(-2), aot.Div(3, x2).Sub(1))
	return results, p.Graph().Zeros(aot.I32)
}

// expectClosedForm applies a transform to parametric and to closedForm, and compares them in the interpreter and perhaps as native code.
func expectClosedForm(t *testing.T, native bool, transform func(p array, f func(array) (array, array)) []array) {
	t.Helper()
	// The inequality and the bound are both active, and then neither is.
	args := []any{[]vector{{2, 1.5, 4, 1}, {1, 0.5, 16, 5}}}
	program := func(f func(array) (array, array)) *testkit.Program {
		return testkit.Trace(t, "ps:f64[n,4]", func(ps array) []array { return aot.Vmap(ps, func(p array) []array { return transform(p, f) }) })
	}
	want, err := program(closedForm).Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	var got []testkit.Value
	if p := program(parametric); native {
		got, err = p.Native(testkit.Variants()-1, args...)
	} else {
		got, err = p.Interpret(passes.Simplified, args...)
	}
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		if err := testkit.CompareWithin(got[i], want[i], 1e-7); err != nil {
			t.Errorf("result %d: %v", i, err)
		}
	}
}

func first(f func(array) (array, array)) func(array) array {
	return func(p array) array {
		results, _ := f(p)
		return results
	}
}

// mixture gives each of f's results a part in one number.
func mixture(f func(array) (array, array)) func(array) array {
	return func(p array) array { return first(f)(p).Dot(p.Graph().Const(vector{1, -2, 3, 0.5, 5, -7})) }
}

func TestConstrainedHasAGradient(t *testing.T) {
	t.Parallel()
	expectClosedForm(t, testkit.IsLong(), func(p array, f func(array) (array, array)) []array {
		value, gradient := aot.ValueAndGrad(p, mixture(f))
		return []array{value, gradient}
	})
}

func TestConstrainedHasSecondDerivatives(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	expectClosedForm(t, false, func(p array, f func(array) (array, array)) []array {
		return []array{aot.Hessian(p, mixture(f)), aot.Grad(p, func(p array) array {
			_, slopes := aot.JVP(p, p.Sin(), first(f))
			return slopes.Sum()
		})}
	})
}

// Each element has its own status, and one that fails has NaN for a derivative unless it is discarded.
func TestConstrainedUnderVmapWithAFailure(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "ps:f64[n,4] kept:bool[n]", func(ps, kept array) (status, slopes array) {
		_, status, slopes = aot.ValueAndGradAux(ps, func(ps array) (array, array) {
			found := aot.Vmap(ps, func(p array) [2]array {
				results, status := parametric(p)
				return [2]array{results.Slice(0, 1, 3).Sum(), status}
			})
			return aot.Where(kept, found[0], 0).Sum(), found[1]
		})
		return status, slopes.Slice(1, 2, 4).Sum(1)
	})
	got, err := p.Interpret(passes.Simplified, []vector{{2, 1, 4, 1}, {2, 1, -1, 1}, {2, 1, -1, 1}}, []bool{true, true, false})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []vector{{opt.Converged, opt.Infeasible, opt.Infeasible}, {1.25, math.NaN(), 0}} {
		if err := testkit.CompareWithin(got[i], testkit.Array(got[i].DType, want), 1e-7); err != nil {
			t.Error(err)
		}
	}
}

// The first unknown ends at its bound, where its curvature is huge. If the steps run out, no result has a derivative, whatever is near a bound then.
func TestConstrainedDerivativesBesideABound(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "a:f64 limit:i64", func(a, limit array) array {
		_, slopes := aot.JVP(a, a.OnesLike(), func(a array) array {
			r := opt.Constrained(a.Graph().Ones(aot.F64, 2), opt.Settings{Lower: 0, MaxIter: limit}, constraints{NonNegative: func(x array) array { return x.Sum() }}, func(x array) array {
				return x.At(0).Sqrt().Add(x.At(1).Sub(a).Square())
			})
			return aot.Concat(0, r.X, r.NonNegative)
		})
		return slopes
	})
	for limit, want := range map[int]vector{100: {0, 1, 0}, 2: {math.NaN(), math.NaN(), math.NaN()}} {
		got, err := p.Interpret(passes.Simplified, 1, limit)
		if err != nil {
			t.Fatal(err)
		}
		if err := testkit.CompareWithin(got[0], testkit.Array(got[0].DType, want), 1e-7); err != nil {
			t.Errorf("with MaxIter %d: %v", limit, err)
		}
	}
}

// A tree of f32, on every target.
func TestConstrainedInSinglePrecision(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	type unknowns struct{ Weights, Spare array }
	p := testkit.Trace(t, "target:f32[n]", func(target array) []array {
		x0 := unknowns{target.ZerosLike(), target.Graph().Ones(aot.F32)}
		r := opt.Constrained(x0, opt.Settings{Lower: 0}, opt.Constraints[unknowns]{
			Zero: func(x unknowns) array { return x.Weights.Sum().Add(x.Spare).Sub(1) },
		}, func(x unknowns) array { return x.Weights.Sub(target).Square().Sum().Add(x.Spare) })
		return []array{r.X.Weights, r.X.Spare, r.Zero, r.NonNegative, r.Status}
	})
	p.Archs = nil
	args, want := []any{vector{1, 0.5, -1}}, []any{vector{0.75, 0.25, 0}, 0, vector{-0.5}, vector{}, 0}
	near(t, p, args, 1e-4, want...)
	got, err := p.OnGPU(args...)
	if err != nil {
		t.Fatal(err)
	}
	for i := range got {
		if err := testkit.CompareWithin(got[i], testkit.Array(got[i].DType, want[i]), 1e-4); err != nil {
			t.Errorf("result %d on the GPU: %v", i, err)
		}
	}
}

func TestConstrainedPrintsNoMoreUnderADerivative(t *testing.T) {
	solve := func(a array) array {
		return opt.Constrained(a.ZerosLike(), opt.Settings{}, constraints{NonNegative: func(x array) array { return x.Sub(a) }}, func(x array) array {
			aot.Print("x", x)
			return x.Square()
		}).X
	}
	printed := func(f func(array) array) string {
		return testkit.Stderr(t, func() {
			if _, err := testkit.Trace(t, "a:f64", f).Interpret(passes.Simplified, 1); err != nil {
				t.Fatal(err)
			}
		})
	}
	alone, differentiated := printed(solve), printed(func(a array) array { return aot.Grad(a, solve) })
	if strings.Count(alone, "\n") < 3 || differentiated != alone {
		t.Errorf("it prints\n%s\nand under a derivative\n%s", alone, differentiated)
	}
}

// The first unknown presses against its bound and the second does not, however large or small their gaps and multipliers are.
func TestConstrainedDerivativesInAnyUnits(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "start:f64 unit:f64 weight:f64", func(start, unit, weight array) array {
		ones := unit.Graph().Ones(aot.F64, 2)
		_, slopes := aot.JVP(ones, ones, func(lower array) array {
			return opt.Constrained(ones.Mul(start).Mul(unit), opt.Settings{Lower: lower.Mul(unit)}, constraints{}, func(x array) array {
				d := x.Div(unit).Sub(unit.Graph().Const(vector{0, 2}))
				return d.Exp().Add(d.Neg().Exp()).Sum().Mul(weight)
			}).X.Div(unit)
		})
		return slopes
	})
	for _, args := range [][]any{{3, 1, 1}, {60, 1, 1}, {3, 1e-9, 1}, {3, 1e9, 1}, {3, 1, 1e-9}, {3, 1, 1e9}} {
		got, err := p.Interpret(passes.Simplified, args...)
		if err != nil {
			t.Fatal(err)
		}
		if err := testkit.CompareWithin(got[0], testkit.Array(got[0].DType, vector{1, 0}), 1e-7); err != nil {
			t.Errorf("%v: %v", args, err)
		}
	}
}
