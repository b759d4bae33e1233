package ptx_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

func cumSumGradient(x aot.Array, axis int) aot.Array {
	return aot.Grad(x, func(x aot.Array) aot.Array { return x.CumSum(axis).Mul(0.01).Sin().Sum() })
}

func TestRunningTotalsOfEveryShape(t *testing.T) {
	for axis := range 2 {
		t.Run(fmt.Sprint(axis), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[m,n]", func(x aot.Array) [6]aot.Array {
				steady := aot.Grad(x, func(x aot.Array) aot.Array { return x.CumSum(axis).Sum() })
				whole := x.Mul(1000).As(aot.I32)
				return [6]aot.Array{steady, x.Add(1).CumSum(axis), x.Add(1).As(aot.F32).CumSum(axis), x.CumMax(axis), whole.CumSum(axis).CumMin(axis), cumSumGradient(x, axis).Add(1000)}
			})
			for _, shape := range oddShapes[:testkit.Amount(len(oddShapes)-3, len(oddShapes))] {
				expectInterpreted(t, p, 1e-6, testkit.Random(1, shape[0], shape[1]))
			}
		})
	}
}

func TestRunningTotalsKeepWhatIsNotFinite(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) [3]aot.Array { return [3]aot.Array{x.CumSum(0), x.CumMin(0), x.CumProd(0)} })
	x := testkit.Random(1, 3000)
	for at, value := range map[int]float64{0: 0, 10: 1e200, 11: 1e200, 700: math.Inf(1), 1500: math.Inf(-1), 2900: math.NaN()} {
		x.Data[at] = ir.F64.FromFloat(value)
	}
	expectInterpreted(t, p, 1e-12, x)
}

// A loop of the program's own, with totals of changing and of steady terms, and a result that needs them before and after.
func ledger(start, x aot.Array) (end [4]aot.Array, rows aot.Array) {
	return aot.Scan([4]aot.Array{start, start.Neg(), start.Exp(), start.Cos()}, x, func(s [4]aot.Array, x aot.Array) ([4]aot.Array, aot.Array) {
		next := [4]aot.Array{s[0].Sub(x.Exp()), aot.Maximum(x.Mul(start), s[1]), s[2].Sub(start), aot.Minimum(s[3], start.Sin())}
		return next, next[0].Mul(s[1]).Add(x).Add(s[2].Mul(s[3])).Add(next[2].Sub(next[3]))
	})
}

func TestALoopThatKeepsTotals(t *testing.T) {
	for signature, row := range map[string][]int{"start:f64 x:f64[n]": nil, "start:f64[3] x:f64[n,3]": {3}, "start:f64[m] x:f64[n,m]": {37}} {
		t.Run(signature, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, signature, ledger)
			for _, n := range []int{0, 1, 33, 1200} {
				expectInterpreted(t, p, 1e-9, testkit.Random(1, row...), testkit.Random(2, append([]int{n}, row...)...))
			}
			gpufit.Check(t, p, gpufit.Case{Size: 1 << 20, Args: func(n int) []gpufit.Array {
				return []gpufit.Array{gpufit.Random(1, row...), gpufit.Random(2, append([]int{n}, row...)...)}
			}})
		})
	}
}

func TestRunningTotalsOfBitsKeepTheSign(t *testing.T) {
	t.Parallel()
	for _, dtype := range []string{"i32", "i64"} {
		p := testkit.Trace(t, "x:"+dtype+"[n]", func(x aot.Array) (last [2]aot.Array, rows aot.Array) {
			all := x.Graph().Full(x.DType(), -1)
			return aot.Scan([2]aot.Array{all, all}, x, func(s [2]aot.Array, x aot.Array) ([2]aot.Array, aot.Array) {
				return [2]aot.Array{s[0].And(x), s[1].And(x.Sub(1))}, s[0]
			})
		})
		for _, n := range []int{0, 9, 2000} {
			expectInterpreted(t, p, 0, ir.Map(ir.Range(0, n), func(i int) int { return -1 - i }))
		}
	}
}

func TestALoopThatOnlyAddsUp(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[m,n]", func(x aot.Array) aot.Array {
		sum, _ := aot.Scan(x.Graph().Ones(aot.F64, x.Dim(1)), x, func(sum, row aot.Array) (aot.Array, aot.None) { return sum.Add(row.Exp()), aot.None{} })
		return sum
	})
	for _, m := range []int{0, 1, 700} {
		expectInterpreted(t, p, 1e-12, testkit.Random(1, m, 3))
	}
	checkWhateverTheShape(t, p)
}

func TestRunningTotalsFillTheCard(t *testing.T) {
	for name, f := range map[string]func(x aot.Array, axis int) aot.Array{"CumSum": aot.Array.CumSum, "its gradient": cumSumGradient, "CumMax": aot.Array.CumMax} {
		for axis := range 2 {
			t.Run(fmt.Sprint(name, axis), func(t *testing.T) {
				t.Parallel()
				checkWhateverTheShape(t, testkit.Trace(t, "x:f32[m,n]", func(x aot.Array) aot.Array { return f(x, axis) }))
			})
		}
	}
	t.Run("with no copies", func(t *testing.T) {
		t.Parallel()
		p := testkit.Trace(t, "x:f32[m,n]", func(x aot.Array) aot.Array { return x.CumSum(1) })
		if launches := gpufit.Record(t, p, gpufit.Random(1, 2, 1<<20)); len(launches) != 2 {
			t.Errorf("want 2 launches, but got%v", launches)
		}
	})
	t.Run("mapped", func(t *testing.T) {
		t.Parallel()
		checkWhateverTheShape(t, testkit.Trace(t, "x:f64[m,n]", func(x aot.Array) aot.Array {
			return aot.Vmap(x, func(row aot.Array) aot.Array { return row.CumSum(0) })
		}))
	})
}

func TestTheHostWaitsOnceForALengthThatIsData(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] steps:i64", func(x, steps aot.Array) aot.Array {
		return aot.Grad(x, func(x aot.Array) aot.Array {
			count := x.Gt(-2).As(aot.I64).Max().Mul(steps)
			return aot.For(count, x, func(_, x aot.Array) aot.Array { return x.Sub(x.Mean()).Sin() }).Square().Sum()
		})
	})
	for _, n := range []int{5, 1500} {
		expectInterpreted(t, p, 1e-12, testkit.Random(1, n), 3)
	}
	if launches := gpufit.RecordWhole(t, p, gpufit.Random(1, 1500), gpufit.Scalar(10)); launches.Total().Waits > 3 {
		t.Errorf("want a wait for the length in each direction, and one at the end, but got%v", launches)
	}
}

// The inner loop's tape outgrows a warp's first private memory in a late step, when the carry has already been changed.
func TestALoopThatIsLaunchedAgainStartsAgain(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] steps", func(x aot.Array, steps aot.Dim) aot.Array {
		return aot.For(steps, x, func(i, x aot.Array) aot.Array {
			return x.Add(aot.Grad(x, func(x aot.Array) aot.Array {
				return aot.For(i.Mul(5), x, func(_, x aot.Array) aot.Array { return x.Add(x.Mean().Mul(0.1)).Sin() }).Sum()
			}))
		})
	})
	for _, steps := range []int{6, 2, 12} { // the later calls are warm
		expectInterpreted(t, p, 1e-12, testkit.Random(1, 40), steps)
	}
	if launches := gpufit.RecordWhole(t, p, gpufit.Random(1, 40), gpufit.Size(12)); len(launches) > 4 {
		t.Errorf("the loop is not one kernel:%v", launches)
	}
}

// relax takes steps in which each element of a row needs all the others.
func relax(row aot.Array, steps aot.Dim) aot.Array {
	return aot.For(steps, row, func(_, x aot.Array) aot.Array {
		return x.Sub(x.Mean(-1).Unsqueeze(-1)).Add(x.Pad(-1, 1, 0).Slice(-1, 0, x.Dim(-1))).Mul(0.4).Sin()
	})
}

func TestALoopIsOneKernelOnlyIfItsStepsAreSmall(t *testing.T) {
	for name, f := range map[string]func(aot.Array, aot.Dim) aot.Array{
		"by itself": func(x aot.Array, steps aot.Dim) aot.Array { return relax(x.Reshape(x.Dim(0).Mul(x.Dim(1))), steps) },
		"tiled":     relax,
		"mapped": func(x aot.Array, steps aot.Dim) aot.Array {
			return aot.Vmap(x, func(row aot.Array) aot.Array { return relax(row, steps) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[m,n] steps", f)
			for _, n := range []int{0, 5, 100, 2100} {
				for _, steps := range []int{0, 2, 3} {
					expectInterpreted(t, p, 1e-12, testkit.Random(1, 2, n), steps)
				}
			}
			if launches := gpufit.Record(t, p, gpufit.Random(1, 3, 200), gpufit.Size(50)); len(launches) > 3 {
				t.Errorf("want at most 3 launches for small steps, but got%v", launches)
			}
			gpufit.Check(t, p, gpufit.Case{Size: 1 << 20, Args: func(n int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, 3, n), gpufit.Size(3)} }})
		})
	}
}
