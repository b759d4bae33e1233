package passes_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// smallPrograms take a 3-vector and a 4×3 matrix, and cross their axes in every way.
var smallPrograms = map[string]func(v, a array) array{
	"products": func(v, a array) array { return a.Transpose().Dot(a).Dot(aot.Cross(v, a.At(2))).Div(v.Norm()) },
	"windows": func(v, a array) array {
		return aot.Concat(0, v.Pad(0, 2, 1), a.Slice(1, 1, 3).Reshape(-1)).Slice(0, 1, 13).Reshape(2, 2, 3).Transpose(2, 0, 1).Max(1)
	},
	"constant indices": func(v, a array) array {
		twice := v.Graph().Const([]int{2, 0, 2})
		return a.Set(v, 1).AddAt(v.Square(), twice, twice).Set(v.Neg(), twice, 1).Reverse(0).Diagonal().Mul(v.At(twice))
	},
	"indices from data": func(v, a array) array {
		return a.AddAt(v, v.ArgMax(0)).Set(v.Sum(), v.ArgMin(0), 1).At(a.ArgMax(0)).Sort(1)
	},
	"loops": func(v, a array) array {
		last, rows := aot.Scan(v, a, func(v, row array) (array, array) { return aot.Cross(v, row).Tanh(), v.Softmax(0) })
		return rows.Dot(aot.Cond(last.Sum().Gt(0), last.Exp, func() array { return last.Reverse(0) }))
	},
}

func TestSmallAxes(t *testing.T) {
	for name, f := range smallPrograms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			both := func(x [2]array) (array, [2]array) {
				return aot.ValueAndGrad(x, func(x [2]array) array { return f(x[0], x[1]).Square().Sum() })
			}
			testkit.Trace(t, "x[0]:f64[3] x[1]:f64[4,3]", both).Run(testkit.Random(1, 3), testkit.Random(2, 4, 3))
			batch := testkit.Trace(t, "x[0]:f64[n,3] x[1]:f64[n,4,3]", func(xs [2]array) [3]array {
				return aot.Vmap(xs, func(x [2]array) [3]array {
					_, grad := both(x)
					return [3]array{f(x[0], x[1]), grad[0], grad[1]}
				})
			})
			for _, n := range []int{0, 1, 19} {
				batch.Run(testkit.Random(1, n, 3), testkit.Random(2, n, 4, 3))
			}
		})
	}
}

func TestSmallVectorsStayInRegisters(t *testing.T) {
	p := testkit.Trace(t, "v:f64[3] a:f64[4,3] n", func(v, a array, n aot.Dim) array {
		return aot.For(n, v, func(_, v array) array { return smallPrograms["products"](v, a).Tanh() })
	})
	if l := lowered(t, p); len(l.Kernels)+len(l.Scratch) > 0 {
		t.Errorf("got the kernels %v and the scratch %v", l.Kernels, l.Scratch)
	}
}

// The table is whole, because it is first updated at many places. Each step then changes one row, by its elements.
func TestASmallRowOfALargeArrayStaysInRegisters(t *testing.T) {
	step := func(table, at array) array {
		row := table.At(at)
		row = row.AddAt(row.At(0).Mul(row.At(2)), 1)
		return table.Set(row, at.Add(1)).AddAt(row.Reverse(0), at)
	}
	p := testkit.Trace(t, "table:f64[n,3] at:i64[k] column:i64[k]", func(table, at, column array) array {
		return aot.For(at.Dim(0), table.AddAt(1, at, column), func(i, table array) array { return step(table, at.At(i)) })
	})
	for _, k := range lowered(t, p).Kernels {
		if k.Shape.Equal(ir.Shape{ir.Int(3)}) {
			t.Errorf("got the kernel %v for a row", k)
		}
	}
	testkit.Expect(t, p.Run([][]int{{1, 2, 3}, {0, 0, 0}}, []int{0}, []int{0}), [][]float64{{5, 10, 5}, {2, 8, 3}})
	p.Run(testkit.Random(1, 5, 3), []int{3, 0, 1, 3}, []int{2, 0, 1, 1})
}

func TestTheVectorRunsAcrossABatchOfSmallVectors(t *testing.T) {
	p := testkit.Trace(t, "x:f32[n,3] y:f32[n,3]", func(x, y array) array {
		z := aot.Cross(x, y)
		return z.Div(z.Square().Sum(1).Sqrt().Unsqueeze(1))
	})
	l := lowered(t, p)
	if len(l.Scratch) > 0 || !slices.EqualFunc(l.Kernels, []int{16}, func(k loop.Kernel, lanes int) bool { return k.Lanes == lanes }) {
		t.Errorf("got the kernels %v and the scratch %v", l.Kernels, l.Scratch)
	}
	testkit.Expect(t, p.Run([][]int{{2, 0, 0}, {0, 3, 4}}, [][]int{{0, 5, 0}, {1, 0, 0}}), [][]float64{{0, 0, 1}, {0, 0.8, -0.6}})
}

// The property test has only f64 arrays of two axes.
func TestSmallAxesOfOtherTypesAndRanks(t *testing.T) {
	for _, dtype := range []string{"f32", "i32", "u64"} {
		t.Run(dtype, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:"+dtype+"[2,n,3] y:"+dtype+"[n,6]", func(x, y array) []array {
				n, z := y.Dim(0), y.Reshape(y.Dim(0), 2, 3).Transpose(1, 0, 2).Mul(x)
				wide := aot.Concat(2, z, x.Reverse(2).Slice(2, 0, 2), x.Max(2).Unsqueeze(2))
				counted := aot.Vmap(y, func(row array) array {
					return aot.For(row.At(0).As(aot.I64).Rem(5), row.Slice(0, 1, 4), func(i, v array) array { return v.Reverse(0).AddAt(row.At(i), i.Rem(3)) })
				})
				return []array{wide.Transpose(1, 2, 0).Reshape(n.Mul(4), 3), wide.Gt(9).Any(0), z.Sum(0, 1), aot.Stack(1, y, y.Add(1)).Reshape(-1), counted}
			})
			for _, n := range []int{0, 1, 35} {
				whole := func(shape ...int) testkit.Value {
					a := testkit.Random(uint64(len(shape)), shape...)
					a.Data = ir.Map(testkit.Floats(a), func(x float64) ir.Scalar { return ir.F64.FromInt(int64(10 + 10*x)) })
					return a
				}
				p.Run(whole(2, n, 3), whole(n, 6))
			}
		})
	}
}
