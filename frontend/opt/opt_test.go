package opt_test

import (
	"math"
	"path"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

type (
	array  = aot.Array
	vector = []float64
	solver = func(array, opt.Settings, func(array) array) opt.Result[array]
)

// squared makes a minimiser take residuals.
func squared(minimise solver) solver {
	return func(x0 array, s opt.Settings, residuals func(array) array) opt.Result[array] {
		return minimise(x0, s, func(x array) array { return residuals(x).Square().Sum() })
	}
}

var (
	minimisers = map[string]solver{"LBFGS": opt.LBFGS[array], "GradientDescent": opt.GradientDescent[array], "Newton": opt.Newton[array]}
	solvers    = map[string]solver{
		"LBFGS": squared(opt.LBFGS[array]), "GradientDescent": squared(opt.GradientDescent[array]), "Newton": squared(opt.Newton[array]),
		"LeastSquares": opt.LeastSquares[array], "Root": opt.Root[array],
	}
)

func each(t *testing.T, solvers map[string]solver, test func(*testing.T, solver)) {
	for name, solve := range solvers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, solve)
		})
	}
}

// longUnless leaves a subtest of each to the long tests, unless it is that of a solver named here.
// The solvers share most of their code, and each is slow to compile.
func longUnless(t *testing.T, names ...string) {
	t.Helper()
	if !slices.Contains(names, path.Base(t.Name())) {
		testkit.Long(t)
	}
}

// near checks compiled results. A solver's path depends on rounding, so the interpreter's is checked apart.
func near(t *testing.T, p *testkit.Program, args []any, tolerance float64, want ...any) {
	t.Helper()
	compiled, err := p.Native(testkit.Variants()-1, args...)
	if err != nil {
		t.Fatal(err)
	}
	interpreted, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range append(compiled, interpreted...) {
		if err := testkit.CompareWithin(got, testkit.Array(got.DType, want[i%len(want)]), tolerance); err != nil {
			t.Errorf("%v: result %d of %d: %v", args, i, 2*len(want), err)
		}
	}
}

// rosenbrock has its zero at (a, a²).
func rosenbrock(a array) func(array) array {
	return func(x array) array { return aot.Stack(0, a.Sub(x.At(0)), x.At(1).Sub(x.At(0).Square()).Mul(3)) }
}

func TestSolversUnderVmapWithImplicitDerivatives(t *testing.T) {
	each(t, solvers, func(t *testing.T, solve solver) {
		longUnless(t, "LBFGS", "Newton", "LeastSquares")
		p := testkit.Trace(t, "x0:f64[2] as:f64[n]", func(x0, as array) [4]array {
			return aot.Vmap(as, func(a array) [4]array {
				y, converged, slope := aot.ValueAndGradAux(a, func(a array) (array, array) {
					r := solve(x0, opt.Settings{MaxIter: 20_000}, rosenbrock(a))
					return r.X.At(1), r.Converged
				})
				curvature := aot.Hessian(a, func(a array) array { return solve(x0, opt.Settings{MaxIter: 20_000}, rosenbrock(a)).X.At(1) })
				return [4]array{y, converged, slope, curvature}
			})
		})
		near(t, p, []any{vector{-1.2, 1}, vector{1, -0.5}}, 1e-4, vector{1, 0.25}, []bool{true, true}, vector{2, -1}, vector{2, 2})
	})
}

func TestSolversSayWhyTheyStopped(t *testing.T) {
	each(t, solvers, func(t *testing.T, solve solver) {
		p := testkit.Trace(t, "x0:f32[n] limit:i32", func(x0, limit array) (status, stepped array) {
			// The kink at 5 is a minimum that is neither level nor a zero.
			r := solve(x0, opt.Settings{MaxIter: limit}, func(x array) array {
				return aot.Where(x0.Lt(3), x.Log(), aot.Where(x.Lt(5), aot.Sub(7, x), x.Sub(3)))
			})
			return r.Status, r.Iters.Gt(0)
		})
		near(t, p, []any{vector{0.3, 2}, 100}, 0, 0, true)
		near(t, p, []any{vector{1}, 100}, 0, 0, false)
		near(t, p, []any{vector{}, 100}, 0, 0, false)
		near(t, p, []any{vector{0.03, 2}, 1}, 0, 1, true)
		near(t, p, []any{vector{5.7}, 1000}, 0, 2, true)
		near(t, p, []any{vector{-1}, 100}, 0, 3, false)
	})
}

func TestBounds(t *testing.T) {
	each(t, minimisers, func(t *testing.T, minimise solver) {
		longUnless(t, "LBFGS")
		p := testkit.Trace(t, "x0:f64[n] upper:f64[n]", func(x0, upper array) (x, converged, slopes, sensitivity array) {
			solve := func(upper array) opt.Result[array] {
				return squared(minimise)(x0, opt.Settings{MaxIter: 20_000, Lower: -2, Upper: upper}, rosenbrock(x0.Graph().Ones(aot.F64)))
			}
			r := solve(upper)
			_, slopes = aot.JVP(upper, upper.OnesLike(), func(upper array) array { return solve(upper).X })
			return r.X, r.Converged, slopes, aot.Grad(upper, func(upper array) array { return solve(upper).Value })
		})
		near(t, p, []any{vector{-3, 1}, vector{0.25, math.Inf(1)}}, 1e-6, vector{0.25, 0.0625}, true, vector{1, 0.5}, vector{-1.5, 0})
		near(t, p, []any{vector{-1.2, 1}, vector{3, 3}}, 1e-6, vector{1, 1}, true, vector{0, 0}, vector{0, 0})
	})
}

func TestLBFGSOnALongChain(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f64[n]", func(x0 array) (worst, converged, brisk array) {
		n := x0.Dim(0)
		r := opt.LBFGS(x0, opt.Settings{}, func(x array) array {
			head, tail := x.Slice(0, 0, n.Sub(1)), x.Slice(0, 1, n)
			return tail.Sub(head.Square()).Square().Mul(100).Add(head.Sub(1).Square()).Sum()
		})
		return r.X.Sub(1).Abs().Max(), r.Converged, r.Iters.Lt(400)
	})
	near(t, p, []any{make(vector, 50)}, 1e-7, 0, true, true)
}

func TestLeastSquaresWithTooFewResiduals(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f64[n]", func(x0 array) (array, array) {
		r := opt.LeastSquares(x0, opt.Settings{}, func(x array) array { return x.Square().Sum().Sub(4) })
		return r.X.Norm(), r.Converged
	})
	near(t, p, []any{vector{1, 0, 3}}, 1e-7, 2, true)
}

func TestAdam(t *testing.T) {
	t.Parallel()
	type state struct {
		x    [2]array
		adam opt.AdamState[[2]array]
	}
	p := testkit.Trace(t, "a:f64 b:f32[n] steps:i64", func(a, b, steps array) [2]array {
		return aot.For(steps, state{[2]array{a, b}, opt.NewAdam([2]array{a, b})}, func(_ array, s state) state {
			grad := aot.Grad(s.x, func(x [2]array) array { return x[0].Square().Add(x[1].Sub(3).Square().Sum().As(aot.F64)) })
			s.x, s.adam = opt.Adam(s.x, grad, s.adam, opt.AdamSettings{Rate: 0.1})
			return s
		}).x
	})
	// The first step has the length of the rate. The second follows from the gradients 2 and 1.8.
	second := 0.9 - 0.1*(0.09*2+0.1*1.8)/0.19/math.Sqrt((0.000999*4+0.001*1.8*1.8)/0.001999)
	near(t, p, []any{1, vector{2}, 2}, 1e-6, second, vector{3 - second})
	near(t, p, []any{1, vector{2}, 1000}, 1e-4, 0, vector{3})
}

// The host gives a value and a gradient, and so the objective has no second derivative.
func TestAnObjectiveOfTheHosts(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f64", func(x0 array) (array, array) {
		r := opt.LBFGS(x0, opt.Settings{}, func(x array) array {
			return aot.CustomJVP(x,
				func(x array) array { return aot.Callback("Value", x, x) },
				func(x, _, dx array) array { return aot.Callback("Slope", x, x).Mul(dx) })
		})
		return r.X, r.Value
	})
	p.Host = func(callback int, in, out []testkit.Value) error {
		f := map[string]func(float64) float64{"Value": math.Cosh, "Slope": math.Sinh}[p.Callbacks[callback].Name]
		out[0] = testkit.Array(out[0].DType, f(testkit.Floats(in[0])[0]-3))
		return nil
	}
	near(t, p, []any{0}, 1e-7, 3, 1)
}
