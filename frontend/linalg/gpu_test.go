package linalg_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/hook"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// A problem has a matrix that is nearly symmetric and is well conditioned, one that is random, and right sides.
type problem struct{ a, other, b array }

// A routine reaches one of the GPU's kernels, or two that are alike.
type routine func(p problem) []array

func routines() map[string]routine {
	factors := hook.Linalg.(hook.Factors[array])
	return map[string]routine{
		"Cholesky": func(p problem) []array { return []array{linalg.Cholesky(p.a)} },
		"tangent": func(p problem) []array {
			_, change := aot.JVP(p.a, p.other, linalg.Cholesky)
			return []array{change}
		},
		"cotangent": func(p problem) []array { return []array{factors.CholeskyCotangent(p.a.Tril(0), p.other)} },
		"LU":        func(p problem) []array { return factors.LU(p.other) },
		"solves":    func(p problem) []array { return []array{linalg.SolveLower(p.a, p.b), linalg.SolveUpper(p.a, p.b)} },
		"unit solves": func(p problem) []array {
			return []array{factors.SolveUnit(p.a, p.b, true), factors.SolveUnit(p.a, p.b, false)}
		},
	}
}

// mapped returns the program for a batch of k problems. It is not assembled unless the test sets its Archs.
func mapped(t *testing.T, dtype ir.DType, f routine) *testkit.Program {
	signature := strings.ReplaceAll("a:T[k,n,n] other:T[k,n,n] b:T[k,n,r]", "T", dtype.String())
	p := testkit.Trace(t, signature, func(a, other, b array) []array { return aot.Vmap(problem{a, other, b}, f) })
	p.Archs = nil
	return p
}

// inTask puts f in a branch that each element of a Vmap takes by itself, so that one warp does all of it.
func inTask(f routine) routine {
	return func(p problem) []array {
		zeros := ir.Map(f(p), array.ZerosLike)
		return aot.Cond(p.b.Sum().Ne(1234), func() []array { return f(p) }, func() []array { return zeros })
	}
}

func transposed(f routine) routine {
	return func(p problem) []array { return f(problem{p.a.Transpose(), p.other.Transpose(), p.b}) }
}

// A batchSize is the number of problems, and the rows and columns of each right side.
type batchSize struct{ k, n, r int }

func (s batchSize) problems() []testkit.Value {
	a := testkit.Random(1, s.k, s.n, s.n)
	for i, x := range testkit.Floats(a) {
		if x /= float64(s.n); i/s.n%s.n == i%s.n {
			x += 2
		}
		a.Data[i] = ir.F64.FromFloat(x)
	}
	return []testkit.Value{a, testkit.Random(2, s.k, s.n, s.n), testkit.Random(3, s.k, s.n, s.r)}
}

func expectDefined(t *testing.T, p *testkit.Program, values ...testkit.Value) {
	t.Helper()
	got, want := p.BesideGPU(t, passes.Simplified, testkit.Args(values)...)
	for i := range want {
		if err := testkit.Compare(got[i], want[i], testkit.Rounding(got[i].DType)); err != nil {
			t.Errorf("%v, result %d: %v", values[len(values)-1].Shape, i, err)
		}
	}
}

// eachRoutine runs a test for f64, and in the long tests for f32 too.
func eachRoutine(t *testing.T, test func(t *testing.T, dtype ir.DType, f routine)) {
	for name, f := range routines() {
		for _, dtype := range []ir.DType{ir.F64, ir.F32}[:testkit.Amount(1, 2)] {
			t.Run(fmt.Sprint(name, " ", dtype), func(t *testing.T) {
				t.Parallel()
				test(t, dtype, f)
			})
		}
	}
}

func TestAGPUsKernelsAgreeWithTheirDefinitions(t *testing.T) {
	eachRoutine(t, func(t *testing.T, dtype ir.DType, f routine) {
		sizes := []batchSize{{0, 3, 1}, {0, 70, 1}, {2, 0, 1}, {2, 2, 0}, {1, 1, 1}, {3, 7, 2}, {1, 33, 9}, {1, 67, 3}}
		if dtype == ir.F32 {
			f = transposed(f)
			sizes = []batchSize{{2, 32, 1}, {1, 64, 17}, {2, 65, 33}, {1, 96, 0}, {1, 2, 18_000}}
		}
		p := mapped(t, dtype, f)
		for _, size := range sizes {
			expectDefined(t, p, size.problems()...)
		}
	})
}

// The larger a batch, the fewer lanes share each matrix. Here one is a few problems over and over.
func TestAGPUsResultsDoNotDependOnTheBatch(t *testing.T) {
	testkit.Long(t)
	const few = 7
	eachRoutine(t, func(t *testing.T, dtype ir.DType, f routine) {
		p := mapped(t, dtype, f)
		run := func(size batchSize) []testkit.Value {
			got, err := p.OnGPU(ir.Map(batchSize{few, size.n, size.r}.problems(), func(v testkit.Value) any {
				v.Data, v.Shape[0] = slices.Repeat(v.Data, size.k/few), size.k
				return v
			})...)
			if err != nil {
				t.Fatal(err)
			}
			return got
		}
		size := batchSize{few * 2601, 3, 1} // a lane for each
		if dtype == ir.F32 {
			size = batchSize{few * 701, 6, 2}
		}
		got := run(size)
		for i, want := range run(batchSize{few, size.n, size.r}) {
			if !slices.Equal(got[i].Data, slices.Repeat(want.Data, size.k/few)) {
				t.Errorf("result %d differs", i)
			}
		}
	})
}

func TestAGPUsKernelsWorkWithinATask(t *testing.T) {
	eachRoutine(t, func(t *testing.T, dtype ir.DType, f routine) {
		p := mapped(t, dtype, inTask(transposed(f)))
		for _, size := range []batchSize{{2, 0, 1}, {2, 1, 1}, {5, 6, 6}, {2, 35, 2}, {2, 9, 70}, {2, 13, 15}, {2, 19, 1}}[:testkit.Amount(4, 7)] {
			expectDefined(t, p, size.problems()...)
		}
		// The routine is the kernel that does the most.
		launches := gpufit.RecordWhole(t, p, ir.Map(batchSize{2, 35, 2}.problems(), gpufit.Of)...)
		if most := slices.MaxFunc(launches, func(a, b gpufit.Launch) int { return cmp.Compare(a.Instructions, b.Instructions) }); most.Warps != 2 {
			t.Errorf("want a warp for each problem, but got%v", launches)
		}
	})
}

// change sets each element of a batch of matrices by its place.
func change(v testkit.Value, f func(x float64, item, i, j int) float64) {
	rows, columns := v.Shape[1], v.Shape[2]
	for at, x := range testkit.Floats(v) {
		v.Data[at] = v.DType.FromFloat(f(x, at/columns/rows, at/columns%rows, at%columns))
	}
}

// eachForm runs a test on each form of some kernels, with a size that reaches it.
func eachForm(t *testing.T, f routine, test func(t *testing.T, p *testkit.Program, dtype ir.DType, n int)) {
	for _, dtype := range []ir.DType{ir.F32, ir.F64}[:testkit.Amount(1, 2)] {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			p := mapped(t, dtype, f)
			test(t, p, dtype, 5)
			test(t, p, dtype, 66)
			if testkit.IsLong() {
				test(t, p, dtype, 34)
			}
			p = mapped(t, dtype, inTask(f))
			test(t, p, dtype, 5)
			test(t, p, dtype, 20)
		})
	}
}

func TestAGPUTakesTheFirstOfTiedPivots(t *testing.T) {
	eachForm(t, routines()["LU"], func(t *testing.T, p *testkit.Program, _ ir.DType, n int) {
		if n > 64 && testkit.IsLong() {
			n = 133 // the first panel is then too tall for shared memory
		}
		// In the incidence matrix of a graph, elimination meets only 0, 1 and -1, so nothing is rounded. It is singular too.
		values := batchSize{3, n, 1}.problems()
		ends := ir.Map(testkit.Floats(testkit.Random(4, 3, n, 2)), func(x float64) int { return int((x + 1) / 2 * float64(n)) })
		change(values[1], func(_ float64, item, i, j int) float64 {
			switch edge := ends[2*(item*n+i):]; {
			case item == 2 && j == n-2 && i%2 == 0:
				return math.NaN()
			case j == edge[0]:
				return 1
			case j == edge[1]:
				return -1
			}
			return 0
		})
		expectDefined(t, p, values...)
	})
}

func TestAGPULeavesHeadroom(t *testing.T) {
	f := func(p problem) []array {
		return []array{linalg.Cholesky(p.a), linalg.SolveLower(p.other, p.b), linalg.SolveUpper(p.other.Reverse(0).Reverse(1), p.b.Reverse(0)).Reverse(0)}
	}
	eachForm(t, f, func(t *testing.T, p *testkit.Program, dtype ir.DType, n int) {
		// Some rows are huge, and some so tiny that they keep only a few bits, which any product would lose.
		huge, tiny := limits(dtype)
		values, plain := batchSize{2, n, 3}.problems(), batchSize{2, n, 3}.problems()[0]
		row := func(i int) int { return []int{huge + 1, 0, tiny + 12}[i%3] }
		change(values[0], func(x float64, _, i, j int) float64 { return math.Ldexp(x, (row(i)+row(j))/2) })
		values[1] = plain
		change(values[1], func(x float64, item, i, _ int) float64 { return math.Ldexp(x, row(i)*item) })
		change(values[2], func(x float64, item, i, j int) float64 { return math.Ldexp(x, []int{row(j), row(i)}[item]) })
		got, want := p.BesideGPU(t, passes.Simplified, testkit.Args(values)...)
		for _, results := range [][]testkit.Value{got, want} {
			change(results[0], func(x float64, _, i, _ int) float64 { return math.Ldexp(x, -row(i)/2) })
			for _, x := range results[1:] {
				change(x, func(x float64, item, _, j int) float64 { return math.Ldexp(x, row(j)*(item-1)) })
			}
		}
		for i := range want {
			if err := testkit.Compare(got[i], want[i], testkit.Rounding(dtype)); err != nil || hasNaN(want[i]) {
				t.Errorf("size %d, result %d: %v", n, i, err)
			}
		}
	})
}

func hasNaN(x testkit.Value) bool { return slices.ContainsFunc(testkit.Floats(x), math.IsNaN) }

func TestAGPUFailsWhereTheDefinitionsDo(t *testing.T) {
	f := func(p problem) []array {
		fails := func(x array) array { return x.Abs().Lt(math.Inf(1)).All().Not() }
		l := linalg.Cholesky(p.a)
		return []array{l.IsNaN().Any(), l.Triu(1).Eq(0).All(), fails(linalg.SolveLower(p.a, p.b)), fails(routines()["LU"](problem{other: p.a})[0])}
	}
	eachForm(t, f, func(t *testing.T, p *testkit.Program, _ ir.DType, n int) {
		faults := []float64{2, 0, math.Inf(1), math.NaN(), -1}[:testkit.Amount(3, 5)]
		values := batchSize{len(faults), n, 1}.problems()
		change(values[0], func(x float64, item, i, j int) float64 {
			if i == n-2 && j == i {
				return faults[item]
			}
			return x
		})
		expectDefined(t, p, values...)
	})
}

// This reaches both kinds of update, and the panels that have the largest blocks. The interpreter would be too slow.
func TestAGPUsLargeFactorisationsAgreeWithTheCPUs(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := mapped(t, ir.F64, func(p problem) (all []array) {
		for _, name := range slices.Sorted(maps.Keys(routines())) {
			all = append(all, routines()[name](p)...)
		}
		return all
	})
	for _, size := range []batchSize{{1, 131, 1}, {2, 197, 9}} {
		values := size.problems()
		want, err := p.Native(0, values[0], values[1], values[2])
		if err != nil {
			t.Fatal(err)
		}
		got, err := p.OnGPU(values[0], values[1], values[2])
		if err != nil {
			t.Fatal(err)
		}
		testkit.Expect(t, got, testkit.Args(want)...)
	}
}

func TestAGPUsGradientsThroughFactorisations(t *testing.T) {
	for name, f := range map[string]func(a, b array) array{
		"Cholesky": func(a, b array) array { return linalg.SolveLower(linalg.Cholesky(a), b) },
		"Solve":    func(a, b array) array { return linalg.Inverse(a).Dot(linalg.Solve(a, b)) },
		"Det":      func(a, _ array) array { return linalg.Det(a.Mul(0.5)) },
	} {
		t.Run(name, func(t *testing.T) {
			if name != "Cholesky" {
				testkit.Long(t)
			}
			t.Parallel()
			// The batch has two axes, and the right sides repeat along one.
			p := testkit.Trace(t, "a:f64[h,k,n,n] b:f64[k,n,r]", func(a, b array) (array, [2]array) {
				return aot.ValueAndGrad([2]array{a, b}, func(x [2]array) array {
					return aot.Vmap(x[0], func(a array) array {
						return aot.Vmap([2]array{a, x[1]}, func(x [2]array) array { return f(x[0], x[1]) })
					}).Sin().Sum()
				})
			})
			p.Archs = nil
			for _, size := range []batchSize{{6, 4, 2}, {2, 0, 1}, {2, 65, 1}}[:testkit.Amount(2, 3)] {
				a := size.problems()[0]
				a.Shape = []int{2, size.k / 2, size.n, size.n}
				expectDefined(t, p, a, testkit.Random(3, size.k/2, size.n, size.r))
			}
		})
	}
}
