package constrained

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
)

// A flight has a row of states for each knot, and one of thrusts for each interval. A state is the place across and
// upwards, the tilt, and their rates. The thrusts are those on the left and on the right.
type flight struct{ states, thrusts aot.Array }

func quadrotorSlope(state, thrusts aot.Array) aot.Array {
	tilt, left, right := state.At(2), thrusts.At(0), thrusts.At(1)
	lift := left.Add(right)
	accelerations := aot.Stack(0, lift.Mul(tilt.Sin()).Neg(), lift.Mul(tilt.Cos()).Sub(gravity), right.Sub(left).Mul(10))
	return aot.Concat(0, state.Slice(0, 3, 6), accelerations)
}

// Quadrotor flies 6 m in a vertical plane in 3 s, over one disc and under another, with thrusts that differ least from
// hovering. Each interval is a step of RK4.
//
//aotc:export
func Quadrotor(g *aot.Graph, intervals aot.Dim) (best Solution) {
	const hover, maxThrust, radius = gravity / 2, 7.0, 0.8
	step, goal := g.Const(3.0).Div(intervals), g.Const([]float64{6, 0, 0, 0, 0, 0})
	centres := g.Const([]float64{2, -0.5, 4, 0.5}).Reshape(2, 1, 2)
	constraints := opt.Constraints[flight]{
		Zero: func(f flight) aot.Array {
			reached := aot.Vmap(flight{f.states.Slice(0, 0, intervals), f.thrusts}, func(from flight) aot.Array {
				return ode.RK4Step(func(_, state aot.Array) aot.Array { return quadrotorSlope(state, from.thrusts) }, from.states, 0, step)
			})
			defects := f.states.Slice(0, 1, intervals.Add(1)).Sub(reached)
			return aot.Concat(0, defects.Reshape(-1), f.states.At(0), f.states.At(intervals).Sub(goal))
		},
		NonNegative: func(f flight) aot.Array {
			return f.states.Slice(1, 0, 2).Sub(centres).Square().Sum(-1).Sub(radius * radius).Reshape(-1)
		},
	}
	start := flight{straight(goal, intervals), g.Full(aot.F64, hover, intervals, 2)}
	lower, upper := flight{g.Const(math.Inf(-1)), g.Const(0.0)}, flight{g.Const(math.Inf(1)), g.Const(maxThrust)}
	return solve(start, lower, upper, constraints, func(f flight) aot.Array { return f.thrusts.Sub(hover).Square().Sum().Mul(step) })
}
