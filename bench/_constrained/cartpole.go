package constrained

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/sparse"
)

// A knot is the cart's place, the pole's angle, their rates, and the force on the cart.
const stateSize, knotSize = 4, 5

func cartSlope(knot aot.Array) aot.Array {
	angle, speed, spin, force := knot.At(1), knot.At(2), knot.At(3), knot.At(4)
	sin, cos := angle.Sin(), angle.Cos()
	push, mass := force.Add(sin.Mul(spin.Square()).Mul(0.15)), sin.Square().Mul(0.3).Add(1)
	cart := push.Add(sin.Mul(cos).Mul(0.3 * gravity)).Div(mass)
	pole := push.Mul(cos).Add(sin.Mul(1.3 * gravity)).Div(mass.Mul(-0.5))
	return aot.Stack(0, speed, spin, cart, pole)
}

// cartPole swings the pole up in two seconds with the least effort. The trapezoid rule gives both the motion and the cost.
func cartPole(g *aot.Graph, intervals aot.Dim) problem {
	halfStep := g.Const(1.0).Div(intervals)
	knots := func(x aot.Array) aot.Array { return x.Reshape(intervals.Add(1), knotSize) }
	starts := func(rows aot.Array) aot.Array { return rows.Slice(0, 0, intervals) }
	ends := func(rows aot.Array) aot.Array { return rows.Slice(0, 1, intervals.Add(1)) }
	trapezoids := func(rows aot.Array) aot.Array { return starts(rows).Add(ends(rows)).Mul(halfStep) }
	return problem{
		cost: func(x aot.Array) aot.Array { return trapezoids(knots(x).Slice(1, stateSize, knotSize).Square()).Sum() },
		zero: func(x aot.Array) aot.Array {
			states := knots(x).Slice(1, 0, stateSize)
			defects := ends(states).Sub(starts(states)).Sub(trapezoids(aot.Vmap(knots(x), cartSlope)))
			return aot.Concat(0, defects.Reshape(-1), states.At(0), states.At(intervals).Sub(upright(g)))
		},
	}
}

func upright(g *aot.Graph) aot.Array { return g.Const([]float64{1, math.Pi, 0, 0}) }

// straight returns rows that go evenly from zero to the goal.
func straight(goal aot.Array, intervals aot.Dim) aot.Array {
	return aot.Outer(goal.Graph().Iota(aot.F64, intervals.Add(1)).Div(intervals), goal)
}

// CartPole solves the problem, with limits on the cart's place and on the force.
//
//aotc:export
func CartPole(g *aot.Graph, intervals aot.Dim) (best Solution) {
	p, free := cartPole(g, intervals), math.Inf(1)
	start := straight(upright(g).Pad(0, 0, 1), intervals).Reshape(-1)
	limits := g.Const([]float64{2, free, free, free, 12}).BroadcastTo(intervals.Add(1), knotSize).Reshape(-1)
	return solve(start, limits.Neg(), limits, opt.Constraints[aot.Array]{Zero: p.zero}, p.cost)
}

// CartPolePatterns returns those of the constraints' Jacobian and of the Lagrangian's Hessian.
//
//aotc:export x:f64[5*intervals+5] multipliers:f64[4*intervals+8]
func CartPolePatterns(g *aot.Graph, intervals aot.Dim, x, multipliers aot.Array) (jacobian, hessian sparse.Pattern) {
	return cartPole(g, intervals).patterns(x, multipliers)
}

// CartPoleJacobian returns the entries of the first.
//
//aotc:export x:f64[5*intervals+5]
func CartPoleJacobian(g *aot.Graph, intervals aot.Dim, kept sparse.Pattern, x aot.Array) (values aot.Array) {
	return kept.Jacobian(x, cartPole(g, intervals).zero).Value
}

// CartPoleHessian returns those of the second.
//
//aotc:export x:f64[5*intervals+5] multipliers:f64[4*intervals+8]
func CartPoleHessian(g *aot.Graph, intervals aot.Dim, kept sparse.Pattern, x, multipliers aot.Array) (values aot.Array) {
	return kept.Hessian(x, cartPole(g, intervals).lagrangian(multipliers)).Value
}
