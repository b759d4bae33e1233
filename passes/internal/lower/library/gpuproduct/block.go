package gpuproduct

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// The threads of a block stand in a square grid. Each keeps in its registers the results of every 16th row
// and every 16th column of the tile. In a step the block copies 16 terms of both operands to shared memory, and multiplies them.
// Each thread copies one term of every 16th line, so that a warp reads two runs of 16 neighbours whichever way an operand lies.
const (
	gridSide   = 16
	blockWarps = 8
)

// onBlock computes a piece. There are no registers for totals, so a long sum keeps its own in out, and adds each run to that.
func (p Product) onBlock(at piece, t tiling, warp code.Num) {
	w, length := p.writer(), tuning.ExactRun
	if p.dtype == ir.F32 {
		length = tuning.ProductRun
	}
	p.ifWanted(at, t.rows, t.columns, func() {
		// These are u32, as there are no registers to spare.
		lane, warp := w.Count(ir.U32, w.Warp), warp.As(ir.U32)
		thread := warp.Times(w.Warp).Add(lane)
		x, y := newPanel(p.x, at.x, thread, at.top, p.m, at.from, t.rows), newPanel(p.y, at.y, thread, at.left, p.n, at.from, t.columns)
		row, column := placeInGrid(lane, warp)
		w.Steps(at.from, at.to.Max(at.from.Plus(1)), length, func(from code.Num) { // an empty sum must write its zeros
			terms := at.to.Sub(from).Min(w.Int(length))
			sums := multiplyRun(x.inRun(from, terms, length), y.inRun(from, terms, length), row, column, terms)
			p.writeTile(at, row, column, y.count, sums, p.adds.Or(from.Gt(at.from)))
		})
	})
}

// multiplyRun returns a thread's sums of so many terms. The loads for each step are issued before the arithmetic
// of the step before, which hides their wait. They come before a barrier, past which ptxas cannot put them off.
func multiplyRun(x, y panel, row, column, terms code.Num) []code.Num {
	w, t := terms.Writer(), x.start.DType()
	sums, nextX, nextY := w.ZeroVars(t, x.count*y.count), w.ZeroVars(t, x.count), w.ZeroVars(t, y.count)
	fetch := func(first code.Num) {
		code.SetAll(nextX, x.fetch(first, terms))
		code.SetAll(nextY, y.fetch(first, terms))
	}
	if x.hasTables() || y.hasTables() {
		w.Barrier()
	}
	fetch(w.Int(0))
	w.Steps(w.Int(0), terms, gridSide, func(first code.Num) {
		x.share(code.GetAll(nextX))
		y.share(code.GetAll(nextY))
		x.advance()
		y.advance()
		fetch(first.Plus(gridSide))
		w.Barrier()
		code.SetAll(sums, multiplyPanels(x, y, row, column, code.GetAll(sums)))
		w.Barrier()
	})
	return code.GetAll(sums)
}

// placeInGrid gives a warp two rows, which differ in bit 1 of the lane. Lanes that differ in bit 0 then read the same elements
// of x, and those that differ in bit 1 the same of y. Shared memory serves a 128-bit load of either pattern in half the time.
func placeInGrid(lane, warp code.Num) (row, column code.Num) {
	one := lane.Like(1)
	return warp.Times(2).Add(lane.Shr(one).And(one)), lane.Shr(lane.Like(2)).Times(2).Add(lane.And(one))
}

func multiplyPanels(x, y panel, row, column code.Num, sums []code.Num) []code.Num {
	for term := range gridSide {
		xs, ys := x.read(term, row), y.read(term, column)
		for i := range sums {
			sums[i] = xs[i/len(ys)].MulAdd(ys[i%len(ys)], sums[i])
		}
	}
	return sums
}

// writeTile writes a thread's results, of which so many are in each row.
func (p Product) writeTile(at piece, row, column code.Num, width int, sums []code.Num, adds code.Num) {
	const most = tuning.LargeTile
	start := at.top.Add(row.As(ir.I64)).Mul(p.down).Add(at.left.Add(column.As(ir.I64)).Mul(p.across))
	row, column = row.As(ir.I32), column.As(ir.I32)
	rows, columns := upTo(p.m.Sub(at.top), most).Sub(row), upTo(p.n.Sub(at.left), most).Sub(column)
	below := upTo(at.top.Sub(at.left).Plus(most), 2*most).Plus(-most).Add(row).Sub(column)
	for i := range len(sums) / width {
		left := rows.AtMost(i*gridSide).Choose(columns.Like(0), columns)
		var offsets, wanted []code.Num
		for j := range width {
			offsets = append(offsets, start.Add(p.across.Times(j*gridSide)))
			wanted = append(wanted, p.wants(left.AtLeast(j*gridSide+1), below.Plus((i-j)*gridSide)))
		}
		p.write(at.out, adds, offsets, sums[i*width:][:width], wanted)
		start = start.Add(p.down.Times(gridSide))
	}
}
