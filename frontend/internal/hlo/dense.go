package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// These are the factorisations that aotc has no kernel for in LAPACK's form. Each takes a column at a time, of a real or a complex matrix.

func (e emitter) row(a value, i *ir.Value) value {
	return a.each(func(v *ir.Value) *ir.Value { return e.Gather(v, i) })
}

func (e emitter) setRow(a, row value, i *ir.Value) value {
	return e.scatterParts(ir.NoFn, a, row, []*ir.Value{i})
}

// outer returns the product of each element of one vector with each of another.
func (e emitter) outer(x, y value) value {
	shape := ir.Shape{x.Shape[0], y.Shape[0]}
	return e.times(e.perRow(x, shape), e.perColumn(y, shape))
}

// pivotSize is what LAPACK chooses pivots by.
func (e emitter) pivotSize(x value) *ir.Value {
	if x = e.linear(ir.Abs, x); x.isComplex() {
		return e.Apply(ir.Add, x.Value, x.im)
	}
	return x.Value
}

// eliminate returns both triangles of an LU factorisation in one matrix, and the row that each was exchanged with.
func (e emitter) eliminate(a value) (packed value, swaps *ir.Value) {
	rows, columns, none := e.Iota(a.Shape[0]), e.Iota(a.Shape[1]), e.filled(a, 0)
	out := e.scan(forward(e.lesser(a.Shape[0], a.Shape[1])), []value{a}, nil, func(e emitter, j *ir.Value, carries, _ []value) []value {
		a := carries[0]
		sizes := e.Apply(ir.Select, e.Apply(ir.Le, j, rows), e.pivotSize(e.row(e.transposed(a), j)), e.scalar(a.Value, -1))
		best := e.argExtreme(ir.Max, sizes, rows, j, []int{0})[1].Value
		top := e.row(a, best)
		a = e.setRow(e.setRow(a, e.row(a, j), best), top, j)

		pivot, column, below := e.row(top, j), e.row(e.transposed(a), j), e.Apply(ir.Lt, j, rows)
		factors := e.choose(e.isZero(pivot), none, e.over(column, pivot))
		reduced := e.choose(e.Broadcast(e.Apply(ir.Lt, j, columns), a.Shape, []int{1}), e.linear(ir.Sub, a, e.outer(factors, top)), a)
		reduced = e.choose(e.Broadcast(e.Apply(ir.Eq, j, columns), a.Shape, []int{1}), e.perRow(factors, a.Shape), reduced)
		return []value{e.choose(e.Broadcast(below, a.Shape, []int{0}), reduced, a), plain(best)}
	})
	return out[0], out[1].Value
}

// gtsv solves a tridiagonal system by elimination with partial pivoting. Its operands are the three diagonals, each of the
// system's length, and the right-hand sides. It gives the first three back, as LAPACK overwrites them.
func (s site) gtsv([]ir.Shape) []value {
	diagonals, b := s.alike(s.args[:3]), s.args[3]
	n, none := diagonals[0].Shape[0], s.filled(b, 0)
	b = s.conformParts(b, b.Shape.With(0, n))
	last := s.DimValue(n.Sub(one))
	above := s.choose(s.Apply(ir.Eq, s.Iota(n), last), none, diagonals[2])

	// An equation has three coefficients, from the column that is being cleared, and a right-hand side. Those beyond the last are zeros.
	first := []value{s.row(diagonals[1], s.Int(0)), s.row(above, s.Int(0)), none, s.row(b, s.Int(0))}
	upper := s.scan(forward(n), first, nil, func(e emitter, i *ir.Value, pending, _ []value) []value {
		next := ir.Map([]value{diagonals[0], diagonals[1], above, b}, func(x value) value { return e.row(x, e.Apply(ir.Add, i, e.Int(1))) })
		swap := e.Apply(ir.Lt, e.pivotSize(pending[0]), e.pivotSize(next[0]))
		pivot := ir.Map(ir.Range(0, 4), func(k int) value { return e.choose(swap, next[k], pending[k]) })
		factor := e.over(e.choose(swap, pending[0], next[0]), pivot[0])
		rest := func(k int) value {
			return e.linear(ir.Sub, e.choose(swap, pending[k], next[k]), e.times(factor, pivot[k]))
		}
		return slices.Concat([]value{rest(1), rest(2), none, rest(3)}, pivot)
	})[4:]

	zeros := s.repeated([]value{none, none}, b.Shape[1:])
	x := s.scan(backward(n), zeros, upper, func(e emitter, _ *ir.Value, later, row []value) []value {
		x := e.over(e.linear(ir.Sub, row[3], e.linear(ir.Add, e.times(row[1], later[0]), e.times(row[2], later[1]))), row[0])
		return []value{x, later[0], x}
	})[2]
	return append(diagonals, x, s.status(s.Reduce(ir.Or, s.isZero(upper[0]), []int{0})))
}
