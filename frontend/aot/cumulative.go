package aot

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// CumSum returns the running sums along an axis. Those of F32 are kept in F64 on the way.
func (x Array) CumSum(axis int) Array {
	if x.need(ir.Numbers).DType() == F32 {
		return x.As(F64).CumSum(axis).As(F32)
	}
	return x.running(axis, 0, ir.Add)
}

// CumProd returns the running products along an axis.
func (x Array) CumProd(axis int) Array { return x.need(ir.Numbers).running(axis, 1, ir.Mul) }

func (x Array) running(axis int, start Operand, fn ir.Fn) Array {
	rows := x.moveAxis(axis, 0)
	_, all := Scan(x.g.Full(x.DType(), start, rows.Shape()[1:]...), rows, func(sofar, row Array) (Array, Array) {
		next := apply(fn, sofar, row)
		return next, next
	})
	return all.moveAxis(0, axis)
}

// CumMax returns the running maxima along an axis, which are NaN from the first NaN on. All the
// elements that are tied for one of them share its derivative evenly.
func (x Array) CumMax(axis int) Array { return x.runningExtreme(axis, ir.Max, Array.Gt) }

// CumMin is the counterpart of CumMax.
func (x Array) CumMin(axis int) Array { return x.runningExtreme(axis, ir.Min, Array.Lt) }

// runningExtreme has a rule of its own, since a chain of Maximums would give the last of any number of ties a half.
func (x Array) runningExtreme(axis int, fn ir.Fn, beats func(Array, Operand) Array) Array {
	t := x.need(ir.Numbers).typ().DType
	worst := x.g.wrap(x.g.builder().Const(ir.Type{DType: t}, fn.Identity(t)))
	extremes := func(rows Array) Array { return rows.running(0, worst, fn) }
	rows := x.moveAxis(axis, 0)
	if !t.IsFloat() {
		return extremes(rows).moveAxis(0, axis)
	}
	return CustomJVP(rows, extremes, func(rows, y, tangents Array) Array {
		type leaders struct{ value, count, sum Array } // the sum is of their tangents, and is kept in F64 as CumSum's is
		row := rows.Shape()[1:]
		zeros := x.g.Zeros(F64, row...)
		_, tied := Scan(leaders{worst.BroadcastTo(row...), zeros, zeros}, [2]Array{rows, tangents.As(F64)}, func(l leaders, next [2]Array) (leaders, [2]Array) {
			wins, loses := beats(next[0], l.value), beats(l.value, next[0])
			tally := func(sofar, term Array) Array { return Where(wins, term, Where(loses, sofar, sofar.Add(term))) }
			l = leaders{apply(fn, l.value, next[0]), tally(l.count, zeros.OnesLike()), tally(l.sum, next[1])}
			return l, [2]Array{l.sum, l.count}
		})
		return tied[0].Div(Where(y.IsNaN(), math.NaN(), tied[1])).As(y.DType())
	}).moveAxis(0, axis)
}

// CumLogSumExp returns log(CumSum(exp(x))) along an axis, without overflow or underflow. While every
// element is -Inf, so is the result, and its derivative is 0. From a +Inf on, it has the value and the
// slope of CumMax. F32 is computed in F64.
func (x Array) CumLogSumExp(axis int) Array {
	if x.need(ir.Floats).DType() == F32 {
		return x.As(F64).CumLogSumExp(axis).As(F32)
	}
	// Each sum is kept in units of its largest term. That term, which is 1, stays out of it, as it would
	// swamp small ones. The exponentials and logarithms are outside the loops, where they are vectorised.
	rows := x.moveAxis(axis, 0)
	fixed, zeros := StopGradient(rows), x.g.Zeros(F64, rows.Shape()[1:]...)
	_, before := Scan(zeros.Add(math.Inf(-1)), fixed, func(top, row Array) (Array, Array) { return Maximum(top, row), top })
	top, leads := Maximum(before, fixed), fixed.Gt(before)
	// A new largest term shrinks the others, which the old one now joins. Its own term is 0, but has a derivative.
	shrink := Where(leads, before.Sub(top).Exp(), 1)
	term := below(rows, top).Exp().Sub(leads.As(F64)).Add(Where(leads, shrink, 0))
	_, rest := Scan(zeros, [2]Array{shrink, term}, func(rest Array, step [2]Array) (Array, Array) {
		rest = rest.Mul(step[0]).Add(step[1])
		return rest, rest
	})
	return Where(top.Eq(math.Inf(-1)), top, rest.Log1p().Add(top)).moveAxis(0, axis)
}

// below is x-top, or 0 where they are the same infinity. Its derivative is x's.
func below(x, top Array) Array {
	return CustomJVP([2]Array{x, top},
		func(v [2]Array) Array { return Where(v[0].Eq(v[1]), 0, v[0].Sub(v[1])) },
		func(_ [2]Array, _ Array, dv [2]Array) Array { return dv[0] })
}
