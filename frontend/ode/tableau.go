package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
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

func combine(weights []float64, slopes []aot.Array) aot.Array {
	sum := slopes[0].Mul(weights[0])
	for i, w := range weights[1:] {
		if w != 0 {
			sum = sum.Add(slopes[i+1].Mul(w))
		}
	}
	return sum
}

// A stage gives the slope at y, which is the part node of the way through a step, and whatever else it finds.
type stage[R any] func(node, y aot.Array) (aot.Array, R)

// maxUnrolled is the most ops of a slope that is copied for each stage. A derivative has three
// or more sets of copies, and beside a slope of this size a loop costs next to nothing.
const maxUnrolled = 1000

// stagesOf takes a step of length h from y, whose slope is first, for an equation like e. It
// returns the new state, the slope at each stage, and what the stages after the first found.
func stagesOf[R any](e equation, y, first, h aot.Array, f stage[R]) (next aot.Array, slopes []aot.Array, found []R) {
	if e.f.Ops() > maxUnrolled {
		return stagesInALoop(y, first, h, f)
	}
	slopes = []aot.Array{first}
	for i, weights := range stages {
		next = y.Add(combine(weights, slopes).Mul(h))
		slope, more := f(y.Graph().Full(y.DType(), nodes[i]), next)
		slopes, found = append(slopes, slope), append(found, more)
	}
	return next, slopes, found
}

func stagesInALoop[R any](y, first, h aot.Array, f stage[R]) (next aot.Array, slopes []aot.Array, found []R) {
	type row struct{ number, node, weights aot.Array }
	type state struct{ next, slopes aot.Array }
	g, n := y.Graph(), len(stages)
	square := ir.Map(stages, func(weights []float64) []float64 { return slices.Concat(weights, make([]float64, n-len(weights))) })
	rows := row{g.Iota(aot.I64, n).Add(1), g.Const(nodes).As(y.DType()), g.Const(square).As(y.DType())}
	last, all := aot.Scan(state{y, g.Zeros(y.DType(), n+1, y.Dim(0)).Set(first, 0)}, rows, func(s state, r row) (state, R) {
		sum := s.slopes.At(0).Mul(r.weights.At(0))
		for j := 1; j < n; j++ {
			sum = sum.Add(s.slopes.At(j).Mul(r.weights.At(j)))
		}
		next := y.Add(sum.Mul(h))
		slope, more := f(r.node, next)
		return state{next, s.slopes.Set(slope, r.number)}, more
	})
	slopes = []aot.Array{first}
	for i := range n {
		slopes = append(slopes, last.slopes.At(i+1))
		found = append(found, aot.MapTree(func(leaf ...aot.Array) aot.Array { return leaf[0].At(i) }, all))
	}
	return last.next, slopes, found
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
