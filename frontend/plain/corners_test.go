package plain_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/plain"
)

// The bound on k holds only within the if.
func longerThanARow(m [][]float64, k int) (sum float64) {
	if k <= len(m[0]) {
		sum = dot(m[0][:k], m[0])
	}
	return sum + dot(powers(2, k), powers(1, k)) + float64(len(fill(make([]float64, k), 1)))
}

func namedResults(x float64) (a [1]float64, s []float64) {
	s = a[:]
	return [1]float64{x}, s
}

func blankField(a, b float64) bool {
	type padded struct{ a, _ float64 }
	return padded{a, a} == padded{a, b}
}

func unevaluated(m [][3]float64) (n int) {
	for i := range m[0] {
		n += i
	}
	return n
}

func strided(x []float64, k int64) (sum float64) {
	for i := range x {
		sum += x[i*int(k)]
	}
	return sum
}

func lengths(x []float64) ([]float64, []float64, []float64) {
	return make([]float64, len(x)+len(x)%2), slices.Clone(x[:len(x)>>1]), make([]float64, len(x)<<1)
}

func tail(x []float64) []float64 {
	if len(x) == 0 {
		return x
	}
	return x[1:]
}

func pascal(x float64, n int) float64 {
	rows := make([][]float64, n+1)
	for i := range rows {
		rows[i] = make([]float64, i+1)
		rows[i][0], rows[i][i] = 1, x
		for j := 1; j < i; j++ {
			rows[i][j] = rows[i-1][j-1] + rows[i-1][j]
		}
	}
	return dot(rows[n], rows[n]) + rows[1][n/2]
}

func deCasteljau(x []float64, t float64) float64 {
	for len(x) > 1 {
		next := make([]float64, len(x)-1)
		for i := range next {
			next[i] = (1-t)*x[i] + t*x[i+1]
		}
		x = next
	}
	return x[0]
}

func throughWindow(x []float64) []float64 {
	all := x[:len(x):len(x)]
	all[0] = 7
	return x
}

func tensor(r [3][3]float64) (sum float64) {
	for i := range 3 {
		for j := range 3 {
			for k := range 3 {
				for l := range 3 {
					for m := range 3 {
						for n := range i + 1 {
							sum = sum/2 + r[i][j]*r[k][l]*r[m][n]
						}
					}
				}
			}
		}
	}
	return sum
}

func TestCorners(t *testing.T) {
	x := floats{0.5, -1.25, 2, 0.75, 3}
	agree(t,
		try(longerThanARow, args{[][]float64{{1, 2}}, 5}, args{[][]float64{{1, 2}}, 1}),
		try(namedResults, args{5.0}),
		try(blankField, args{1.0, 2.0}),
		try(unevaluated, args{[][3]float64{}}),
		try(strided, args{x, 0}, args{x, 1}, args{x, 1 << 62}),
		try(lengths, args{x}, args{x[:4]}, args{floats{}}),
		try(tail, args{x}, args{floats{}}),
		try(pascal, args{1.5, 3}, args{1.5, 1}, args{1.5, 4}).withSizes(),
		try(deCasteljau, args{x, 0.3}, args{floats{}, 0.3}),
		try(throughWindow, args{x}),
		try(tensor, args{[3][3]float64{{1, 2, 3}, {0.5, -1, 2}, {4, 0, 1}}}),
	)
}

func largestOf(a, b, c float64) float64 { return max(a, b, c) }

func TestTiesShareEvenly(t *testing.T) {
	t.Parallel()
	got := aottest.Eval(t, func(g *aot.Graph) aot.Array {
		return aot.Grad(g.Ones(aot.F64, 3), func(x aot.Array) aot.Array { return plain.Map(largestOf, x.At(0), x.At(1), x.At(2)) })
	})
	if want := (floats{1.0 / 3, 1.0 / 3, 1.0 / 3}); !slices.Equal(got[0].Data, want) {
		t.Errorf("got %v, want %v", got[0], want)
	}
}

func greatestLog(a float64, n int) (top float64) {
	for i := range n {
		top = max(top, math.Log(a-float64(i)))
	}
	return top
}

// A recorder keeps the message of a test's failure.
type recorder struct {
	testing.TB
	message string
}

func (r *recorder) Errorf(format string, args ...any) { r.message = fmt.Sprintf(format, args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestANaNIsAtTheStepAsWritten(t *testing.T) {
	t.Parallel()
	r := &recorder{TB: t}
	aottest.CheckNaNs(r, func(g *aot.Graph) []aot.Array { return plain.Call(greatestLog, g.Const(70000.5), 70010) })
	if !strings.Contains(r.message, "in step 70001 of the loop") || strings.Count(r.message, "in step") != 1 {
		t.Errorf("got %q", r.message)
	}
}

func gridSearch(x float64, n int) (least, at float64) {
	for i := range n {
		if t := float64(i) / float64(n); math.Sin(t*x) < least {
			least, at = math.Sin(t*x), t
		}
	}
	return least, at
}

func squaresHistogram(x float64, n int) []float64 {
	bins := make([]float64, 100)
	for i := range n {
		bins[i*i%100] += x
	}
	return bins
}

func convolution(x []float64) []float64 {
	y := make([]float64, 2*len(x))
	for i := range x {
		for j := range x {
			y[i+j] += x[i] * x[j]
		}
	}
	return y
}

func TestLongLoopsGoInBlocks(t *testing.T) {
	const blocks = 2<<16 + 5
	agree(t, try(gridSearch, args{5.0, blocks}).withKinks(), try(squaresHistogram, args{0.5, blocks}).withKinks().withSizes(), try(convolution, args{floats{1, 2, -3}}))
}
