package passes_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
)

func lowered(t *testing.T, p *testkit.Program) *loop.Program {
	t.Helper()
	return p.Lowered(codegen.Variants(codegen.AMD64)[1])
}

func TestAChainOfOpsIsOneVectorKernel(t *testing.T) {
	p := testkit.Trace(t, "x:f32[n,d] w:f32[d]", func(x, w array) (array, array) {
		y := x.Sub(w).Exp()
		return y.Mul(y).Add(y).Log().Sum(), y.Max()
	})
	if l := lowered(t, p); len(l.Kernels) != 1 || l.Kernels[0].Lanes != 16 || l.Kernels[0].Slow != "" || len(l.Scratch[0].Bytes.Names()) > 0 {
		t.Errorf("got the kernels %v and the scratch %v", l.Kernels, l.Scratch)
	}
}

func TestScratchIsReused(t *testing.T) {
	scratch := func(steps int) ir.Size {
		return lowered(t, testkit.Trace(t, "x:f64[n]", func(x array) array {
			for range steps {
				x = x.Div(x.Sum()).Add(x.Reverse(0))
			}
			return x
		})).Scratch[0].Bytes
	}
	if few, many := scratch(4), scratch(12); !few.Equal(many) {
		t.Errorf("4 steps need %s bytes, and 12 need %s", few, many)
	}
}

func TestDot(t *testing.T) {
	for _, dtype := range []string{"f32", "f64", "i32"} {
		t.Run(dtype, func(t *testing.T) {
			if dtype != "f64" {
				testkit.Long(t)
			}
			t.Parallel()
			p := testkit.Trace(t, fmt.Sprintf("x:%[1]s[b,m,k] y:%[1]s[k,n] z:%[1]s[b,n,k]", dtype), func(x, y, z array) (array, array) {
				return x.Dot(y), z.Dot(x.Transpose(0, 2, 1))
			})
			scaled := func(seed uint64, shape ...int) testkit.Value {
				a := testkit.Random(seed, shape...)
				a.Data = ir.Map(testkit.Floats(a), func(x float64) ir.Scalar { return ir.F64.FromFloat(100 * x) })
				return a
			}
			for _, s := range [][4]int{{1, 1, 1, 1}, {2, 0, 3, 4}, {1, 3, 0, 5}, {0, 2, 2, 2}, {2, 7, 5, 17}, {1, 13, 130, 33}, {1, 390, 3, 70}, {1, 2, 8192, 3}, {1, 1, 4200, 17}} {
				b, m, k, n := s[0], s[1], s[2], s[3]
				p.Run(scaled(1, b, m, k), scaled(2, k, n), scaled(3, b, n, k))
			}
		})
	}
}

func TestAMappedMatrixVectorProductIsOneDot(t *testing.T) {
	p := testkit.Trace(t, "a:f64[m,k] xs:f64[b,k]", func(a, xs array) array { return aot.Vmap(xs, a.Dot) })
	if f := p.At(passes.Scheduled); !f.Body.Contains(ir.Is(ir.Dot)) || f.Body.Contains(ir.Is(ir.Scan, ir.Reduce)) {
		t.Errorf("got\n%s", f)
	}
	testkit.Expect(t, p.Run([][]int{{1, 2}, {3, 4}, {5, 6}}, [][]int{{1, 0}, {1, 1}}), [][]int{{1, 3, 5}, {3, 7, 11}})
}

// recurrences are gradients through loops that are independent along some axis.
var recurrences = map[string]func(h, gain, x array) array{
	"both axes":    func(h, gain, x array) array { return x.Mul(gain).Mul(h).Tanh() },
	"rows":         func(h, gain, x array) array { return h.Mul(gain).Add(x).Softmax(1) },
	"columns":      func(h, gain, x array) array { return h.Sub(h.Mean(0)).Mul(gain).Add(x) },
	"with a guard": func(h, gain, x array) array { return aot.Where(x.Gt(0), x.Sqrt().Mul(h), gain) },
}

func recurrence(t *testing.T, step func(h, gain, x array) array) *testkit.Program {
	return testkit.Trace(t, "p:f64[b,h] xs:f64[t,b,h]", func(p [2]array, xs array) (loss, states array, grad [2]array) {
		return aot.ValueAndGradAux(p, func(p [2]array) (array, array) {
			last, hs := aot.Scan(p[0], xs, func(h, x array) (array, array) { return step(h, p[1], x), h })
			return hs.Square().Sum().Add(last.Max()), hs
		})
	})
}

func TestTiles(t *testing.T) {
	for name, step := range recurrences {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := recurrence(t, step)
			if !p.At(passes.Scheduled).Body.Contains(ir.Is(ir.Tile)) {
				t.Errorf("nothing is tiled in\n%s", p.At(passes.Scheduled))
			}
			for _, s := range [][3]int{{3, 37, 61}, {0, 40, 30}, {2, 1, 1}, {2, 0, 5}, {2, 5, 0}, {1, 2, 1100}} {
				p.Run(testkit.Random(1, s[1:]...), testkit.Random(2, s[1:]...), testkit.Random(3, s[:]...))
			}
		})
	}
}

// This test is not parallel, as it changes the number of processors.
func TestThreadsDoNotChangeResults(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	big := testkit.Trace(t, "x:f32[n,d]", func(x array) []array {
		rows := aot.Vmap(x, func(row array) array {
			return aot.While(row, func(r array) array { return r.Square().Sum().Gt(100) }, array.Tanh).Sum()
		})
		return []array{x.Exp().Sum(), x.Sin().Sum(0), x.Tanh().Max(1), x.Transpose().Dot(x), rows}
	})
	failing := testkit.Trace(t, "x:f32[n,d]", func(x array) array {
		return aot.Vmap(x, func(row array) array {
			return aot.Cond(row.At(0).Gt(0.9), func() array { return row.At(row.At(1).Mul(1e6).As(aot.I64)) }, func() array { return row.Exp().Sum() })
		})
	})
	x := testkit.Random(1, 1001, 403)
	_, wantErr := failing.Interpret(passes.Expanded, x)
	for p, args := range map[*testkit.Program][]any{
		big: {x}, recurrence(t, recurrences["both axes"]): {x, x, testkit.Random(2, 2, 1001, 403)},
	} {
		var first []testkit.Value
		for _, threads := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(threads)
			got, err := p.Native(threads%testkit.Variants(), args...)
			if first == nil {
				first = got
			}
			if err != nil || !slices.EqualFunc(got, first, func(a, b testkit.Value) bool { return slices.Equal(a.Data, b.Data) }) {
				t.Errorf("%d threads give other bits than one, or the error %v", threads, err)
			}
			if _, err := failing.Native(0, x); err == nil || wantErr == nil || err.Error() != wantErr.Error() {
				t.Errorf("%d threads give the error %v, want the first element's: %v", threads, err, wantErr)
			}
		}
	}
	sums := testkit.Trace(t, "x:f64[n,d]", func(x array) (_, _, _ array) { return x.Exp().Sum(), x.Exp().Mul(2).Sum(0), x.Tanh().Add(x) })
	sums.Run(x)
}

// The kinds that compute one array are in kinds_test.go.
func TestEachOtherKindOfOpGoesThroughThePasses(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n,n] i:i64", func(x, i array) (array, array) {
		f := func(x array) array {
			y := aot.Concat(0, x.Dot(x).Transpose().Slice(0, 0, 1).Pad(1, 1, 0).Reshape(-1), x.Set(1, i).At(0), x.Graph().Iota(aot.F64, x.Dim(0)))
			y = aot.For(i, y, func(_, y array) array { return y.Mul(aot.Callback("Host", aot.None{}, y.Sum())) })
			y = aot.While(y, func(y array) array { return y.Norm().Gt(1) }, array.Tanh)
			y = aot.Cond(i.Gt(0), y.Neg, func() array { return aot.StopGradient(y) })
			y = aot.CustomVJP(y, array.Neg, func(_, _, dy array) array { return dy.Neg() })
			return aot.Call(aot.LinearSolve(array.Neg, y, array.Neg, nil), array.Tanh).Mean()
		}
		return aot.Vmap(x.Unsqueeze(0), func(x array) array { return aot.Grad(x, f) }), aot.Jacobian(x, func(x array) array { return x.CumSum(0) })
	})
	p.Host = func(_ int, _, out []testkit.Value) error {
		out[0].Data[0] = ir.F64.FromFloat(0.5)
		return nil
	}
	p.KeepCalls = true
	p.Run(testkit.Random(1, 3, 3), 2)
	// Only an adaptive solve makes the rest. Package ode's tests run them.
	solve := testkit.Trace(t, "times:f64[2]", func(times array) array {
		return ode.DormandPrince(func(_, y array) array { return y }, times, times, ode.Settings{}).Y
	})
	logging := testkit.Trace(t, "x:f64[n]", gradOf(sweep(insertionSort)))
	factors := testkit.Trace(t, "x:f64[n,n]", linalg.Cholesky)
	layers := testkit.Trace(t, "w:f64[d,d] x:f64[n,d]", func(w, x array) array {
		return aot.Grad(w, func(w array) array { return x.Dot(w).Tanh().Dot(w).Tanh().Sum() })
	})
	printing := testkit.Trace(t, "x:f64", gradOf(func(x array) array { aot.Print("x", x); return x }))
	exported, err := os.ReadFile("../testdata/import/first/scale.jax")
	if err != nil {
		t.Fatal(err)
	}
	imported := testkit.Trace(t, "x[0]:f32 x[1]:f32", func(g *aot.Graph, x []array) []array { return jax.Call(g, exported, x...) })
	pattern := testkit.Trace(t, "x:f64[2]", func(x array) array {
		return sparse.JacobianPattern(x, func(x array) array { return aot.Where(x.Gt(0), x, 0) }).Row
	})
	seen := map[ir.Kind]bool{}
	for _, stage := range passes.Stages() {
		for _, p := range []*testkit.Program{p, solve, logging, factors, layers, printing, imported, pattern} {
			expectTextReadsBack(t, p.At(stage))
			for _, f := range p.At(stage).WithCallees() {
				f.Body.Walk(func(op *ir.Op) { seen[op.Kind] = true })
			}
		}
	}
	for _, kind := range ir.Kinds() {
		switch {
		case kind == ir.Logged && seen[kind]:
			t.Errorf("a %s op has outlasted the expansion of its VJP", kind)
		case kind != ir.Logged && !kind.Has(ir.OneArray) && !seen[kind]:
			t.Errorf("the program takes no %s through the passes", kind)
		}
	}
}

func TestABatchDoesNotKeepAVectorOfItsLengthWhole(t *testing.T) {
	// The same three zeros start a vector and a batch.
	p := testkit.Trace(t, "x:f64[3]", func(x array) (_, _ array) {
		zeros := x.ZerosLike()
		vector := aot.For(10, zeros, func(_, v array) array { return aot.Stack(0, v.At(1).Cos(), v.At(2).Sin(), v.At(0).Exp()) })
		batch := aot.For(10, zeros, func(_, batch array) array {
			return aot.Vmap(batch.Add(batch.Sum()), func(y array) array {
				return aot.While(y, func(y array) array { return y.Lt(5) }, func(y array) array { return y.Add(0.75) })
			})
		})
		return vector, batch
	})
	p.Run([]float64{1, 2, 3})
	f, err := passes.CPU.Run(p.Func, passes.Scheduled)
	if err != nil {
		t.Fatal(err)
	}
	if !f.Body.Contains(func(op *ir.Op) bool { return op.Kind == ir.Scan && op.Carries == 3 }) {
		t.Errorf("no loop carries the vector as three scalars:\n%s", f)
	}
}
