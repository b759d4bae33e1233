package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
)

// A sum is the cotangent of a parameter, which the adjoint adds up as it goes. It has the state's element type.
type sum struct {
	total aot.Array
	// scratch is where a table's errors are added up by place. It is all 0 between steps. Other parameters have a scalar.
	scratch aot.Array
}

// newSums returns zeros for each parameter. Only the slope's have errors to add up.
func (b backward) newSums() []sum {
	sums := ir.Map(b.params, func(param aot.Array) sum {
		return sum{param.ZerosLike().As(b.start.DType()), param.Graph().Zeros(b.start.DType())}
	})
	for i, s := range own(b.slope, sums) {
		if b.slope.f.IsTable(i) {
			own(b.slope, sums)[i].scratch = s.total
		}
	}
	return sums
}

// plus adds a rate times a weight.
func (s sum) plus(r rate, weight aot.Operand) sum {
	if len(r.at) == 0 {
		return sum{s.total.Add(r.value.Mul(weight)), s.scratch}
	}
	return sum{s.total.AddAt(r.value.Mul(weight), ir.Map(r.at, func(i aot.Array) aot.Operand { return i })...), s.scratch}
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

// add integrates the rate that has the given place in each sample, over a step of length h.
func (s sum) add(param, h aot.Array, q quadrature, place int) addition {
	rates := ir.Map(q.samples, func(sample []rate) rate { return sample[place] })
	if len(rates[0].at) > 0 {
		return s.addByPlace(param, h, q, rates)
	}
	slopes := ir.Map(rates, func(r rate) aot.Array { return r.value })
	after := s.total.Add(combine(q.result, slopes).Mul(h))
	return addition{change{s.total, after, slopes[0], combine(q.miss, slopes).Mul(h)}, param, func(accepted aot.Array) sum {
		return sum{aot.Where(accepted, after, s.total), s.scratch}
	}}
}

// addByPlace is add for a table. It touches only the places that were read.
func (s sum) addByPlace(table, h aot.Array, q quadrature, rates []rate) addition {
	var counted []int // the samples that have any weight
	for i := range rates {
		if q.result[i] != 0 || q.miss[i] != 0 {
			counted = append(counted, i)
		}
	}
	joined := func(ofSample func(i int) aot.Array) aot.Array { return aot.Concat(0, ir.Map(counted, ofSample)...) }
	weighted := func(weights []float64) aot.Array {
		return joined(func(i int) aot.Array { return rates[i].value.Mul(weights[i]) }).Mul(h)
	}
	at := ir.Map(ir.Range(0, len(rates[0].at)), func(axis int) aot.Operand {
		return joined(func(i int) aot.Array { return rates[i].at[axis] })
	})
	gain, misses := weighted(q.result), s.scratch.AddAt(weighted(q.miss), at...)
	before := s.total.At(at...)
	// Each row's own gain stands in for the whole gain at its place. It only sets the scale of the tolerance.
	c := change{before, before.Add(gain), joined(func(int) aot.Array { return rates[0].value }), misses.At(at...)}
	return addition{c, table.At(at...), func(accepted aot.Array) sum {
		return sum{s.total.AddAt(aot.Where(accepted, gain, 0), at...), misses.Set(0, at...)}
	}}
}
