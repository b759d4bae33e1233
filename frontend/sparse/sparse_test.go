package sparse_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

type (
	array    = aot.Array
	function = func(array) array
)

func interpret(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	results, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// expectHalvesEqual compares the first half of some results with the second.
func expectHalvesEqual(t *testing.T, results []testkit.Value) {
	t.Helper()
	half := len(results) / 2
	for i, got := range results[:half] {
		if want := results[half+i]; got.DType != want.DType {
			t.Errorf("result %d has the type %s, want %s", i, got.DType, want.DType)
		}
	}
	testkit.Expect(t, results[:half], testkit.Args(results[half:])...)
}

// spread returns a matrix in full.
func spread(m sparse.Matrix, like array) array { return like.ZerosLike().AddAt(m.Value, m.Row, m.Col) }

func previous(x array) array { return x.Pad(0, 1, 0).Slice(0, 0, x.Dim(0)) }

func last(x array) array { return x.Reverse(0).Pad(0, 0, 1).At(0) }

func band(x array) array { return previous(x).Sin().Mul(x) }

// arrow has a band, a dense row and a dense column.
func arrow(x array) array { return aot.Concat(0, band(x).Mul(last(x)), x.Square().Sum().Reshape(1)) }

func energy(x array) array { return arrow(x).Sum() }

// product multiplies up to two elements by a matrix, so its derivatives are dense for those sizes, and for no larger.
func product(x array) array {
	i := x.Graph().Iota(aot.I64, x.Dim(0))
	return aot.Outer(i.Add(1), i.Add(2)).As(x.DType()).Sin().Dot(x.At(i.Rem(2))).Tanh()
}

// backwardSine has only reverse mode.
func backwardSine(x array) array {
	return aot.CustomVJP(x, array.Sin, func(x, _, dy array) array { return dy.Mul(x.Cos()) })
}

var quickCases = []string{"both modes", "no rows", "narrowed", "reverse only", "product", "arrowhead"}

func TestJacobianMatchesDense(t *testing.T) {
	for name, c := range map[string]struct {
		x string
		f function
	}{
		"both modes":   {"f64", arrow},
		"one row":      {"f32", func(x array) array { return energy(x).Reshape(1) }},
		"no rows":      {"f64", func(x array) array { return x.Slice(0, 0, 0) }},
		"no entries":   {"f64", array.OnesLike},
		"narrowed":     {"f64", func(x array) array { return arrow(x).As(aot.F32) }},
		"widened":      {"f32", func(x array) array { return band(x).As(aot.F64) }},
		"reverse only": {"f64", func(x array) array { return arrow(backwardSine(x)) }},
		"dense":        {"f64", func(x array) array { return x.Softmax(0) }},
		"product":      {"f64", product},
	} {
		t.Run(name, func(t *testing.T) {
			if !slices.Contains(quickCases, name) {
				testkit.Long(t)
			}
			t.Parallel()
			p := testkit.Trace(t, "x:"+c.x+"[n]", func(x array) (got, want array) {
				want = aot.Jacobian(x, c.f)
				return spread(sparse.Jacobian(x, c.f), want), want
			})
			for _, n := range []int{0, 1, 2, 12} {
				expectHalvesEqual(t, interpret(t, p, testkit.Random(1, n)))
			}
		})
	}
}

func TestHessianMatchesDense(t *testing.T) {
	for name, c := range map[string]struct {
		x string
		f function
	}{
		"arrowhead":    {"f64", energy},
		"widened":      {"f32", func(x array) array { return energy(x.As(aot.F64)) }},
		"linear":       {"f64", func(x array) array { return x.Sum() }},
		"reverse only": {"f64", func(x array) array { return energy(backwardSine(x)) }},
		"dense":        {"f64", func(x array) array { return x.Sum().Exp() }},
		"product":      {"f64", func(x array) array { return product(x).Sum() }},
	} {
		t.Run(name, func(t *testing.T) {
			if !slices.Contains(quickCases, name) {
				testkit.Long(t)
			}
			t.Parallel()
			p := testkit.Trace(t, "x:"+c.x+"[n]", func(x array) (got, want array) {
				want = aot.Hessian(x, c.f).Tril(0)
				return spread(sparse.Hessian(x, c.f), want), want
			})
			for _, n := range []int{0, 1, 2, 12} {
				expectHalvesEqual(t, interpret(t, p, testkit.Random(1, n)))
			}
		})
	}
}

func TestOnEveryTarget(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (got, want array) {
		want = aot.Jacobian(x, arrow)
		return spread(sparse.Jacobian(x, arrow), want), want
	})
	p.Archs = nil
	for _, n := range []int{0, 12} {
		expectHalvesEqual(t, p.Run(testkit.Random(1, n)))
	}
}

// An infinite slope times the zero of a seed is a NaN, which must stay in the slope's row.
func TestInfiniteSlopeSpoilsOnlyItsRow(t *testing.T) {
	t.Parallel()
	f := func(x array) array { return x.Sqrt().Add(previous(x).Mul(3)) }
	p := testkit.Trace(t, "x:f64[n]", func(x array) (got, want array) {
		m := sparse.Jacobian(x, f)
		return m.Value, aot.Jacobian(x, f).At(m.Row, m.Col)
	})
	want := []float64{0.5, 3, 0.25, math.NaN(), math.Inf(1), 3, 0.5, 3, 0.25}
	testkit.Expect(t, interpret(t, p, []float64{1, 4, 0, 1, 4}), want, want)
}

func TestEffectsHappenOnce(t *testing.T) {
	scaled := func(x array) array {
		aot.Print("x", x)
		return arrow(x).Mul(aot.Callback("Scale", aot.StopGradient(x.Sum()), x.Sum()))
	}
	p := testkit.Trace(t, "x:f64[n]", func(x array) (got, want []array) {
		want = []array{aot.Jacobian(x, arrow).Mul(3), aot.Hessian(x, energy).Tril(0).Mul(3)}
		return []array{
			spread(sparse.Jacobian(x, scaled), want[0]),
			spread(sparse.Hessian(x, func(x array) array { return scaled(x).Sum() }), want[1]),
		}, want
	})
	calls := 0
	p.Host = func(_ int, _, out []testkit.Value) error {
		calls++
		out[0].Data[0] = ir.F64.FromInt(3)
		return nil
	}
	text := testkit.Stderr(t, func() { expectHalvesEqual(t, interpret(t, p, []float64{1, 2, 3, 4, 5, 6, 7, 8})) })
	if want := strings.Repeat("x: [1 2 3 4 5 6 7 8]\n", 2); text != want || calls != 2 {
		t.Errorf("two derivatives made %d callbacks and printed %q", calls, text)
	}
}

func TestFunctionWithNoEntriesStillFails(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		return sparse.Jacobian(x, func(x array) array {
			aot.Assert(x.Gt(0), "not positive")
			return x.OnesLike()
		}).Value
	})
	if _, err := p.Interpret(passes.Simplified, []float64{1, -1}); err == nil || !strings.Contains(err.Error(), "not positive") {
		t.Errorf("got the error %v", err)
	}
}

// secondDerivatives returns the first and second derivatives of f along v, in each order of the two modes.
func secondDerivatives(x, v array, f function) (all []array) {
	forward := func(f function) function {
		return func(x array) array { _, dy := aot.JVP(x, v, f); return dy }
	}
	reverse := func(f function) function {
		return func(x array) array { return aot.Grad(x, f).Dot(v) }
	}
	for _, first := range []function{forward(f), reverse(f)} {
		all = append(all, first(x), forward(first)(x), reverse(first)(x))
	}
	return all
}

func TestValuesHaveDerivatives(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	// Both x and what the function captures change with the argument.
	of := func(x array) function { return func(y array) array { return arrow(y.Mul(x.Cos())) } }
	total := func(f function) function { return func(x array) array { return f(x).Sum() } }
	for name, pair := range map[string][2]function{
		"Jacobian": {
			func(x array) array { return sparse.Jacobian(x, of(x)).Value },
			func(x array) array { return aot.Jacobian(x, of(x)) },
		},
		"Hessian": {
			func(x array) array { return sparse.Hessian(x, total(of(x))).Value },
			func(x array) array { return aot.Hessian(x, total(of(x))).Tril(0) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[n] v:f64[n]", func(x, v array) (got, want []array) {
				both := ir.Map(pair[:], func(f function) []array {
					return secondDerivatives(x, v, func(x array) array { return f(x).Sin().Sum() })
				})
				return both[0], both[1]
			})
			expectHalvesEqual(t, interpret(t, p, testkit.Random(1, 9), testkit.Random(2, 9)))
		})
	}
}

func TestInLoopsAndBranches(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "xs:f64[k,n]", func(xs array) (got, want array) {
		run := func(jacobian function) array {
			return aot.Vmap(xs, func(x array) array {
				return aot.For(2, x, func(_, x array) array {
					return aot.Cond(x.Sum().Gt(0), func() array { return jacobian(x).Sum(0) }, x.Neg)
				})
			})
		}
		return run(func(x array) array { return spread(sparse.Jacobian(x, band), aot.Outer(x, x)) }), run(func(x array) array { return aot.Jacobian(x, band) })
	})
	expectHalvesEqual(t, interpret(t, p, testkit.Random(3, 4, 5)))
}

func TestVmapFindsThePatternOnce(t *testing.T) {
	t.Parallel()
	const batch, n = 16, 40
	work := func(each func(x, w array) function) int64 {
		p := testkit.Trace(t, "xs:f64[k,n] ws:f64[k,n]", func(xs, ws array) array {
			return aot.Vmap(aot.Stack(1, xs, ws), each(xs.At(0), ws.At(0)))
		})
		interpret(t, p, testkit.Random(1, batch, n), testkit.Random(2, batch, n))
		return p.Work
	}
	of := func(w array) function { return func(x array) array { return arrow(x.Mul(w)) } }
	inside := work(func(_, _ array) function {
		return func(xw array) array { return sparse.Jacobian(xw.At(0), of(xw.At(1))).Value.Sum() }
	})
	outside := work(func(x, w array) function {
		pattern := sparse.JacobianPattern(x, of(w))
		return func(xw array) array { return pattern.Jacobian(xw.At(0), of(xw.At(1))).Value.Sum() }
	})
	if inside > outside*5/4 {
		t.Errorf("the work is %d, and %d with the pattern found outside the Vmap", inside, outside)
	}
}

func TestCostIsLinearWithDenseRowsAndColumns(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (_, _ array) {
		return sparse.Jacobian(x, arrow).Value.Sum(), sparse.Hessian(x, energy).Value.Sum()
	})
	small, err := p.Measure(testkit.Cost{Work: 1 << 20, Memory: 1 << 30}, testkit.Random(1, 10_000))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Within(small.Times(13, 13), testkit.Random(1, 100_000)); err != nil {
		t.Errorf("ten times the size, against %+v: %v", small, err)
	}
}

func TestBuildErrors(t *testing.T) {
	t.Parallel()
	column := func(x array) array { return x.Unsqueeze(1) }
	for want, f := range map[string]func(x array) sparse.Matrix{
		"sparse.Jacobian: x must be a vector, not f64[n,1]":    func(x array) sparse.Matrix { return sparse.Jacobian(column(x), band) },
		"sparse.Jacobian: f(x) must be a vector, not f64[n,1]": func(x array) sparse.Matrix { return sparse.Jacobian(x, column) },
		"sparse.Jacobian: f(x) must be a vector, not f64":      func(x array) sparse.Matrix { return sparse.Jacobian(x, energy) },
		"sparse.Jacobian: needs floats, not i64":               func(x array) sparse.Matrix { return sparse.Jacobian(x.As(aot.I64), band) },
		"sparse.Jacobian: needs floats, not bool":              func(x array) sparse.Matrix { return sparse.Jacobian(x, array.IsNaN) },
		"sparse.Hessian: x must be a vector, not f64":          func(x array) sparse.Matrix { return sparse.Hessian(x.Sum(), array.Exp) },
		"sparse.Hessian: f(x) must be a scalar, not f64[n]":    func(x array) sparse.Matrix { return sparse.Hessian(x, band) },
		"not Row unset, Col unset and Plan unset":              func(x array) sparse.Matrix { return sparse.Pattern{}.Hessian(x, energy) },
		"not Row f64[n], Col f64[n] and Plan f64[n]":           func(x array) sparse.Matrix { return sparse.Pattern{Row: x, Col: x, Plan: x}.Jacobian(x, band) },
	} {
		err := testkit.BuildError("x:f64[n]", f)
		if err == nil || slices.ContainsFunc([]string{want, "sparse_test.go:"}, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
			t.Errorf("got the error %v, want %q at its line", err, want)
		}
	}
}
