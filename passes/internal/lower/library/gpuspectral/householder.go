package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
)

// A Householder reflection is I - τvvᵀ, where v starts with a 1. They are kept as LAPACK keeps them: the rest of each v is below the
// diagonal, in the column that it has cleared. The τs are one more row. A column that is clear already has a τ of 0.

// A measure is the size of part of a column.
type measure struct {
	empty   code.Num // it is all zeros
	scale   code.Num // a power of two, and most often 1
	squares code.Num // the sum of the squares of the elements times that
}

// measure also leaves room for another element, of the given magnitude, to be scaled and squared.
func (s share) measure(a grid, column, from, to, other, wanted code.Num) measure {
	columns, zeros := []code.Num{column}, other.Like(0).Splat(s.Warp)
	sum := func(scaled func(x code.Num) code.Num) code.Num {
		return s.sums(a, from, to, wanted, columns, 1, func(r row) []term { return []term{{scaled(r.x[0]), scaled(r.x[0])}} })[0]
	}
	plain, far := sum(func(x code.Num) code.Num { return x }), dense.ByPrecision(other, 0x1p80, 0x1p800)
	safe := plain.Gt(far.Like(1).Div(far)).And(other.MulAdd(other, plain).Lt(far))
	empty, scale, squares := s.Var(safe.Not()), s.Var(zeros.Plus(1)), s.Var(plain)
	s.If(safe.Not().And(wanted).Fold(ir.Or).And(from.Lt(to)), func() {
		tops := s.Var(zeros)
		s.walk(a, from, to, wanted, columns, func(r row) { tops.Set(tops.Get().Max(r.x[0].Abs())) })
		top := s.fold(code.Num.Max, tops.Get())[0]
		factor := safe.Choose(top.Like(1), dense.RangeFactor(top.Max(other)))
		empty.Set(top.IsZero())
		scale.Set(factor)
		squares.Set(sum(factor.Mul))
	})
	return measure{empty.Get(), scale.Get(), squares.Get()}
}

// length returns that of a column of m rows.
func (s share) length(a grid, column, m, where code.Num) code.Num {
	size := s.measure(a, column, s.Int(0), m, a.start.Like(0), where)
	return size.squares.Sqrt().Div(size.scale)
}

// triangularise clears the first n columns of m rows below the diagonal, and reflects the rest of all with them.
func (t team) triangularise(a grid, m, n, all code.Num) {
	t.For(t.Int(0), n, func(j code.Num) {
		t.makeReflection(a, j, m)
		t.reflect(a, j, m, all, grid.at)
	})
}

// makeReflection replaces column j, from the diagonal down, by its image and its reflection. The signs are LAPACK's. One warp is enough.
func (t team) makeReflection(a grid, j, m code.Num) {
	t.If(t.leads(), func() {
		always, lanes := t.Bool(true), t.ownLanes()
		head := a.at(j, j, always)
		tail := lanes.measure(a, j, j.Plus(1), m, head.Abs(), always)
		// A column that is clear already is kept away from 0/0, for which a GPU's division is slow.
		first, needed := tail.empty.Choose(head.Like(1), head.Mul(tail.scale)), tail.empty.Not()
		length := first.MulAdd(first, tail.squares).Sqrt()
		away := first.Lt(first.Like(0)).Choose(length.Neg(), length)
		lead := first.Add(away)
		shrink := lead.Like(1).Div(lead)
		a.set(j, j, away.Neg().Div(tail.scale), needed.And(lanes.place.IsZero()))
		a.set(m, j, orZero(needed, lead.Div(away)), lanes.place.IsZero())
		lanes.walk(a, j.Plus(1), m, always, []code.Num{j}, func(r row) { r.set(0, r.x[0].Mul(tail.scale).Mul(shrink), always) })
	})
	t.sync()
}

// reflect applies reflection j to the columns after it, up to end. It reads their elements in row j with head.
func (t team) reflect(a grid, j, m, end code.Num, head func(a grid, i, j, inside code.Num) code.Num) {
	after, always := j.Plus(1), t.Bool(true)
	down, across := t.split(end.Sub(after))
	across.each(after, end, func(column, wanted code.Num) {
		column = wanted.Choose(column, j) // which spare lanes may read, since none writes it
		first := head(a, j, column, always)
		along := a.at(m, j, always).Mul(first.Add(down.dot(a, after, m, always, j, column)))
		a.set(j, column, first.Sub(along), wanted.And(down.place.IsZero()))
		down.walk(a, after, m, always, []code.Num{j, column}, func(r row) { r.set(1, r.x[1].LessProduct(along, r.x[0]), wanted) })
	})
	t.sync()
}

// formQ replaces n reflections, and the triangle above them, by the first n columns of their product.
func (t team) formQ(a grid, m, n code.Num) {
	zero := a.start.Like(0)
	t.Down(t.Int(0), n, func(j code.Num) {
		t.reflect(a, j, m, n, func(grid, code.Num, code.Num, code.Num) code.Num { return zero })
		tau := a.at(m, j, t.Bool(true))
		t.all().each(j, m, func(i, inside code.Num) {
			a.set(i, j, i.Eq(j).Choose(tau.Like(1).Sub(tau), zero.LessProduct(tau, a.at(i, j, inside))), inside)
		})
		t.sync()
	})
}
