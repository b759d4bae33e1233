// Package model plans the forces that swing up and balance a pole on a cart, within limits.
package model

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/plain"
)

//go:generate go tool aotc build

// The cart and the pole, whose mass is all at its tip, in SI units.
const (
	cartMass = 1.0
	poleMass = 0.2
	length   = 0.5
	gravity  = 9.81
	period   = 0.05 // for which each force is held
)

// State is the cart's place and speed, and the pole's angle from upright and its rate.
type State struct {
	X, V, Angle, Spin aot.Array `aot:"f64"`
}

// accelerations returns those of the cart and of the pole's angle.
func accelerations(angle, spin, force float64) (cart, pole float64) {
	sin, cos := math.Sincos(angle)
	cart = (force + poleMass*sin*(length*spin*spin-gravity*cos)) / (cartMass + poleMass*sin*sin)
	return cart, (gravity*sin - cart*cos) / length
}

// slope returns the rates at which a vector of states change.
func (s State) slope(force aot.Array) State {
	a := aot.Vmap([]aot.Array{s.Angle, s.Spin, force}, func(x []aot.Array) []aot.Array { return plain.Call(accelerations, x[0], x[1], x[2]) })
	return State{s.V, a[0], s.Spin, a[1]}
}

// cost is zero when the pole is upright, the cart is at rest in the middle, and nothing pushes it.
func cost(x, v, angle, spin, force float64) float64 {
	return 10*(1-math.Cos(angle)) + 2*x*x + 0.1*(v*v+spin*spin) + 0.01*force*force
}

// A Trajectory has the force that is held in each period, and the state in which that period ends.
type Trajectory struct {
	X, V, Angle, Spin, Force aot.Array `aot:"f64[horizon]"`
}

// defects returns how far each state is from where the one before it leads.
func (t Trajectory) defects(now State) aot.Array {
	ends := State{t.X, t.V, t.Angle, t.Spin}
	starts := aot.MapTree(func(x ...aot.Array) aot.Array {
		return aot.Concat(0, x[0].Unsqueeze(0), x[1].Slice(0, 0, x[1].Dim(0).Sub(1)))
	}, now, ends)
	reached := ode.RK4Step(func(_ aot.Array, s State) State { return s.slope(t.Force) }, starts, 0, period)
	return aot.Stack(1, t.X.Sub(reached.X), t.V.Sub(reached.V), t.Angle.Sub(reached.Angle), t.Spin.Sub(reached.Spin)).Reshape(-1)
}

// Limits bound the cart's distance from the middle, its speed, and the force on it.
type Limits struct {
	X, V, Force aot.Array `aot:"f64"`
}

// A Plan is a trajectory, and the multipliers of its defects. With both, the solver can go on from where it was.
type Plan struct {
	Trajectory  Trajectory
	Multipliers aot.Array `aot:"f64[4*horizon]"`
}

// later moves rows that are so wide on by one, and repeats the last.
func later(rows aot.Array, width int) aot.Array {
	n := rows.Dim(0)
	return aot.Concat(0, rows.Slice(0, width, n), rows.Slice(0, n.Sub(width), n))
}

// Control returns the cheapest plan within the limits from now on. It starts from what is left of the last period's
// plan, and returns that unless the status is opt.Converged.
//
//aotc:export maxIter:i64
func Control(g *aot.Graph, now State, last Plan, limits Limits, maxIter aot.Array) (plan Plan, value, iters, status aot.Array) {
	guess := Plan{aot.MapTree(func(x ...aot.Array) aot.Array { return later(x[0], 1) }, last.Trajectory), later(last.Multipliers, 4)}
	free := g.Const(math.Inf(1))
	upper := Trajectory{limits.X, limits.V, free, free, limits.Force}
	lower := aot.MapTree(func(x ...aot.Array) aot.Array { return x[0].Neg() }, upper)
	best := opt.Constrained(guess.Trajectory,
		opt.Settings{Lower: lower, Upper: upper, Zero: guess.Multipliers, MaxIter: maxIter, Tol: 1e-6},
		opt.Constraints[Trajectory]{Zero: func(t Trajectory) aot.Array { return t.defects(now) }},
		func(t Trajectory) aot.Array { return plain.Map(cost, t.X, t.V, t.Angle, t.Spin, t.Force).Sum() })
	plan = aot.Cond(best.Converged, func() Plan { return Plan{best.X, best.Zero} }, func() Plan { return guess })
	return plan, best.Value, best.Iters, best.Status
}
