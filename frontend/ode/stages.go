package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
)

// A method takes one step of an equation, and estimates its error.
type method interface {
	// step goes forward from y, whose slope is first. The slope is given the part of the way through the step.
	step(f slopeInStep, y, first, h aot.Array, t tolerance) outcome
	// curve returns the state as a function of that part, given the step's ends and the bends of its outcome.
	curve(h aot.Array, y, slope [2]aot.Array, bends []aot.Array) func(part aot.Array) aot.Array
	// bendCount returns how many bends an outcome has.
	bendCount() int
	// stepBack takes a step of the adjoint equation from w, where the state is y, and returns how to integrate the parameters' rates over it.
	stepBack(f slopeInStep, adjoint ratesInStep, y, w, h aot.Array) (change, quadrature)
}

// An outcome is what a step comes to.
type outcome struct {
	y, slope aot.Array   // at its end
	misses   []aot.Array // estimates of its error
	bends    []aot.Array // what its curve needs beside the ends
	damping  aot.Array   // its length times the greatest rate at which nearby states converge, roughly
}

// A slopeInStep is a slope within one step.
type slopeInStep struct {
	function
	time func(part aot.Array) aot.Array
}

func (f slopeInStep) at(part, y aot.Array) aot.Array { return f.call(f.time(part), y) }

// A ratesInStep gives the rates of the adjoint w, and then of the parameters' cotangents, at a part of the way through a step.
type ratesInStep func(part, w aot.Array) []rate

// A quadrature integrates the parameters' rates over a step, as a weighted sum of some samples of them.
type quadrature struct {
	samples      [][]rate // the first is at the step's start
	result, miss []float64
}

// A stage reads its own row of a method's tables. Row 0 is for the stage after the first.
type stage struct {
	pick func(table []float64) aot.Array
	// sum weighs the results of the stages before this one.
	sum func(table [][]float64) aot.Array
}

// maxUnrolled is the most ops of a slope that is copied for each stage. A derivative has three
// or more sets of copies, and beside a slope of this size a loop costs next to nothing.
const maxUnrolled = 1000

// eachStage runs n stages after one whose result was first. It returns the results of them all, and whatever else the n found.
func eachStage[R any](n int, looped bool, first aot.Array, f func(stage) (aot.Array, R)) (results []aot.Array, found []R) {
	if looped {
		return stagesInALoop(n, first, f)
	}
	results = []aot.Array{first}
	for i := range n {
		result, more := f(stage{
			pick: func(table []float64) aot.Array { return first.Graph().Full(first.DType(), table[i]) },
			sum:  func(table [][]float64) aot.Array { return combine(table[i], results) },
		})
		results, found = append(results, result), append(found, more)
	}
	return results, found
}

func stagesInALoop[R any](n int, first aot.Array, f func(stage) (aot.Array, R)) (results []aot.Array, found []R) {
	g, t := first.Graph(), first.DType()
	last, all := aot.Scan(g.Zeros(t, n+1, first.Dim(0)).Set(first, 0), g.Iota(aot.I64, n), func(earlier, i aot.Array) (aot.Array, R) {
		result, more := f(stage{
			pick: func(table []float64) aot.Array { return g.Const(table).As(t).At(i) },
			sum: func(table [][]float64) aot.Array {
				square := ir.Map(table[:n], func(row []float64) []float64 { return slices.Concat(row, make([]float64, n-len(row))) })
				weights := g.Const(square).As(t).At(i)
				sum := earlier.At(0).Mul(weights.At(0))
				for j := 1; j < n; j++ {
					sum = sum.Add(earlier.At(j).Mul(weights.At(j)))
				}
				return sum
			},
		})
		return earlier.Set(result, i.Add(1)), more
	})
	results = []aot.Array{first}
	for i := range n {
		results = append(results, last.At(i+1))
		found = append(found, rowOf(all, i))
	}
	return results, found
}

// combine returns the weighted sum of as many of the terms as have weights.
func combine(weights []float64, terms []aot.Array) aot.Array {
	sum := terms[0].Mul(weights[0])
	for i, w := range weights[1:] {
		if w != 0 {
			sum = sum.Add(terms[i+1].Mul(w))
		}
	}
	return sum
}

// rowOf returns row i of each leaf of a tree.
func rowOf[T any](stacked T, i aot.Operand) T {
	return aot.MapTree(func(leaf ...aot.Array) aot.Array { return leaf[0].At(i) }, stacked)
}
