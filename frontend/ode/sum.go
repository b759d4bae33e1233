package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
)

// A sum is the cotangent of a parameter, which the adjoint adds up as it goes. It has the state's element type.
type sum struct {
	total aot.Array
	// scratch is where a table's errors are added up by place. It is all 0 between steps. Other parameters have a scalar.
	scratch aot.Array
}

func (b backward) newSum(i int) sum {
	total := b.params[i].ZerosLike().As(b.start.DType())
	if b.f.IsTable(i) {
		return sum{total, total}
	}
	return sum{total, total.Graph().Zeros(total.DType())}
}

// A rate is how fast a cotangent grows going backward. That of a table has a row for each of the places at.
type rate struct {
	value aot.Array
	at    []aot.Array
}

// An addition is what one step would add to a sum.
type addition struct {
	change
	param aot.Array // the elements of the parameter that the change is about
	make  func(accepted aot.Array) sum
}

// add integrates the rates at the stages of a step of length h.
func (s sum) add(param, h aot.Array, rates []rate) addition {
	if len(rates[0].at) > 0 {
		return s.addByPlace(param, h, rates)
	}
	slopes := ir.Map(rates, func(r rate) aot.Array { return r.value })
	after := s.total.Add(combine(resultWeights, slopes).Mul(h))
	return addition{newChange(s.total, after, slopes, h), param, func(accepted aot.Array) sum {
		return sum{aot.Where(accepted, after, s.total), s.scratch}
	}}
}

// addByPlace is add for a table. It touches only the places that were read.
func (s sum) addByPlace(table, h aot.Array, rates []rate) addition {
	var counted []int // the stages that have any weight
	for i, w := range errorWeights {
		if w != 0 {
			counted = append(counted, i)
		}
	}
	joined := func(ofStage func(i int) aot.Array) aot.Array { return aot.Concat(0, ir.Map(counted, ofStage)...) }
	weighted := func(weights []float64) aot.Array {
		return joined(func(i int) aot.Array { return rates[i].value.Mul(weights[i]) }).Mul(h)
	}
	at := ir.Map(ir.Range(0, len(rates[0].at)), func(axis int) aot.Operand {
		return joined(func(i int) aot.Array { return rates[i].at[axis] })
	})
	gain, misses := weighted(slices.Concat(resultWeights, []float64{0})), s.scratch.AddAt(weighted(errorWeights), at...)
	before := s.total.At(at...)
	// Each row's own gain stands in for the whole gain at its place. It only sets the scale of the tolerance.
	c := change{before, before.Add(gain), joined(func(int) aot.Array { return rates[0].value }), misses.At(at...)}
	return addition{c, table.At(at...), func(accepted aot.Array) sum {
		return sum{s.total.AddAt(aot.Where(accepted, gain, 0), at...), misses.Set(0, at...)}
	}}
}
