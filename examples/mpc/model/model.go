// Package model plans the forces that swing up and balance a pole on a cart.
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
	maxForce = 10.0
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

// slope returns the rate at which the state changes.
func (s State) slope(force aot.Array) State {
	a := plain.Call(accelerations, s.Angle, s.Spin, force)
	return State{s.V, a[0], s.Spin, a[1]}
}

// cost is zero when the pole is upright, the cart is at rest in the middle, and nothing pushes it.
func cost(x, v, angle, spin, force float64) float64 {
	return 10*(1-math.Cos(angle)) + 2*x*x + 0.1*(v*v+spin*spin) + 0.01*force*force
}

// rollOut returns the cost of going on from a state, with one force for each period.
func rollOut(now State, forces aot.Array) aot.Array {
	_, costs := aot.Scan(now, forces, func(s State, force aot.Array) (State, aot.Array) {
		s = ode.RK4Step(func(_ aot.Array, s State) State { return s.slope(force) }, s, 0, period)
		return s, plain.Map(cost, s.X, s.V, s.Angle, s.Spin, force)
	})
	return costs.Sum()
}

// Control returns the cheapest forces from now on that it finds in maxIter steps. It starts
// from what is left of the last period's plan.
//
//aotc:export last:f64[horizon] maxIter:i64
func Control(now State, last, maxIter aot.Array) (plan opt.Result[aot.Array]) {
	guess := last.Slice(0, 1, last.Dim(0)).Pad(0, 0, 1)
	settings := opt.Settings{Lower: -maxForce, Upper: maxForce, MaxIter: maxIter, Tol: 1e-4}
	return opt.LBFGS(guess, settings, func(forces aot.Array) aot.Array { return rollOut(now, forces) })
}
