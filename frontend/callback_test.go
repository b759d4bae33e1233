package frontend_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// expectCallbacks runs p with a host that answers 2, 3, 4, ..., and checks what it is asked.
func expectCallbacks(t *testing.T, p *testkit.Program, arg any, asked vector, want ...any) {
	t.Helper()
	var seen vector
	p.Host = func(_ int, in, out []testkit.Value) error {
		seen = append(seen, testkit.Floats(in[0])[0])
		for _, a := range out {
			a.Data[0] = ir.F64.FromInt(int64(1 + len(seen)))
		}
		return nil
	}
	for how, run := range map[string]func() ([]testkit.Value, error){
		"interpreted": func() ([]testkit.Value, error) { return p.Interpret(passes.Expanded, arg) },
		"compiled":    func() ([]testkit.Value, error) { return p.Native(0, arg) },
	} {
		seen = nil
		got, err := run()
		if err != nil || !slices.Equal(seen, asked) {
			t.Fatalf("%s: the host was asked %v, want %v; error %v", how, seen, asked, err)
		}
		testkit.Expect(t, got, want...)
	}
}

func ask(x array) array { return aot.Callback("Ask", x, x) }

func TestCallbacksRunOnceAndInOrder(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "xs:f64[n]", func(xs array) array {
		return aot.Vmap(xs, func(x array) array {
			ask(x.Graph().Full(aot.F64, 9)) // unused, and the same for every element
			return aot.Cond(x.Gt(0), func() array { return ask(x) }, x.Neg)
		})
	})
	expectCallbacks(t, p, vector{5, -1, 7}, vector{9, 5, 9, 9, 7}, vector{3, 1, 6})
}

func TestDerivativesDoNotReplayCallbacks(t *testing.T) {
	// The product is 2x·4x·6x, and the loop ends only because of what the host says.
	f := func(x array) array {
		one := x.Graph().Ones(aot.F64)
		return aot.While([2]array{one, one}, func(c [2]array) array { return c[0].Lt(4) }, func(c [2]array) [2]array {
			factor := aot.For(1, c[0], func(_, last array) array { return ask(last) })
			aot.Callback("Log", c[1], aot.None{})
			return [2]array{factor.Div(2).Add(1), c[1].Mul(factor).Mul(x.Sum())}
		})[1]
	}
	asked := vector{1, 1, 2, 2, 3, 8}
	for name, c := range map[string]struct {
		derivative func(array) array
		want       any
	}{
		"Grad":     {func(x array) array { return aot.Grad(x, f) }, vector{144, 144}},
		"Jacobian": {func(x array) array { return aot.Jacobian(x, f) }, vector{144, 144}},
		"Hessian":  {func(x array) array { return aot.Hessian(x, f) }, matrix{{288, 288}, {288, 288}}},
		"twice in reverse": {func(x array) array {
			return reverseRows(x, func(x array) array { return aot.Grad(x, f) })
		}, matrix{{288, 288}, {288, 288}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectCallbacks(t, testkit.Trace(t, "x:f64[n]", c.derivative), vector{0.25, 0.75}, asked, c.want)
		})
	}
}

func TestCustomRules(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "xs:f64[n]", func(xs array) (_, _, _, _ array) {
		// Each rule differs from its function's true derivative.
		doubled := func(x array) array {
			return aot.CustomJVP(x, array.Square, func(_, y, dx array) array { return y.Mul(dx).Mul(2) })
		}
		clipped := func(x array) array {
			return aot.CustomVJP(x, array.Square, func(x, _, dy array) array { return dy.Clamp(-1, 1).Mul(x) })
		}
		total := func(f func(array) array) func(array) array {
			return func(xs array) array { return aot.Vmap(xs, f).Mul(5).Sum() }
		}
		return forwardGrad(xs, total(doubled)), aot.Hessian(xs, total(doubled)).Diagonal(), aot.Grad(xs, total(clipped)), aot.Hessian(xs, total(clipped))
	})
	testkit.Expect(t, p.Run(vector{1, 3}), vector{10, 90}, vector{20, 180}, vector{1, 3}, matrix{{1, 0}, {0, 1}})
}

func TestAHostsFunctionWithARule(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64", func(x array) (array, array) {
		return aot.ValueAndGrad(x, func(x array) array {
			return aot.CustomJVP(x, ask, func(x, _, dx array) array { return ask(x.Neg()).Mul(dx) }).Square()
		})
	})
	expectCallbacks(t, p, 7, vector{7, -7}, 4, 2*2*3)
}

func TestAHostsSolverIsDifferentiated(t *testing.T) {
	t.Parallel()
	// The host solves the lower bidiagonal system with d on the diagonal and ones below it.
	p := testkit.Trace(t, "d:f64[2]", func(d array) (array, array, array) {
		f := func(d array) array {
			host := func(name string) func(array) array {
				return func(b array) array { return aot.Callback(name, [2]array{d, b}, b) }
			}
			matvec := func(x array) array { return d.Mul(x).Add(x.Slice(0, 0, 1).Pad(0, 1, 0)) }
			return aot.LinearSolve(matvec, d.OnesLike(), host("Solve"), host("SolveTransposed")).At(1)
		}
		return aot.Grad(d, f), forwardGrad(d, f), aot.Hessian(d, f)
	})
	p.Host = func(callback int, in, out []testkit.Value) error {
		d, b, first := testkit.Floats(in[0]), testkit.Floats(in[1]), 0
		if p.Callbacks[callback].Name == "SolveTransposed" {
			first = 1
		}
		x := b[first] / d[first]
		out[0].Data[first], out[0].Data[1-first] = ir.F64.FromFloat(x), ir.F64.FromFloat((b[1-first]-x)/d[1-first])
		return nil
	}
	// f = (1 - 1/d0)/d1
	gradient := vector{1.0 / 16, -1.0 / 32}
	testkit.Expect(t, p.Run(vector{2, 4}), gradient, gradient, matrix{{-1.0 / 16, -1.0 / 64}, {-1.0 / 64, 1.0 / 64}})
}
