package gpudense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// LU is the kernel for [ir.LU]. Its operand may be the memory of its first result, and within a task it is.
func LU(b code.Batch) {
	n := b.Dim(b.Dims(0)[0])
	results := func() factors { return factors{b.StackOf(1), b.StackOf(2), b.StackOf(3), n} }
	smallOrLarge(b,
		func(item code.Item) {
			inTask(b.DType(), []array{{&item[1], &item[1], n, n}, {nil, &item[2], b.Int(1), n}}, func(c crew, at []workplace) {
				item[3].Start.Store(c.wholeWarp().eliminate(at[0].to, at[1].to, n).Permute(b.Int(0)))
			})
		},
		func() { results().inTeams(b.StackOf(0)) },
		func() {
			if b.Arrays[0] != b.Arrays[1] {
				mapOf(b.StackOf(1), n, n, b.StackOf(0)).copy()
			}
			results().blocked()
		})
}

// factors are the results of an LU factorisation.
type factors struct {
	packed, order, sign code.Stack
	n                   code.Num
}

// A contest finds a pivot: the first of the largest in magnitude. A NaN wins, so that it reaches the results.
type contest struct{ rank, row code.Var }

func (t team) contest(dtype ir.DType) contest {
	return contest{t.LaneVar(t.Float(rankType(dtype), -1)), t.LaneVar(t.Float(ir.I32, 0))}
}

func rankType(t ir.DType) ir.DType {
	if t == ir.F32 {
		return ir.I32
	}
	return ir.I64
}

// rankOf returns an integer that is in the order of magnitudes, and is the same for every NaN.
func rankOf(x code.Num) code.Num {
	t := rankType(x.DType())
	return x.IsNaN().Choose(x.Like(math.Inf(1)).Bits(t).Plus(1), x.Abs().Bits(t))
}

func (c contest) enter(rank, row code.Num) {
	row = row.As(ir.I32)
	wins := rank.Gt(c.rank.Get()).Or(rank.Eq(c.rank.Get()).And(row.Lt(c.row.Get())))
	c.rank.Set(wins.Choose(rank, c.rank.Get()))
	c.row.Set(wins.Choose(row, c.row.Get()))
}

// winner returns the best row that any member has entered.
func (t team) winner(c contest) code.Num {
	t.meet(func(partner code.Num) { c.enter(c.rank.Get().Permute(partner), c.row.Get().Permute(partner)) })
	return c.row.Get().As(ir.I64)
}

// eliminate factorises a in place, sets the row that is the order, and returns the sign.
// It is Crout's method: each step finishes a column and a row, so that each sum stays in a register.
func (t team) eliminate(a, order grid, n code.Num) code.Num {
	top, sign := t.Int(0), t.LaneVar(a.start.Like(1))
	t.each(top, n, func(i, mine code.Num) { order.set(top, i, i, mine) })
	t.For(top, n, func(j code.Num) {
		rest := func(row, column code.Num) code.Num {
			return t.lessProducts(a.at(row, column), top, j, func(k code.Num) (_, _ code.Num) { return a.at(row, k), a.at(k, column) })
		}
		c := t.contest(a.start.DType())
		t.each(j, n, func(i, mine code.Num) {
			x := rest(i, j)
			a.set(i, j, x, mine)
			c.enter(rankOf(x), i)
		})
		best := t.winner(c)
		moves := best.Ne(j)
		t.If(moves.Fold(ir.Or), func() {
			t.each(top, n, func(k, mine code.Num) { exchange(a.start, a.offset(j, k), a.offset(best, k), mine.And(moves)) })
			exchange(order.start, order.offset(top, j), order.offset(top, best), t.leads().And(moves))
			sign.Set(moves.Choose(sign.Get().Neg(), sign.Get()))
		})
		pivot := a.at(j, j)
		t.each(j.Plus(1), n, func(i, mine code.Num) {
			upper, lower := rest(j, i), dense.Quotient(a.at(i, j), pivot)
			a.set(j, i, upper, mine)
			a.set(i, j, lower, mine)
		})
	})
	return sign.Get()
}

// exchange exchanges the elements at two offsets.
func exchange(start, first, second, where code.Num) {
	x, y := start.Gather(first, where), start.Gather(second, where)
	start.Scatter(first, y, where)
	start.Scatter(second, x, where)
}

// inTeams launches [team.eliminate] for matrices that fit a room. There the order is one more row, of floats.
func (f factors) inTeams(a code.Stack) {
	w, items, n, sign := f.n.Writer(), f.packed.Items, f.n, f.sign.Loose()
	code.Loosen(&items, &n)
	pitch := n.Odd()
	size := n.Plus(1).Mul(pitch).Odd()
	most := place{itemsInRoom(items, size, tuning.FactorWarps), n, n}
	from, packed, orders := boxOf(a, most), boxOf(f.packed, most), boxOf(f.order, place{most.item, w.Int(1), n})
	launchParts(place{items, n, n}, most, tuning.FactorWarps, func(c crew, p part) {
		room := c.Shared(packed.DType(), tuning.GPURoom)
		square := layout(func(item code.Num) grid { return rectangleAt(room, item.Mul(size), pitch) })
		order := layout(func(item code.Num) grid { return rectangleAt(room, item.Mul(size).Add(n.Mul(pitch)), pitch) })
		c.load(from, p, square.put)
		c.Barrier()
		c.teams(p.size.item, func(t team, item code.Num) {
			sign.Start.Scatter(sign.Batch.Offset(p.first.item.Add(item)), t.eliminate(square(item), order(item), n), t.leads())
		})
		c.Barrier()
		c.store(packed, p, square.get)
		c.store(orders, part{p.first, place{p.size.item, c.Int(1), n}}, order.get)
	})
}

// blocked factorises a panel at a time, and takes it from the rest of its group of columns. The columns after that wait
// for the whole group, so as to be passed over less often. Only a panel's own rows of them cannot wait.
func (f factors) blocked() {
	w, a, n := f.n.Writer(), f.packed, f.n
	eager := fitsCache(a, n, n)
	group := eager.Choose(w.Int(panelWidth), w.Int(tuning.PanelGroup))
	withStack(a, ir.I64, w.Int(2), w.Int(panelWidth), func(moves code.Stack) {
		w.Blocks(n, panelWidth, func(j, width code.Num) {
			p, end := panel{f, moves, j, width}, j.Add(width)
			p.factorise()
			p.moveRows()
			first := j.Sub(j.Rem(group))
			last := first.Add(group).Min(n)
			w.If(eager.Not().And(first.Lt(j)).And(last.Lt(n)), func() {
				gpuproduct.Of(a.From(j, last), a.From(j, first), a.From(first, last), width, j.Sub(first), n.Sub(last)).Subtract()
			})
			w.If(end.Lt(n), func() {
				Triangle{Lower: true, Unit: true}.substitute(a.From(j, j), a.From(j, end), width, n.Sub(end))
				from, to := end.Eq(last).Choose(first, j), end.Eq(last).Choose(n, last)
				gpuproduct.Of(a.From(end, end), a.From(end, from), a.From(from, end), n.Sub(end), end.Sub(from), to.Sub(end)).Subtract()
			})
		})
	})
}
