package ptx_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// awkward returns values of which many are ties, zeros of either sign, the ends of their type, or NaNs that differ in their bits.
func awkward(t ir.DType, seed uint64, shape ...int) testkit.Value {
	x, r := testkit.Array(t, testkit.Random(seed, shape...)), rand.New(rand.NewPCG(seed, 0))
	special := []ir.Scalar{0, t.Lowest(), t.Highest(), t.FromInt(1)}
	if t.IsFloat() {
		nan, sign := t.FromFloat(math.NaN()), t.FromFloat(math.Copysign(0, -1))
		special = append(special, sign, nan, nan+2, nan|sign, 1)
	}
	for i := range x.Data {
		switch r.IntN(4) {
		case 0:
			x.Data[i] = special[r.IntN(len(special))]
		case 1:
			x.Data[i] = t.FromInt(r.Int64N(20) - 10)
		default:
			x.Data[i] = t.FromInt(r.Int64())
		}
	}
	return x
}

// sortedByGo returns each row of x in order, and the indices that do that.
func sortedByGo(x testkit.Value) (sorted, order []ir.Scalar) {
	t := x.DType
	less := func(a, b ir.Scalar) bool {
		return ir.Lt.Eval(t, ir.Bool, a, b) != 0 || t.IsFloat() && math.IsNaN(t.Float(b)) && !math.IsNaN(t.Float(a))
	}
	for row := range slices.Chunk(x.Data, max(x.Shape[len(x.Shape)-1], 1)) {
		indices := ir.Range(0, len(row))
		slices.SortStableFunc(indices, func(i, j int) int {
			return cmp.Compare(map[bool]int{true: 1}[less(row[j], row[i])], map[bool]int{true: 1}[less(row[i], row[j])])
		})
		for _, i := range indices {
			sorted, order = append(sorted, row[i]), append(order, ir.Scalar(i))
		}
	}
	return sorted, order
}

// expectSorted holds a program that sorts the rows of x, and also gives their order, to Go's own sort, bit for bit.
func expectSorted(t *testing.T, p *testkit.Program, x testkit.Value) {
	t.Helper()
	got, err := p.OnGPU(x)
	if err != nil {
		t.Fatalf("%v: %v", x.Shape, err)
	}
	if sorted, order := sortedByGo(x); !slices.Equal(got[0].Data, sorted) || !slices.Equal(got[1].Data, order) {
		t.Errorf("%s%v is not sorted as Go sorts it", x.DType, x.Shape)
	}
}

func sortRows(x aot.Array) (sorted, order aot.Array) { return x.Sort(-1), x.ArgSort(-1) }

func TestSortsOfEachType(t *testing.T) {
	for _, dtype := range []ir.DType{ir.F32, ir.F64, ir.U64, ir.I32, ir.I64, ir.U32}[:testkit.Amount(3, 6)] {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:"+dtype.String()+"[b,n]", sortRows)
			for i, shape := range [][]int{{0, 5}, {5, 0}, {3, 1}, {600, 3}, {5, 257}, {1, 3585}} {
				expectSorted(t, p, awkward(dtype, uint64(i), shape...))
			}
		})
	}
}

// These have each number of keys for a thread, rows that just fill a tile, and passes that leave a run without a partner.
func TestSortsOfManyShapes(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "x:f32[b,n]", sortRows)
	for i, shape := range [][]int{{1, 512}, {2, 513}, {2, 3584}, {3, 7169}, {1, 17921}, {1, 33000}, {9, 11001}, {33000, 2}, {21000, 8}, {230, 1000}} {
		expectSorted(t, p, awkward(ir.F32, uint64(i), shape...))
	}
}

func TestSortsOfStaticShapes(t *testing.T) {
	t.Parallel()
	for _, shape := range [][]int{{40, 2}, {1, 4000}, {2, 0}, {1, 1}, {3, 700}}[:testkit.Amount(3, 5)] {
		expectSorted(t, testkit.Trace(t, fmt.Sprintf("x:f64[%d,%d]", shape[0], shape[1]), sortRows), awkward(ir.F64, 1, shape...))
	}
}

func TestSortsOfViews(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[a,b,n]", func(x aot.Array) [4]aot.Array {
		part := x.Slice(1, 1, x.Dim(1)).Slice(2, 2, x.Dim(2))
		return [4]aot.Array{x.ArgSort(0), part.Sort(2), x.Transpose().At(0, 0).Sort(0), aot.Concat(2, x.Sort(2), x)}
	})
	expectInterpreted(t, p, 0, awkward(ir.F32, 1, 5, 4, 35))
}

func TestSortsWithinAWarp(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[b,r,n]", func(x aot.Array) (_, _ aot.Array) {
		type state struct{ Done, Sorted, Order aot.Array }
		got := aot.Vmap(x, func(x aot.Array) state {
			// Each element decides for itself when to stop, so the loop is a warp's task.
			return aot.While(state{x.IsNaN().And(x.Gt(0)).Any(), x, x.ZerosLike().As(aot.I64)}, func(s state) aot.Array { return s.Done.Not() }, func(s state) state {
				return state{s.Done.Not(), s.Sorted.Sort(-1), s.Sorted.ArgSort(-1)}
			})
		})
		return got.Sorted, got.Order
	})
	if launches := gpufit.RecordWhole(t, p, gpufit.Random(1, 2, 2, 257)); len(launches) != 1 {
		t.Fatalf("the sort is not within a warp:%v", launches)
	}
	for _, n := range []int{0, 1, 32, 33, 100, 257} {
		expectSorted(t, p, awkward(ir.F64, 1, 2, 2, n))
	}
}
