package gpudense

import (
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// CholeskyTangent is the kernel for [ir.CholeskyTangent].
func CholeskyTangent(b code.Batch) {
	tangent.kernel(b, func(l, change code.Stack, n code.Num) {
		b.Blocks(n, leaf, func(j, width code.Num) {
			corner, end := change.From(j, j), j.Add(width)
			tangent.inSheets(corner, l.From(j, j), corner, width)
			b.If(end.Lt(n), func() {
				below, u := change.From(end, j), updateAfter(l, j, n, n)
				gpuproduct.Of(below, l.From(end, j), corner.T(), n.Sub(end), width, width).Subtract()
				Triangle{Lower: true}.substitute(l.From(j, j), below.T(), width, n.Sub(end))
				subtractLower(u, change, change, l, n)
				subtractLower(u, change, l, change, n)
			})
		})
	})
}

// CholeskyCotangent is the kernel for [ir.CholeskyCotangent]. It has the transpose of each of the tangent's steps, in the reverse order.
// Its sums are long whichever way the updates go, so they go the way that has the least traffic.
func CholeskyCotangent(b code.Batch) {
	cotangent.kernel(b, func(l, change code.Stack, n code.Num) {
		b.BlocksDown(n, leaf, func(j, width code.Num) {
			corner, end := change.From(j, j), j.Add(width)
			b.If(end.Lt(n), func() {
				below, rows, u := change.From(end, j), n.Sub(end), dense.UpdateAfter(end, n)
				updated, done := change.From(end, end), change.From(end, u.First)
				gpuproduct.Of(done, updated, l.From(end, u.First), rows, u.Count, u.Span()).Subtract()
				gpuproduct.Of(done, updated.T(), l.From(end, u.First), u.Count, rows, u.Span()).Subtract()
				Triangle{}.substitute(l.From(j, j).T(), below.T(), width, rows)
				gpuproduct.Of(corner, below.T(), l.From(end, j), width, rows, width).Subtract()
			})
			cotangent.inSheets(corner, l.From(j, j), corner, width)
		})
	})
}

// A slope turns a change of the matrix into one of the factor l, or the other way, in place. It uses only the lower triangles.
type slope struct {
	byTeam  func(t team, l, change grid, n code.Num)
	bySheet func(s sheet, l unitFactor, change grid)
}

var (
	tangent   = slope{team.tangent, sheet.tangent}
	cotangent = slope{team.cotangent, sheet.cotangent}
)

// kernel emits a slope's forms. The blocked one starts with the given change, and zeros above its diagonal.
func (f slope) kernel(b code.Batch, blocked func(l, change code.Stack, n code.Num)) {
	n := b.Dim(b.Dims(0)[0])
	smallOrLarge(b,
		func(item code.Item) {
			inTask(b.DType(), []array{{&item[0], nil, n, n}, {&item[1], &item[2], n, n}}, func(c crew, at []workplace) {
				t, given, change := c.wholeWarp(), at[1].from, at[1].to
				t.For(t.Int(0), n, func(i code.Num) {
					t.each(t.Int(0), n, func(j, mine code.Num) { change.set(i, j, given.atOrZero(i, j, mine.And(j.Le(i))), mine) })
				})
				f.byTeam(t, at[0].from, change, n)
			})
		},
		func() {
			l, given, result := b.StackOf(0), b.StackOf(1), b.StackOf(2)
			b.IfElse(n.AtMost(tuning.TeamMatrix), func() { f.inTeams(result, l, given, n) }, func() { f.inSheets(result, l, given, n) })
		},
		func() {
			mapOf(b.StackOf(2), n, n, b.StackOf(1)).launch(func(s spot, x []code.Num) code.Num { return s.column.Le(s.row).Choose(x[0], x[0].Like(0)) })
			blocked(b.StackOf(0), b.StackOf(2), n)
		})
}

func (f slope) inTeams(result, l, given code.Stack, n code.Num) {
	items := l.Items
	code.Loosen(&items, &n)
	half := triangular(n)
	size := half.Times(2).Odd()
	most := place{itemsInRoom(items, size, tuning.FactorWarps), n, n}
	factors, from, to := boxOf(l, most), boxOf(given, most), boxOf(result, most)
	launchParts(place{items, n, n}, most, tuning.FactorWarps, func(c crew, p part) {
		room := c.Shared(l.DType(), tuning.GPURoom)
		factor := layout(func(item code.Num) grid { return triangleAt(room, item.Mul(size)) })
		change := layout(func(item code.Num) grid { return triangleAt(room, item.Mul(size).Add(half)) })
		c.load(factors, p, factor.putLower)
		c.load(from, p, change.putLower)
		c.Barrier()
		c.teams(p.size.item, func(t team, item code.Num) { f.byTeam(t, factor(item), change(item), n) })
		c.Barrier()
		c.store(to, p, change.getLower)
	})
}

// tangent follows the factorisation, a column at a time.
func (t team) tangent(l, change grid, n code.Num) {
	t.For(t.Int(0), n, func(j code.Num) {
		root := l.at(j, j)
		rise := t.LaneVar(root)
		t.rounds(j, n, func(first, i, mine code.Num) {
			rest := t.lessProducts(change.at(i, j), t.Int(0), j, func(k code.Num) (_, _ code.Num) { return change.at(i, k), l.at(j, k) })
			rest = t.lessProducts(rest, t.Int(0), j, func(k code.Num) (_, _ code.Num) { return l.at(i, k), change.at(j, k) })
			t.If(first.Eq(j), func() { rise.Set(t.of(t.Int(0), rest).Div(root.Times(2))) })
			change.set(i, j, i.Eq(j).Choose(rise.Get(), rest.LessProduct(rise.Get(), l.at(i, j)).Div(root)), mine)
		})
	})
}

// cotangent follows it backward. Each column loses the product of l's with the later columns plus their transpose.
func (t team) cotangent(l, change grid, n code.Num) {
	t.Down(t.Int(0), n, func(j code.Num) {
		root, next := l.at(j, j), j.Plus(1)
		t.each(next, n, func(i, mine code.Num) {
			rest := t.lessProducts(change.at(i, j), next, n, func(k code.Num) (_, _ code.Num) { return change.at(i.Max(k), i.Min(k)), l.at(k, j) })
			change.set(i, j, rest.LessProduct(change.at(i, i), l.at(i, j)).Div(root), mine)
		})
		rest := t.lessProducts(change.at(j, j), next, n, func(i code.Num) (_, _ code.Num) { return change.at(i, j), l.at(i, j) })
		change.set(j, j, rest.Div(root.Times(2)), t.leads())
	})
}

// inSheets gives each matrix a block. The result may be in place of what is given.
func (f slope) inSheets(result, l, given code.Stack, n code.Num) {
	w, t, items := n.Writer(), l.DType(), l.Items
	code.Loosen(&items, &n)
	most := place{w.Int(1), n, n}
	factors, from, to := boxOf(l, most), boxOf(given, most), boxOf(result, most)
	launchParts(place{items, n, n}, most, sheetWarps, func(c crew, p part) {
		triangle := func() grid { return triangleAt(c.Shared(t, leaf*(leaf+1)/2), c.Int(0)) }
		factor, change := unitFactor{triangle(), c.Shared(t, leaf), rectangleAt(c.Shared(t, 2*leaf), c.Int(0), c.Int(leaf))}, triangle()
		c.load(factors, p, only(factor.l).putLower)
		c.load(from, p, only(change).putLower)
		c.eachOfDiagonal(factor.l, n, func(i, root, mine code.Num) { factor.inverses.Scatter(i, root.Like(1).Div(root), mine) })
		f.bySheet(c.sheet(t, n), factor, change)
		c.store(to, p, only(change).getLower)
	})
}

// A unitFactor is m, which is l with each column divided by its diagonal element. A sheet follows the
// definitions, with m for l. Each value then has the size of the change or of the result, so none leaves the range on the way.
type unitFactor struct {
	l        grid
	inverses code.Num // of the diagonal
	shared   grid     // for [sheet.substitute]
}

func (m unitFactor) atOrZero(i, j, wanted code.Num) code.Num {
	return m.l.atOrZero(i, j, wanted).Mul(m.inverse(j))
}

func (m unitFactor) inverse(j code.Num) code.Num { return m.inverses.Gather(j, j.Writer().Bool(true)) }

// half returns a cell of the lower triangle, with the diagonal halved, and each column divided by l's diagonal element.
func (m unitFactor) half(c cell) code.Num {
	x := c.Get().Mul(m.inverse(c.j))
	return c.j.Lt(c.i).Choose(x, c.j.Eq(c.i).Choose(x.Scaled(0.5), x.Like(0)))
}

// tangent is m times the half of m⁻¹ change m⁻ᵀ.
func (s sheet) tangent(m unitFactor, change grid) {
	for row := range bands {
		for column := range bands {
			c := s.cell(row, column)
			c.Set(change.at(c.i.Max(c.j), c.i.Min(c.j)))
		}
	}
	s.substitute(false, m.shared, m.atOrZero)
	s.transposed().substitute(false, m.shared, m.atOrZero)
	s.writeLower(change, m.half)
	s.multiply(func(i, k code.Num) code.Num { return m.atOrZero(i, k, k.Le(i)) }, func(k, j code.Num) code.Num { return change.atOrZero(k, j, j.Le(k)) })
	s.writeLower(change, cell.Get)
}

// cotangent is the transpose of that.
func (s sheet) cotangent(m unitFactor, change grid) {
	transposed := func(i, j, wanted code.Num) code.Num { return m.atOrZero(j, i, wanted) }
	s.multiply(func(i, k code.Num) code.Num { return transposed(i, k, i.Le(k)) }, func(k, j code.Num) code.Num { return change.atOrZero(k, j, j.Le(k)) })
	s.eachLower(0, func(c cell, _, _ int) { c.Set(m.half(c)) })
	s.substitute(true, m.shared, transposed)
	s.transposed().substitute(true, m.shared, transposed)
	s.writeLower(change, cell.Get)
	s.transposed().eachLower(0, func(c cell, _, _ int) {
		below := c.inside.And(c.j.Lt(c.i))
		change.set(c.i, c.j, change.atOrZero(c.i, c.j, below).Add(c.Get()), below)
	})
	s.Barrier()
}
