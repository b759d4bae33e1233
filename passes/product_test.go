package passes_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestProductsShareCodeWhicheverSizesAreEqual(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[b,d] w:f64[d,h] u:f64[h,h]", func(x, w, u array) array { return x.Dot(w).Dot(u) })
	_, two := functions(t, p)
	_, one := functions(t, testkit.Trace(t, "x:f64[b,d] w:f64[d,h]", array.Dot))
	if two > one*5/4 {
		t.Errorf("two products take %d lines, and one takes %d", two, one)
	}
	testkit.Expect(t, p.Run([][]int{{2}}, [][]int{{1, 2}}, [][]int{{1, 2}, {3, 4}}), [][]int{{14, 20}})
}

func TestAProductReadsNothingPastARepeatedOperand(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "u:f64[m] v:f64[k] n", func(u, v array, n aot.Dim) (columns, rows array) {
		m, k := u.Dim(0), v.Dim(0)
		columns = u.Unsqueeze(1).BroadcastTo(m, k).Dot(v.Unsqueeze(1).BroadcastTo(k, n))
		return columns, v.BroadcastTo(n, k).Dot(u.BroadcastTo(k, m))
	})
	inf := math.Inf(1)
	testkit.Expect(t, p.Run([]float64{2, inf}, []int{1, 3, 6}, 2), [][]float64{{20, 20}, {inf, inf}}, [][]float64{{20, inf}, {20, inf}})
}

func TestEachRowOfAMatrixTimesAVectorHasTheBitsThatItHasAlone(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "a:f32[m,n] x:f32[n]", array.Dot)
	for _, shape := range [][2]int{{0, 5}, {3, 0}, {2, 16}, {5, 37}, {7, 1100}} {
		m, n := shape[0], shape[1]
		a, x := testkit.Floats(testkit.Random(1, m*n)), testkit.Random(2, n)
		all := p.Run(testkit.Random(1, m, n), x)[0]
		for i := range m {
			if alone := p.Run([][]float64{a[i*n:][:n]}, x)[0]; alone.Data[0] != all.Data[i] {
				t.Errorf("row %d of %d×%d gives %v, and alone %v", i, m, n, testkit.Floats(all)[i], testkit.Floats(alone)[0])
			}
		}
	}
}
