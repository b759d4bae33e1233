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
