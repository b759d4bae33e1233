package ode

import "github.com/aotc/aotc/frontend/aot"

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

func combine(weights []float64, slopes []aot.Array) aot.Array {
	sum := slopes[0].Mul(weights[0])
	for i, w := range weights[1:] {
		if w != 0 {
			sum = sum.Add(slopes[i+1].Mul(w))
		}
	}
	return sum
}

// stagesOf takes a step of length h from y, whose slope is first. It returns the new state and the slope at
// each stage. The function is given how far through the step a stage is, from 0 to 1.
func stagesOf(y, first, h aot.Array, slope func(node float64, y aot.Array) aot.Array) (next aot.Array, slopes []aot.Array) {
	slopes = []aot.Array{first}
	for i, weights := range stages {
		next = y.Add(combine(weights, slopes).Mul(h))
		slopes = append(slopes, slope(nodes[i], next))
	}
	return next, slopes
}

func newChange(before, after aot.Array, slopes []aot.Array, h aot.Array) change {
	return change{before, after, slopes[0], combine(errorWeights, slopes).Mul(h)}
}

// interpolant returns the state as a function of how far through a step it is, from 0 to 1. It is
// the quartic with the given leading coefficient that has the step's state and slope at each end.
func interpolant(h, quartic aot.Array, y, slope [2]aot.Array) func(part aot.Array) aot.Array {
	rise, first, last := y[1].Sub(y[0]), slope[0].Mul(h), slope[1].Mul(h)
	square := rise.Mul(3).Sub(first.Mul(2)).Sub(last).Add(quartic)
	cube := first.Add(last).Sub(rise.Add(quartic).Mul(2))
	return func(part aot.Array) aot.Array {
		return quartic.Mul(part).Add(cube).Mul(part).Add(square).Mul(part).Add(first).Mul(part).Add(y[0])
	}
}
