package passes_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// These tests are of the schedules that change the order in which memory is read, or spare some of it.

func TestAStencilIsRightAtEveryEdgeAndAfterAnyNumberOfSteps(t *testing.T) {
	t.Parallel()
	run := func(u, steps array) array {
		return aot.For(steps, u, func(_, u array) array {
			rows, columns := u.Dim(0), u.Dim(1)
			above := u.Pad(0, 1, 0).Slice(0, 0, rows)
			right := u.Pad(1, 0, 3).Slice(1, 3, columns.Add(3))
			left := u.Pad(1, 2, 0).Slice(1, 0, columns)
			return u.Mul(0.5).Add(above.Sub(left).Mul(right))
		})
	}
	p := testkit.Trace(t, "u:f64[m,n] steps:i64", func(u, steps array) (array, array) {
		return run(u, steps), aot.Grad(u, func(u array) array { return run(u, steps).Square().Sum() })
	})
	for i, columns := range []int{0, 1, 2, 7, 8, 9, 11, 16, 35} {
		p.Run(testkit.Random(1, 3, columns), i%4)
	}
}

func TestOnlyTheUsedRowOfAProductIsComputed(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n,d] w:f64[d,d] i:i64", func(x, w, i array) (array, array) {
		return aot.ValueAndGrad(w, func(w array) array { return x.Dot(w).Tanh().Dot(w).At(i).Sum() })
	})
	const d = 20
	w := testkit.Random(2, d, d)
	work := func(n int) int64 {
		if _, err := p.Interpret(passes.Scheduled, testkit.Random(1, n, d), w, 2); err != nil {
			t.Fatal(err)
		}
		return p.Work
	}
	// The interpreter counts a view of x as a pass over it. The products would be d times that.
	if few, many := work(10), work(1010); many-few > 2*1000*d {
		t.Errorf("one row of 10 takes the work %d, and one of 1,010 takes %d", few, many)
	}
	p.Run(testkit.Random(1, 5, d), w, 4)
	if _, err := p.Try(testkit.Random(1, 5, d), w, 5); err == nil {
		t.Error("a row past the last gave no error")
	}
	identity, x := [][]int{{1, 0}, {0, 1}}, [][]float64{{9, 9}, {0, 0.5}}
	testkit.Expect(t, p.Run(x, identity, 1)[:1], math.Tanh(0.5))
}

func TestAProductWithADiagonalMatrixIsAScaling(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "d:f64[n] y:f64[n,n]", func(d, y array) (_, _, _, _ array) {
		index := d.Graph().Iota(aot.I64, d.Dim(0))
		eye := index.Unsqueeze(1).Eq(index).As(aot.F64)
		return eye.Dot(y), eye.Mul(d).Dot(y), y.Dot(eye.Mul(d.Unsqueeze(1))), y.Dot(eye.Mul(d).Mul(2).Transpose())
	})
	if f := p.At(passes.Scheduled); f.Body.Contains(ir.Is(ir.Dot)) {
		t.Errorf("a product is left in\n%s", f)
	}
	testkit.Expect(t, p.Run([]int{2, 3}, [][]int{{1, 2}, {3, 4}}),
		[][]int{{1, 2}, {3, 4}}, [][]int{{2, 4}, {9, 12}}, [][]int{{2, 6}, {6, 12}}, [][]int{{4, 12}, {12, 24}})
}

func TestTheColumnsOfALargeMatrixAreSummedInPasses(t *testing.T) {
	p := testkit.Trace(t, "x:f64[m,n]", func(x array) (array, array) { return x.Sum(0), x.Transpose().Max(1) })
	for _, shape := range [][]int{{251, 531}, {9, 14_999}, {15_001, 9}} {
		expectLargeRun(t, p, testkit.Random(1, shape...))
	}
}

func TestATransposedCopyIsRightAtEveryEdge(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[b,m,n] y:f64[m,n]", func(x, y array) (_, _, _ array) {
		return x.Transpose(0, 2, 1), x.Transpose(2, 1, 0), y.Transpose()
	})
	for _, s := range [][3]int{{1, 0, 4}, {2, 1, 1}, {2, 8, 8}, {9, 7, 17}, {3, 75, 41}} {
		p.Run(testkit.Random(1, s[:]...), testkit.Random(2, s[1:]...))
	}
}

func TestTheCotangentsOfTheGatesOfACellAreJoinedAndNotAdded(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "z:f64[3*h] h", func(z array, h aot.Dim) array {
		return aot.Grad(z, func(z array) array {
			return z.Slice(0, h.Mul(2), h.Mul(3)).Mul(z.Slice(0, 0, h)).Mul(z.Slice(0, h, h.Mul(2))).Sum()
		})
	})
	if f := p.At(passes.Scheduled); f.Body.Contains(ir.Is(ir.Pad)) {
		t.Errorf("a Pad is left in\n%s", f)
	}
	testkit.Expect(t, p.Run([]int{1, 2, 3, 4, 5, 6}, 2), []int{15, 24, 5, 12, 3, 8})
}

// A window whose start is data is read and written as whole vectors, also where it runs past either end.
func TestAWindowAtAnIndexIsConsecutive(t *testing.T) {
	const length = 40
	f, err := ir.Parse(`func n
{ %0:f32[n] %1:i64
	%2 = broadcast %1 : i64[40]
	%3 = iota : i64[40]
	%4 = elementwise fn=add %2 %3 : i64[40]
	%5 = gather %0 %4 : f32[40]
	%6 = elementwise fn=neg %5 : f32[40]
	%7 = scatter %0 %6 %4 : f32[n]
} %7
`)
	if err != nil {
		t.Fatal(err)
	}
	p := testkit.Trace(t, "x:f32[n] start:i64", func(x, _ array) array { return x })
	p.Func = f
	x := ir.Map(ir.Range(1, 101), func(i int) float64 { return float64(i) })
	for _, start := range []int{-length - 5, -7, 0, 33, 77, 200} {
		want := slices.Clone(x)
		for i := max(start, 0); i < min(start+length, len(x)); i++ {
			want[i] = -x[i]
		}
		testkit.Expect(t, p.Run(x, start), want)
	}
	for _, kernel := range p.Lowered(codegen.Variants(codegen.AMD64)[0]).Kernels {
		if kernel.Slow != "" {
			t.Errorf("the %s is slow: %s", kernel.What, kernel.Slow)
		}
	}
}

func TestAWindowInEachRowIsConsecutive(t *testing.T) {
	p := testkit.Trace(t, "xs:f64[k,n] v:f64[m] start:i64", func(xs, v, start array) array {
		window := xs.Graph().Iota(aot.I64, v.Dim(0)).Add(start)
		return aot.Vmap(xs, func(x array) array { return x.AddAt(v, window) })
	})
	got := p.Run([][]float64{make([]float64, 12), slices.Repeat([]float64{10}, 12)}, ir.Range(1, 10), 2)
	testkit.Expect(t, got, [][]float64{{0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0}, {10, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 10}})
	p.Run(testkit.Random(1, 300, 70), testkit.Random(2, 61), 9)
	for _, kernel := range p.Lowered(codegen.Variants(codegen.AMD64)[0]).Kernels {
		if kernel.Slow != "" {
			t.Errorf("the %s is slow: %s", kernel.What, kernel.Slow)
		}
	}
}

// Two axes that move along one of the array's meet at its elements.
func TestOverlappingWindowsAddUp(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n] v:f64[k,m]", func(g *aot.Graph, x, v array) array {
		return x.AddAt(v, g.Iota(aot.I64, v.Dim(0)).Unsqueeze(1).Add(g.Iota(aot.I64, v.Dim(1))))
	})
	ones := slices.Repeat([][]float64{slices.Repeat([]float64{1}, 9)}, 3)
	testkit.Expect(t, p.Run(make([]float64, 11), ones), []float64{1, 2, 3, 3, 3, 3, 3, 3, 3, 2, 1})
}

func TestGradientOfFixedIndicesInTwoVmapsIsNotScattered(t *testing.T) {
	p := testkit.Trace(t, "xs:f64[k,n,5]", func(xs array) array {
		return aot.Vmap(xs, func(x array) array {
			return aot.Grad(x, func(x array) array {
				return aot.Vmap(x, func(row array) array { return row.At(1).Mul(row.At(3)) }).Sum()
			})
		})
	})
	if f := p.At(passes.Scheduled); f.Body.Contains(ir.Is(ir.Scatter)) {
		t.Errorf("a Scatter is left in\n%s", f)
	}
	testkit.Expect(t, p.Run([][][]float64{{{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}}}), [][][]float64{{{0, 4, 0, 2, 0}, {0, 9, 0, 7, 0}}})
}
