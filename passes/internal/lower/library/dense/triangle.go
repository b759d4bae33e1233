package dense

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/product"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Triangle is the part of a matrix that a solve reads.
type Triangle struct {
	Lower bool
	Unit  bool // the diagonal is taken as 1, and no scaling is done
}

// Solve is the kernel for [ir.SolveLower] and its kin.
func (t Triangle) Solve(b code.Batch) {
	rows, columns := b.Dims(1)[0], b.Dims(1)[1]
	n, r, lanes := b.Dim(rows), b.Dim(columns), b.Lanes(b.DType().Bytes())
	smallOrLarge(b, 2, rows.Mul(rows.Add(ir.Int(tuning.MoveCost))).Mul(columns.Add(ir.Int(1))), n.AtMost(tuning.LaneSide).And(r.AtMost(tuning.LaneSide)),
		func() func(code.Item) {
			scales := takeVector(b, rows, lanes)
			return func(item code.Item) { t.plain(item[0], item[1], item[2], scales, n, r) }
		}, func() func(code.Item) {
			scales := takeVector(b, rows.Max(columns.Add(ir.Int(lanes))), 1)
			return func(item code.Item) {
				plain := b.Var(n.AtMost(tuning.PlainSide).And(r.AtMost(tuning.PlainColumns)))
				b.If(plain.Get().Not(), func() {
					b.IfElse(r.Eq(r.Like(1)).And(n.AtMost(tuning.ColumnSide)),
						func() { plain.Set(t.column(item[0], item[1], item[2], n)) },
						func() { plain.Set(t.blocked(item[0], item[1], item[2], scales.Start, n, r)) })
				})
				b.If(plain.Get(), func() { t.plain(item[0], item[1], item[2], scales, n, r) })
			}
		})
}

// asLower turns an upper system into a lower one, by reversing its equations and unknowns.
func (t Triangle) asLower(n code.Num, a *code.Matrix, sides ...*code.Matrix) {
	if t.Lower {
		return
	}
	*a = a.Upended(n).T().Upended(n).T()
	for _, side := range sides {
		*side = side.Upended(n)
	}
}

// plain solves a x = b with headroom for each equation, and then for each column of b.
func (t Triangle) plain(a, b, x, scales code.Matrix, n, r code.Num) {
	w := n.Writer()
	t.asLower(n, &a, &b, &x)
	w.Serial("plain triangular solve", &a, &b, &x, &scales, &n, &r).For(code.Choice(t.Unit)).Body(func() {
		top := w.Int(0)
		if t.Unit {
			w.For(top, r, func(c code.Num) {
				w.For(top, n, func(i code.Num) { x.Set(i, c, lessKnown(b.At(i, c), a, x, i, c, a.Start.Like(1))) })
			})
			return
		}
		w.For(top, n, func(i code.Num) {
			scale, _ := Headroom(largest(i.Plus(1), a, func(k code.Num) code.Num { return a.At(i, k) }), 1)
			scales.Set(top, i, scale)
		})
		w.For(top, r, func(c code.Num) {
			side := func(i code.Num) code.Num { return b.At(i, c).Mul(scales.At(top, i)) }
			scale, inverse := Headroom(largest(n, a, side), 1)
			w.For(top, n, func(i code.Num) {
				rest, pivot := lessKnown(side(i).Mul(scale), a, x, i, c, scales.At(top, i)), a.At(i, i).Mul(scales.At(top, i))
				x.Set(i, c, Unknown(rest, pivot))
			})
			w.For(top, n, func(i code.Num) { x.Set(i, c, x.At(i, c).Mul(inverse)) })
		})
	})
}

// Unknown is rest/pivot, but an infinite pivot gives NaN, and not a plausible 0.
func Unknown(rest, pivot code.Num) code.Num { return rest.LessProduct(pivot, pivot.Like(0)).Div(pivot) }

// lessKnown takes from the right side of equation i, which has been scaled, the terms of the unknowns before it.
func lessKnown(side code.Num, a, x code.Matrix, i, column, scale code.Num) code.Num {
	sum := i.Writer().Var(side)
	i.Writer().For(i.Like(0), i, func(k code.Num) { sum.Set(sum.Get().LessProduct(a.At(i, k).Mul(scale), x.At(k, column))) }).Short()
	return sum.Get()
}

// largest returns the greatest magnitude of n elements like those of a matrix. It passes over a NaN.
func largest(n code.Num, like code.Matrix, element func(i code.Num) code.Num) code.Num {
	top := n.Writer().Var(like.Start.Like(0).Splat(like.Lanes))
	n.Writer().For(n.Like(0), n, func(i code.Num) { top.Set(Greater(element(i).Abs(), top.Get())) }).Short()
	return top.Get()
}

// Greater is a maximum that takes one instruction. It gives y if either is NaN.
func Greater(x, y code.Num) code.Num { return x.Gt(y).Choose(x, y) }

// blocked solves a x = b with headroom for the columns of b alone. It reports whether the equations
// turned out to need some too, which is too rare to be worth reading the matrix for beforehand.
func (t Triangle) blocked(a, b, x code.Matrix, tops, n, r code.Num) (again code.Num) {
	w := n.Writer()
	code.SharedCopy(x, b, n, r)
	if t.Unit {
		t.substitute(a, x, n, r)
		return w.Bool(false)
	}
	scaled := findTops(tops, x, n, r)
	w.If(scaled, func() { scaleColumns(x, tops, n, r, 1) })
	t.substitute(a, x, n, r)
	suspect := w.Var(hasExtremeDiagonal(a, n))
	w.If(hasNonFinite(x, n, r), func() {
		t.asLower(n, &a)
		w.For(w.Int(0), n, func(i code.Num) {
			scale, _ := Headroom(largest(i.Plus(1), a, func(k code.Num) code.Num { return a.At(i, k) }), 1)
			suspect.Set(suspect.Get().Or(scale.Ne(scale.Like(1))))
		})
	})
	w.If(scaled, func() { scaleColumns(x, tops, n, r, -1) })
	return suspect.Get()
}

// eachStrip visits each vector of a matrix's rows.
func eachStrip(x code.Matrix, n, r code.Num, body func(at, column code.Num, only code.Mask)) {
	w := n.Writer()
	w.For(w.Int(0), n, func(i code.Num) {
		w.Vectors(r, lanesOf(x.Start), func(j code.Num, only code.Mask) { body(x.Address(i, j), j, only) })
	})
}

// findTops writes the largest magnitude in each column of x, and reports whether any lacks headroom.
func findTops(tops code.Num, x code.Matrix, n, r code.Num) code.Num {
	w, lanes := n.Writer(), lanesOf(tops)
	w.Steps(w.Int(0), r, lanes, func(j code.Num) { tops.Set(j, tops.Like(0).Splat(lanes)) })
	eachStrip(x, n, r, func(at, j code.Num, only code.Mask) { tops.Set(j, Greater(only.Load(at).Abs(), vectorAt(tops, j))) })
	found := w.Var(w.Bool(false))
	w.Steps(w.Int(0), r, lanes, func(j code.Num) {
		scale, _ := Headroom(vectorAt(tops, j), 1)
		found.Set(found.Get().Or(scale.Ne(scale.Like(1)).Fold(ir.Or)))
	})
	return found.Get()
}

func scaleColumns(x code.Matrix, tops, n, r code.Num, power float64) {
	eachStrip(x, n, r, func(at, j code.Num, only code.Mask) {
		scale, _ := Headroom(vectorAt(tops, j), power)
		only.Store(at, only.Load(at).Mul(scale))
	})
}

func hasNonFinite(x code.Matrix, n, r code.Num) code.Num {
	zeros := n.Writer().Var(x.Start.Like(0).Splat(lanesOf(x.Start)))
	eachStrip(x, n, r, func(at, _ code.Num, only code.Mask) { zeros.AddProduct(only.Load(at), at.Like(0)) })
	return zeros.Get().IsNaN().Fold(ir.Or)
}

// substitute replaces x, which has n dense rows of r, by the solution of the system that it is the right side of.
func (t Triangle) substitute(a, x code.Matrix, n, r code.Num) {
	w := n.Writer()
	t.asLower(n, &a, &x)
	if x = x.Loose(); !a.Down.Is(1) { // only a transposed matrix has code of its own
		a = a.T().Loose().T()
	}
	w.Function("triangular solve", &a, &x, &n, &r).For(code.Choice(t.Unit)).Body(func() {
		strips := r.CeilOver(tuning.SolveStrip).Max(w.Int(1))
		width := r.CeilDiv(strips).RoundUp(stripVectors * lanesOf(x.Start))
		w.Tasks(strips, code.Work(n, n, r).Scaled(tuning.MultiplyCost/2), 1, func(from, to code.Num) {
			w.For(from, to, func(strip code.Num) {
				x, r := x.From(w.Int(0), strip.Mul(width)), r.Sub(strip.Mul(width)).Min(width)
				w.Blocks(n, tuning.LeafRows, func(i, height code.Num) {
					t.leaf(a.From(i, i), x.Below(i), height, r)
					u := UpdateAfter(i.Add(height), n)
					w.If(u.End.Lt(n), func() {
						product.Of(x.Below(u.End), a.From(u.End, u.First), x.Below(u.First), u.Count, u.Span(), r).Subtract()
					})
				})
			})
		})
	})
}

// leaf solves for a few rows, with a vector of each in the registers. If it has fewer than it could take, it does the last one again in vain.
func (t Triangle) leaf(a, x code.Matrix, height, r code.Num) {
	const side = tuning.LeafRows
	w, lanes := r.Writer(), lanesOf(x.Start)
	own := code.Rows(w.Stack(a.DType(), side*side), w.Int(side))
	rows := ir.Map(ir.Range(0, side), func(i int) code.Num { return w.Int(i).Min(height.Plus(-1)) })
	// A wide row multiplies by the reciprocal, since dividing it would take longer than all else.
	wide := r.AtLeast(lanes + 1).And(w.Bool(!t.Unit))
	w.For(w.Int(0), w.Int(side), func(i code.Num) {
		row := i.Min(height.Plus(-1))
		w.For(w.Int(0), i.Plus(1), func(k code.Num) { own.Set(i, k, a.At(row, k.Min(row))) }).Short()
		w.If(wide, func() { own.Set(i, i, a.Start.Like(1).Div(own.At(i, i))) })
	}).Short()
	solve := func(divide func(x, by code.Num) code.Num) {
		w.Steps(w.Int(0), r, lanes, func(j code.Num) {
			only := w.First(r.Sub(j), lanes)
			values := ir.Map(rows, func(i code.Num) code.Num { return only.Load(x.Address(i, j)) })
			for i := range values {
				for k, known := range values[:i] {
					values[i] = values[i].LessProduct(own.At(w.Int(i), w.Int(k)), known)
				}
				if !t.Unit {
					values[i] = divide(values[i], own.At(w.Int(i), w.Int(i)))
				}
			}
			for i, value := range slices.Backward(values) { // so the true last row is written last
				only.Store(x.Address(rows[i], j), value)
			}
		})
	}
	w.IfElse(wide, func() { solve(code.Num.Mul) }, func() { solve(code.Num.Div) })
}
