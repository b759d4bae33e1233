package frontend_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

const third = 1.0 / 3

// anExtreme is a function of a vector, and what it and its Jacobian are at some points.
type anExtreme struct {
	f      func(array) array
	points []point
}

type point struct {
	x, y     vector
	jacobian matrix
}

// intoFirst returns the function that scatters all of x but its first element into that one.
func intoFirst(update func(array, aot.Operand, ...aot.Operand) array) func(array) array {
	return func(x array) array {
		rest := x.Slice(0, 1, x.Dim(0))
		return update(x.Slice(0, 0, 1), rest, rest.ZerosLike().As(aot.I64))
	}
}

func firstTwo(f func(array) array) func(array) array {
	return func(x array) array { return f(x).Slice(0, 0, 2) }
}

func cumMax(x array) array       { return x.CumMax(0) }
func cumLogSumExp(x array) array { return x.CumLogSumExp(0) }

var extremes = map[string]anExtreme{
	"CumMax": {cumMax, []point{
		{vector{}, vector{}, nil},
		{vector{0.1, 0.1, -1, 0.1, 2}, vector{0.1, 0.1, 0.1, 0.1, 2},
			matrix{{1, 0, 0, 0, 0}, {0.5, 0.5, 0, 0, 0}, {0.5, 0.5, 0, 0, 0}, {third, third, 0, third, 0}, {0, 0, 0, 0, 1}}},
		{vector{-inf, -inf, inf, inf}, vector{-inf, -inf, inf, inf}, matrix{{1, 0, 0, 0}, {0.5, 0.5, 0, 0}, {0, 0, 1, 0}, {0, 0, 0.5, 0.5}}},
		{vector{nan, 5}, vector{nan, nan}, nil},
	}},
	"CumMin of roots, of which some lose or are discarded": {firstTwo(func(x array) array { return x.Sqrt().Neg().CumMin(0) }), []point{
		{vector{4, 0, -1}, vector{-2, -2}, matrix{{-0.25, 0, 0}, {-0.25, 0, 0}}},
	}},
	"CumLogSumExp": {cumLogSumExp, []point{
		{vector{}, vector{}, nil},
		{vector{-inf, -inf, 1, -inf}, vector{-inf, -inf, 1, 1}, matrix{{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, 1, 0}}},
		{vector{1, inf, 2, inf}, vector{1, inf, inf, inf}, matrix{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 1, 0, 0}, {0, 0.5, 0, 0.5}}},
		{vector{-1e300, 1e18, 1e18, 1e18}, vector{-1e300, 1e18, 1e18, 1e18}, matrix{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0.5, 0.5, 0}, {0, third, third, third}}},
		{vector{-2000, -2000, 0}, vector{-2000, math.Ln2 - 2000, 0}, matrix{{1, 0, 0}, {0.5, 0.5, 0}, {0, 0, 1}}},
		{vector{1, nan, inf}, vector{1, nan, nan}, nil},
	}},
	"CumLogSumExp before a NaN": {firstTwo(cumLogSumExp), []point{
		{vector{0, 0, nan, 1}, vector{0, math.Ln2}, matrix{{1, 0, 0, 0}, {0.5, 0.5, 0, 0}}},
		{vector{0, -50}, vector{0, math.Exp(-50)}, matrix{{1, 0}, {1, math.Exp(-50)}}},
	}},
	"MaxAt": {intoFirst(array.MaxAt), []point{
		{vector{7}, vector{7}, matrix{{1}}},
		{vector{0.1, 0.1, -1, 0.1}, vector{0.1}, matrix{{third, third, 0, third}}},
		{vector{0, 1.7e308, 1.7e308, -1.7e308}, vector{1.7e308}, matrix{{0, 0.5, 0.5, 0}}},
		{vector{-inf, -inf}, vector{-inf}, matrix{{0.5, 0.5}}},
		{vector{1, inf, -inf}, vector{inf}, matrix{{0, 1, 0}}},
		{vector{1, nan, 2}, vector{nan}, matrix{{nan, nan, nan}}},
		{vector{nan, 2}, vector{nan}, matrix{{nan, nan}}},
	}},
	"MinAt of roots that lose, in a Call": {func(x array) array { return aot.Call(x.Sqrt().Neg(), intoFirst(array.MinAt)) }, []point{
		{vector{0, 4, 0, 4}, vector{-2}, matrix{{0, -0.125, 0, -0.125}}},
	}},
	"MaxAt of one element at a time": {func(x array) array {
		return aot.For(x.Dim(0), x.ZerosLike(), func(i, c array) array { return c.MaxAt(x.At(i), 0) }).Slice(0, 0, 1)
	}, []point{{vector{1, 1, 1}, vector{1}, matrix{{0.25, 0.25, 0.5}}}}},
}

func TestExtremesAndTheirTies(t *testing.T) {
	for name, e := range extremes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[n]", func(x array) (y, underDerivative, reverse, forward array) {
				underDerivative, _ = aot.JVP(x, x, e.f)
				return e.f(x), underDerivative, derivativeBy(e.f, true)(x), derivativeBy(e.f, false)(x)
			})
			for _, at := range e.points {
				got := p.Run(at.x)
				wants := []vector{at.y, at.y, slices.Concat(at.jacobian...), slices.Concat(at.jacobian...)}
				for i, want := range wants {
					if want != nil && !slices.EqualFunc(testkit.Floats(got[i]), want, closeTo) {
						t.Errorf("result %d at %v: got %v, want %v", i, at.x, testkit.Floats(got[i]), want)
					}
				}
			}
		})
	}
}

func closeTo(got, want float64) bool {
	return got == want || math.Abs(got/want-1) < 1e-15 || math.IsNaN(got) && math.IsNaN(want)
}

func TestCurvatureAtTies(t *testing.T) {
	ninths := slices.Repeat(vector{2.0 / 9}, 9)
	for name, c := range map[string]struct {
		f          func(array) array
		x, hessian vector
	}{
		"CumMax":       {func(x array) array { return x.CumMax(0).At(2).Square() }, vector{3, 3, 3}, ninths},
		"MaxAt":        {func(x array) array { return intoFirst(array.MaxAt)(x).Square() }, vector{3, 3, 3}, ninths},
		"CumLogSumExp": {func(x array) array { return x.CumLogSumExp(0).At(2) }, vector{-inf, 0, 0}, vector{0, 0, 0, 0, 0.25, -0.25, 0, -0.25, 0.25}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := testkit.Trace(t, "x:f64[n]", func(x array) (hessians []array) {
				for mixture := range 4 {
					hessians = append(hessians, derivativeBy(derivativeBy(c.f, mixture&1 == 0), mixture&2 == 0)(x).Reshape(-1))
				}
				return hessians
			}).Interpret(passes.Scheduled, c.x)
			if err != nil {
				t.Fatal(err)
			}
			testkit.Expect(t, got, c.hessian, c.hessian, c.hessian, c.hessian)
		})
	}
}

func TestExtremesOfIntegers(t *testing.T) {
	for dtype, ends := range map[string][2]int64{"i32": {math.MinInt32, math.MaxInt32}, "i64": {math.MinInt64, math.MaxInt64}, "u32": {0, math.MaxUint32}} {
		p := testkit.Trace(t, "x:"+dtype+"[n] i:i64[n]", func(x, i array) []array {
			values, index := x.TopK(0, x.Dim(0))
			return []array{x.CumMax(0), x.Reverse(0).CumMin(0), x.MaxAt(x, i), x.MinAt(x, i), x.MinAt(6), values, index}
		})
		low, high := ends[0], ends[1]
		testkit.Expect(t, p.Run([]int64{low, 5, low, high}, []int{3, 0, 1, 1}), []int64{low, 5, 5, high}, []int64{high, low, low, low},
			[]int64{5, high, low, high}, []int64{low, low, low, low}, []int64{low, 5, low, 6}, []int64{high, 5, low, low}, []int{3, 1, 0, 2})
	}
}

func TestMaxAtChecksItsIndices(t *testing.T) {
	p := testkit.Trace(t, "x:f32[n] i:i64[k]", func(x, i array) array { return aot.Grad(x, func(x array) array { return x.MaxAt(1, i).Sum() }) })
	testkit.Expect(t, p.Run(vector{1, 0, 2}, []int{0, 1, 0, 2}), vector{third, 0, 1})
	expectFailure(t, p, "index 3 is out of range", vector{1, 0, 2}, []int{3})
}

// The rules of an adaptive solve stand apart from the program, and hold their own copies of the slope.
func TestMaxAtInASlope(t *testing.T) {
	p := testkit.Trace(t, "rates:f64[3]", func(rates array) array {
		g := rates.Graph()
		return aot.Grad(rates, func(rates array) array {
			slope := func(_, y array) array { return intoFirst(array.MaxAt)(rates.Mul(y)) }
			return ode.DormandPrince(slope, g.Ones(aot.F64, 1), g.Const(vector{0, 1}), ode.Settings{}).Y.At(1).Sum()
		})
	})
	got, err := p.Interpret(passes.Expanded, vector{1, 0, 1})
	if err != nil {
		t.Fatal(err)
	}
	if err := testkit.Compare(got[0], testkit.Array(ir.F64, vector{math.E / 2, 0, math.E / 2}), 1e-5); err != nil {
		t.Error(err)
	}
}

func TestALongCumLogSumExp(t *testing.T) {
	const n, step = 1 << 20, 0x1p-20
	p := testkit.Trace(t, "x:f32[n]", cumLogSumExp)
	got, err := p.Native(0, ir.Map(ir.Range(0, n), func(i int) float64 { return float64(i) * step }))
	if err != nil {
		t.Fatal(err)
	}
	for i, y := range testkit.Floats(got[0]) {
		if want := math.Log(math.Expm1(float64(i+1)*step) / math.Expm1(step)); !(ulps(ir.F32, y, want, 0) <= 1) {
			t.Fatalf("element %d is %v, want %v", i, y, want)
		}
	}
}

func TestTopK(t *testing.T) {
	p := testkit.Trace(t, "x:f32[n,2] k", func(x array, k aot.Dim) (values, index array) { return x.TopK(0, k) })
	x := matrix{{1, 0}, {nan, minusZero}, {inf, -inf}, {1, 0}, {nan, 3}}
	testkit.Expect(t, p.Run(x, 4), matrix{{nan, 3}, {nan, 0}, {inf, 0}, {1, 0}}, [][]int{{1, 4}, {4, 0}, {2, 1}, {0, 3}})
	if got := p.Run(x, 0); !slices.Equal(got[0].Shape, []int{0, 2}) {
		t.Errorf("none of the largest have the shape %v", got[0].Shape)
	}
	expectFailure(t, p, "TopK: taking the largest elements of f32[n,2] needs k <= n", x, 6)
	err := testkit.BuildError("x:f64[3]", func(x array) (values, index array) { return x.TopK(0, 4) })
	if err == nil || !strings.Contains(err.Error(), "needs 4 <= 3") {
		t.Errorf("got the error %v", err)
	}
}

func TestTopKOfALongAxisKeepsTiesInOrder(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] k", func(x array, k aot.Dim) (values, index array) { return x.TopK(0, k) })
	for _, s := range [][2]int{{0, 0}, {32, 1}, {95, 0}, {95, 2}, {96, 96}, {333, 4}, {333, 40}} {
		n, k := s[0], s[1]
		x := ir.Map(testkit.Floats(testkit.Random(uint64(k), n)), func(x float64) float64 { return math.Round(20 * x) })
		if n > 300 {
			x[70], x[n-1] = nan, nan
		}
		order := ir.Range(0, n)
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(-x[i], -x[j]) }) // which puts NaNs first
		if got := p.Run(x, k)[1]; !slices.Equal(ir.Map(got.Data, func(i ir.Scalar) int { return int(i) }), order[:k]) {
			t.Errorf("the %d largest of %d are at %v, want %v", k, n, got.Data, order[:k])
		}
	}
}

func TestAnExtremeInAnEquationAloneHasADerivative(t *testing.T) {
	p := testkit.Trace(t, "w:f64[2]", func(w aot.Array) aot.Array {
		return aot.Grad(w, func(w aot.Array) aot.Array {
			residual := func(x aot.Array) aot.Array { return x.Sub(w.MaxAt(w.At(1), 0)) }
			return aot.CustomRoot(w.Max().BroadcastTo(2), residual, func(_, b aot.Array) aot.Array { return b }, nil).Sum()
		})
	})
	testkit.Expect(t, p.Run([]float64{1, 2}), []float64{0, 2})
}
