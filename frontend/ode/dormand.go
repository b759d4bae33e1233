package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
)

// The tableau of Dormand and Prince. The last stage is at the new state, and is the next step's first.
var (
	nodes  = []float64{1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1}
	stages = [][]float64{
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	}
	resultWeights = stages[len(stages)-1]
	errorWeights  = []float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}
	// quarticWeights give the leading coefficient of Shampine's interpolant, which is as accurate as the error estimate.
	quarticWeights = []float64{
		-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
		701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423,
	}
)

// dormandPrince is the explicit Runge-Kutta method of order 5(4).
type dormandPrince struct{}

// explicitStages returns the slope at each stage of a step from y, whose own is first, and what else the later ones found.
func explicitStages[R any](like function, y, first, h aot.Array, f func(part, y aot.Array) (aot.Array, R)) ([]aot.Array, []R) {
	return eachStage(len(stages), like.f.Ops() > maxUnrolled, first, func(s stage) (aot.Array, R) {
		return f(s.pick(nodes), y.Add(s.sum(stages).Mul(h)))
	})
}

func (dormandPrince) step(f slopeInStep, y, first, h aot.Array, t tolerance) outcome {
	slopes, _ := explicitStages(f.function, y, first, h, func(part, y aot.Array) (aot.Array, aot.None) { return f.at(part, y), aot.None{} })
	moved := func(weights []float64) aot.Array { return combine(weights, slopes).Mul(h) }
	end, last := y.Add(moved(resultWeights)), len(slopes)-1

	// The last two stages are at one time, so their slopes differ by the Jacobian times what their states do.
	allowed := end.Abs().Mul(t.relative).Add(t.absolute)
	scaled := func(x aot.Array) aot.Array { return aot.Where(allowed.Gt(0), x.Div(allowed), 0) }
	apart := scaled(moved(resultWeights).Sub(moved(stages[last-2])))
	damping := scaled(slopes[last-1].Sub(slopes[last])).Mul(apart).Sum().Mul(h).Div(apart.Square().Sum())
	return outcome{end, slopes[last], []aot.Array{moved(errorWeights)}, []aot.Array{moved(quarticWeights)}, aot.StopGradient(damping)}
}

func (dormandPrince) stepBack(f slopeInStep, adjoint ratesInStep, _, w, h aot.Array) (change, quadrature) {
	first := adjoint(h.ZerosLike(), w)
	slopes, later := explicitStages(f.function, w, first[0].value, h, func(part, w aot.Array) (aot.Array, []rate) {
		rates := adjoint(part, w)
		return rates[0].value, rates
	})
	return change{w, w.Add(combine(resultWeights, slopes).Mul(h)), slopes[0], combine(errorWeights, slopes).Mul(h)},
		quadrature{slices.Insert(later, 0, first), slices.Concat(resultWeights, []float64{0}), errorWeights}
}

func (dormandPrince) bendCount() int { return 1 }

// curve is the quartic with the given leading coefficient that has the step's state and slope at each end.
func (dormandPrince) curve(h aot.Array, y, slope [2]aot.Array, bends []aot.Array) func(part aot.Array) aot.Array {
	quartic := bends[0]
	rise, first, last := y[1].Sub(y[0]), slope[0].Mul(h), slope[1].Mul(h)
	square := rise.Mul(3).Sub(first.Mul(2)).Sub(last).Add(quartic)
	cube := first.Add(last).Sub(rise.Add(quartic).Mul(2))
	return func(part aot.Array) aot.Array {
		return quartic.Mul(part).Add(cube).Mul(part).Add(square).Mul(part).Add(first).Mul(part).Add(y[0])
	}
}
