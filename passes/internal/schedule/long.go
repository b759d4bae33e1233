package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/calls"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Which axis is best to tile depends on sizes that may be bound only at run time. Where the examples of a batch far
// outnumber the weights, a whole gradient should run on a few examples at a time: each tile adds its share to the
// gradient of each weight, and no activation leaves the cache. Where they do not, adding up those shares would cost
// more than the rest. The same goes for an axis that a Reshape merges with others, as a convolution does with its
// images: it is the best one to cut if an image is small, and the worst if there is only one.
//
// A group that needs either is called long. A region that has one is scheduled with it and without, and each call chooses.

// findLong returns a long group that does most of a region's work, or nil.
func (s setting) findLong(r *ir.Region) (search, *group) {
	if s.inLoop || s.chosen || s.HasWarps() || r.Contains(ir.Is(ir.Callback, ir.Record, ir.Replay)) || !slices.ContainsFunc(r.Ops, ir.Is(ir.Dot, ir.Reshape)) {
		return search{}, nil
	}
	long := newSearch(r, s)
	long.long = true
	g := long.find(r.Ops)
	if g == nil || tuning.LongShare*weight(r.Ops) > weight(g.ops) {
		return long, nil
	}
	if g.merges() {
		return long, g
	}
	if plain := newSearch(r, s).find(r.Ops); plain != nil && plain.covers(g) {
		return long, nil
	}
	return long, g
}

// covers reports whether g has all the work of another group, which then has nothing more to keep in the cache.
func (g *group) covers(other *group) bool {
	return !slices.ContainsFunc(other.ops, func(op *ir.Op) bool { return !op.Kind.Has(ir.Source|ir.Layout) && !g.member[op] })
}

// weight counts the ops that do some work.
func weight(ops []*ir.Op) (total float64) {
	(&ir.Region{Ops: ops}).Walk(func(op *ir.Op) {
		if !op.Kind.Has(ir.Source|ir.Layout) && slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return v.Rank() > 1 }) {
			total += float64(calls.Weight(op))
		}
	})
	return total
}

// chooseLong emits a region in both ways. If it is too long for that, and any one row can be a tile, it has only
// the long form. A short batch is then a single tile, and pays for one more pass over the weights.
func (s setting) chooseLong(b *ir.Builder, long search, g *group, args []*ir.Value) []*ir.Value {
	s.chosen = true
	tiled := func(b *ir.Builder) []*ir.Value {
		t := s.newTiler(b, long.region, args)
		t.tileGroup(g, long.region.Ops)
		return t.env.Get(long.region.Results)
	}
	if g.only = !g.merges() && weight(long.region.Ops) > tuning.TwiceWeight; g.only {
		return tiled(b)
	}
	width, bytes := long.tileWidth(g), g.footprint(long.stored(g)).bytes
	atMost := func(x, y ir.Size) *ir.Value { return b.Apply(ir.Le, b.DimValue(x), b.DimValue(y)) }
	suits := b.Apply(ir.And, atMost(width.Mul(ir.Int(tuning.LeastLongTiles)), g.size), atMost(width, ir.Int(tuning.LongTileBytes).Div(bytes)))
	return b.If(suits, tiled, func(b *ir.Builder) []*ir.Value { return s.tileRegion(b, long.region, args) })
}

// eachLength visits the length of the axis in each value that g's ops cut.
func (g *group) eachLength(visit func(n ir.Size)) {
	for _, op := range g.ops {
		for _, v := range slices.Concat(op.Args, op.Results) {
			if axis, isCut := g.cuts[op][v]; isCut {
				visit(v.Shape[axis])
			}
		}
	}
}

// coarsen makes g's size the shortest that its axis has in any value. If that does not divide all the others, it empties g.
func (g *group) coarsen() {
	g.eachLength(func(n ir.Size) {
		if axes.Divides(n, g.size) {
			g.size = n
		}
	})
	if slices.ContainsFunc(g.ops, func(op *ir.Op) bool { return !g.fits(op) }) {
		g.ops, g.member = nil, nil
	}
}

// fits reports whether a tile of g is a whole part of each value that op's cut has.
func (g *group) fits(op *ir.Op) bool {
	for v, axis := range g.cuts[op] {
		if g.long && !axes.Divides(g.size, v.Shape[axis]) {
			return false
		}
	}
	return true
}

// merges reports whether g's axis is longer in some values than in others.
func (g *group) merges() (found bool) {
	g.eachLength(func(n ir.Size) { found = found || g.long && g.width == 1 && !n.Equal(g.size) })
	return found
}

// isOnlyLong reports whether an ordinary search would not have found g. A batch of products needs no such group, as its own axis can be tiled.
func (g *group) isOnlyLong() bool {
	return g.merges() || slices.ContainsFunc(g.partials(), func(v *ir.Value) bool { return v.Op.Kind == ir.Dot && v.Rank() == 2 && mayOutweigh(v.Op) })
}

// mayOutweigh reports whether adding up the tiles' shares of a product might cost more than the tiles save.
func mayOutweigh(dot *ir.Op) bool {
	return typical(dot.Results[0].Shape) >= min(typical(dot.Args[0].Shape), typical(dot.Args[1].Shape))
}

// scale returns how many times as long as g's size an axis of v is.
func (g *group) scale(v *ir.Value, axis int) ir.Size {
	if g.width > 1 || v.Shape[axis].Equal(g.size) {
		return ir.Int(1)
	}
	return v.Shape[axis].Div(g.size)
}

// longWidth returns the width of a long group's tiles: what fits the cache, or else enough to make up for what each tile does with the weights.
func (f footprint) longWidth() ir.Size {
	width := ir.Int(tuning.TileBytes).Max(f.sums.Add(f.shared).Mul(ir.Int(tuning.LongWorkPerSum))).Div(f.bytes)
	step := ir.Int(tuning.ChunkRows)
	return width.Div(step).Mul(step).Max(width.Min(step)).Max(ir.Int(1))
}

// longRuns returns how many runs the tiles of a long group are dealt into. Its products add straight into their
// sums, in their own type, so no run may be long. Beyond that, there are fewer if the sums are large.
func longRuns(tiles ir.Size, sums []*ir.Value) ir.Size {
	var bytes ir.Size
	for _, v := range sums {
		bytes = bytes.Add(bytesOf(v.DType, v.Shape))
	}
	affordable := ir.Int(tuning.LongTileBytes).Div(bytes.Mul(ir.Int(tuning.LeastLongTiles))).Min(ir.Int(tuning.MaxArrayRuns))
	return tiles.Min(affordable.Max(ir.Int(tuning.LeastLongTiles))).Max(tiles.CeilDiv(ir.Int(tuning.SumBlock)))
}
