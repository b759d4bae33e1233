package gpudense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Cholesky is the kernel for [ir.Cholesky].
func Cholesky(b code.Batch) {
	n := b.Dim(b.Dims(0)[0])
	smallOrLarge(b,
		func(item code.Item) {
			inTask(b.DType(), []array{{&item[0], &item[1], n, n}}, func(c crew, at []workplace) { c.wholeWarp().cholesky(at[0].to, at[0].from, n) })
		},
		func() {
			l, a := b.StackOf(1), b.StackOf(0)
			b.IfElse(n.AtMost(tuning.TeamMatrix), func() { choleskyInTeams(l, a, n) }, func() { choleskyInSheets(l, a, n, b.Bool(false)) })
		},
		func() { blockedCholesky(b.StackOf(1), b.StackOf(0), n) })
}

// cholesky sets l, which may be a, to the factor of a's symmetric part, with headroom for each row and column.
func (t team) cholesky(l, a grid, n code.Num) {
	zero := a.start.Like(0)
	t.For(t.Int(0), n, func(j code.Num) {
		own, inverse := dense.Headroom(a.at(j, j), 0.5)
		root := t.LaneVar(zero)
		t.rounds(j, n, func(first, i, mine code.Num) {
			other, _ := dense.Headroom(a.at(i, i), 0.5)
			given := scaledMean(a.at(i, j), a.at(j, i), own.Mul(other))
			rest := t.lessProducts(given, t.Int(0), j, func(k code.Num) (_, _ code.Num) { return l.at(i, k), l.at(j, k) })
			t.If(first.Eq(j), func() { root.Set(dense.PositiveRoot(t.of(t.Int(0), rest))) })
			l.set(j, i, zero, mine)
			l.set(i, j, i.Eq(j).Choose(root.Get(), rest.Div(root.Get())), mine)
		})
		t.If(own.Ne(own.Like(1)).Fold(ir.Or), func() { // no later column needs this row
			t.each(t.Int(0), j.Plus(1), func(k, mine code.Num) { l.set(j, k, l.at(j, k).Mul(inverse), mine) })
		})
	})
}

func scaledMean(x, y, scale code.Num) code.Num { return x.Mul(scale).Add(y.Mul(scale)).Scaled(0.5) }

func choleskyInTeams(l, a code.Stack, n code.Num) {
	items := l.Items
	code.Loosen(&items, &n)
	pitch := n.Odd()
	size := n.Mul(pitch).Odd()
	most := place{itemsInRoom(items, size, tuning.FactorWarps), n, n}
	from, to := boxOf(a, most), boxOf(l, most)
	launchParts(place{items, n, n}, most, tuning.FactorWarps, func(c crew, p part) {
		room := c.Shared(l.DType(), tuning.GPURoom)
		square := layout(func(item code.Num) grid { return rectangleAt(room, item.Mul(size), pitch) })
		c.load(from, p, square.put)
		c.Barrier()
		c.teams(p.size.item, func(t team, item code.Num) { t.cholesky(square(item), square(item), n) })
		c.Barrier()
		c.store(to, p, square.get)
	})
}

// choleskyInSheets gives each matrix a block. If a is prepared, its lower triangle is taken as it is.
func choleskyInSheets(l, a code.Stack, n, prepared code.Num) {
	w, t, items := n.Writer(), l.DType(), l.Items
	code.Loosen(&items, &n, &prepared)
	most := place{w.Int(1), n, n}
	from, to := boxOf(a, most), boxOf(l, most)
	launchParts(place{items, n, n}, most, sheetWarps, func(c crew, p part) {
		square, vectors := rectangleAt(c.Shared(t, leaf*(leaf+1)), c.Int(0), c.Int(leaf+1)), rectangleAt(c.Shared(t, 3*leaf), c.Int(0), c.Int(leaf))
		scales, inverses, roots := c.Int(0), c.Int(1), c.Int(2)
		c.load(from, p, only(square).put)
		c.eachOfDiagonal(square, n, func(i, x, mine code.Num) {
			scale, inverse := dense.Headroom(prepared.Choose(x.Like(1), x), 0.5)
			vectors.set(scales, i, scale, mine)
			vectors.set(inverses, i, inverse, mine)
		})
		s := c.sheet(t, n)
		s.eachLower(0, func(c cell, _, _ int) {
			lower := square.at(c.i, c.j)
			c.Set(prepared.Choose(lower, scaledMean(lower, square.at(c.j, c.i), vectors.at(scales, c.i).Mul(vectors.at(scales, c.j)))))
		})
		c.Barrier()
		s.eliminate(square)
		c.eachOfDiagonal(square, n, func(i, pivot, mine code.Num) { vectors.set(roots, i, dense.PositiveRoot(pivot), mine) })
		c.store(to, p, func(at spot) code.Num {
			at = at.ifLower()
			root := at.inside.Choose(vectors.atOrZero(roots, at.column, at.inside), l.Start.Like(1))
			scaled := at.row.Eq(at.column).Choose(root, only(square).get(at).Div(root))
			return scaled.Mul(vectors.atOrZero(inverses, at.row, at.inside))
		})
	})
}

// eliminate writes the columns of Cholesky's factor, each times its diagonal element. So no step waits for a square root.
func (s sheet) eliminate(to grid) {
	s.steps(false, func(band int, j code.Num) {
		for rowBand := band; rowBand < bands; rowBand++ {
			row := s.rows[rowBand]
			to.set(row.index, j, s.cells[rowBand][band].Get(), row.inside.And(s.columns[band].is(j)))
		}
		s.Barrier()
		pivot := to.at(j, j)
		by := reciprocalOf(dense.IsPositive(pivot).Choose(pivot, pivot.Like(math.NaN())))
		factors := ir.Map(s.rows[band:], func(row line) code.Num { return by.divide(to.at(row.index, j)) })
		others := ir.Map(s.columns[band:], func(column line) code.Num { return to.at(column.index, j) })
		s.eachLower(band, func(c cell, row, column int) { c.Set(c.Get().LessProduct(factors[row-band], others[column-band])) })
	})
}

func blockedCholesky(l, a code.Stack, n code.Num) {
	w := n.Writer()
	withStack(l, l.DType(), w.Int(1), n, func(scales code.Stack) {
		mapOf(scales.T(), n, w.Int(1), a.Diagonal().T()).launch(func(_ spot, diagonal []code.Num) code.Num {
			scale, _ := dense.Headroom(diagonal[0], 0.5)
			return scale
		})
		scales = scales.Loose()
		mapOf(l, n, n, a, a.T()).launch(func(s spot, pair []code.Num) code.Num {
			mean := scaledMean(pair[0], pair[1], entry(scales, s, s.row).Mul(entry(scales, s, s.column)))
			return s.column.Le(s.row).Choose(mean, mean.Like(0))
		})
		w.Blocks(n, leaf, func(j, width code.Num) {
			corner, end := l.From(j, j), j.Add(width)
			choleskyInSheets(corner, corner, width, w.Bool(true))
			w.If(end.Lt(n), func() {
				Triangle{Lower: true}.substitute(corner, l.From(end, j).T(), width, n.Sub(end))
				subtractLower(updateAfter(l, j, n, n), l, l, l, n)
			})
		})
		unscaled := mapOf(l, n, n, l)
		unscaled.lower = true
		unscaled.launch(func(s spot, x []code.Num) code.Num { return x[0].Div(entry(scales, s, s.row)) })
	})
}

// subtractLower takes the product of x's columns that are done with the transpose of y's from the next columns of to.
func subtractLower(u dense.Update, to, x, y code.Stack, n code.Num) {
	gpuproduct.Of(to.From(u.End, u.End), x.From(u.End, u.First), y.From(u.End, u.First).T(), n.Sub(u.End), u.Span(), u.Count).Lower().Subtract()
}
