package dense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/product"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// LU is the kernel for [ir.LU]. It works in place: its operand is the memory of its first result.
func LU(b code.Batch) {
	size := b.Dims(0)[0]
	n := b.Dim(size)
	smallOrLarge(b, 1, cube(size), n.AtMost(tuning.LaneSide), func() func(code.Item) {
		return func(item code.Item) {
			elements := n.Mul(n).Times(item[0].Lanes)
			code.Copy(code.Rows(item[1].Start, elements), code.Rows(item[0].Start, elements), b.Int(1), elements)
			factors{item[1], item[2], item[3], n}.plain()
		}
	}, func() func(code.Item) {
		panel := takePanel(b, size)
		return func(item code.Item) {
			f := factors{item[1], item[2], item[3], n}
			b.IfElse(n.AtMost(tuning.PlainSide), f.plain, func() { f.blocked(panel) })
		}
	})
}

// factors are the results of an LU factorisation.
type factors struct {
	packed, order, sign code.Matrix
	n                   code.Num
}

// start sets the order to that of no exchanges.
func (f factors) start() {
	top := f.n.Like(0)
	f.n.Writer().For(top, f.n, func(i code.Num) { f.order.Set(top, i, i) })
	f.sign.Set(top, top, f.sign.Start.Like(1))
}

// magnitude ranks the candidates for a pivot. A NaN wins, so that it reaches the results.
func magnitude(x code.Num) code.Num { return x.IsNaN().Choose(x.Like(math.Inf(1)), x.Abs()) }

// Quotient is x/pivot, or 0 if the pivot is.
func Quotient(x, pivot code.Num) code.Num { return pivot.IsZero().Choose(x.Like(0), x.Div(pivot)) }

// plain lets each lane have its own pivots, so it exchanges rows by choosing between them.
func (f factors) plain() {
	w := f.n.Writer()
	w.Serial("plain LU", &f.packed, &f.order, &f.sign, &f.n).Body(func() {
		m, n, top := f.packed, f.n, w.Int(0)
		f.start()
		w.For(top, n, func(j code.Num) {
			largest, best := w.Var(magnitude(m.At(j, j))), w.Var(j.Splat(m.Lanes))
			w.For(j.Plus(1), n, func(i code.Num) {
				wins := magnitude(m.At(i, j)).Gt(largest.Get())
				largest.Set(wins.Choose(magnitude(m.At(i, j)), largest.Get()))
				best.Set(wins.Choose(i, best.Get()))
			}).Short()
			w.For(j.Plus(1), n, func(i code.Num) {
				chosen := best.Get().Eq(i)
				w.If(chosen.Fold(ir.Or), func() { f.exchangeWhere(chosen, i, j) })
			})
			w.For(j.Plus(1), n, func(i code.Num) {
				factor := Quotient(m.At(i, j), m.At(j, j))
				m.Set(i, j, factor)
				w.For(j.Plus(1), n, func(k code.Num) { m.Set(i, k, m.At(i, k).LessProduct(factor, m.At(j, k))) }).Short()
			})
		})
	})
}

// exchangeWhere exchanges two rows in the chosen lanes.
func (f factors) exchangeWhere(chosen, i, j code.Num) {
	top := i.Like(0)
	exchange := func(m code.Matrix, column code.Num) {
		x, y := m.At(i, column), m.At(j, column)
		m.Set(i, column, chosen.Choose(y, x))
		m.Set(j, column, chosen.Choose(x, y))
	}
	i.Writer().For(top, f.n, func(k code.Num) { exchange(f.packed, k) }).Short()
	exchange(f.order.T(), top)
	f.sign.Set(top, top, chosen.Choose(f.sign.At(top, top).Neg(), f.sign.At(top, top)))
}

func (f factors) blocked(panel code.Matrix) {
	w := f.n.Writer()
	w.Function("LU", &f.packed, &f.order, &f.sign, &f.n, &panel).Body(func() {
		m, n := f.packed, f.n
		f.start()
		w.Blocks(n, tuning.LeafColumns, func(j, width code.Num) {
			loadRows(panel, m.From(j, j).T(), width, n.Sub(j))
			w.For(w.Int(0), width, func(k code.Num) {
				best := largestBelow(panel.Row(k), k, n.Sub(j))
				w.If(best.Ne(k), func() {
					w.For(w.Int(0), width, func(column code.Num) {
						code.Swap(panel.Address(column, k), panel.Address(column, best), code.Mask{Lanes: 1})
					}).Short()
					f.exchange(j.Add(k), j.Add(best), width.Lt(n))
				})
				eliminate(panel, k, width, n.Sub(j))
			})
			code.Copy(m.From(j, j), panel.T(), n.Sub(j), width)
			u := UpdateAfter(j.Add(width), n)
			w.If(u.End.Lt(n), func() {
				right := m.From(u.First, u.End)
				Triangle{Lower: true, Unit: true}.substitute(m.From(u.First, u.First), right, u.Span(), u.Count)
				product.Of(m.From(u.End, u.End), m.From(u.End, u.First), right, n.Sub(u.End), u.Span(), u.Count).Subtract()
			})
		})
	})
}

// exchange exchanges two rows. Their elements matter only if the panel does not hold all the columns.
func (f factors) exchange(i, j, elements code.Num) {
	w, top := i.Writer(), i.Like(0)
	w.If(elements, func() {
		w.Vectors(f.n, lanesOf(f.packed.Start), func(k code.Num, only code.Mask) { code.Swap(f.packed.Address(i, k), f.packed.Address(j, k), only) })
	})
	code.Swap(f.order.Address(top, i), f.order.Address(top, j), code.Mask{Lanes: 1})
	f.sign.Set(top, top, f.sign.At(top, top).Neg())
}

// largestBelow returns the place of the first largest element of a panel's column, from the diagonal down.
func largestBelow(column, diagonal, length code.Num) code.Num {
	w, lanes, t := column.Writer(), lanesOf(column), indexType(column)
	// As integers, magnitudes are in the same order, and their maximum needs no test for NaN.
	largest, place := w.Var(w.Float(t, -1).Splat(lanes)), w.Var(w.Float(t, 0).Splat(lanes))
	eachVector(column, diagonal, length, func(v, index code.Num) {
		size := vectorAt(column, v).Abs().Bits(t)
		wins := size.Gt(largest.Get()).And(index.Ge(diagonal.As(t))).And(index.Lt(length.As(t)))
		largest.Set(wins.Choose(size, largest.Get()))
		place.Set(wins.Choose(index, place.Get()))
	})
	return largest.Get().Eq(largest.Get().Fold(ir.Max)).Choose(place.Get(), length.As(t)).Fold(ir.Min).As(ir.I64)
}

// eliminate divides column k of a panel by its pivot, and takes it from the later columns.
func eliminate(panel code.Matrix, k, width, length code.Num) {
	w, column, pivot := k.Writer(), panel.Row(k), panel.At(k, k)
	pivotRow := w.Stack(panel.DType(), tuning.LeafColumns)
	w.For(k.Plus(1), width, func(j code.Num) { pivotRow.Set(j, panel.At(j, k)) }).Short()
	eachVector(column, k.Plus(1), length, func(v, index code.Num) {
		below := index.Gt(k.As(index.DType()))
		factors := Quotient(vectorAt(column, v), pivot)
		column.Set(v, below.Choose(factors, vectorAt(column, v)))
		w.For(k.Plus(1), width, func(j code.Num) {
			old := vectorAt(panel.Row(j), v)
			panel.Row(j).Set(v, below.Choose(old.LessProduct(factors, pivotRow.At(j)), old))
		}).Short()
	})
}
