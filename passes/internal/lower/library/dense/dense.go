// Package dense has the kernels of dense linear algebra.
//
// A factorisation is usually written recursively: do the first half, update the second half with a matrix product, and do
// that. Nearly all the work is then in large products. Kernels cannot recurse, so they go through the leaves in
// order, and [UpdateAfter] says which update the recursion would make after each.
//
// Each also has a plain form, with no blocks, for small matrices. That takes one matrix, or one in each lane of a vector.
package dense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An Update applies the rows or columns First..End, which are done, to the Count that follow them.
type Update struct{ First, End, Count code.Num }

// UpdateAfter returns the update that follows the leaf which ends at end, of n. The half that has just been
// finished is as long as the lowest set bit of end.
func UpdateAfter(end, n code.Num) Update {
	span := end.And(end.Neg())
	return Update{end.Sub(span), end, span.Min(n.Sub(end))}
}

// Span returns the number that are done.
func (u Update) Span() code.Num { return u.End.Sub(u.First) }

func lanesOf(x code.Num) int { return x.Writer().Lanes(x.DType().Bytes()) }

// ByPrecision returns a constant of x's type: the first for f32, and the second for f64.
func ByPrecision(x code.Num, single, double float64) code.Num {
	if x.DType() == ir.F32 {
		return x.Like(single)
	}
	return x.Like(double)
}

// Headroom returns an even power of two, or its square root, that brings a largest magnitude away from the
// ends of the range, and the inverse of that. They are most often 1. The numbers are those of package linalg.
func Headroom(top code.Num, power float64) (factor, inverse code.Num) {
	huge := top.Gt(ByPrecision(top, 0x1p104, 0x1p1000))
	tiny := top.Lt(ByPrecision(top, 0x1p-70, 0x1p-900)).And(top.Gt(top.Like(0)))
	raised := func(power float64) code.Num {
		grow := ByPrecision(top, math.Pow(0x1p80, power), math.Pow(0x1p200, power))
		return huge.Choose(top.Like(math.Pow(0x1p-24, power)), tiny.Choose(grow, top.Like(1)))
	}
	return raised(power), raised(-power)
}

// hasExtremeDiagonal reports whether an element of a's diagonal lacks headroom.
func hasExtremeDiagonal(a code.Matrix, n code.Num) code.Num {
	w := n.Writer()
	found := w.Var(w.Bool(false))
	w.For(w.Int(0), n, func(i code.Num) {
		factor, _ := Headroom(a.At(i, i).Abs(), 1)
		found.Set(found.Get().Or(factor.Ne(factor.Like(1))))
	})
	return found.Get()
}

// Rows in scratch memory are padded with zeros, so their loops need no masks.

// stripVectors is the most vectors of a row that a loop takes at once.
const stripVectors = 4

// takeRows returns scratch memory for padded rows. An odd number of vectors in each spreads a column over the cache.
func takeRows(b code.Batch, rows, length ir.Size) code.Matrix {
	lanes := b.Lanes(b.DType().Bytes())
	strip := ir.Int(stripVectors * lanes)
	pitch := length.CeilDiv(strip).Mul(strip).Add(ir.Int(lanes))
	return code.Rows(b.Take(b.DType(), rows.Mul(pitch)), b.Dim(pitch)).Loose()
}

// loadRows copies a matrix to padded rows, and clears the rest of the last vector of each.
func loadRows(to, from code.Matrix, rows, length code.Num) {
	w, lanes := rows.Writer(), lanesOf(to.Start)
	w.For(w.Int(0), rows, func(i code.Num) { to.Row(i).Set(length.RoundDown(lanes), to.Start.Like(0).Splat(lanes)) })
	code.Copy(to, from, rows, length)
}

// clearRows sets some padded rows to 0.
func clearRows(m code.Matrix, rows code.Num) { code.Fill(m.Start, rows.Mul(m.Down), m.Start.Like(0)) }

// setIdentity makes some padded rows the first of the identity.
func setIdentity(m code.Matrix, rows code.Num) {
	clearRows(m, rows)
	rows.Writer().For(rows.Like(0), rows, func(i code.Num) { m.Set(i, i, m.Start.Like(1)) })
}

// eachVector visits the vectors of a padded row that hold from..to, and gives the index of each lane too.
func eachVector(row, from, to code.Num, body func(v, index code.Num)) {
	w, lanes := row.Writer(), lanesOf(row)
	w.Steps(from.RoundDown(lanes), to, lanes, func(v code.Num) { body(v, w.Count(indexType(row), lanes).Add(v.As(indexType(row)))) })
}

// indexType is as wide as x, so that a vector of indices fits a register too. A square matrix cannot be too long for it.
func indexType(x code.Num) ir.DType {
	if x.DType() == ir.F32 {
		return ir.I32
	}
	return ir.I64
}

// vectorAt reads the vector of a padded row that starts at v.
func vectorAt(row, v code.Num) code.Num { return row.Move(v).Load(lanesOf(row)) }

// smallOrLarge emits a kernel that has a plain form and a blocked one. The plain one takes a batch of small
// items in lanes. It is given the operands, which are the first arrays, and then room for the results.
func smallOrLarge(b code.Batch, operands int, work ir.Size, small code.Num, plain func() func(code.Item), each func() func(code.Item)) {
	b.IfElse(b.FillsLanes().And(small), func() {
		b.InLanes(work, func() func(code.Group) {
			rooms := ir.Map(ir.Range(0, len(b.Arrays)), func(i int) code.Matrix { return b.Interleaved(i, tuning.LaneSide*tuning.LaneSide) })
			body := plain()
			return func(g code.Group) {
				for i, room := range rooms[:operands] {
					g.Read(i, room)
				}
				body(rooms)
				for i, room := range rooms[operands:] {
					g.Write(operands+i, room)
				}
			}
		})
	}, func() { b.Each(work, each) })
}

// takeVector returns scratch memory for one row of n elements, which are each a scalar or a vector.
func takeVector(b code.Batch, n ir.Size, lanes int) code.Matrix {
	if lanes > 1 {
		n = n.Min(ir.Int(tuning.LaneSide))
	}
	return code.Matrix{Start: b.Take(b.DType(), n.Mul(ir.Int(lanes))), Down: b.Int(0), Across: b.Int(lanes), Lanes: lanes}
}

func cube(n ir.Size) ir.Size { return n.Mul(n).Mul(n.Add(ir.Int(tuning.MoveCost))) }
