package plain_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
)

func countAndFill(x []float64) ([]float64, []int) {
	count := 0
	for _, v := range x {
		if v > 0 {
			count++
		}
	}
	squares, places := make([]float64, count), make([]int, count)
	for i, v := range slices.Clone(x) {
		if v > 0 {
			count--
			squares[count], places[count] = v*v, i
		}
	}
	return squares, places
}

func filter(x []float64) []float64 {
	if len(x) == 0 || x[0] == 7 {
		return nil
	}
	out, count := make([]float64, len(x)), 0
	for _, v := range x {
		if v > 0 {
			out[count] = v
			count++
		}
	}
	return out[:count]
}

func cloneOfFilter(x []float64) []float64 { return slices.Clone(filter(x)) }

func withoutLeadingNegatives(x []float64) []float64 {
	for len(x) > 0 && x[0] < 0 {
		x = x[1:]
	}
	return x
}

func withoutTrailingNegatives(x []float64) []float64 {
	for len(x) > 0 && x[len(x)-1] < 0 {
		x = x[:len(x)-1]
	}
	return x
}

func TestTheLengthOfAResultMayBeData(t *testing.T) {
	t.Parallel()
	filters := []func([]float64) []float64{filter, cloneOfFilter, withoutLeadingNegatives, withoutTrailingNegatives}
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) (out []aot.Array) {
		out = append(out, aot.Grad(x, func(x aot.Array) aot.Array {
			both := plain.Call(countAndFill, x)
			return both[0].Dot(both[1].As(aot.F64))
		}))
		for _, f := range filters {
			y := plain.Call(f, x)[0]
			out = append(out, y.Pad(0, 0, x.Dim(0).Sub(y.Dim(0))))
		}
		return out
	})
	for _, x := range []floats{{-1, 2, -3, 4, -5}, {7, 1}, {-1}, {}} {
		slope := make(floats, len(x))
		for i, v := range x {
			slope[i] = 2 * max(v, 0) * float64(i)
		}
		want := []any{slope}
		for _, f := range filters {
			y := f(x)
			want = append(want, slices.Concat(y, make(floats, len(x)-len(y))))
		}
		testkit.Expect(t, p.Run(x), want...)
	}
}
