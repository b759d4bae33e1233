package frontend_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

func TestSortIsStableAndPutsNaNsLast(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[n]", func(x array) (array, array) { return x.ArgSort(0), x.Sort(0).SearchSorted(x) })
	for _, n := range []int{0, 1, 2, 7, 64, 101} {
		x := ir.Map(testkit.Floats(testkit.Random(3, n)), func(x float64) float64 { return math.Floor(8 * math.Sqrt(x+0.8)) })
		order, places := ir.Range(0, n), make([]int, n)
		// Go puts NaNs first, so this compares the negated values the other way round.
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(-x[j], -x[i]) })
		for i := range x {
			places[i] = slices.IndexFunc(order, func(j int) bool { return cmp.Compare(x[i], x[j]) == 0 })
		}
		testkit.Expect(t, p.Run(x), order, places)
	}
}

// TestEveryElementType runs each exact function, conversion and kind of access on
// awkward values, compiled and interpreted.
func TestEveryElementType(t *testing.T) {
	for dtype := range aot.F64 + 1 {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:"+dtype.String()+"[n] y:like(x) s:"+dtype.String(), func(x, y, s array) []array {
				all := []array{x.Eq(y), x.Ne(s), aot.Where(x.Eq(s), y, x), x.Reverse(0).Pad(0, 1, 2), aot.Stack(1, x, y), x.Set(s, 3), s}
				for to := range aot.F64 + 1 {
					all = append(all, x.As(to))
				}
				if dtype < aot.F32 {
					all = append(all, x.And(y), x.Or(y), x.Xor(y), x.Not())
				}
				if dtype == aot.Bool {
					return append(all, x.Any(), x.All())
				}
				divisor := aot.Where(y.Eq(0), 3, y)
				return append(all, x.Add(y), x.Sub(y), x.Mul(y), x.Div(divisor), x.Rem(divisor), x.Lt(y), x.Ge(y), x.Neg(), x.Abs(), x.Sign(),
					aot.Maximum(x, y), aot.Minimum(x, y), x.Max(), x.ArgMin(0))
			})
			values := []any{0, 1, -1, 7, -2.5, math.MinInt32, math.MinInt64, uint64(1<<63 + 1<<39 + 1), 3e9, 1e-40, inf, nan}
			var x, y []any
			for i := range len(values)*len(values) - 3 {
				x, y = append(x, values[i/len(values)]), append(y, values[i%len(values)])
			}
			want, err := p.Interpret("expanded", x, y, 1)
			for variant := range testkit.Variants() {
				got, gotErr := p.Native(variant, x, y, 1)
				if err != nil || gotErr != nil {
					t.Fatal(err, gotErr)
				}
				for i := range want {
					if err := testkit.CompareWithin(got[i], want[i], 0); err != nil {
						t.Errorf("variant %d, result %d: %v", variant, i, err)
					}
				}
			}
		})
	}
}

func TestDerivativesAcrossTypes(t *testing.T) {
	t.Parallel()
	type mixed struct{ Narrow, Count, Flag array }
	p := testkit.Trace(t, "x:f32[n] k:i32", func(x, k array) (mixed, array, array) {
		f := func(m mixed) array { return m.Narrow.As(aot.F64).Square().Sum().Mul(m.Count.As(aot.F64)) }
		at := mixed{x, k, k.Gt(0)}
		_, slope := aot.JVP(at, at, f)
		return aot.Grad(at, f), slope, aot.HVP(at, at, f).Narrow
	})
	testkit.Expect(t, p.Run(vector{1, 2}, 3), vector{6, 12}, 0, false, 30, vector{6, 12})
}

func TestNarrowCapturesThroughNestedLoops(t *testing.T) {
	inBothModes(t, func(t *testing.T, grad func(array, func(array) array) array) {
		p := testkit.Trace(t, "x:f32[n] i:i64[k]", func(x, index array) array {
			return grad(x, func(x array) array {
				total := x.Sum()
				return aot.While(total, func(c array) array { return c.Lt(50) }, func(c array) array {
					return aot.Vmap(index, func(i array) array {
						return aot.Cond(i.Gt(0), func() array { return x.At(i).Square() }, func() array { return x.Sum().Add(total) })
					}).Sum().Add(c)
				})
			})
		})
		// Each of two steps adds 2·sum(x) + 2·x[1]².
		testkit.Expect(t, p.Run(vector{1, 3}, []int{1, 0, 1}), vector{5, 29})
	})
}

func TestJacobianInEitherMode(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "a:f64[m,n] x:f64[n]", func(a, x array) array { return aot.Jacobian(x, a.Dot) })
	for _, size := range [][]int{{2, 5}, {5, 2}, {0, 3}, {3, 0}} {
		a := testkit.Random(1, size...)
		testkit.Expect(t, p.Run(a, testkit.Random(2, size[1])), a)
	}
}

func TestLoopOptions(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "n:i64 most:i32", func(n, most array) []array {
		zero := n.ZerosLike()
		digits := func(i, c array) array { return c.Mul(10).Add(i).Add(1) }
		return []array{
			aot.For(n, zero, digits), aot.For(n, zero, digits, aot.Reversed()), aot.For(4, zero, digits, aot.MaxSteps(most)),
			aot.While(zero, func(c array) array { return c.Lt(n) }, func(c array) array { return c.Add(1) }, aot.MaxSteps(most)),
		}
	})
	testkit.Expect(t, p.Run(3, 2), 123, 321, 12, 2)
	testkit.Expect(t, p.Run(3, 9), 123, 321, 1234, 3)
	testkit.Expect(t, p.Run(-1, 0), 0, 0, 0, 0)
}
