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
	top     code.Num // the largest magnitude
	scale   code.Num // a power of two
	squares code.Num // the sum of the squares of the elements times that
}

// measure also leaves room for another element, of the given magnitude, to be scaled and squared.
func (s share) measure(a sheet, column, from, to, other, where code.Num) measure {
	tops := s.Var(other.Like(0).Splat(s.Warp))
	s.overlap(from, to, func(i, inside code.Num) finish {
		x := a.at(i, column, inside.And(where))
		return func() { tops.Set(tops.Get().Max(x.Abs())) }
	})
	top := s.fold(ir.Max, tops.Get())[0]
	scale := dense.RangeFactor(top.Max(other))
	return measure{top, scale, s.sum(a.dtype(), from, to, func(i, inside code.Num) term {
		x := a.at(i, column, inside.And(where)).Mul(scale)
		return term{x, x}
	})}
}

// length returns that of a column of m rows.
func (s share) length(a sheet, column, m, where code.Num) code.Num {
	size := s.measure(a, column, s.Int(0), m, a.start.Like(0), where)
	return size.squares.Sqrt().Div(size.scale)
}

// triangularise clears the first n columns of m rows below the diagonal, and reflects the rest of all with them.
func (t team) triangularise(a sheet, m, n, all code.Num) {
	t.For(t.Int(0), n, func(j code.Num) {
		t.makeReflection(a, j, m)
		t.reflect(a, j, m, all, sheet.at)
	})
}

// makeReflection replaces column j, from the diagonal down, by its image and its reflection. The signs are LAPACK's.
func (t team) makeReflection(a sheet, j, m code.Num) {
	always := t.Bool(true)
	head := a.at(j, j, always)
	tail := t.ownLanes().measure(a, j, j.Plus(1), m, head.Abs(), always)
	first, needed := head.Mul(tail.scale), tail.top.IsZero().Not()
	length := first.MulAdd(first, tail.squares).Sqrt()
	away := first.Lt(first.Like(0)).Choose(length.Neg(), length)
	lead := first.Add(away)
	tau, shrink, image := orZero(needed, lead.Div(away)), orZero(needed, lead.Like(1).Div(lead)), needed.Choose(away.Neg().Div(tail.scale), head)
	t.sync()
	t.all().each(j, m.Plus(1), func(i, inside code.Num) {
		x := a.at(i, j, i.Lt(m)).Mul(tail.scale).Mul(shrink)
		a.set(i, j, i.Eq(j).Choose(image, i.Eq(m).Choose(tau, x)), inside)
	})
	t.sync()
}

// reflect applies reflection j to the columns after it, up to end. It reads their elements in row j with head.
func (t team) reflect(a sheet, j, m, end code.Num, head func(a sheet, i, j, inside code.Num) code.Num) {
	after, tau := j.Plus(1), a.at(m, j, t.Bool(true))
	down, across := t.split(end.Sub(after))
	across.each(after, end, func(column, wanted code.Num) {
		first := head(a, j, column, wanted)
		along := tau.Mul(first.Add(down.sum(a.dtype(), after, m, func(i, inside code.Num) term {
			return term{a.at(i, j, inside.And(wanted)), a.at(i, column, inside.And(wanted))}
		})))
		a.set(j, column, first.Sub(along), wanted.And(down.place.IsZero()))
		down.overlap(after, m, func(i, inside code.Num) finish {
			inside = inside.And(wanted)
			x := a.at(i, column, inside).LessProduct(along, a.at(i, j, inside))
			return func() { a.set(i, column, x, inside) }
		})
	})
	t.sync()
}

// formQ replaces n reflections, and the triangle above them, by the first n columns of their product.
func (t team) formQ(a sheet, m, n code.Num) {
	zero := a.start.Like(0)
	t.Down(t.Int(0), n, func(j code.Num) {
		t.reflect(a, j, m, n, func(sheet, code.Num, code.Num, code.Num) code.Num { return zero })
		tau := a.at(m, j, t.Bool(true))
		t.all().each(j, m, func(i, inside code.Num) {
			a.set(i, j, i.Eq(j).Choose(tau.Like(1).Sub(tau), zero.LessProduct(tau, a.at(i, j, inside))), inside)
		})
		t.sync()
	})
}
