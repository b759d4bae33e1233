package gpudense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/tuning"
)

const (
	// panelWidth lets a warp hold a row of a panel.
	panelWidth = 1 << code.WarpBits
	strip      = tuning.PanelStrip
	// shortPanel is the most rows of one that fits a room.
	shortPanel = tuning.FactorWarps << code.WarpBits
)

// A panel is some columns of a large LU factorisation, from the diagonal down.
//
// Each pivot is the largest of a whole column, and the next column depends on it. Blocks can wait for each other only
// at the end of a launch, which takes longer than a column does. So one block takes the panel, with a thread for
// each row. Tournament pivoting would be wider, but would choose other pivots than LAPACK and the CPU do.
type panel struct {
	factors
	// moves has two rows: where each of the panel's top rows is to come from, and where it is to go.
	moves        code.Stack
	first, width code.Num
}

func (p panel) loose() panel {
	p.packed, p.order, p.sign, p.moves = p.packed.Loose(), p.order.Loose(), p.sign.Loose(), p.moves.Loose()
	code.Loosen(&p.n, &p.first, &p.width)
	return p
}

// factorise exchanges rows only within the panel. It brings the order and the sign up to date, and sets the moves.
func (p panel) factorise() {
	short := p.n.AtMost(shortPanel).Or(p.n.Sub(p.first).AtMost(shortPanel)) // the first may be known at build time
	p.n.Writer().IfElse(short, p.inRoom, p.inScratch)
}

func (p panel) inRoom() {
	p = p.loose()
	most := place{p.n.Like(1), p.n.Sub(p.first), p.width}
	own := boxOf(p.packed.From(p.first, p.first), most)
	launchParts(place{p.packed.Items, most.row, most.column}, most, tuning.FactorWarps, func(c crew, at part) {
		columns := code.Rows(c.Shared(own.DType(), panelWidth*(shortPanel+1)), c.Int(shortPanel+1)).T()
		c.load(own, at, only(gridOf(columns)).put)
		c.Barrier()
		p.factoriseItem(c, at.first.item, columns)
		c.Barrier()
		c.store(own, at, only(gridOf(columns)).get)
	})
}

// inScratch works on a copy whose columns are dense.
func (p panel) inScratch() {
	w, own, height := p.n.Writer(), p.packed.From(p.first, p.first), p.n.Sub(p.first)
	many := own.Items.AtLeast(2).And(own.Items.Times(tuning.ManyPanels).Ge(w.FullCard()))
	withStack(own, own.DType(), w.Int(panelWidth), p.n.RoundUp(w.Warp), func(copied code.Stack) {
		mapOf(copied.T(), height, p.width, own).copy()
		loose, columns := p.loose(), copied.Loose().T()
		columns.Down = w.Int(1)
		launch := func(warps int) {
			w.LaunchBlocks(columns.Items, warps, func(item, warp code.Num) { loose.factoriseItem(crew{w, warp, warps}, item, columns.Item(item)) })
		}
		w.IfElse(many, func() { launch(tuning.FactorWarps) }, func() { launch(tuning.PanelWarps) })
		mapOf(own, height, p.width, copied.T()).copy()
	})
}

// An elimination is a block's work on a panel. It is Crout's method, like [team.eliminate]. But as each strip of
// columns starts, the terms of the earlier strips are taken from all of it, so that those are read only once for it.
type elimination struct {
	crew
	columns       code.Matrix
	height, width code.Num
	upper         code.Matrix // in shared memory: the pivots' rows
	ranks, rows   code.Num    // likewise: each warp's candidate
}

func (p panel) factoriseItem(c crew, item code.Num, columns code.Matrix) {
	t, top, order := columns.DType(), c.Int(0), p.order.Item(item).Start
	e := elimination{
		c, columns, p.n.Sub(p.first), p.width,
		code.Rows(c.Shared(t, panelWidth*panelWidth), c.Int(panelWidth)), c.Shared(rankType(t), c.warps), c.Shared(ir.I32, c.warps),
	}
	leads, chosen := c.warp.IsZero(), c.Shared(ir.I64, panelWidth)
	c.If(leads, func() { chosen.Store(c.Lane()) })
	c.If(p.first.IsZero(), func() { c.eachWarpful(p.n, func(i code.Num) { order.Scatter(i, i, i.Lt(p.n)) }) })
	c.Blocks(p.width, strip, func(start, count code.Num) {
		c.If(start.Gt(top), func() { e.startStrip(start) })
		c.For(start, start.Add(count), func(j code.Num) {
			e.findCandidates(start, j)
			c.Barrier()
			c.If(leads, func() { chosen.Set(j, e.takePivot(start, j)) })
			c.Barrier()
		})
		e.divide(start.Add(count).Plus(-1))
	})
	c.If(leads, func() { p.recordMoves(item, chosen.Load(panelWidth)) })
}

// eachRow gives each thread its own rows, from one on.
func (e elimination) eachRow(from code.Num, body func(i, mine code.Num)) {
	e.eachWarpful(e.height, func(i code.Num) { body(i, i.Ge(from).And(i.Lt(e.height))) })
}

// across returns the offsets of n elements of row i, from a column on. Each comes from the one before,
// or else ptxas would keep every column's address in registers, of which there are too few.
func (e elimination) across(i, first code.Num, n int) []code.Num {
	offsets := []code.Num{gridOf(e.columns).offset(i, first)}
	for len(offsets) < n {
		offsets = append(offsets, offsets[len(offsets)-1].Add(e.columns.Across))
	}
	return offsets
}

func (e elimination) startStrip(start code.Num) {
	memory := e.columns.Start
	e.eachRow(start, func(i, mine code.Num) {
		inside := func(j int) code.Num { return mine.And(start.Plus(j).Lt(e.width)) }
		var sums []code.Var
		for j, offset := range e.across(i, start, strip) {
			sums = append(sums, e.Var(memory.Gather(offset, inside(j))))
		}
		e.Steps(e.Int(0), start, tuning.LoadsInFlight, func(k code.Num) {
			for term, lower := range ir.Map(e.across(i, k, tuning.LoadsInFlight), func(offset code.Num) code.Num { return memory.Gather(offset, mine) }) {
				for j, sum := range sums {
					sum.Set(sum.Get().LessProduct(lower, e.upper.At(k.Plus(term), start.Plus(j))))
				}
			}
		}).Short()
		for j, offset := range e.across(i, start, strip) {
			memory.Scatter(offset, sums[j].Get(), inside(j))
		}
	})
}

// findCandidates finishes column j but for the division, and leaves each warp's best pivot in shared memory.
// On the way it divides the column before, if that is in the same strip.
func (e elimination) findCandidates(start, j code.Num) {
	t, a, last := e.wholeWarp(), gridOf(e.columns), j.Plus(-1)
	c, follows := t.contest(e.columns.DType()), j.Gt(start)
	upper := gridOf(e.upper).atOrZero
	e.eachRow(j, func(i, mine code.Num) {
		x, undivided := a.atOrZero(i, j, mine), a.atOrZero(i, last, mine.And(follows))
		for term, offset := range e.across(i, start, strip-2) {
			k := start.Plus(term)
			x = x.LessProduct(a.start.Gather(offset, mine.And(k.Lt(last))), upper(k, j, k.Lt(last)))
		}
		factor := dense.Quotient(undivided, upper(last, last, follows))
		x = x.LessProduct(factor, upper(last, j, follows))
		a.set(i, last, factor, mine.And(follows))
		a.set(i, j, x, mine)
		c.enter(mine.Choose(rankOf(x), c.rank.Get().Like(-1)), i)
	})
	t.winner(c)
	e.ranks.Scatter(e.warp, c.rank.Get(), t.leads())
	e.rows.Scatter(e.warp, c.row.Get(), t.leads())
}

// takePivot is for one warp, with a lane for each column. It finishes the best row, exchanges it with row j, and returns its number.
func (e elimination) takePivot(start, j code.Num) code.Num {
	t, lane, a := e.wholeWarp(), e.Lane(), gridOf(e.columns)
	c, warp, inside := t.contest(e.columns.DType()), lane.Min(e.Int(e.warps-1)), lane.Lt(e.width)
	c.enter(e.ranks.Gather(warp, e.Bool(true)), e.rows.Gather(warp, e.Bool(true)))
	best := t.winner(c).Permute(e.Int(0))
	old, given := a.atOrZero(j, lane, inside), a.atOrZero(best, lane, inside)
	// The columns of this strip have had the terms of the earlier ones.
	firstTerm := lane.Le(j).Choose(j, lane.Lt(start.Plus(strip)).Choose(start, e.Int(0)))
	row := t.lessProducts(given, e.Int(0), j, func(k code.Num) (_, _ code.Num) {
		lacks := k.Ge(firstTerm)
		return lacks.Choose(given.Permute(k), given.Like(0)), e.upper.Row(k).Gather(lane, lacks)
	})
	a.set(best, lane, old, inside)
	a.set(j, lane, row, inside)
	e.upper.Row(j).Store(row)
	return best
}

func (e elimination) divide(j code.Num) {
	a, pivot := gridOf(e.columns), e.upper.At(j, j)
	e.eachRow(j.Plus(1), func(i, mine code.Num) { a.set(i, j, dense.Quotient(a.atOrZero(i, j, mine), pivot), mine) })
}

// recordMoves is for one warp, whose lane j has the row that was exchanged with row j. It follows each top row through the exchanges, both ways.
func (p panel) recordMoves(item, chosen code.Num) {
	w := item.Writer()
	lane, moves, sign := w.Lane(), p.moves.Item(item), p.sign.Item(item).Start
	source, target := w.Var(lane), w.Var(lane)
	follow := func(row code.Var, j code.Num) {
		other := chosen.Permute(j)
		row.Set(row.Get().Eq(j).Choose(other, row.Get().Eq(other).Choose(j, row.Get())))
	}
	w.For(w.Int(0), p.width, func(j code.Num) {
		follow(target, j)
		follow(source, p.width.Plus(-1).Sub(j))
	}).Short()
	moves.Row(w.Int(0)).Store(source.Get())
	moves.Row(w.Int(1)).Store(target.Get())

	order, inside := p.order.Item(item).Start.Move(p.first), lane.Lt(p.width)
	arriving, leaving := order.Gather(source.Get(), inside), order.Gather(lane, inside)
	order.Scatter(lane, arriving, inside)
	order.Scatter(target.Get(), leaving, inside.And(target.Get().Ge(p.width)))
	before := p.first.IsZero().Choose(sign.Like(1), sign.Gather(w.Int(0), p.first.Gt(w.Int(0))))
	sign.Store(chosen.Ne(lane).Choose(sign.Like(-1), sign.Like(1)).Fold(ir.Mul).Mul(before))
}

// moveRows makes the panel's exchanges in the other columns. A block takes a panel's width of them.
// A row that leaves the top goes straight to its place, and no other row below the top moves.
func (p panel) moveRows() {
	const warps = tuning.SolveWarps
	w := p.n.Writer()
	p = p.loose()
	launchParts(place{p.packed.Items, p.width, p.n}, place{w.Int(1), p.width, w.Int(panelWidth)}, warps, func(c crew, columns part) {
		a, moves := gridOf(p.packed.Item(columns.first.item).From(p.first, columns.first.column)), p.moves.Item(columns.first.item)
		lane := c.Lane()
		var stores []func()
		move := func(from, to, wanted code.Num) {
			wanted = wanted.And(lane.Lt(columns.size.column)).And(columns.first.column.Ne(p.first))
			x := a.atOrZero(from, lane, wanted)
			stores = append(stores, func() { a.set(to, lane, x, wanted) })
		}
		for turn := range panelWidth / warps {
			row := c.warp.Plus(turn * warps)
			source, target := moves.At(c.Int(0), row), moves.At(c.Int(1), row)
			move(source, row, row.Lt(p.width).And(source.Ne(row)))
			move(row, target, row.Lt(p.width).And(target.Ge(p.width)))
		}
		c.Barrier()
		for _, store := range stores {
			store()
		}
	})
}
