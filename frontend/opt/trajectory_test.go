package opt_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
)

// swingUp raises a pole on a cart in two seconds with the least effort, and leaves the cart at a goal.
// A row of the start has the cart's place, the pole's angle, their rates, and the force.
func swingUp(start, goal array) constrained {
	g, n := start.Graph(), start.Dim(0).Sub(1)
	trapezoids := func(rows array) array { return rows.Slice(0, 0, n).Add(rows.Slice(0, 1, n.Add(1))).Div(n) }
	rates := func(knot array) array {
		sin, cos := knot.At(1).Sin(), knot.At(1).Cos()
		push, mass := knot.At(3).Square().Mul(sin).Mul(0.15).Add(knot.At(4)), sin.Square().Mul(0.3).Add(1)
		return aot.Stack(0, knot.At(2), knot.At(3), sin.Mul(cos).Mul(0.3*9.81).Add(push).Div(mass), sin.Mul(1.3*9.81).Add(push.Mul(cos)).Div(mass.Mul(-0.5)))
	}
	limits := g.Const(vector{2, inf, inf, inf, 12})
	return opt.Constrained(start, opt.Settings{Lower: limits.Neg(), Upper: limits}, constraints{Zero: func(knots array) array {
		states := knots.Slice(1, 0, 4)
		defects := states.Slice(0, 1, n.Add(1)).Sub(states.Slice(0, 0, n)).Sub(trapezoids(aot.Vmap(knots, rates)))
		return aot.Concat(0, defects, aot.Stack(0, states.At(0), states.At(n).Sub(g.Const(vector{0, math.Pi, 0, 0}).Set(goal, 0))))
	}}, func(knots array) array { return trapezoids(knots.Slice(1, 4, 5).Square()).Sum() })
}

// The first solve of a loop starts cold, and each of the others from the last answer.
func TestConstrainedOnATrajectory(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "n goals:f64[k]", func(n aot.Dim, goals array) [3]array {
		g := goals.Graph()
		straight := aot.Outer(g.Iota(aot.F64, n.Add(1)).Div(n), g.Const(vector{1, math.Pi, 0, 0, 0}))
		_, found := aot.Scan(straight, goals, func(start, goal array) (array, [3]array) {
			r := swingUp(start, goal)
			return r.X, [3]array{r.Value, r.Iters, r.Status}
		})
		return found
	})
	// The optima are IPOPT's, and that of the finest grid is extrapolated from them.
	for n, optimum := range map[int]float64{100: 59.2794549, 1000: 59.1923876, 10_000: 59.19152} {
		got, err := p.Native(testkit.Variants()-1, n, vector{1, 1, 1.02})
		if err != nil {
			t.Fatal(err)
		}
		values, iters, statuses := testkit.Floats(got[0]), testkit.Floats(got[1]), testkit.Floats(got[2])
		if max(statuses[0], statuses[1], statuses[2]) != opt.Converged || !(math.Abs(values[0]-optimum) < 1e-4 && math.Abs(values[1]-values[0]) < 1e-5) {
			t.Errorf("%d intervals: got the values %v and the statuses %v, want %v", n, values, statuses, optimum)
		}
		if iters[0] > 26 || iters[1] > iters[0]/4 || iters[2] > iters[0]/2 {
			t.Errorf("%d intervals: %v steps from cold, from the answer, and for a nearby goal", n, iters)
		}
	}
}
