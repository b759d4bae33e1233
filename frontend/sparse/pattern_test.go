package sparse_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// findPatterns returns a function that gives the arrays of arrow's Jacobian's pattern, and of energy's Hessian's, for a size.
func findPatterns(t *testing.T) func(n int) (jacobian, hessian []any) {
	p := testkit.Trace(t, "x:f64[n]", func(x array) (_, _ sparse.Pattern) {
		return sparse.JacobianPattern(x, arrow), sparse.HessianPattern(x, energy)
	})
	return func(n int) (jacobian, hessian []any) {
		found := testkit.Args(interpret(t, p, make([]float64, n)))
		return found[:3], found[3:]
	}
}

// withPatterns takes two patterns and a batch, and gives their values beside those of the dense derivatives.
func withPatterns(t *testing.T) *testkit.Program {
	return testkit.Trace(t, "j h xs:f64[k,n]", func(j, h sparse.Pattern, xs array) (got, want [2]array) {
		_, hessians := aot.Scan(aot.None{}, xs, func(none aot.None, x array) (aot.None, array) { return none, h.Hessian(x, energy).Value })
		got = [2]array{aot.Vmap(xs, func(x array) array { return j.Jacobian(x, arrow).Value }), hessians}
		return got, aot.Vmap(xs, func(x array) [2]array {
			return [2]array{aot.Jacobian(x, arrow).At(j.Row, j.Col), aot.Hessian(x, energy).At(h.Row, h.Col)}
		})
	})
}

func TestPatternsPassBetweenExports(t *testing.T) {
	t.Parallel()
	find, use := findPatterns(t), withPatterns(t)
	for _, n := range []int{0, 1, 12} {
		jacobian, hessian := find(n)
		expectHalvesEqual(t, use.Run(slices.Concat(jacobian, hessian, []any{testkit.Random(1, 3, n)})...))
	}
}

// These were found for 7 elements, in the first format. They must never change.
var (
	storedJacobian = []any{
		[]int64{0, 1, 7, 1, 2, 7, 2, 3, 7, 3, 4, 7, 4, 5, 7, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7},
		[]int64{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 6},
		[]int64{1, 54307906381, 1, 8, 7, 3, 1, -1, 1, 2, 1, 2, 1, 2, 0, -1, -1, -1, -1, -1, -1, -1, 0, 8, 9, -1, 17, 18, -2, 10, 11, -3, 19, 20, -4, 12, 13, -5, 21, 22, -6, 0, 1, 2, 3, 4, 5, 6, 7},
	}
	storedHessian = []any{
		[]int64{0, 1, 6, 1, 2, 6, 2, 3, 6, 3, 4, 6, 4, 5, 6, 5, 6, 6},
		[]int64{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6},
		[]int64{1, 19461601719, 2, 7, 7, 4, 0, -1, 2, 1, 2, 3, 1, 2, 0, 14, 7, 0, 8, 9, 1, 16, 17, 2, 24, 25, 3, 11, 12, 4, 19, 5, 6},
	}
)

func TestStoredPatternsStillWork(t *testing.T) {
	t.Parallel()
	expectHalvesEqual(t, interpret(t, withPatterns(t), slices.Concat(storedJacobian, storedHessian, []any{testkit.Random(1, 1, 7)})...))
	// These places are a run.
	p := testkit.Trace(t, "p x:f64[n]", func(p sparse.Pattern, x array) array {
		return p.Jacobian(x, func(x array) array { return x.Slice(0, 1, 3).Square().Pad(0, 1, 0) }).Value
	})
	testkit.Expect(t, p.Run([]int64{1, 2}, []int64{1, 2}, []int64{1, 117506147, 1, 3, 3, 1, 0, 1, -1, 0, 0, -1, -1, -1, 1, 2}, []float64{5, 6, 7}), []float64{12, 14})
}

func TestPatternsThatDoNotFit(t *testing.T) {
	t.Parallel()
	of := func(f function) *testkit.Program {
		return testkit.Trace(t, "p x:f64[n]", func(p sparse.Pattern, x array) array { return p.Jacobian(x, f).Value })
	}
	jacobian, reverseOnly := of(arrow), of(func(x array) array { return arrow(backwardSine(x)) })
	hessian := testkit.Trace(t, "p x:f64[n]", func(p sparse.Pattern, x array) array { return p.Hessian(x, energy).Value })
	expect := func(want string, p *testkit.Program, pattern []any, n int) {
		t.Helper()
		if _, err := p.Interpret(passes.Simplified, append(slices.Clone(pattern), make([]float64, n))...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	changed := func(part int, change func([]int64)) []any {
		pattern, numbers := slices.Clone(storedJacobian), slices.Clone(storedJacobian[part].([]int64))
		change(numbers)
		pattern[part] = numbers
		return pattern
	}
	const short, damaged = "is not what JacobianPattern gives for these sizes", "Row, Col or Plan has been changed"
	expect(short, jacobian, []any{[]int64{}, []int64{}, []int64{}}, 7)
	expect(short, jacobian, storedJacobian, 8)
	expect(short, jacobian, storedHessian, 7)
	expect("the pattern is of a 8 by 7 matrix, and this one is 7 by 6", jacobian, storedJacobian, 6)
	expect("the pattern is not from HessianPattern", hessian, storedJacobian, 7)
	expect("this one has a CustomVJP", reverseOnly, storedJacobian, 7)
	expect("the unknown format 2", jacobian, changed(2, func(plan []int64) { plan[0] = 2 }), 7)
	expect(damaged, jacobian, changed(0, slices.Sort), 7)
	expect(damaged, jacobian, []any{storedJacobian[1], storedJacobian[0], storedJacobian[2]}, 7)
	r := rand.New(rand.NewPCG(1, 2))
	for part, numbers := range storedJacobian {
		for i := range numbers.([]int64) {
			expect("the ", jacobian, changed(part, func(numbers []int64) { numbers[i] ^= 1 << r.IntN(64) }), 7)
		}
	}
}

func TestKeptValuesHaveDerivatives(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "p x:f64[n] v:f64[n]", func(p sparse.Pattern, x, v array) (got, want []array) {
		of := func(x array) function { return func(y array) array { return arrow(y.Mul(x)) } }
		both := ir.Map([]function{
			func(x array) array { return p.Jacobian(x, of(x)).Value },
			func(x array) array { return aot.Jacobian(x, of(x)) },
		}, func(f function) []array {
			return secondDerivatives(x, v, func(x array) array { return f(x).Sin().Sum() })
		})
		return both[0], both[1]
	})
	expectHalvesEqual(t, interpret(t, p, append(slices.Clone(storedJacobian), testkit.Random(1, 7), testkit.Random(2, 7))...))
}

func TestDensePatternOfAProductTakesQuadraticWork(t *testing.T) {
	t.Parallel()
	of := func(a array) function { return func(x array) array { return a.Dot(x).Tanh() } }
	find := testkit.Trace(t, "a:f64[n,n]", func(a array) sparse.Pattern { return sparse.JacobianPattern(a.Sum(0), of(a)) })
	use := testkit.Trace(t, "p a:f64[n,n]", func(p sparse.Pattern, a array) array { return p.Jacobian(a.Sum(0), of(a)).Value })
	work := func(n int) int64 {
		a := testkit.Random(1, n, n)
		interpret(t, use, testkit.Args(append(interpret(t, find, a), a))...)
		return use.Work
	}
	if small, large := work(32), work(64); large > 4*small {
		t.Errorf("twice the size takes the work from %d to %d", small, large)
	}
}

func TestEntriesThatAreARunOfTheProducts(t *testing.T) {
	t.Parallel()
	const runField = 7
	for name, c := range map[string]struct {
		f     function
		start int64
	}{
		"diagonal":         {array.Sin, 0},
		"part of one":      {func(x array) array { return x.Slice(0, 2, 9).Sin().Pad(0, 3, 1) }, 3},
		"dense":            {func(x array) array { return x.Sin().Mul(x.Sum()) }, 0},
		"reversed":         {func(x array) array { return x.Sin().Reverse(0) }, -1},
		"with a gap":       {func(x array) array { return aot.Concat(0, x.Slice(0, 0, 4).Pad(0, 0, 1), x.Slice(0, 4, 9)).Sin() }, -1},
		"read from a row":  {func(x array) array { return x.Sin().Sum().Unsqueeze(0) }, -1},
		"one entry by row": {func(x array) array { return backwardSine(x.Slice(0, 1, 2)) }, -1},
	} {
		results := interpret(t, testkit.Trace(t, "x:f64[n]", func(x array) (start, got, want array) {
			p := sparse.JacobianPattern(x, c.f)
			return p.Plan.At(runField), p.Jacobian(x, c.f).Value, aot.Jacobian(x, c.f).At(p.Row, p.Col)
		}), testkit.Random(1, 11))
		t.Run(name, func(t *testing.T) {
			testkit.Expect(t, results[:1], c.start)
			expectHalvesEqual(t, results[1:])
		})
	}
}
