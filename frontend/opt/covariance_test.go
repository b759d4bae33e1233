package opt_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestCovarianceOfALine(t *testing.T) {
	t.Parallel()
	type line struct{ intercept, slope array }
	p := testkit.Trace(t, "a:f64 b:f64 x:f64[n] y:f64[n] unit:f64", func(a, b, x, y, unit array) (covariance, growth array) {
		// The slope is in other units, which are then taken out.
		units := aot.Stack(0, unit.OnesLike(), unit)
		return aot.JVP(unit.OnesLike(), unit.OnesLike(), func(k array) array {
			return opt.Covariance(line{a, b.Div(unit)}, func(l line) array {
				return x.Mul(unit).Mul(l.slope).Add(l.intercept).Sub(y).Mul(k)
			}).Mul(aot.Outer(units, units))
		})
	})
	// The residuals of 1+2x are ±1, so s² is 2. XᵀX is [4 6; 6 14]. Scaling the residuals changes nothing.
	for _, unit := range []float64{1, 1e-100, 1e100} {
		near(t, p, []any{1, 2, vector{0, 1, 2, 3}, vector{2, 2, 4, 8}, unit}, 1e-13,
			[]vector{{1.4, -0.6}, {-0.6, 0.4}}, []vector{{0, 0}, {0, 0}})
	}
}

func TestACovarianceThatIsNotDetermined(t *testing.T) {
	t.Parallel()
	inf, nan := math.Inf(1), math.NaN()
	for _, dtype := range []string{"f32", "f64"} {
		p := testkit.Trace(t, "b:"+dtype+"[p] x:"+dtype+"[n]", func(b, x array) array {
			return opt.Covariance(b, func(b array) array { return x.Mul(b.At(1)).Add(b.At(0)) })
		})
		many := make(vector, 100_000)
		for i := range many {
			many[i] = 0.7
		}
		for _, x := range []vector{{}, {1}, {1, 2}, {0, 0, 0}, {0.1, 0.1, 0.1}, many} {
			near(t, p, []any{vector{1, 2}, x}, 0, []vector{{inf, inf}, {inf, inf}})
		}
		near(t, p, []any{vector{1, 2}, vector{1, nan, 3}}, 0, []vector{{nan, nan}, {nan, nan}})
	}
}
