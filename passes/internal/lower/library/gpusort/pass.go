package gpusort

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A cut is a place in a pass's result, with the places that the merge has reached by then in its two runs.
type cut struct{ out, left, right code.Num }

// mergeTiles makes one pass. A block takes some consecutive tiles, and its first warp finds the cuts at the ends of them all at once.
func (s sorter) mergeTiles(to, from store, pass, keepKeys code.Num) {
	tiles := s.Items.Mul(s.Length.CeilDiv(s.tileLength()))
	batch := tiles.Times(tuning.SortWarps).Div(s.FullCard().Times(tuning.SortRounds)).Min(s.Int(tuning.SortTiles)).Max(s.Int(1))
	s.LaunchBlocks(tiles.CeilDiv(batch), tuning.SortWarps, func(task, warp code.Num) {
		t, first := s.newTile(warp), task.Mul(batch)
		count := tiles.Sub(first).Min(batch)
		outs, lefts, rights := s.Shared(ir.I64, s.Warp), s.Shared(ir.I64, s.Warp), s.Shared(ir.I64, s.Warp)
		s.If(warp.IsZero(), func() {
			c := s.findCut(from.keys, pass, first.Add(s.Lane().Over(2).Min(count.Plus(-1))), s.Lane().And(s.Int(1)))
			outs.Store(c.out)
			lefts.Store(c.left)
			rights.Store(c.right)
		})
		s.Barrier()
		found := func(lane code.Num) cut { return cut{outs.At(lane), lefts.At(lane), rights.At(lane)} }
		s.For(s.Int(0), count, func(i code.Num) { t.merge(to, from, found(i.Times(2)), found(i.Times(2).Plus(1)), keepKeys) })
	})
}

// findCut returns that at the start of a tile if side is 0, and at its end if side is 1.
func (s sorter) findCut(keys, pass, tile, side code.Num) cut {
	length := s.tileLength()
	digits := code.Digits(tile, s.Items, s.Length.CeilDiv(length))
	row, inPair := digits[0].Mul(s.Length), digits[1].And(s.Int(2).Shl(pass).Plus(-1))
	p := pairAt(keys, row.Add(digits[1].Sub(inPair).Mul(length)), length.Shl(pass), row.Add(s.Length))
	n := inPair.Add(side).Mul(length).Min(p.end.Sub(p.start))
	taken := p.split(n, tuning.SortSearchBits)
	return cut{p.start.Add(n), p.start.Add(taken), p.middle.Add(n).Sub(taken)}
}

// merge writes what is between two cuts. The tile holds the keys of the left run and then those of the right.
func (t tile) merge(to, from store, start, end cut, keepKeys code.Num) {
	// The bounds change nothing if the runs are sorted. With them, no address depends on that.
	length := end.out.Sub(start.out)
	lefts, filled := end.left.Sub(start.left).Max(t.Int(0)).Min(length), length.As(place)
	fetch := func(p part, array code.Num) []code.Num {
		return p.each(func(at, used code.Num) code.Num {
			return array.Gather(at.Lt(lefts.As(place)).Choose(start.left, start.right.Sub(lefts)).Add(at.As(ir.I64)), used)
		})
	}
	all := t.striped(filled)
	all.write(t.keys, fetch(all, from.keys))
	t.Barrier()

	first := t.thread.Mul(t.share.As(place))
	_, places := pair{t.keys, filled.Like(0), lefts.As(place), filled}.merged(first, t.mostShare())
	t.consecutive(first, filled).write(t.tags, places)
	t.Barrier()

	sorted := all.at(all.read(t.tags))
	if t.ordering {
		all.write(to.order.Move(start.out), fetch(sorted, from.order))
	}
	t.If(keepKeys, func() { all.write(to.keys.Move(start.out), sorted.read(t.keys)) })
	t.Barrier()
}
