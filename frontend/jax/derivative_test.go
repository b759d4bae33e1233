package jax_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

type function = func(aot.Array) aot.Array

func first(f func(...aot.Array) arrays) function {
	return func(x aot.Array) aot.Array { return f(x)[0] }
}

func total(f function) function { return func(x aot.Array) aot.Array { return f(x).Sum() } }

func grad(f function) function {
	return func(x aot.Array) aot.Array { return aot.Grad(x, total(f)) }
}

func slope(f function) function {
	return func(x aot.Array) aot.Array {
		_, dy := aot.JVP(x, x.OnesLike(), f)
		return dy
	}
}

func interpreted(t *testing.T, signature string, f any, args ...any) []testkit.Value {
	t.Helper()
	results, err := testkit.Trace(t, signature, f).Interpret(passes.Scheduled, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// The ops of erased_rules are x³w + max(0, 0)w. JAX holds one x constant, and gives relu no slope at 0.
func TestEveryMixtureOfModesGivesJAXsDerivatives(t *testing.T) {
	erased := imported(t, "erased_rules")
	f := func(x aot.Array) aot.Array { return erased(x, x.Graph().Full(aot.F64, 0.5))[0] }
	x := []float64{1, -3}
	for _, d := range []func(function) function{grad, slope} {
		testkit.Expect(t, interpreted(t, "x:f64[n]", d(f), x), []float64{1, 9})
		for _, second := range []func(function) function{grad, slope} {
			testkit.Expect(t, interpreted(t, "x:f64[n]", second(d(f)), x), x)
			for _, third := range []func(function) function{grad, slope} {
				expectError(t, testkit.BuildError("x:f64[n]", third(second(d(f)))), "jax_test.go", "order 3", "erased_rules", "vjp_order=3")
			}
		}
	}
	testkit.Expect(t, interpreted(t, "x:f64[n]", func(x aot.Array) aot.Array { return aot.Hessian(x, total(f)) }, x), [][]float64{{1, 0}, {0, -3}})
	testkit.Expect(t, interpreted(t, "x:f64[n]", func(x aot.Array) aot.Array { return aot.Jacobian(x, f) }, x), [][]float64{{1, 0}, {0, 9}})
}

func TestADerivativeThatTheFileLacksIsRefusedOnlyIfItIsNeeded(t *testing.T) {
	logarithm, rule := first(imported(t, "logarithm")), first(imported(t, "custom_rule"))
	for _, d := range []func(function) function{grad, slope} {
		expectError(t, testkit.BuildError("x:f64[n]", d(logarithm)), "jax_test.go", "vjp_order=1")
		expectError(t, testkit.BuildError("x:f64[n]", d(grad(rule))), "vjp_order=2")
		expectError(t, testkit.BuildError("x:f64[3,3]", d(first(imported(t, "eig_in_vjp")))), "special.py:", "lapack_dgeev_ffi", "called from")
	}
	held := func(x aot.Array) aot.Array { return logarithm(aot.StopGradient(x)).Mul(x) }
	testkit.Expect(t, interpreted(t, "x:f64[n]", grad(held), []float64{math.Pi / 2}), []float64{1})
	testkit.Expect(t, interpreted(t, "x:f64[3,3]", total(first(imported(t, "eig_in_vjp"))), testkit.Array(ir.F64, [][]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 1}})), 10)

	// A tangent is linear in its direction, so this needs only the first derivative.
	byDirection := func(x aot.Array) aot.Array {
		return aot.Grad(x, func(v aot.Array) aot.Array {
			_, dy := aot.JVP(x, v, rule)
			return dy.Sum()
		})
	}
	testkit.Expect(t, interpreted(t, "x:f64[n]", byDirection, []float64{0}), []float64{1.5})
}

func TestForwardModeNeedsALinearVJP(t *testing.T) {
	clipped := first(imported(t, "clipped_gradient"))
	expectError(t, testkit.BuildError("x:f64[n]", slope(clipped)), "not linear in its cotangent", pythonLine("operations.py", "return clip("), "custom_jvp")
	testkit.Expect(t, interpreted(t, "x:f64[n]", func(x aot.Array) aot.Array { return aot.Jacobian(x, clipped) }, []float64{0}), [][]float64{{0.5}})
	testkit.Expect(t, interpreted(t, "x:f64[n]", slope(first(imported(t, "reversed_gradient"))), []float64{0}), []float64{-2})
}

// An imported model and the same one in Go must agree inside Vmap, a loop and a Call, on every target.
func TestAGoLossAroundAnImportedModel(t *testing.T) {
	mlp := imported(t, "mlp")
	theirs := func(p arrays, x aot.Array) aot.Array { return mlp(p[0], p[1], p[2], p[3], x)[0] }
	ours := func(p arrays, x aot.Array) aot.Array {
		return aot.Maximum(x.Dot(p[1]).Add(p[0]), 0).Dot(p[3]).Add(p[2])
	}
	program := func(model func(arrays, aot.Array) aot.Array) *testkit.Program {
		return testkit.Trace(t, "p[0]:f32[a] p[1]:f32[c,a] p[2]:f32[c] p[3]:f32[a,c] xs:f32[m,r,c]", func(p arrays, xs aot.Array) (aot.Array, arrays) {
			return aot.ValueAndGrad(p, func(p arrays) aot.Array {
				return aot.Vmap(xs, func(x aot.Array) aot.Array {
					return aot.For(2, x, func(_, x aot.Array) aot.Array {
						return aot.Call(x, func(x aot.Array) aot.Array { return model(p, x).Tanh() })
					})
				}).Square().Mean()
			})
		})
	}
	args := []any{testkit.Random(1, 5), testkit.Random(2, 3, 5), testkit.Random(3, 3), testkit.Random(4, 5, 3), testkit.Random(5, 4, 2, 3)}
	want := must(program(ours).Interpret(passes.Expanded, args...))
	testkit.Expect(t, program(theirs).Run(args...), testkit.Args(want)...)
}

func TestSolversTakeAnImportedFunction(t *testing.T) {
	testkit.Long(t)
	elementary, flipped := imported(t, "elementary"), first(imported(t, "reversed_gradient"))
	// Its result 11 is expm1. The others, which are unused, have infinite slopes at the start.
	minimum := func(target aot.Array) aot.Array {
		return opt.LBFGS(target.ZerosLike(), opt.Settings{}, func(x aot.Array) aot.Array {
			return elementary(x.Tanh(), x)[11].Sub(target).Square().Sum()
		}).X
	}
	const target = 0.5
	at := math.Log1p(target)
	got := interpreted(t, "x:f64[n]", func(x aot.Array) (aot.Array, aot.Array) { return minimum(x), grad(minimum)(x) }, []float64{target})
	for i, want := range []float64{math.Atanh(at), 1 / (1 - at*at) / (1 + target)} {
		if err := testkit.Compare(got[i], testkit.Array(ir.F64, []float64{want}), 1e-5); err != nil {
			t.Errorf("result %d of the minimum: %v", i, err)
		}
	}

	// At rest at 0, where JAX gives the sine the slope -2, a change decays as exp(-2t).
	end := func(y0 aot.Array) aot.Array {
		return ode.DormandPrince(func(_, y aot.Array) aot.Array { return flipped(y) }, y0, y0.Graph().Const([]float64{0, 1}), ode.Settings{}).Y.At(1)
	}
	for _, d := range []func(function) function{grad, slope} {
		if err := testkit.Compare(interpreted(t, "x:f64[n]", d(end), []float64{0})[0], testkit.Array(ir.F64, []float64{math.Exp(-2)}), 1e-4); err != nil {
			t.Errorf("the equation: %v", err)
		}
	}
}
