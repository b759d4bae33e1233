package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A panel is some columns of a large matrix, from the diagonal down.
//
// The rows below its top square are cut into leaves, and each leaf is replaced by its Q. Their Rs, one below another, are
// the next level of a tree. Once a level is short enough, one block reflects it together with the top square. The vectors
// of those reflections are then multiplied by the Qs on the way back down.
//
// That differs from the usual tree of QRs in keeping the top square out of the leaves. The Qs then change
// neither it nor any length, so the reflections are those that one column at a time would give, with the same signs.
type panel struct {
	factors
	first, width code.Num
}

// treeShrinks is the least factor by which a level is shorter than the last. A leaf is at least 8 times as tall as wide, and the last may have one row.
const treeShrinks = 4

func (p panel) rows() code.Num { return p.m.Sub(p.first) }

func (p panel) vectors() code.Stack { return p.work.From(p.first, p.first) }

// weights is for the products of the vectors with what they are to reflect.
func (p panel) weights() code.Stack { return p.along.From(p.first, p.width) }

// leafRows leaves room in a block for a square and a row more.
func (j job) leafRows(width code.Num) code.Num {
	return j.Int(roomFor(j.dtype)).Div(width.Odd()).Sub(width).Plus(-1).RoundDown(j.Warp).Min(j.Int(tuning.QRLeafRows))
}

// A level is a matrix as wide as the panel.
type level struct {
	code.Stack
	rows code.Num
}

// level returns the one that is so far above the panel's own rows.
func (p panel) level(depth code.Num) level {
	rows, end := p.Var(p.rows().Sub(p.width)), p.Var(p.Int(0))
	p.For(p.Int(0), depth, func(code.Num) {
		rows.Set(rows.Get().CeilDiv(p.leafRows(p.width)).Mul(p.width))
		end.Add(rows.Get())
	})
	tree := p.tree
	tree.Down = p.width
	above := tree.Below(end.Get().Sub(rows.Get()))
	return level{either(depth.IsZero(), p.vectors().Below(p.width), above), rows.Get()}
}

// reduce replaces the panel by its reflections' vectors, and writes its corner of R.
func (p panel) reduce() {
	depth, tall := p.Var(p.Int(0)), p.m.Gt(p.leafRows(p.Int(p.panelWidth())))
	p.If(tall, func() {
		p.While(func() code.Num { return p.level(depth.Get()).rows.Gt(p.leafRows(p.width)) }, func() {
			p.eachLeaf(depth.Get(), p.factoriseLeaf)
			depth.Add(p.Int(1))
		})
	})
	p.reflectRoot(p.level(depth.Get()))
	p.If(tall, func() {
		p.Down(p.Int(0), depth.Get(), func(depth code.Num) { p.eachLeaf(depth, p.multiplyLeaf) })
	})
}

// A leaf is some rows of a level, and the square that stands for them in the next.
type leaf struct {
	level
	square code.Stack
	item   code.Num
}

// eachLeaf gives a block, and a grid, to each leaf of a level.
func (p panel) eachLeaf(depth code.Num, body func(t team, a grid, l leaf)) {
	own, next, height := p.level(depth), p.level(depth.Plus(1)), p.leafRows(p.width)
	leaves := own.rows.CeilDiv(height)
	launchTeams(p.Writer, p.items.Mul(leaves), tuning.TeamWarps, func(task code.Num, t team) {
		at := code.Digits(task, p.items, leaves)
		top := at[1].Mul(height)
		l := leaf{level{own.Below(top), own.rows.Sub(top).Min(height)}, next.Below(at[1].Mul(p.width)), at[0]}
		body(t, t.grid(p.dtype, roomFor(p.dtype), p.width.Odd()), l)
		t.sync()
	})
}

// factoriseLeaf pads a wide leaf with zeros. They stay zeros all the way up and down the tree, so Q needs no rows for them.
func (p panel) factoriseLeaf(t team, a grid, l leaf) {
	n, m := p.width, l.rows.Max(p.width)
	t.cells(m.Sub(l.rows), n, func(i, j, inside code.Num) { a.below(l.rows).set(i, j, a.start.Like(0), inside) })
	t.load(a, l.Stack, oneItem(l.item, l.rows, n))
	t.sync()
	t.triangularise(a, m, n, n)
	t.store(l.square, oneItem(l.item, n, n), reader(a.upper).at)
	t.sync()
	t.formQ(a, m, n)
	t.store(l.Stack, oneItem(l.item, l.rows, n), reader(a.at).at)
}

// reflectRoot writes each vector whole, with zeros above its head. One whose τ is 0 is all zeros.
func (p panel) reflectRoot(root level) {
	n, m := p.width, p.width.Add(root.rows)
	launchTeams(p.Writer, p.items, tuning.TeamWarps, func(item code.Num, t team) {
		a, square, rest := t.grid(p.dtype, roomFor(p.dtype), n.Odd()), oneItem(item, n, n), oneItem(item, root.rows, n)
		t.load(a, p.vectors(), square)
		t.load(a.below(n), root.Stack, rest)
		t.sync()
		t.triangularise(a, m, n, n)
		t.store(p.corners.Below(p.first), square, reader(a.upper).at)
		t.store(p.vectors(), square, func(c code.Cell) code.Num {
			head := a.at(m, c.Column, c.Inside).IsZero().Not().As(p.dtype)
			return c.Row.Eq(c.Column).Choose(head, a.at(c.Row, c.Column, c.Inside.And(c.Row.Gt(c.Column))))
		})
		t.store(root.Stack, rest, reader(a.below(n).at).at)
		t.sync()
	})
}

// multiplyLeaf multiplies a leaf's Q by its square, which by now is part of the vectors.
func (p panel) multiplyLeaf(t team, square grid, l leaf) {
	n, q := p.width, square.below(p.width)
	t.load(square, l.square, oneItem(l.item, n, n))
	t.load(q, l.Stack, oneItem(l.item, l.rows, n))
	t.sync()
	// A thread has several rows, which share its loads of the square. Past the last row it takes that one again.
	t.cells(l.rows.CeilOver(tuning.TeamDepth), n, func(group, j, wanted code.Num) {
		rows := ir.Map(ir.Range(0, tuning.TeamDepth), group.Times(tuning.TeamDepth).Plus)
		offsets := ir.Map(rows, func(i code.Num) code.Num { return q.offset(i.Min(l.rows.Plus(-1)), t.Int(0)) })
		sums := t.ZeroVars(q.dtype(), len(rows))
		t.For(t.Int(0), n, func(k code.Num) {
			y := square.below(k).at(t.Int(0), j, t.Bool(true))
			for d, sum := range sums {
				sum.AddProduct(q.start.Move(k).Gather(offsets[d], t.Bool(true)), y)
			}
		})
		for d, i := range rows {
			l.Set(code.Cell{Item: l.item, Row: i, Column: j, Inside: wanted.And(i.Lt(l.rows))}, sums[d].Get())
		}
	})
}

// subtract finishes reflecting some rows and columns of x, whose products with the vectors are in weights. It
// takes the reflections in order, or else backward.
func (p panel) subtract(x code.Stack, rows, columns code.Num, backward bool) {
	p.solveWeights(columns, backward)
	product(x, p.vectors(), p.weights(), rows, p.width, columns).Subtract()
}

// solveWeights turns those products into the multiple of each vector that a column loses. What
// one takes away changes the next one's product, so this is a triangular solve. Its matrix is VᵀV, with half the diagonal.
func (p panel) solveWeights(columns code.Num, backward bool) {
	n, strips, always := p.width, columns.CeilOver(p.Warp), p.Bool(true)
	order := func(i code.Num) code.Num {
		if backward {
			return n.Plus(-1).Sub(i)
		}
		return i
	}
	launchTeams(p.Writer, p.items.Mul(strips), tuning.TeamWarps, func(task code.Num, t team) {
		at := code.Digits(task, p.items, strips)
		left, side := at[1].Times(t.Warp), p.panelWidth()
		strip, own := p.weights().From(t.Int(0), left), oneItem(at[0], n, columns.Sub(left).Min(t.Int(t.Warp)))
		gram, x := t.grid(p.dtype, side*side, t.Int(side)), t.grid(p.dtype, side*t.Warp, t.Int(t.Warp))
		weight := func(i, j, inside code.Num) code.Num {
			square := gram.at(i, i, inside)
			return orZero(square.IsZero().Not(), x.at(i, j, inside).Times(2).Div(square.Max(square.Like(1))))
		}
		t.load(gram, p.along.Below(p.first), oneItem(at[0], n, n))
		t.load(x, strip, own)
		t.sync()
		t.For(t.Int(0), n.Plus(-1), func(step code.Num) {
			j, wanted := t.Lane(), t.Lane().Lt(own.columns)
			done := weight(order(step), j, wanted)
			t.Steps(step.Plus(1).Add(t.warp), n, t.warps, func(later code.Num) {
				i := order(later)
				x.set(i, j, x.at(i, j, wanted).LessProduct(gram.at(i, order(step), always), done), wanted)
			})
			t.sync()
		})
		t.store(strip, own, reader(weight).at)
		t.sync()
	})
}
