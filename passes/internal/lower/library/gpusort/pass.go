package gpusort

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A piece is one tile of what a pair of runs merges into: its keys from one number up to another.
type piece struct {
	pair
	from, to code.Num
}

// mergeTiles makes one pass. A block takes some consecutive tiles, and its first warp searches for the ends of them all at once.
func (s sorter) mergeTiles(to, from store, pass, keepKeys code.Num) {
	length := s.tileLength()
	tilesPerRow, width, pairTiles := s.Length.CeilDiv(length), length.Shl(pass), s.Int(2).Shl(pass)
	tiles := s.Items.Mul(tilesPerRow)
	batch := tiles.Times(tuning.SortWarps).Div(s.FullCard().Times(tuning.SortRounds)).Min(s.Int(tuning.SortTiles)).Max(s.Int(1))
	locate := func(number code.Num) piece {
		digits := code.Digits(number, s.Items, tilesPerRow)
		row, inPair := digits[0].Mul(s.Length), digits[1].And(pairTiles.Plus(-1))
		p := pairAt(from.keys, row.Add(digits[1].Sub(inPair).Mul(length)), width, row.Add(s.Length))
		return piece{p, inPair.Mul(length), inPair.Plus(1).Mul(length).Min(p.end.Sub(p.start))}
	}
	s.LaunchBlocks(tiles.CeilDiv(batch), tuning.SortWarps, func(task, warp code.Num) {
		t, splits := s.newTile(warp), s.Shared(ir.I64, s.Warp)
		first := task.Mul(batch)
		count := tiles.Sub(first).Min(batch)
		s.If(warp.IsZero(), func() {
			p, isEnd := locate(first.Add(s.Lane().Over(2).Min(count.Plus(-1)))), s.Lane().And(s.Int(1)).AtLeast(1)
			splits.Store(p.split(isEnd.Choose(p.to, p.from), tuning.SortSearchBits))
		})
		s.Barrier()
		s.For(s.Int(0), count, func(i code.Num) {
			t.merge(to, from, locate(first.Add(i)), splits.At(i.Times(2)), splits.At(i.Times(2).Plus(1)), keepKeys)
		})
	})
}

// merge writes a piece, which has the keys of the left run from one number up to another, and the rest from the right.
func (t tile) merge(to, from store, p piece, leftFrom, leftTo, keepKeys code.Num) {
	lefts, filled := leftTo.Sub(leftFrom), p.to.Sub(p.from).As(ir.I32)
	left, right := p.start.Add(leftFrom), p.middle.Add(p.from).Sub(leftTo)
	source := func(array code.Num) func(at, used code.Num) code.Num {
		return func(at, used code.Num) code.Num { return array.Gather(at.Lt(lefts).Choose(left, right).Add(at), used) }
	}
	all := t.striped(filled)
	all.write(t.keys, all.each(source(from.keys)))
	t.Barrier()

	first := t.thread.Mul(t.share.As(ir.I32))
	_, places := pair{t.keys, filled.Like(0), lefts.As(ir.I32), filled}.merged(first, t.mostShare())
	t.consecutive(first, filled).write(t.tags, places)
	t.Barrier()

	sorted, out := all.at(all.read(t.tags)), p.start.Add(p.from)
	if t.ordering {
		all.write(to.order.Move(out), sorted.each(source(from.order)))
	}
	t.If(keepKeys, func() { all.write(to.keys.Move(out), sorted.read(t.keys)) })
	t.Barrier()
}
