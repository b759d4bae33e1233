package passes_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// expectLargeRun is Run for arrays that are too large for the PTX executor. It also changes the number of threads.
func expectLargeRun(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	want, err := p.Interpret(passes.Expanded, args...)
	if err != nil {
		t.Fatal(err)
	}
	for i, threads := range []int{1, 3} {
		runtime.GOMAXPROCS(threads)
		got, err := p.Native(max(testkit.Variants()-1-i*testkit.Amount(0, 1), 0), args...)
		if err != nil {
			t.Fatal(err)
		}
		for j := range got {
			if err := testkit.Compare(got[j], want[j], testkit.Rounding(got[j].DType)*float64(1-i)); err != nil {
				t.Fatalf("result %d on %d threads: %v", j, threads, err)
			}
		}
		want = got
	}
	return want
}

func expectHolds(t *testing.T, p *testkit.Program, kind ir.Kind) {
	t.Helper()
	if f := p.At(passes.Scheduled); !f.Body.Contains(ir.Is(kind)) {
		t.Errorf("there is no %s in\n%s", kind, f)
	}
}

// expectScratch checks that a call needs less memory than a share of its largest argument, which is of f64.
func expectScratch(t *testing.T, p *testkit.Program, share float64, x testkit.Value, rest ...any) {
	t.Helper()
	limit := testkit.Cost{Work: math.MaxInt64, Memory: int64(share * 8 * float64(len(x.Data)))}
	if _, err := p.Within(limit, append([]any{x}, rest...)...); err != nil {
		t.Error(err)
	}
}

func TestALongBatchKeepsNoWholeActivations(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n,d] u:f64[d,h] v:f64[h,d]", func(x, u, v array) (array, [2]array) {
		return aot.ValueAndGrad([2]array{u, v}, func(w [2]array) array {
			return x.Dot(w[0]).Tanh().Dot(w[1]).Tanh().Dot(w[0]).Square().Mean()
		})
	})
	expectHolds(t, p, ir.AddDot)
	u, v := testkit.Random(2, 5, 9), testkit.Random(3, 9, 5)
	for _, n := range []int{0, 1, 37} {
		p.Run(testkit.Random(1, n, 5), u, v)
	}
	expectLargeRun(t, p, testkit.Random(1, 12_001, 5), u, v)
	expectScratch(t, p, 0.5, testkit.Random(1, 400_000, 5), u, v)
}

func TestALongBatchOfImagesIsCutBetweenImages(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n,12,12,c] u:f64[3,3,c,h] v:f64[100*h,k]", func(x, u, v array) (array, [2]array) {
		return aot.ValueAndGrad([2]array{u, v}, func(w [2]array) array {
			return nn.Conv(x, w[0], nn.Window{}).Tanh().Reshape(x.Dim(0), v.Dim(0)).Dot(w[1]).LogSumExp(1).Sum()
		})
	})
	u, v := testkit.Random(2, 3, 3, 2, 4), testkit.Random(3, 400, 3)
	for _, n := range []int{0, 1, 3} {
		p.Run(testkit.Random(1, n, 12, 12, 2), u, v)
	}
	expectLargeRun(t, p, testkit.Random(1, 401, 12, 12, 2), u, v)
	expectScratch(t, p, 0.5, testkit.Random(1, 8000, 12, 12, 2), u, v)
}

func TestDiscardedNaNsStayOutOfALongBatchsGradient(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n,d] u:f64[d,h] v:f64[h,h] keep:bool[n,h]", func(x, u, v, keep array) [2]array {
		return aot.Grad([2]array{u, v}, func(w [2]array) array {
			return aot.Where(keep, x.Dot(w[0]).Tanh().Dot(w[1]).Square(), 0).Sum()
		})
	})
	for _, n := range []int{20, 16_001} {
		// One example and one output are NaN, and are never kept.
		const d, h, badRow, badColumn = 5, 9, 11, 4
		x, v, keep := testkit.Random(1, n, d), testkit.Random(3, h, h), make([][]bool, n)
		x.Data[badRow*d], v.Data[badColumn] = ir.F64.FromFloat(math.NaN()), ir.F64.FromFloat(math.NaN())
		for i := range keep {
			keep[i] = ir.Map(ir.Range(0, h), func(j int) bool { return i != badRow && j != badColumn && (i+j)%3 > 0 })
		}
		for _, grad := range expectLargeRun(t, p, x, testkit.Random(2, d, h), v, keep) {
			if slices.ContainsFunc(testkit.Floats(grad), math.IsNaN) {
				t.Errorf("%d examples give a gradient with a NaN", n)
			}
		}
	}
}
