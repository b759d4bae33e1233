package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Each output starts a fast transient in the adjoint of a stiff equation, which takes about 20 steps to follow. So where there are many
// outputs and few inputs, as in a fit, reverse mode finds the outputs' derivatives by each input, and multiplies afterwards.

const (
	// fewInputs is as many solves as one vector has lanes for.
	fewInputs = 8
	// manyOutputs is where the two ways take about as long, for three inputs.
	manyOutputs = 16
)

// mayUseSensitivities reports whether that way is still open, by what is known at build time.
func (s solver) mayUseSensitivities(m model, start aot.Array) bool {
	outputs, static := s.times.Dim(0).Static()
	return s.implicit() && isTiny(start) && !m.reverseOnly() && (!static || outputs >= manyOutputs)
}

// bySensitivities returns the cotangents of x, given dy for the outputs of solve. It leaves them to
// the adjoint unless they are few, and come out finite: a tangent of 0 makes a NaN of an infinite slope.
func bySensitivities(x, wanted []aot.Array, dy aot.Array, solve func(x []aot.Array) aot.Array, adjoint func() []aot.Array) []aot.Array {
	g := dy.Graph()
	// The elements that are wanted are numbered from 0.
	count, numbers := g.Zeros(aot.I64), make([]aot.Array, len(x))
	for i, leaf := range x {
		size := leaf.Reshape(-1).Dim(0)
		numbers[i] = g.Iota(aot.I64, size).Add(count).Reshape(leaf.Shape()...)
		count = count.Add(aot.Where(wanted[i], g.Full(aot.I64, size), 0))
	}
	cotangentOf := func(number aot.Array) aot.Array {
		tangents := ir.Map(ir.Range(0, len(x)), func(i int) aot.Array { return numbers[i].Eq(number).As(x[i].DType()) })
		_, slopes := aot.JVP(x, tangents, func(moved []aot.Array) aot.Array { return solve(onlyWanted(wanted, moved, x)) })
		// A row at a time, all its arrays are small enough for one lane.
		sum, _ := aot.Scan(g.Zeros(dy.DType()), [2]aot.Array{dy, slopes}, func(sum aot.Array, row [2]aot.Array) (aot.Array, aot.None) {
			return sum.Add(along(row[0], row[1])), aot.None{}
		})
		return sum
	}
	suits := count.Le(fewInputs).And(g.Full(aot.I64, dy.Dim(0)).Ge(manyOutputs))
	found := aot.Cond(suits, func() aot.Array {
		return aot.Vmap(g.Iota(aot.I64, fewInputs), func(number aot.Array) aot.Array {
			return aot.Cond(number.Lt(count), func() aot.Array { return cotangentOf(number) }, func() aot.Array { return g.Zeros(dy.DType()) })
		})
	}, func() aot.Array { return g.Full(dy.DType(), math.NaN(), fewInputs) })

	notFinite := func(d ...aot.Array) aot.Array { return common.Finite(d[0]).Not().As(dy.DType()) }
	return aot.Cond(notFinite(found).Add(adaptive.Worst(notFinite, found)).Ne(0), adjoint, func() []aot.Array {
		return ir.Map(ir.Range(0, len(x)), func(i int) aot.Array {
			return aot.Where(wanted[i], found.At(aot.Minimum(numbers[i], fewInputs-1)), 0).As(x[i].DType())
		})
	})
}
