package ptx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// unchecked traces a program without its checks, so that an index out of range reaches the Scatter, as it may in one from JAX.
// Each Scatter combines by fn.
func unchecked(t *testing.T, signature string, fn ir.Fn, f any) *testkit.Program {
	t.Helper()
	p := testkit.Trace(t, signature, f)
	p.DropChecks()
	p.Func.Body.Walk(func(op *ir.Op) {
		if op.Kind == ir.Scatter {
			op.Fn = fn
		}
	})
	return p
}

func filled(t ir.DType, shape []int, element func(i int) ir.Scalar) testkit.Value {
	x := testkit.Array(t, testkit.Random(0, shape...))
	for i := range x.Data {
		x.Data[i] = element(i)
	}
	return x
}

// exact returns numbers whose sums do not depend on their order. Many are zeros of either sign, and a few are not finite.
func exact(t ir.DType, seed uint64, shape ...int) testkit.Value {
	r := rand.New(rand.NewPCG(seed, 1))
	return filled(t, shape, func(int) ir.Scalar {
		switch pick := r.IntN(4000); {
		case t == ir.Bool:
			return ir.Scalar(pick % 16 / 15)
		case !t.IsFloat():
			return t.FromInt(r.Int64())
		case pick < 2:
			return t.FromFloat([]float64{math.NaN(), math.Inf(1)}[pick])
		default:
			return t.FromFloat([]float64{0, math.Copysign(0, -1), math.Copysign(0, -1), float64(pick % 9 * (int(seed)%2*2 - 1))}[pick%4])
		}
	})
}

// A spread picks an index for an axis of n.
type spread func(r *rand.Rand, n int) int64

func evenly(r *rand.Rand, n int) int64  { return r.Int64N(int64(max(n, 1))) }
func allSame(_ *rand.Rand, n int) int64 { return int64(n / 2) }

// unevenly has a common index, and some that are out of range.
func unevenly(r *rand.Rand, n int) int64 {
	return []int64{1, 1, 1, evenly(r, n), evenly(r, n), evenly(r, n), -1, int64(n), 1<<32 + 1, math.MinInt64}[r.IntN(10)]
}

func (s spread) indices(seed uint64, n int, shape ...int) testkit.Value {
	r := rand.New(rand.NewPCG(seed, 2))
	return filled(ir.I64, shape, func(int) ir.Scalar { return ir.Scalar(s(r, n)) })
}

// expectSameBits is expectInterpreted that also tells the two zeros apart.
func expectSameBits(t *testing.T, p *testkit.Program, args ...testkit.Value) {
	t.Helper()
	shapes := ir.Map(args, func(x testkit.Value) []int { return x.Shape })
	got, want := p.BesideGPU(t, passes.Expanded, testkit.Args(args)...)
	for i, x := range want {
		isNaN := func(a ir.Scalar) bool { return x.DType.IsFloat() && math.IsNaN(x.DType.Float(a)) }
		if !slices.EqualFunc(got[i].Data, x.Data, func(a, b ir.Scalar) bool { return a == b || isNaN(a) && isNaN(b) }) {
			t.Errorf("%v: result %d has other bits than the interpreter's: %v", shapes, i, testkit.Compare(got[i], x, 0))
		}
	}
}

func setRows(x, updates, i aot.Array) aot.Array { return x.Set(updates, i) }

func TestScattersByEachMethod(t *testing.T) {
	type form struct {
		fn    ir.Fn
		dtype ir.DType
	}
	forms := []form{
		{ir.Add, ir.F32}, {ir.NoFn, ir.F64}, {ir.Max, ir.F64}, {ir.Or, ir.Bool},
		{ir.NoFn, ir.Bool}, {ir.Min, ir.F32}, {ir.Add, ir.I64}, {ir.Max, ir.I32}, {ir.Min, ir.U64}, {ir.Add, ir.U32},
	}
	shapes := [][3]int{ // rows, their width, and entries
		{0, 3, 40}, {3, 0, 40}, {3, 3, 0}, {5, 1, 1}, {5, 3, 32}, {4, 70, 7}, // few
		{2, 1, 33}, {50, 1, 1100}, {9, 5, 300}, {3, 33, 40}, // tables
		{11000, 1, 33}, {11000, 1, 3700}, {4000, 3, 200}, {700, 17, 50}, {300, 40, 600}, // sorted
		{10240, 1, 500}, {10241, 1, 500}, {5, 2100, 70}, {5120, 1, 40000}, {20000, 1, 40000},
	}
	const quickForms, quickShapes = 4, 15
	for k, f := range forms[:testkit.Amount(quickForms, len(forms))] {
		t.Run(fmt.Sprint(f.fn, " ", f.dtype), func(t *testing.T) {
			t.Parallel()
			p := unchecked(t, fmt.Sprintf("x:%s[n,d] updates:%[1]s[m,d] i:i64[m]", f.dtype), f.fn, setRows)
			count := quickShapes
			if k < quickForms {
				count = testkit.Amount(quickShapes, len(shapes))
			}
			for i, shape := range shapes[:count] {
				n, d, m, seed := shape[0], shape[1], shape[2], uint64(i)
				for _, s := range []spread{unevenly, allSame}[:testkit.Amount(1, 2)] {
					expectSameBits(t, p, exact(f.dtype, seed, n, d), exact(f.dtype, seed+100, m, d), s.indices(seed, n, m))
				}
			}
		})
	}
}

func TestScattersOfItems(t *testing.T) {
	for _, fn := range []ir.Fn{ir.Add, ir.NoFn} {
		t.Run(fn.String(), func(t *testing.T) {
			t.Parallel()
			p := unchecked(t, "x:f32[b,n,d] updates:f32[b,m,d] i:i64[b,m]", fn, func(x, updates, i aot.Array) (_, _ aot.Array) {
				item := x.Graph().Iota(aot.I64, x.Dim(0))
				return x.Set(updates, item.Unsqueeze(1), i), x.Set(updates.Transpose(1, 0, 2), item, i.Transpose())
			})
			for i, shape := range [][4]int{{40, 4, 1, 1}, {15, 4, 1, 5}, {7, 3, 9, 11}, {5, 6, 2, 33}, {20, 600, 1, 40}, {3, 2000, 2, 3600}}[:testkit.Amount(5, 6)] {
				b, n, d, m := shape[0], shape[1], shape[2], shape[3]
				expectSameBits(t, p, exact(ir.F32, 1, b, n, d), exact(ir.F32, 2, b, m, d), spread(unevenly).indices(uint64(i), n, b, m))
			}
		})
	}
}

// sortThreads is the size of a block that sorts, and of no other here.
const sortThreads = 512

// The array is a part of a result, the updates are computed from it, and all three Scatters have the same two arrays of indices.
func TestScattersOfFusedOperandsShareASort(t *testing.T) {
	t.Parallel()
	p := unchecked(t, "x:f64[r,c,2,d] y:f64[r,c] i:i64[a,b] j:i64[b]", ir.Add, func(x, y, i, j aot.Array) (_, _, _ aot.Array) {
		return y.Set(2, i, j), aot.Concat(2, x.Set(x.At(i, i).Mul(2), i, j), x), x.Neg().Set(x.At(0, 0), i, j)
	})
	// With these sizes none sorts, then only those of x, and then all.
	for _, s := range [][5]int{{3, 4, 2, 4, 8}, {3, 4, 2, 5, 8}, {40, 30, 3, 5, 8}, {80, 70, 1, 5, 8}} {
		r, c, d, a, b := s[0], s[1], s[2], s[3], s[4]
		expectSameBits(t, p, exact(ir.F64, 1, r, c, 2, d), exact(ir.F64, 2, r, c), spread(unevenly).indices(1, r, a, b), spread(unevenly).indices(2, c, b))
	}
	launches := gpufit.RecordWhole(t, p, gpufit.Random(1, 80, 70, 2, 1), gpufit.Random(2, 80, 70), gpufit.Indices(3, 70, 5, 8), gpufit.Indices(4, 70, 8))
	if sorts := launches.Where(func(l gpufit.Launch) bool { return l.Threads == sortThreads }); len(sorts) != 1 {
		t.Errorf("want one launch that sorts:%v", launches)
	}
}

// Each of these comes close to indices that are known to differ. The first four do differ.
func TestScattersWhoseIndicesCount(t *testing.T) {
	t.Parallel()
	p := unchecked(t, "x:f64[n,n] i:i64[m,k]", ir.Add, func(x, i aot.Array) []aot.Array {
		g, order := x.Graph(), i.ArgSort(1)
		a, b, first := g.Iota(aot.I64, i.Dim(0)).Unsqueeze(1), g.Iota(aot.I64, i.Dim(1)), i.At(0, 0)
		return ir.Map([][2]aot.Operand{
			{a.Mul(2), aot.Sub(first, b)}, {a, order}, {i.ArgSort(0), b}, {a, i.At(0).ArgSort(0)},
			{a.Add(b), 1}, {a.Add(i), b}, {a.Mul(first), b}, {a.Mul(i.Dim(0).Sub(9)), b}, {a.Div(2), b}, {a, i.ArgSort(0)}, {i, order}, {a.Mul(1 << 62), b},
		}, func(at [2]aot.Operand) aot.Array { return x.Set(i.As(aot.F64), at[0], at[1]) })
	})
	indices := spread(evenly).indices(1, 3, 9, 7)
	indices.Data[0] = 0
	expectSameBits(t, p, exact(ir.F64, 1, 12, 12), indices)
}

// JAX computes indices in 32 bits, and counts a negative one from the end.
func TestScattersWhoseIndicesAreNarrow(t *testing.T) {
	wrapped := func(i aot.Array) aot.Array { return aot.Where(i.Lt(0), i.Add(20), i) }
	for _, c := range []struct {
		name   string
		differ bool
		index  func(count, keys aot.Array) aot.Array
	}{
		{"a stride", true, func(i, _ aot.Array) aot.Array { return wrapped(i.Mul(2).Add(1)) }},
		{"an order", true, func(_, keys aot.Array) aot.Array { return keys.ArgSort(0).As(aot.U32) }},
		{"negative", false, func(i, _ aot.Array) aot.Array { return wrapped(i.Add(-20)) }},
		{"an overflow", false, func(i, _ aot.Array) aot.Array { return i.Mul(1 << 14).Mul(1 << 14) }},
		{"a bool", false, func(i, _ aot.Array) aot.Array { return i.As(aot.Bool).As(aot.I32) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := unchecked(t, "x:f64[n] updates:f64[40]", ir.NoFn, func(x, updates aot.Array) aot.Array {
				return x.Set(updates, c.index(x.Graph().Iota(aot.I32, 40), updates))
			})
			expectSameBits(t, p, exact(ir.F64, 1, 70), exact(ir.F64, 2, 40))
			launches := gpufit.RecordWhole(t, p, gpufit.Random(1, 70), gpufit.Random(2, 40))
			sorts := len(launches.Where(func(l gpufit.Launch) bool { return l.Threads == sortThreads }))
			if p.Func.Holds(ir.Builtin) {
				sorts--
			}
			if (sorts == 0) != c.differ {
				t.Errorf("the Scatter sorts %d times:%v", sorts, launches)
			}
		})
	}
}

func TestAScatterInAHostLoop(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] i:i64[t,m]", func(x, i aot.Array) aot.Array {
		x, _ = aot.Scan(x, i, func(x, i aot.Array) (aot.Array, aot.None) {
			return x.AddAt(x.At(i.Reverse(0)), i).MinAt(3, i), aot.None{}
		})
		return x
	})
	for _, s := range [][2]int{{10, 7}, {10, 50}, {6000, 50}} {
		expectSameBits(t, p, exact(ir.F64, 1, s[0]), spread(evenly).indices(1, s[0], 3, s[1]))
	}
}

// The inner loop's indices are the same in each of its steps, and differ in each of the outer loop's.
func TestALoopSortsFixedIndicesOnce(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] rows:i32[t,m] weights:f64[k,m]", func(x, rows, weights aot.Array) aot.Array {
		x, _ = aot.Scan(x, rows, func(x, rows aot.Array) (aot.Array, aot.None) {
			return aot.Scan(x, weights, func(x, weights aot.Array) (aot.Array, aot.None) {
				return x.Neg().AddAt(x.At(rows.Reverse(0)).Mul(weights), rows).MaxAt(weights, rows), aot.None{}
			})
		})
		return x
	})
	const n, outer, inner, m = 20_000, 2, 3, 3000
	expectSameBits(t, p, exact(ir.F64, 1, n), testkit.Array(ir.I32, spread(evenly).indices(1, n, outer, m)), exact(ir.F64, 2, inner, m))
	launches := gpufit.RecordWhole(t, p, gpufit.Random(1, n), gpufit.Indices(2, n, outer, m), gpufit.Random(3, inner, m))
	if sorts := launches.Where(func(l gpufit.Launch) bool { return l.Threads == sortThreads }); len(sorts) != outer {
		t.Errorf("want %d launches that sort:%v", outer, launches)
	}
}

func TestTheGradientsOfSortsAndGathers(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[b,n] i:i64[b,k]", func(x, i aot.Array) []aot.Array {
		return ir.Map([]func(aot.Array) aot.Array{
			func(x aot.Array) aot.Array { return x.Sort(0) },
			func(x aot.Array) aot.Array { return x.Sort(1) },
			func(x aot.Array) aot.Array { return x.TakeAlong(1, i) },
			func(x aot.Array) aot.Array { return x.Transpose().At(i) },
			func(x aot.Array) aot.Array { return x.Transpose().Set(x.Transpose().At(i).Sin(), i) },
			func(x aot.Array) aot.Array { top, _ := x.TopK(1, i.Dim(1)); return top },
		}, func(f func(aot.Array) aot.Array) aot.Array {
			return aot.Grad(x, func(x aot.Array) aot.Array { return f(x).CumSum(0).Square().Sum() })
		})
	})
	for _, s := range [][3]int{{5, 3, 2}, {3, 70, 35}} {
		expectInterpreted(t, p, 1e-12, testkit.Random(1, s[0], s[1]), spread(evenly).indices(1, s[1], s[0], s[2]))
	}
}
