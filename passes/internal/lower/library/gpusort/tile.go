package gpusort

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// place is the type of a place in a tile. Without a sign, it is the quickest to make an address of.
const place = ir.U32

// A tile is a block's shared memory, as one of its warps sees it.
type tile struct {
	sorter
	keys, tags code.Num // a tag is a place that goes with a key
	thread     code.Num // the number of each lane in the block
}

func (s sorter) newTile(warp code.Num) tile {
	room := s.mostShare() * s.threads()
	return tile{s, s.Shared(s.dtype, room), s.Shared(place, room), s.Thread(warp).As(place)}
}

// A part is the places that a thread has in a tile, and whether each is in use.
type part struct{ places, used []code.Num }

// striped deals out the first n places in turn, as device memory is best read and written.
func (t tile) striped(n code.Num) part {
	places := ir.Map(ir.Range(0, t.mostShare()), func(i int) code.Num { return t.thread.Plus(i * t.threads()) })
	return part{places, ir.Map(places, func(at code.Num) code.Num { return at.Lt(n) })}
}

// consecutive returns a thread's share of the places from first up to end.
func (t tile) consecutive(first, end code.Num) part {
	end = end.Min(first.Add(t.share.As(place)))
	places := ir.Map(ir.Range(0, t.mostShare()), first.Plus)
	return part{places, ir.Map(places, func(at code.Num) code.Num { return at.Lt(end) })}
}

// each returns what f gives for each place.
func (p part) each(f func(at, used code.Num) code.Num) []code.Num {
	return ir.Map(ir.Range(0, len(p.places)), func(i int) code.Num { return f(p.places[i], p.used[i]) })
}

func (p part) read(from code.Num) []code.Num {
	return p.each(func(at, used code.Num) code.Num { return from.Gather(at.As(ir.I64), used) })
}

func (p part) write(to code.Num, values []code.Num) {
	for i, at := range p.places {
		to.Scatter(at.As(ir.I64), values[i], p.used[i])
	}
}

// at returns the part with other places in the stead of its own.
func (p part) at(places []code.Num) part { return part{places, p.used} }

// sortTiles sorts each row that fits in a tile, and each tile's length of a longer one.
func (s sorter) sortTiles(to store, keepKeys code.Num) {
	full := s.Length.Min(s.tileLength()).Max(s.Int(1))
	team := full.CeilDiv(s.share) // the threads that sort one run
	rowsPerTile, tilesPerRow := s.Int(s.threads()).Div(team), s.Length.CeilDiv(full)
	s.LaunchBlocks(s.Items.CeilDiv(rowsPerTile).Mul(tilesPerRow), tuning.SortWarps, func(task, warp code.Num) {
		t, digits := s.newTile(warp), code.Digits(task, s.Items, tilesPerRow)
		row, column := digits[0].Mul(rowsPerTile), digits[1].Mul(full)
		first, length := row.Mul(s.Length).Add(column), s.Length.Sub(column).Min(full)
		filled := s.Items.Sub(row).Min(rowsPerTile).Mul(length).As(place)

		all := t.striped(filled)
		all.write(t.keys, all.each(func(at, used code.Num) code.Num { return s.Key(first.Add(at.As(ir.I64)), used) }))
		t.sortRuns(team.As(place), length.As(place), filled)
		s.If(keepKeys, func() { all.write(to.keys.Move(first), all.read(t.keys)) })
		if s.ordering {
			all.write(to.order.Move(first), ir.Map(all.read(t.tags), func(i code.Num) code.Num { return i.As(ir.I64).Add(column) }))
		}
		s.Barrier()
	})
}

// sortRuns sorts each run of some length among the first keys of the tile, with a team of threads for each.
// If the order is wanted, it tags each key with the place that it had in its run.
func (t tile) sortRuns(team, length, filled code.Num) {
	share, run := t.share.As(place), t.thread.Div(team)
	member, start := t.thread.Sub(run.Mul(team)), run.Mul(length)
	first, end := start.Add(member.Mul(share)), start.Add(length).Min(filled)
	own := t.consecutive(first, end)
	put := func(keys, tags []code.Num) {
		if own.write(t.keys, keys); t.ordering {
			own.write(t.tags, tags)
		}
		t.Barrier()
	}
	t.Barrier()
	put(sortRegisters(own.read(t.keys), ir.Map(own.places, func(at code.Num) code.Num { return at.Sub(start) }), own.used))

	// Each step merges the keys of so many threads with those of the next so many.
	threads := t.Var(team.Like(1))
	t.While(func() code.Num { return threads.Get().Mul(share).Lt(length) }, func() {
		half := threads.Get()
		pairStart := start.Add(member.And(half.Times(2).Neg()).Mul(share))
		keys, places := pairAt(t.keys, pairStart, half.Mul(share), end).merged(first.Sub(pairStart), t.mostShare())
		var tags []code.Num
		if t.ordering {
			tags = own.at(places).read(t.tags)
		}
		t.Barrier()
		put(keys, tags)
		threads.Set(half.Times(2))
	})
}

// sortRegisters sorts those of a thread's keys that are in use, with their tags. It exchanges only neighbours, and so is stable.
func sortRegisters(keys, tags, used []code.Num) (_, _ []code.Num) {
	for round := range keys {
		for i := round % 2; i+1 < len(keys); i += 2 {
			swap := used[i+1].And(before(keys[i+1], keys[i]))
			for _, x := range [][]code.Num{keys, tags} {
				x[i], x[i+1] = swap.Choose(x[i+1], x[i]), swap.Choose(x[i], x[i+1])
			}
		}
	}
	return keys, tags
}
