package linalg_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

type (
	vector = []float64
	matrix = [][]float64
)

// A grading has the exponents of the powers of two that multiply a matrix's rows and columns.
type grading struct{ rows, columns [4]int }

// limits returns the exponents at which numbers from 1 to 7 are the largest that fit, and the least that are exact.
func limits(dtype ir.DType) (huge, tiny int) {
	if dtype == ir.F32 {
		return 125, -149
	}
	return 1021, -1074
}

func gradings(dtype ir.DType) []grading {
	huge, tiny := limits(dtype)
	h, all := huge/2, func(e int) [4]int { return [4]int{e, e, e, e} }
	return []grading{
		{}, {rows: all(huge)}, {rows: all(tiny)}, {rows: all(huge / 3)}, {rows: all(-huge / 3)},
		{rows: [4]int{huge, huge, -huge, -huge}}, {rows: [4]int{tiny, huge, 0, h}},
		{columns: [4]int{huge, huge, -huge, -huge}}, {columns: [4]int{tiny, huge, -h, h}},
		{[4]int{h, -h, h, -h}, [4]int{h, -h, h, -h}}, {[4]int{-h, -h, h, h}, [4]int{h, 0, -h, 0}},
	}
}

var (
	dense  = matrix{{7, -2, 1, 3}, {-2, 7, 2, -1}, {1, 2, 6, 1}, {3, -1, 1, 7}}
	banded = matrix{{4, 1, 0, 0}, {1, 5, -2, 0}, {0, -2, 6, 3}, {0, 0, 3, 7}}
)

// scaled returns the 4 by 4 matrix whose elements, in rows, are x's times powers of two.
func scaled(x vector, exponent func(i, j int) int) matrix {
	return ir.Map(ir.Range(0, 4), func(i int) vector {
		return ir.Map(ir.Range(0, 4), func(j int) float64 { return math.Ldexp(x[4*i+j], exponent(i, j)) })
	})
}

func (g grading) of(a matrix) matrix {
	return scaled(slices.Concat(a...), func(i, j int) int { return g.rows[i] + g.columns[j] })
}

func (g grading) total() (sum int) {
	for i := range g.rows {
		sum += g.rows[i] + g.columns[i]
	}
	return sum
}

// everywhere calls check with the interpreter's results, and in the long tests with each target's too.
func everywhere(t *testing.T, p *testkit.Program, args []any, check func(got []testkit.Value) error) {
	t.Helper()
	targets := map[string]func(...any) ([]testkit.Value, error){
		"interpreted": func(args ...any) ([]testkit.Value, error) { return p.Interpret(passes.Simplified, args...) },
	}
	if testkit.IsLong() {
		targets["native"] = func(args ...any) ([]testkit.Value, error) { return p.Native(testkit.Variants()-1, args...) }
		targets["Go"] = func(args ...any) ([]testkit.Value, error) { return p.On(testkit.Go, args...) }
		targets["PTX"], p.Archs = p.OnGPU, nil
	}
	for name, run := range targets {
		got, err := run(args...)
		if err == nil {
			err = check(got)
		}
		if err != nil {
			t.Errorf("%s, at %.3g: %v", name, args, err)
		}
	}
}

// A law gives the exponent by which a grading scales each element of a result.
type law func(g grading, i, j int) int

// obeys checks each element of got against that of the plain matrix's result, wherever the scaled element fits.
func obeys(got, plain testkit.Value, g grading, l law) error {
	huge, tiny := limits(got.DType)
	values := testkit.Floats(plain)
	size := max(slices.Max(values), -slices.Min(values))
	for k, x := range testkit.Floats(got) {
		e := l(g, k/4, k%4)
		want, slack := math.Ldexp(values[k], e), math.Ldexp(size*testkit.Rounding(got.DType), e)+math.Ldexp(2, tiny)
		if math.Abs(want)+slack < math.Ldexp(7.99, huge) && !(math.Abs(x-want) <= slack) {
			return fmt.Errorf("element %d is %g, want %g", k, x, want)
		}
	}
	return nil
}

// Scaling by powers of two is exact, so the results for a graded matrix follow from those for a plain one.
// The second argument is a direction or right-hand side, graded as the matrix is.
func TestGradedMatrices(t *testing.T) {
	none := func(grading, int, int) int { return 0 }
	total := func(g grading, _, _ int) int { return g.total() }
	cofactor := func(g grading, i, j int) int { return g.total() - g.rows[i] - g.columns[j] }
	reciprocal := func(g grading, i, j int) int { return -g.rows[i] - g.columns[j] }
	similar := func(g grading, i, j int) int { return g.columns[j] - g.columns[i] }
	triangle := func(g grading, _, j int) int { return g.rows[0] + g.columns[j] }
	root := func(g grading, i, _ int) int { return (g.rows[i] + g.columns[i]) / 2 }

	evenRows := func(g grading) bool { return slices.Max(g.rows[:]) == slices.Min(g.rows[:]) }
	uniform := func(g grading) bool { return evenRows(g) && g.columns == [4]int{} }
	symmetric := func(g grading) bool { return uniform(g) && g.rows[0]%2 == 0 || g.rows == g.columns }
	// A triangle is given headroom by rows alone, so its solution's elements must all fit.
	rowsOnly := func(g grading) bool { return g.columns == [4]int{} }
	oneSided := func(g grading) bool { return rowsOnly(g) || evenRows(g) }
	// A derivative's terms need a little room beyond the matrix's elements.
	inside := func(g grading) bool { return uniform(g) && g.rows[0] > -70 && g.rows[0] < 70 || g.rows == g.columns }

	logDet := func(a array) array { _, logarithm := linalg.LogDet(a); return logarithm }
	q := func(a array) array { q, _ := linalg.QR(a); return q }
	r := func(a array) array { _, r := linalg.QR(a); return r }
	value := func(f func(array) array) func(a, _ array) array { return func(a, _ array) array { return f(a) } }
	slope := func(f func(array) array) func(a, da array) array {
		return func(a, da array) array { _, dy := aot.JVP(a, da, f); return dy }
	}
	grad := func(f func(array) array) func(array) array { return func(a array) array { return aot.Grad(a, f) } }
	pullback := func(solve func(a, b array) array) func(a, b array) array {
		return func(a, b array) array { return aot.Grad(a, func(a array) array { return solve(a, b).Trace() }) }
	}
	for name, c := range map[string]struct {
		f    func(a, b array) array
		law  law
		only func(grading) bool
	}{
		"Det":                          {value(linalg.Det), total, nil},
		"Det's gradient":               {value(grad(linalg.Det)), cofactor, nil},
		"Det's curvature":              {slope(grad(linalg.Det)), cofactor, nil},
		"LogDet's gradient":            {value(grad(logDet)), reciprocal, nil},
		"LogDet's curvature":           {slope(grad(logDet)), reciprocal, inside},
		"Inverse":                      {value(linalg.Inverse), func(g grading, i, j int) int { return reciprocal(g, j, i) }, nil},
		"Solve":                        {linalg.Solve, similar, nil},
		"SolveLower":                   {linalg.SolveLower, similar, rowsOnly},
		"Q":                            {value(q), none, evenRows},
		"R":                            {value(r), triangle, evenRows},
		"Q's slope":                    {slope(q), none, evenRows},
		"R's slope":                    {slope(r), triangle, evenRows},
		"LeastSquares":                 {linalg.LeastSquares, similar, oneSided},
		"tall LeastSquares":            {func(a, b array) array { return linalg.LeastSquares(aot.Concat(0, a, b), aot.Concat(0, b, a)) }, similar, uniform},
		"the gradient of Solve":        {pullback(linalg.Solve), reciprocal, inside},
		"the gradient of LeastSquares": {pullback(linalg.LeastSquares), reciprocal, inside},
		"Cholesky":                     {value(linalg.Cholesky), root, symmetric},
		"Cholesky's slope":             {slope(linalg.Cholesky), root, symmetric},
		"ConjugateGradients":           {func(a, b array) array { return linalg.ConjugateGradients(a.Dot, b, linalg.CGSettings{}) }, none, uniform},
		"Cholesky's curvature": {func(a, da array) array {
			return slope(func(a array) array { return slope(linalg.Cholesky)(a, da) })(a, da)
		}, root, symmetric},
	} {
		for _, dtype := range []ir.DType{ir.F32, ir.F64} {
			t.Run(name+"/"+dtype.String(), func(t *testing.T) {
				if dtype == ir.F64 {
					testkit.Long(t)
				}
				t.Parallel()
				p := testkit.Trace(t, fmt.Sprintf("a:%s[n,n] b:%[1]s[n,n]", dtype), c.f)
				for _, pair := range [][2]matrix{{dense, banded}, {banded, dense}} {
					plain, err := p.Interpret(passes.Expanded, pair[0], pair[1])
					if err != nil {
						t.Fatal(err)
					}
					for _, g := range gradings(dtype) {
						if c.only == nil || c.only(g) {
							everywhere(t, p, []any{g.of(pair[0]), g.of(pair[1])}, func(got []testkit.Value) error { return obeys(got[0], plain[0], g, c.law) })
						}
					}
				}
			})
		}
	}
}

func TestABatchOfDeterminantsWhosePartialProductsDoNotFit(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "xs:f32[b,n]", func(xs array) [3]array {
		return aot.Vmap(xs, func(x array) [3]array {
			det, slopes := aot.ValueAndGrad(x, func(x array) array { return linalg.Det(x.Diag()) })
			_, logarithm := linalg.LogDet(x.Diag())
			return [3]array{det, slopes.At(0), logarithm.Gt(-1e-3).And(logarithm.Lt(1e-3))}
		})
	})
	halves := func(first, second float64) vector {
		return slices.Concat(slices.Repeat(vector{first}, 10), slices.Repeat(vector{second}, 10))
	}
	singular := halves(0x1p-20, 0x1p20)
	singular[0] = 0
	xs := matrix{halves(1e4, 1e-4), halves(0x1p-20, 0x1p20), halves(0x1p100, 0x1p-100), singular}
	want := []any{vector{1, 1, 1, 0}, vector{1e-4, 0x1p20, 0x1p-100, 0x1p20}, []bool{true, true, true, false}}
	everywhere(t, p, []any{xs}, func(got []testkit.Value) error { testkit.Expect(t, got, want...); return nil })
}

// The scaling relies on powers of two being exact in compiled code.
func TestTheDeterminantOfOneElementIsExact(t *testing.T) {
	t.Parallel()
	for _, dtype := range []ir.DType{ir.F32, ir.F64} {
		p := testkit.Trace(t, "x:"+dtype.String()+"[n,1,1]", func(x array) array { return aot.Vmap(x, linalg.Det).Eq(x.Reshape(-1)).All() })
		huge, tiny := limits(dtype)
		testkit.Expect(t, p.Run(ir.Map(ir.Range(tiny, huge+1), func(e int) matrix { return matrix{{math.Ldexp(-7, e)}} })), true)
	}
}

func TestAHugeRidge(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64", func(g *aot.Graph, x array) array {
		a := g.Const(matrix{{0.1, -0.2}, {0.3, 0.05}}).Add(g.Eye(aot.F64, 2).Mul(x))
		return linalg.LeastSquares(a, g.Ones(aot.F64, 2)).Mul(x)
	})
	got, err := p.Native(testkit.Variants()-1, 1.7e308)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, got, vector{1, 1})
}
