package dist_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
)

type constraint struct {
	name    string
	to      func(free array) (x, logJacobian array)
	inverse func(x array) array
}

func bounded(name string, low, high aot.Operand) constraint {
	return constraint{name, func(free array) (array, array) { return dist.Bounded(free, low, high) },
		func(x array) array { return dist.BoundedInverse(x, low, high) }}
}

var constraints = []constraint{
	{"Positive", dist.Positive, dist.PositiveInverse},
	bounded("both bounds", -2, 5), bounded("low", -2, nil), bounded("high", -inf, 5), bounded("no bounds", nil, inf),
	{"Ordered", dist.Ordered, dist.OrderedInverse},
	{"Simplex", dist.Simplex, dist.SimplexInverse},
}

func TestMapsHaveTheirJacobiansAndInverses(t *testing.T) {
	for _, c := range constraints {
		t.Run(c.name, func(t *testing.T) {
			p := testkit.Trace(t, "free:f64[b,n]", func(free array) (got, want [3]array) {
				x, logJacobian := c.to(free)
				if logJacobian.Rank() == 2 {
					logJacobian = logJacobian.Sum(1)
				}
				byRow := aot.Vmap(free, func(row array) (both [2]array) {
					both[0], _ = c.to(row)
					jacobian := aot.Jacobian(row, func(row array) array { x, _ := c.to(row); return x.Slice(0, 0, row.Dim(0)) })
					both[1] = linalg.Det(jacobian).Abs().Log()
					return both
				})
				return [3]array{x, logJacobian, c.inverse(x)}, [3]array{byRow[0], byRow[1], free}
			})
			for _, shape := range [][]int{{3, 5}, {2, 1}, {2, 0}, {0, 3}} {
				got := interpret(t, p, testkit.Random(1, shape...))
				for i := range 3 {
					if !slices.EqualFunc(got[i], got[3+i], func(x, y float64) bool { return isClose(x, y, 1e-13) && !math.IsNaN(x) }) {
						t.Errorf("for the shape %v, result %d is %v, want %v", shape, i, got[i], got[3+i])
					}
				}
			}
			// The sides of the sigmoid meet at 0, and a kink there would show in the slope of the slope.
			aottest.CheckGrad(t, func(g *aot.Graph) array { return g.Const([]float64{0.3, -1, 0}) }, func(free array) array {
				return aot.Grad(free, func(free array) array {
					x, logJacobian := c.to(free)
					return x.Sin().Sum().Add(logJacobian.Sum())
				}).Sum()
			})
		})
	}
}

func TestMapsFarOut(t *testing.T) {
	got := interpret(t, testkit.Trace(t, "free:f64[2]", func(free array) (all [7]array) {
		all[0], all[1] = dist.Bounded(free, 0, 4)
		all[2], _ = dist.Bounded(free.Div(8), -1, 0)
		all[3], all[4] = dist.Simplex(free)
		all[5] = aot.Grad(free, func(free array) array { _, logJacobian := dist.Bounded(free, 0, 4); return logJacobian.Sum() })
		all[6], _ = dist.Bounded(free.Sign().Mul(ln3), -math.MaxFloat64, math.MaxFloat64)
		return all
	}), []float64{-800, 800})
	for i, want := range [][]float64{
		{0, 4}, {2*ln2 - 800, 2*ln2 - 800}, {-1, -math.Exp(-100)}, {0, 1, 0}, {-1600 - ln2}, {1, -1}, {-math.MaxFloat64 / 2, math.MaxFloat64 / 2},
	} {
		if !slices.EqualFunc(got[i], want, func(x, y float64) bool { return math.Abs(x-y) <= 1e-15*math.Abs(y) }) {
			t.Errorf("result %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestBoundsThatAreArrays(t *testing.T) {
	p := testkit.Trace(t, "free:f32[] low:f32[n] high:f32[n]", func(free, low, high array) (x, logJacobian array, slopes []array) {
		x, logJacobian = dist.Bounded(free, low, high)
		return x, logJacobian, gradient(func(v []array) array {
			x, logJacobian := dist.Bounded(free, v[0], v[1])
			return x.Add(logJacobian)
		}, []array{low, high})
	})
	p.Archs = nil
	testkit.Expect(t, p.Run(0, []float64{1, 1, -inf, -inf, 2, nan}, []float64{5, inf, 5, inf, 1, 1}),
		[]float64{3, 2, 4, 0, nan, nan}, []float64{0, 0, 0, 0, nan, nan}, []float64{0.25, 1, 0, 0, nan, 0}, []float64{0.75, 0, 1, 0, nan, nan})
}

func TestInversesOutOfRange(t *testing.T) {
	for i, got := range interpret(t, testkit.Trace(t, "x:f64[2]", func(x array) []array {
		return []array{dist.PositiveInverse(x), dist.BoundedInverse(x, 0, 1), dist.OrderedInverse(x), dist.SimplexInverse(x)}
	}), []float64{0.5, -1}) {
		if !math.IsNaN(got[len(got)-1]) {
			t.Errorf("inverse %d gave %v, want a NaN at the end", i, got)
		}
	}
}
