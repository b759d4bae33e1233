package frontend_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
)

var nan, inf = math.NaN(), math.Inf(1)

type (
	vector = []float64
	matrix = [][]float64
)

// modes are the two ways to take the gradient of a scalar function of a vector.
var modes = map[string]func(array, func(array) array) array{"reverse": aot.Grad[array], "forward": forwardGrad}

// expectDerivatives checks f's value and its first derivatives at x, in every mixture
// of modes, interpreted and compiled. The wanted derivatives are flattened. One that is nil is not checked.
func expectDerivatives(t *testing.T, f func(array) array, x vector, want ...vector) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (all []array) {
		level := []func(array) array{f}
		for order := range want {
			var next []func(array) array
			for _, f := range level {
				all = append(all, f(x).Reshape(-1))
				next = append(next, derivativeBy(f, true), derivativeBy(f, false))
			}
			// Beyond the second order there are only the two pure modes and the two that alternate.
			if level = next; order >= 2 {
				level = []func(array) array{next[0], next[3], next[len(next)-4], next[len(next)-1]}
			}
		}
		return all
	})
	got := p.Run(x)
	for order, values := range want {
		for range min(1<<order, 4) {
			if values != nil {
				testkit.Expect(t, got[:1], values)
			}
			got = got[1:]
		}
	}
}

// derivativeBy returns the function that gives the derivatives of f's elements, as one vector.
func derivativeBy(f func(array) array, reverse bool) func(array) array {
	flat := func(x array) array { return f(x).Reshape(-1) }
	return func(x array) array {
		if !reverse {
			return forwardGrad(x, flat).Transpose()
		}
		y, pullback := aot.VJP(x, flat)
		return aot.Vmap(x.Graph().Eye(aot.F64, y.Dim(0)), pullback)
	}
}

func guardedRoot(x array) array { return aot.Where(x.Gt(0), x.Sqrt(), 0) }

func TestDerivativesAtTheEdges(t *testing.T) {
	ln23 := math.Log(23)
	for name, c := range map[string]struct {
		f    func(x array) array
		x    vector
		want []vector
	}{
		"a guarded singularity": {guardedRoot, vector{-1}, []vector{{0}, {0}, {0}}},
		"guards that nest": {func(x array) array {
			return aot.Where(x.Gt(0), aot.Where(x.Gt(1), x.Sub(1).Log(), x.Sqrt()), x.Pow(3))
		}, vector{-2}, []vector{{-8}, {12}, {-12}, {6}}},
		"a guard around a value used twice": {func(x array) array {
			root := x.Sqrt()
			return aot.Where(x.Gt(0), root.Mul(root).Add(root), 0)
		}, vector{-1}, []vector{{0}, {0}, {0}}},
		"a guard around a sum": {func(x array) array { return aot.Where(x.Min().Gt(0), x.Log().Sum(), 0) }, vector{0, 1}, []vector{{0}, {0, 0}, {0, 0, 0, 0}}},
		"a guard around a loop": {func(x array) array {
			return aot.Where(x.Gt(0), aot.For(3, x, func(_, c array) array { return c.Sqrt().Mul(x) }), x)
		}, vector{-1}, []vector{{-1}, {1}, {0}}},
		"a guard in a loop, of a value from outside it": {func(x array) array {
			root := x.Sqrt()
			return aot.For(2, x, func(_, c array) array { return aot.Where(c.Gt(0), root, c.Mul(2)) })
		}, vector{-1}, []vector{{-4}, {4}, {0}}},
		"a last carry that is unused": {func(x array) array {
			_, ys := aot.Scan(x, x.Graph().Zeros(aot.F64, 1), func(c, _ array) (array, array) { return c.Sqrt(), c })
			return ys
		}, vector{-1}, []vector{{-1}, {1}, {0}}},
		"a branch that leaves a value unused": {func(x array) array {
			root := x.Sqrt()
			return aot.Cond(x.Sum().Gt(0), func() array { return root }, func() array { return x })
		}, vector{-1}, []vector{{-1}, {1}, {0}}},
		"an element that is not read": {func(x array) array { return x.Sqrt().At(1) }, vector{-1, 4}, []vector{{2}, {0, 0.25}}},
		"missing data": {func(b array) array {
			data := b.Graph().Const(vector{2, nan})
			return aot.Where(data.IsNaN(), 1, b.At(0).Mul(data)).Sum()
		}, vector{3}, []vector{{7}, {2}, {0}}},
		"a missing row in a product": {func(w array) array {
			rows := w.Graph().Const(matrix{{1, 2}, {nan, 1}})
			return aot.Where(rows.IsNaN().Any(1), 0, rows.Dot(w.Slice(0, 0, 2)).Square()).Sum()
		}, vector{1, 1}, []vector{{9}, {6, 12}, {2, 4, 4, 8}}},
		"a real NaN stays":           {array.Sqrt, vector{-1}, []vector{{nan}, {nan}}},
		"so does one of a logarithm": {array.Log, vector{-1}, []vector{{nan}, {nan}}},
		"and of a maximum":           {func(x array) array { return aot.Maximum(x.Max(), 0) }, vector{nan}, []vector{{nan}, {nan}}},
		"a zero exponent": {func(x array) array { return x.At(0).Pow(x.At(1)) }, vector{23, 0},
			[]vector{{1}, {0, ln23}, {0, 1.0 / 23, 1.0 / 23, ln23 * ln23}}},
		"a zero base": {func(x array) array { return x.At(0).Pow(x.Graph().Const(vector{1, 2, 3, 4})).Sum() }, vector{0},
			[]vector{{0}, {1}, {2}, {6}, {24}, {0}}},
		"a norm at its minimum":         {func(x array) array { return x.Norm() }, vector{0, 0}, []vector{{0}, {0, 0}}},
		"a squared norm at its minimum": {func(x array) array { return x.Norm().Square() }, vector{0, 0}, []vector{{0}, {0, 0}}},
		"a norm whose square overflows": {func(x array) array { return x.Norm() }, vector{3e300, 4e300}, []vector{{5e300}, {0.6, 0.8}}},
		"or underflows":                 {func(x array) array { return x.Norm() }, vector{3e-300, 4e-300}, []vector{{5e-300}, {0.6, 0.8}}},
		"only impossible events":        {func(x array) array { return x.LogSumExp() }, vector{-inf, -inf}, []vector{{-inf}, {0, 0}}},
		"one impossible event":          {func(x array) array { return x.LogSumExp() }, vector{-inf, 1}, []vector{{1}, {0, 1}}},
		"an all but certain event":      {func(x array) array { return x.LogSumExp() }, vector{0, -50}, []vector{{math.Exp(-50)}, {1, math.Exp(-50)}}},
		"two impossible events":         {func(x array) array { return aot.LogAddExp(x.At(0), x.At(1)) }, vector{-inf, -inf}, []vector{{-inf}, {0, 0}}},
		"equal events": {func(x array) array { return aot.LogAddExp(x.At(0), x.At(1)) }, vector{0, 0},
			[]vector{{math.Ln2}, {0.5, 0.5}, {0.25, -0.25, -0.25, 0.25}}},
		"a zero factor":         {func(x array) array { return x.Prod() }, vector{0, 2}, []vector{{0}, {2, 0}, {0, 1, 1, 0}}},
		"tied maxima":           {func(x array) array { return x.Max() }, vector{1, 1}, []vector{{1}, {0.5, 0.5}}},
		"tied operands":         {func(x array) array { return aot.Minimum(x.At(0), x.At(1)) }, vector{1, 1}, []vector{{1}, {0.5, 0.5}}},
		"built of kinked parts": {array.Softplus, vector{0}, []vector{{math.Ln2}, {0.5}, {0.25}, {0}}},
		"a slope in the tail":   {array.Tanh, vector{20}, []vector{{1}, {1.6993417021166355e-17}, {-3.398683404233271e-17}}},
		"and in Sigmoid's":      {array.Sigmoid, vector{50}, []vector{{1}, {math.Exp(-50)}, {-math.Exp(-50)}}},
		"and in Expm1's":        {array.Expm1, vector{-50}, []vector{{-1}, {math.Exp(-50)}}},
		"and in Atan's":         {array.Atan, vector{1e100}, []vector{{math.Pi / 2}, {1e-200}}},
		"a negative Lgamma":     {array.Lgamma, vector{-0.5}, []vector{{math.Log(2 * math.SqrtPi)}, {0.03648997397857652}, {math.Pi*math.Pi/2 + 4}}},
		"ties in joined arrays": {func(x array) array { return aot.Concat(0, x.Slice(0, 0, 1), x.Slice(0, 1, 3)).Max() }, vector{1, 1, 1},
			[]vector{{1}, {1.0 / 3, 1.0 / 3, 1.0 / 3}}},
		"repeated indices": {func(u array) array {
			return u.Graph().Zeros(aot.F64, 1).Set(u, u.Graph().Zeros(aot.I64, u.Dim(0))).Sum()
		}, vector{3, 5}, []vector{{5}, {0, 1}}},
	} {
		t.Run(name, func(t *testing.T) { expectDerivatives(t, c.f, c.x, c.want...) })
	}
}

// inBothModes runs a test of one function in each mode.
func inBothModes(t *testing.T, test func(t *testing.T, grad func(array, func(array) array) array)) {
	for name, grad := range modes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, grad)
		})
	}
}

func TestNestedDerivativesAreNotConfused(t *testing.T) {
	inBothModes(t, func(t *testing.T, outer func(array, func(array) array) array) {
		for _, inner := range modes {
			p := testkit.Trace(t, "x:f64[1]", func(x array) array {
				return outer(x, func(x array) array { return x.Mul(inner(x, func(y array) array { return x.Add(y).Sum() })).Sum() })
			})
			testkit.Expect(t, p.Run(vector{3}), vector{1})
		}
	})
}

func TestANormDoesNotHideCurvature(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x array) (hessians []array) {
		for _, f := range []func(array) array{func(x array) array { return x.Norm().Mul(x.Norm()) }, func(x array) array { return x.Norm().Cos() }} {
			for mixture := range 4 {
				hessians = append(hessians, derivativeBy(derivativeBy(f, mixture&1 == 0), mixture&2 == 0)(x))
			}
		}
		return hessians
	})
	for i, h := range p.Run(vector{0, 0}) {
		want := []float64{2, -1}[i/4]
		for j, x := range testkit.Floats(h) {
			if !math.IsNaN(x) && x != []float64{want, 0, 0, want}[j] {
				t.Errorf("Hessian %d is %v", i, testkit.Floats(h))
			}
		}
	}
}

func TestTheGradientOfASingularDeterminant(t *testing.T) {
	inBothModes(t, func(t *testing.T, grad func(array, func(array) array) array) {
		p := testkit.Trace(t, "a:f64[n,n]", func(a array) array {
			return grad(a.Reshape(-1), func(flat array) array { return linalg.Det(flat.Reshape(a.Shape()...)) })
		})
		testkit.Expect(t, p.Run(matrix{{1, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 3, 0}, {0, 0, 0, 0}}), append(make(vector, 15), 6))
		testkit.Expect(t, p.Run(matrix{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), vector{-3, 6, -3, 6, -12, 6, -3, 6, -3})
		testkit.Expect(t, p.Run(matrix{{0}}), vector{1})
	})
}

func TestABranchNotTakenDoesNotRun(t *testing.T) {
	inBothModes(t, func(t *testing.T, grad func(array, func(array) array) array) {
		f := func(xs array) array {
			return aot.Vmap(xs, func(x array) array {
				return aot.Cond(x.Ge(0), func() array {
					aot.Assert(x.Ge(0), "the wrong branch")
					return aot.While(x, func(y array) array { return y.Ne(0) }, func(y array) array { return y.Sub(1) })
				}, x.Neg)
			})
		}
		p := testkit.Trace(t, "x:f64[n]", func(x array) (array, array) { return f(x), grad(x, func(x array) array { return f(x).Sum() }) })
		testkit.Expect(t, p.Run(vector{2, -0.5}), vector{0, 0.5}, vector{1, -1})
	})
}

func TestNothingRunsForNoElements(t *testing.T) {
	p := testkit.Trace(t, "xs:f64[n] s:f64", func(xs, s array) array {
		return aot.Vmap(xs, func(x array) array {
			aot.Assert(s.Gt(0), "fails")
			return x.Add(aot.While(s, func(s array) array { return s.Lt(1) }, array.Square))
		})
	})
	testkit.Expect(t, p.Run(vector{}, 0), vector{})
}

func TestAnEmptyArrayTakesAnyEmptyShape(t *testing.T) {
	p := testkit.Trace(t, "x:f64[0,0,2] ys:f64[2]", func(x, ys array) (joined, mapped array) {
		joined = aot.Concat(0, x.Exp().Reshape(0, 3), x.Reshape(0, 3)).Sum(0)
		return joined, aot.Vmap(ys, func(y array) array { return x.Mul(y).Sin().Reshape(2, 0, 3).Cos().Sum(2).Sum(1).Add(y) })
	})
	testkit.Expect(t, p.Run(testkit.Random(1, 0, 0, 2), vector{4, 5}), vector{0, 0, 0}, matrix{{4, 4}, {5, 5}})
}

func TestNoIterations(t *testing.T) {
	inBothModes(t, func(t *testing.T, grad func(array, func(array) array) array) {
		p := testkit.Trace(t, "c:f64[1] xs:f64[n]", func(c, xs array) (last, ys, slope array) {
			run := func(c array) (array, array) {
				return aot.Scan(c.Sum(), xs, func(c, x array) (array, array) { return c.Mul(x), c })
			}
			last, ys = run(c)
			return last, ys, grad(c, func(c array) array { last, _ := run(c); return last })
		})
		testkit.Expect(t, p.Run(vector{3}, vector{}), 3, vector{}, vector{1})
	})
}

func TestLongSums(t *testing.T) {
	const n = 1_000_000
	p := testkit.Trace(t, "x:f32[n,1] s:f32[1]", func(x, s array) []array {
		total := func(s array) array { return x.Mul(s).Sum() }
		pairs := aot.Concat(1, x, x)
		branching := func(s array) array {
			return aot.Vmap(x, func(x array) array { return aot.Cond(x.Gt(0).All(), func() array { return x.Mul(s) }, x.Neg) }).Sum()
		}
		return []array{
			x.Sum(), pairs.Sum(0).At(0), pairs.Transpose().Dot(pairs.OnesLike()).At(0, 0), x.CumSum(0).Max(), aot.Grad(s, total), forwardGrad(s, total),
			aot.Grad(s, branching),
		}
	})
	x := testkit.Array(p.Func.Body.Params[0].DType, slices.Repeat(vector{0.1}, n))
	x.Shape = []int{n, 1}
	for variant := range testkit.Variants() {
		sums, err := p.Native(variant, x, vector{1})
		if err != nil {
			t.Fatal(err)
		}
		for i, sum := range sums {
			tolerance := 1e-6
			if i == 2 {
				tolerance *= 4 // a matrix product's blocks are four times as long as a sum's
			}
			if got := testkit.Floats(sum)[0]; math.Abs(got/100000-1) > tolerance {
				t.Errorf("sum %d is %v", i, got)
			}
		}
	}
	sum, err := testkit.Trace(t, "x:f32[n,1]", func(x array) array { return x.Sum() }).Interpret("expanded", x)
	if err != nil || math.Abs(testkit.Floats(sum[0])[0]/100000-1) > 1e-6 {
		t.Errorf("the interpreter gives %v, %v", sum, err)
	}
}

func expectFailure(t *testing.T, p *testkit.Program, want string, args ...any) {
	t.Helper()
	if _, err := p.Try(args...); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "_test.go:") {
		t.Errorf("got the error %v, want a line of the test and %q", err, want)
	}
}

func TestIntegersBehaveAsInGo(t *testing.T) {
	p := testkit.Trace(t, "x:i32[n] y:i32[n]", func(x, y array) (array, array) { return x.Div(y), x.Rem(y) })
	testkit.Expect(t, p.Run([]int{math.MinInt32, -7, 7}, []int{-1, 2, -2}), []int{math.MinInt32, -3, -3}, []int{0, -1, 1})
	expectFailure(t, p, "integer division by zero", []int{1}, []int{0})

	p = testkit.Trace(t, "x:i32[n] k:i64[n]", func(x, k array) (_, _, _, _ array) {
		return x.Shl(k), x.Shr(k), x.As(aot.U32).Shr(k), x.Pow(k.As(aot.I32))
	})
	testkit.Expect(t, p.Run([]int{-3, -3, 2}, []int{3, 0, 40}), []int{-24, -3, 0}, []int{-1, -3, 0}, []int{1<<29 - 1, 1<<32 - 3, 0}, []int{-27, 1, 0})
	expectFailure(t, p, "a shift count is negative", []int{1}, []int{-1})

	p = testkit.Trace(t, "x:f64[n]", func(x array) (_, _, _ array) { return x.As(aot.I32), x.As(aot.F32).As(aot.U32), x.As(aot.I64) })
	testkit.Expect(t, p.Run(vector{nan, -1.9, 1e30, -inf}), []int{0, -1, math.MaxInt32, math.MinInt32}, []int{0, 0, math.MaxUint32, 0},
		[]int{0, -1, math.MaxInt64, math.MinInt64})
}

func TestLBFGSAtTheEdges(t *testing.T) {
	inBothModes(t, func(t *testing.T, grad func(array, func(array) array) array) {
		for name, c := range map[string]struct {
			f                    func(x, k array) array
			start, k, want, drag float64
		}{
			"starting at the answer":          {func(x, k array) array { return x.Sub(k).Square() }, 0, 0, 0, 1},
			"a trial step outside the domain": {func(x, k array) array { return x.Mul(k).Sub(x.Log()) }, 1, 10, 0.1, -0.01},
		} {
			p := testkit.Trace(t, "x0:f64 k:f64[1]", func(x0, k array) (x, converged, slope array) {
				solve := func(k array) opt.Result[array] {
					return opt.LBFGS(x0, opt.Settings{Tol: 1e-11}, func(x array) array { return c.f(x, k.Sum()) })
				}
				r := solve(k)
				return r.X, r.Converged, grad(k, func(k array) array { return solve(k).X })
			})
			t.Run(name, func(t *testing.T) { testkit.Expect(t, p.Run(c.start, vector{c.k}), c.want, true, vector{c.drag}) })
		}
	})
}

func TestAResultThatIsAlsoAnIntermediate(t *testing.T) {
	p := testkit.Trace(t, "a:f64[n] b:f64[n]", func(a, b array) ([4]array, [4]array, array) {
		f := func(a array) [4]array { square := a.Mul(a); return [4]array{square, square.Add(b), square, a} }
		y, dy := aot.JVP(a, b, f)
		_, pullback := aot.VJP(a, f)
		return y, dy, pullback([4]array{b, b, b, b})
	})
	squares, slopes := vector{1, 4}, vector{20, 80}
	testkit.Expect(t, p.Run(vector{1, 2}, vector{10, 20}), squares, vector{11, 24}, squares, vector{1, 2}, slopes, slopes, slopes, vector{10, 20}, vector{70, 260})
}
