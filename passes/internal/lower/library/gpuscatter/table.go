package gpuscatter

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// inTables gives each block a span of the updates, which it combines in a table as large as the array. A second
// launch folds the tables into the array.
func (s scatter) inTables() {
	cells, updates, threads := s.rows.Mul(s.width), s.entries.Mul(s.width), tuning.TableWarps*s.Warp
	// A span should be as long as its table, unless that would leave the card idle. Updates that could not fill it anyway allow only a little waste.
	filling := updates.Over(tuning.LeastFullCard / tuning.TableWarps)
	filling = filling.AtLeast(threads).Choose(filling.Min(cells), cells.Over(tuning.TableWaste)).RoundDown(threads)
	span := updates.CeilDiv(s.FullCard().Over(tuning.TableWarps)).RoundUp(threads).Max(filling)
	blocks := updates.CeilDiv(span)
	s.WithScratch(s.tableType(), blocks.Mul(cells), func(tables code.Num) {
		s.LaunchBlocks(blocks, tuning.TableWarps, func(block, warp code.Num) {
			room, static := cells.Static()
			if !static {
				room = s.tableRoom()
			}
			table := s.Shared(s.tableType(), room)
			eachCell := func(body func(at, used code.Num)) {
				s.Steps(warp.Times(s.Warp), cells, threads, func(i code.Num) { body(i.Add(s.Lane()), i.Add(s.Lane()).Lt(cells)) })
				s.Barrier()
			}
			eachCell(func(at, used code.Num) { table.Scatter(at, s.identity(), used) })
			end := block.Plus(1).Mul(span).Min(updates)
			s.Steps(block.Mul(span), end, threads*tuning.ScatterLoads, func(first code.Num) { s.round(table, warp, first, end) })
			eachCell(func(at, used code.Num) { tables.Move(block.Mul(cells)).Scatter(at, table.Gather(at, used), used) })
		})
		s.fold(tables, blocks, cells)
	})
}

// identity returns what a table starts with. For a sum that is -0, since 0 would change a -0.
func (s scatter) identity() code.Num {
	t := s.tableType()
	if s.op.Fn == ir.Add && t.IsFloat() {
		return s.Float(t, math.Copysign(0, -1))
	}
	return s.Wrap(s.B.Const(s.Float(t, 0).Instr().Type, s.op.Fn.Identity(t)))
}

// A tally is a vector of updates to a table. The cells differ where they are used.
type tally struct{ cell, x, used code.Num }

// round has each warp of a block load a few vectors of the updates from first on, and then put them in the table in its turn.
func (s scatter) round(table, warp, first, end code.Num) {
	share := end.Sub(first).CeilOver(tuning.TableWarps * s.Warp).Min(s.Int(tuning.ScatterLoads)).Times(s.Warp)
	first = first.Add(warp.Mul(share))
	end = end.Min(first.Add(share))
	tallies := inFlight(func(i int) tally {
		at := first.Plus(i * s.Warp).Add(s.Lane())
		own := code.Digits(at, s.entries, s.width)
		row := s.row(own[0], at.Lt(end))
		return tally{row.Mul(s.width).Add(own[1]).As(ir.U32), s.update(own[0], own[1], at.Lt(end)).As(s.tableType()), row.Lt(s.rows)}
	})
	tallies = s.mergedIfNarrow(tallies)
	s.For(s.Int(0), s.Int(tuning.TableWarps), func(turn code.Num) {
		s.If(turn.Eq(warp), func() {
			for _, t := range tallies {
				c := cell{table, t.cell.As(ir.I64), t.used}
				c.set(s.combine(c.get(), t.x))
			}
		})
		s.Barrier()
	}).Short()
}

// mergedIfNarrow leaves each cell in only one lane of a vector. That is so already if the rows are as wide as a warp.
func (s scatter) mergedIfNarrow(tallies []tally) []tally {
	held := ir.Map(tallies, func(t tally) [3]code.Var { return [...]code.Var{s.Var(t.cell), s.Var(t.x), s.Var(t.used)} })
	s.If(s.width.AtMost(s.Warp-1), func() {
		for i, t := range ir.Map(tallies, s.merged) {
			for j, x := range [...]code.Num{t.cell, t.x, t.used} {
				held[i][j].Set(x)
			}
		}
	})
	return ir.Map(held, func(v [3]code.Var) tally { return tally{v[0].Get(), v[1].Get(), v[2].Get()} })
}

// merged sorts a vector by cell and then by lane, with a bitonic network, and leaves the total for each cell in its last lane.
func (s scatter) merged(t tally) tally {
	lane := s.Lane().As(ir.U32)
	word := t.cell.Times(s.Warp).Add(lane)
	for run := 2; run <= s.Warp; run *= 2 {
		for half := run / 2; half > 0; half /= 2 {
			flip := half
			if half == run/2 {
				flip = run - 1 // the second half of the run is read backward
			}
			other := word.Permute(s.Lane().Xor(s.Int(flip)))
			word = lane.And(lane.Like(float64(half))).IsZero().Choose(word.Min(other), word.Max(other))
		}
	}
	cell, x := word.Over(s.Warp), t.x.Permute(word.As(ir.I64))
	for distance := 1; distance < s.Warp; distance *= 2 {
		x = s.withEarlier(cell, x, s.Int(distance))
	}
	last := s.Lane().AtLeast(s.Warp - 1).Or(cell.Permute(s.Lane().Plus(1)).Ne(cell))
	return tally{cell, x, last.And(cell.Lt(s.rows.Mul(s.width).As(ir.U32)))}
}

// fold gives a block to each vector of cells. Its warps each combine some of the tables, and the first combines their totals.
func (s scatter) fold(tables, count, cells code.Num) {
	share := count.CeilOver(tuning.FoldWarps)
	s.LaunchBlocks(cells.CeilOver(s.Warp), tuning.FoldWarps, func(task, warp code.Num) {
		totals, at := s.Shared(s.tableType(), tuning.FoldWarps*s.Warp), s.Thread(task)
		used := at.Lt(cells)
		totals.Set(warp.Times(s.Warp), s.total(tables, at, cells, warp.Mul(share), warp.Plus(1).Mul(share).Min(count), used))
		s.Barrier()
		s.If(warp.IsZero(), func() {
			own := code.Digits(at, s.rows, s.width)
			c := s.cell(own[0], own[1], used)
			old := c.get()
			c.set(s.combine(old, s.total(totals, s.Lane(), s.Int(s.Warp), s.Int(0), s.Int(tuning.FoldWarps), used).As(old.DType())))
		})
		s.Barrier()
	})
}

// total combines some rows of a matrix, in one column for each lane.
func (s scatter) total(matrix, column, stride, from, to, used code.Num) code.Num {
	total := s.LaneVar(s.identity())
	s.Steps(from, to, tuning.ScatterLoads, func(first code.Num) {
		for _, x := range inFlight(func(i int) code.Num {
			inside := first.Plus(i).Lt(to)
			return inside.Choose(matrix.Gather(first.Plus(i).Mul(stride).Add(column), used.And(inside)), s.identity())
		}) {
			total.Set(s.combine(total.Get(), x))
		}
	}).Short()
	return total.Get()
}
