package gpusort

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// eachVector covers the rows. It gives the place of a row's start, and the index in the row of the vector's first lane.
func (s sorter) eachVector(body func(row, first code.Num)) {
	s.For(s.Int(0), s.Items, func(row code.Num) {
		s.Steps(s.Int(0), s.Length, s.Warp, func(first code.Num) { body(row.Mul(s.Length), first) })
	})
}

// sortVectors sorts each vector of each row. A key's place is the number of those that come before it.
func (s sorter) sortVectors(to store, keepKeys code.Num) {
	s.eachVector(func(row, first code.Num) {
		i := first.Add(s.Lane())
		used := i.Lt(s.Length)
		key, at := s.Key(row.Add(i), used), s.LaneVar(row.Add(first))
		s.For(s.Int(0), s.Length.Sub(first).Min(s.Int(s.Warp)), func(lane code.Num) {
			other := key.Permute(lane)
			at.Add(before(other, key).Or(lane.Lt(s.Lane()).And(before(key, other).Not())).As(ir.I64))
		}).Short()
		if to.keys.Scatter(at.Get(), key, used.And(keepKeys)); s.ordering {
			to.order.Scatter(at.Get(), i, used)
		}
	})
}

// mergeVectors makes one pass, with a search for each key.
func (s sorter) mergeVectors(to, from store, pass, _ code.Num) {
	width := s.Int(s.Warp).Shl(pass)
	s.eachVector(func(row, first code.Num) {
		i, start := first.Add(s.Lane()), first.And(width.Times(2).Neg())
		keys, places := pairAt(from.keys, row.Add(start), width, row.Add(s.Length)).merged(i.Sub(start), 1)
		used := i.Lt(s.Length)
		if to.keys.Scatter(row.Add(i), keys[0], used); s.ordering {
			to.order.Scatter(row.Add(i), from.order.Gather(places[0], used), used)
		}
	})
}
