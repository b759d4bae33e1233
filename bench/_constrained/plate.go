package constrained

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/sparse"
)

// plate heats a unit square, whose edge is held at 0, to nearly a wanted temperature. Its unknowns are the temperatures
// at the inner points of a grid, and then the heat that each is given.
func plate(g *aot.Graph, side aot.Dim) problem {
	spacing := g.Const(1.0).Div(side.Add(1))
	angles := g.Iota(aot.F64, side).Add(1).Mul(spacing).Mul(math.Pi)
	wanted := aot.Outer(angles.Sin().Add(angles.Mul(2).Sin().Mul(0.5)), angles.Sin())
	fields := func(x aot.Array) (temperature, heat aot.Array) {
		x = x.Reshape(2, side, side)
		return x.At(0), x.At(1)
	}
	neighbours := func(y aot.Array, axis int) aot.Array {
		padded := y.Pad(axis, 1, 1)
		return padded.Slice(axis, 0, side).Add(padded.Slice(axis, 2, side.Add(2)))
	}
	return problem{
		cost: func(x aot.Array) aot.Array {
			y, heat := fields(x)
			return y.Sub(wanted).Square().Sum().Add(heat.Square().Sum().Mul(1e-4)).Mul(0.5)
		},
		zero: func(x aot.Array) aot.Array {
			y, heat := fields(x)
			conducted := y.Mul(4).Sub(neighbours(y, 0)).Sub(neighbours(y, 1))
			return conducted.Add(y.Pow(3).Sub(heat).Mul(spacing.Square())).Reshape(-1)
		},
	}
}

// Plate solves the problem, with limits on the temperature and on the heat.
//
//aotc:export
func Plate(g *aot.Graph, side aot.Dim) (best Solution) {
	p := plate(g, side)
	everywhere := func(temperature, heat float64) aot.Array {
		return g.Const([]float64{temperature, heat}).Unsqueeze(1).BroadcastTo(2, side.Mul(side)).Reshape(-1)
	}
	return solve(everywhere(0, 1), everywhere(math.Inf(-1), 0), everywhere(0.9, 30), opt.Constraints[aot.Array]{Zero: p.zero}, p.cost)
}

// PlatePatterns returns those of the constraints' Jacobian and of the Lagrangian's Hessian.
//
//aotc:export x:f64[2*side*side] multipliers:f64[side*side]
func PlatePatterns(g *aot.Graph, side aot.Dim, x, multipliers aot.Array) (jacobian, hessian sparse.Pattern) {
	return plate(g, side).patterns(x, multipliers)
}

// PlateJacobian returns the entries of the first.
//
//aotc:export x:f64[2*side*side]
func PlateJacobian(g *aot.Graph, side aot.Dim, kept sparse.Pattern, x aot.Array) (values aot.Array) {
	return kept.Jacobian(x, plate(g, side).zero).Value
}

// PlateHessian returns those of the second.
//
//aotc:export x:f64[2*side*side] multipliers:f64[side*side]
func PlateHessian(g *aot.Graph, side aot.Dim, kept sparse.Pattern, x, multipliers aot.Array) (values aot.Array) {
	return kept.Hessian(x, plate(g, side).lagrangian(multipliers)).Value
}
