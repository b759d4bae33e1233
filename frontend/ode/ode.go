// Package ode integrates ordinary differential equations, in package aot's language.
//
// The state is any tree of floats of one type. Solve, RK4 and DormandPrince take a vector of
// times, which may rise or fall, and give the state at each along a new first axis; the
// first is the initial state. All can be differentiated by the initial state, the
// times and whatever f captures.
package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A system is an equation for one flat vector.
type system[Y any] struct {
	start, times aot.Array
	unravel      func(aot.Array) Y
	f            func(t aot.Array, y Y) Y
}

func newSystem[Y any](name string, f func(aot.Array, Y) Y, y0 Y, times aot.Array) system[Y] {
	start, unravel := aot.Ravel(y0)
	if common.NeedFloats(name, start.DType()); times.Rank() != 1 || times.DType() != start.DType() {
		common.Refuse("give a vector that starts with the initial time", "%s: the times must be a vector of %s, not %s", name, start.DType(), times)
	}
	return system[Y]{start, times, unravel, f}
}

func (s system[Y]) slope(t, y aot.Array) aot.Array { return s.flat("its derivative", s.f)(t, y) }

// flat returns f for flat states. What it gives, which is so named, must be like the state.
func (s system[Y]) flat(name string, f func(aot.Array, Y) Y) func(when, y aot.Array) aot.Array {
	return func(when, y aot.Array) aot.Array {
		state := s.unravel(y)
		flat, _ := aot.Ravel(aot.MapTree(func(leaves ...aot.Array) aot.Array {
			part, given := leaves[0], leaves[1]
			if given.String() != part.String() {
				common.Refuse("return a tree like the state", "ode: the state has %s where %s has %s", part, name, given)
			}
			return given
		}, state, f(when, state)))
		return flat
	}
}

// intervals returns the start and the end of each interval between the times.
func (s system[Y]) intervals() [2]aot.Array {
	n := s.times.Dim(0)
	return [2]aot.Array{s.times.Slice(0, 0, n.Sub(1)), s.times.Slice(0, 1, n)}
}

// trajectory returns the initial state and then the later ones, as a tree.
func (s system[Y]) trajectory(later aot.Array) Y {
	return aot.Vmap(aot.Concat(0, s.start.Unsqueeze(0), later), s.unravel)
}

// RK4 integrates dy/dt = f(t, y) by the classical Runge-Kutta method, with the given
// number of equal steps from each time to the next.
func RK4[Y any](f func(t aot.Array, y Y) Y, y0 Y, times aot.Array, steps aot.Operand) Y {
	s := newSystem("RK4", f, y0, times)
	count := common.Setting(times.Graph(), times.DType(), steps, 1)
	aot.Assert(count.Ge(1), "RK4 needs at least one step")
	_, later := aot.Scan(s.start, s.intervals(), func(y aot.Array, span [2]aot.Array) (aot.Array, aot.Array) {
		h := span[1].Sub(span[0]).Div(count)
		y = aot.For(steps, y, func(i, y aot.Array) aot.Array { return rk4(s.slope, span[0].Add(h.Mul(i.As(h.DType()))), y, h) })
		return y, y
	})
	return s.trajectory(later)
}

// RK4Step takes one step of [RK4], of length h, from the state y at the time t. It suits
// a loop of your own, such as one in which a control changes between steps.
func RK4Step[Y any](f func(t aot.Array, y Y) Y, y Y, t, h aot.Operand) Y {
	start, unravel := aot.Ravel(y)
	common.NeedFloats("RK4Step", start.DType())
	scalar := func(x aot.Operand) aot.Array {
		if a, ok := x.(aot.Array); ok && (a.Rank() != 0 || a.DType() != start.DType()) {
			common.Refuse("give numbers, or scalars of the state's type", "RK4Step: the time and the step must each be one %s, not %s", start.DType(), a)
		}
		return start.Graph().Full(start.DType(), x)
	}
	return unravel(rk4(system[Y]{unravel: unravel, f: f}.slope, scalar(t), start, scalar(h)))
}

func rk4(slope func(t, y aot.Array) aot.Array, t, y, h aot.Array) aot.Array {
	half := h.Mul(0.5)
	k1 := slope(t, y)
	k2 := slope(t.Add(half), y.Add(k1.Mul(half)))
	k3 := slope(t.Add(half), y.Add(k2.Mul(half)))
	k4 := slope(t.Add(h), y.Add(k3.Mul(h)))
	return y.Add(k2.Add(k3).Mul(2).Add(k1).Add(k4).Mul(h.Div(6)))
}
