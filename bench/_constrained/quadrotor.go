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

// Quadrotor flies 6 m in a vertical plane in 3 s, with thrusts that differ least from hovering. It has a
// speed limit, and must stay near a leader that weaves up and down. Each interval is a step of RK4.
//
//aotc:export
func Quadrotor(g *aot.Graph, intervals aot.Dim) (best Solution) {
	const hover, maxThrust, maxDistance, maxSpeed = gravity / 2, 7.0, 0.8, 2.6
	step, goal := g.Const(3.0).Div(intervals), g.Const([]float64{6, 0, 0, 0, 0, 0})
	progress := g.Iota(aot.F64, intervals.Add(1)).Div(intervals)
	leader := aot.Stack(1, progress.Mul(6), progress.Mul(2*math.Pi).Sin())
	within := func(limit float64, vectors aot.Array) aot.Array { return aot.Sub(limit*limit, vectors.Square().Sum(1)) }
	constraints := opt.Constraints[flight]{
		Zero: func(f flight) aot.Array {
			reached := aot.Vmap(flight{f.states.Slice(0, 0, intervals), f.thrusts}, func(from flight) aot.Array {
				return ode.RK4Step(func(_, state aot.Array) aot.Array { return quadrotorSlope(state, from.thrusts) }, from.states, 0, step)
			})
			defects := f.states.Slice(0, 1, intervals.Add(1)).Sub(reached)
			return aot.Concat(0, defects.Reshape(-1), f.states.At(0), f.states.At(intervals).Sub(goal))
		},
		NonNegative: func(f flight) aot.Array {
			return aot.Concat(0, within(maxDistance, f.states.Slice(1, 0, 2).Sub(leader)), within(maxSpeed, f.states.Slice(1, 3, 5)))
		},
	}
	start := flight{straight(goal, intervals), g.Full(aot.F64, hover, intervals, 2)}
	lower, upper := flight{g.Const(math.Inf(-1)), g.Const(0.0)}, flight{g.Const(math.Inf(1)), g.Const(maxThrust)}
	return solve(start, lower, upper, constraints, func(f flight) aot.Array { return f.thrusts.Sub(hover).Square().Sum().Mul(step) })
}
