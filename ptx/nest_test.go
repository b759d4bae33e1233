package ptx_test

import (
	"fmt"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
)

// oddShapes are shapes that take each way of dealing out lanes, teams and parts.
var oddShapes = [][2]int{
	{0, 5}, {5, 0}, {1, 1}, {3, 2}, {7, 33}, {100, 3}, {2, 700}, {700, 2}, {64, 64}, {3, 9000}, {9000, 3}, {1100, 17}, {300, 130}, {5000, 40},
}

func TestReductionsOfEveryShape(t *testing.T) {
	for name, f := range map[string]func(x aot.Array, axes ...int) [4]aot.Array{
		"floats": func(x aot.Array, axes ...int) [4]aot.Array {
			e := x.Exp() // which the nest also stores
			return [4]aot.Array{e, e.Sum(axes...), x.As(aot.F32).Add(1).Sum(axes...), x.Pad(0, 1, 0).Pad(1, 0, 1).Max(axes...)}
		},
		"others": func(x aot.Array, axes ...int) [4]aot.Array {
			n := x.Mul(1000).As(aot.I32)
			return [4]aot.Array{n.Sum(axes...), n.Mul(2).Add(1).Prod(axes...), x.Gt(0.99).Any(axes...), x.Gt(-0.99).All(axes...)}
		},
	} {
		for _, axes := range [][]int{{0}, {1}, {0, 1}} {
			t.Run(fmt.Sprint(name, axes), func(t *testing.T) {
				t.Parallel()
				p := testkit.Trace(t, "x:f64[m,n]", func(x aot.Array) [4]aot.Array { return f(x, axes...) })
				for _, shape := range oddShapes[:testkit.Amount(len(oddShapes)-2, len(oddShapes))] {
					expectInterpreted(t, p, 1e-6, testkit.Random(1, shape[0], shape[1]))
				}
			})
		}
	}
}

func TestNestsOfThreeAxes(t *testing.T) {
	for _, signature := range []string{"x:f64[a,b,c]", "x:f64[a,5,c]"} {
		t.Run(signature, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, signature, func(x aot.Array) [7]aot.Array {
				turned := x.Transpose(2, 0, 1)
				return [7]aot.Array{x.Sum(1), x.Sum(0, 2), turned.Sum(1, 2), turned.Neg(), x.Transpose(1, 0, 2).Add(1), x.Sub(x.Sum(2).Unsqueeze(2)), x.Slice(1, 1, 4).Sum()}
			})
			for _, shape := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {2, 3}, {40, 2}, {3, 70}, {600, 3}, {33, 33}} {
				expectInterpreted(t, p, 1e-12, testkit.Random(1, shape[0], 5, shape[1]))
			}
		})
	}
}

// With constant sizes, an axis may be known to have one place in a warp. Steps past its end must still read nothing.
func TestNestsOfConstantSizes(t *testing.T) {
	for _, shape := range [][2]int{{17, 17}, {75, 40}, {301, 9}, {5, 1001}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, fmt.Sprintf("x:f64[%d,%d] u:f64[%[1]d] v:f64[%[2]d]", shape[0], shape[1]), func(x, u, v aot.Array) [6]aot.Array {
				y := x.Mul(u.Unsqueeze(1)).Add(v)
				return [6]aot.Array{y.Exp().Sum(0), y.Sin().Sum(1), y.Max(), y.Cos(), y.CumSum(0), y.CumSum(1)}
			})
			expectInterpreted(t, p, 1e-9, testkit.Random(1, shape[0], shape[1]), testkit.Random(2, shape[0]), testkit.Random(3, shape[1]))
		})
	}
}

func TestNestsFillTheCardWhateverTheShape(t *testing.T) {
	programs := map[string]func(aot.Array) aot.Array{
		"Sum(0)":   func(x aot.Array) aot.Array { return x.Sum(0) },
		"Sum(1)":   func(x aot.Array) aot.Array { return x.Sum(1) },
		"Max":      func(x aot.Array) aot.Array { return x.Max() },
		"centred":  func(x aot.Array) aot.Array { return x.Sub(x.Mean(0)) },
		"softmax":  func(x aot.Array) aot.Array { return x.Softmax(1) },
		"variance": func(x aot.Array) aot.Array { return x.Variance(1) },
		"ArgMax":   func(x aot.Array) aot.Array { return x.ArgMax(1) },
		"shifted":  func(x aot.Array) aot.Array { return x.Slice(1, 1, x.Dim(1)).Mul(2) },
	}
	for name, f := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkWhateverTheShape(t, testkit.Trace(t, "x:f32[m,n]", f))
		})
	}
}

func TestTranspositions(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[b,m,n] y:f64[b,n,m]", func(x, y aot.Array) [3]aot.Array {
		turned := x.Transpose(0, 2, 1)
		return [3]aot.Array{turned.Sub(x.Reverse(0).Transpose(0, 2, 1).Mul(2)).As(aot.F64).Add(y), turned.Pad(1, 1, 2).Pad(2, 2, 0).Neg(), y.Transpose(2, 1, 0).Exp()}
	})
	for _, s := range [][3]int{{0, 20, 20}, {1, 17, 17}, {2, 16, 70}, {3, 33, 65}, {20, 32, 3}} {
		expectInterpreted(t, p, 1e-14, testkit.Random(1, s[0], s[1], s[2]), testkit.Random(2, s[0], s[2], s[1]))
	}
	symmetric := testkit.Trace(t, "x:f32[b,n,n]", func(x aot.Array) aot.Array { return x.Add(x.Transpose(0, 2, 1)) })
	for _, n := range []int{3, 31, 1001} {
		gpufit.Check(t, symmetric, gpufit.Case{Size: 1 << 22 / n / n, Args: func(b int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, b, n, n)} }})
	}
}

func TestRowsOfAConstantLengthAreReadWhole(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[n,3]", func(x aot.Array) [3]aot.Array { return [3]aot.Array{x.Sum(0), x.Sub(x.Max(0)), x.CumSum(0)} })
	expectInterpreted(t, p, 1e-5, testkit.Random(1, 300, 3))
	gpufit.Check(t, p, gpufit.Case{Size: 1 << 20, Args: func(n int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, n, 3)} }})
}

// checkWhateverTheShape judges a program of one matrix, tall and wide.
func checkWhateverTheShape(t *testing.T, p *testkit.Program) {
	t.Helper()
	for _, short := range []int{8, 3, 50, 1000}[:testkit.Amount(1, 4)] {
		gpufit.Check(t, p, gpufit.Case{Size: 1 << 22 / short, Args: func(long int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, long, short)} }})
		gpufit.Check(t, p, gpufit.Case{Size: 1 << 22 / short, Args: func(long int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, short, long)} }})
	}
}
