package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// This file decides whether a group is worth tiling, and how wide its tiles are.

// stored returns the tiled values that pass through memory from one of g's kernels or steps to another.
func (s search) stored(g *group) (values []*ir.Value) {
	whole := ir.Is(ir.Dot, ir.Builtin, ir.Scan, ir.Sized, ir.Switch, ir.While)
	var needs func(v *ir.Value, test func(*ir.Op) bool) bool
	needs = func(v *ir.Value, test func(*ir.Op) bool) bool {
		return slices.ContainsFunc(s.around[v], func(user *ir.Op) bool {
			return user != v.Op && g.member[user] && (test(user) || user.Kind.Has(ir.Layout) && needs(user.Results[0], test))
		})
	}
	forks := s.forks(g)
	for _, op := range g.ops {
		endsNest := whole(op) || forks[op] || op.Kind == ir.Reduce || op.Kind == ir.Concat ||
			op.Fn.IsElementary() && len(s.around[op.Results[0]]) > 2 && needs(op.Results[0], ir.Is(ir.Reduce))
		reads := func(user *ir.Op) bool {
			return endsNest && !user.Kind.Has(ir.Layout) && user.Kind != ir.Concat || whole(user) || user.Kind == ir.Broadcast && !s.remakes(op)
		}
		for i, v := range op.Results {
			if g.cuts[op].has(v) && !op.Kind.Has(ir.Layout) && (i < op.Carries || needs(v, reads)) {
				values = append(values, v)
			}
		}
	}
	return values
}

// forks returns the elementwise ops whose results are summed along different axes, which no one nest can do. Only the last of a chain counts.
func (s search) forks(g *group) map[*ir.Op]bool {
	const several = "several"
	forks, summed := map[*ir.Op]bool{}, map[*ir.Op]string{}
	for _, op := range slices.Backward(g.ops) {
		if op.Kind == ir.Reduce && op.Results[0].Rank() > 0 {
			summed[op] = fmt.Sprint(op.Axes)
		}
		if op.Kind != ir.Elementwise {
			continue
		}
		for _, user := range s.around[op.Results[0]] {
			switch how := summed[user]; {
			case user == op || how == "" || how == several || how == summed[op]:
			case summed[op] == "":
				summed[op] = how
			default:
				summed[op], forks[op] = several, !s.cheap[op.Results[0]]
			}
		}
	}
	return forks
}

// gain estimates the memory traffic that tiling g saves. It is not positive if g is better left alone.
func (s search) gain(g *group) (gain float64) {
	stored := s.stored(g)
	taped := slices.ContainsFunc(stored, func(v *ir.Value) bool {
		return v.Op.Kind == ir.Dot || v.Op.Kind == ir.Scan && slices.Index(v.Op.Results, v) >= v.Op.Carries
	})
	if s.inLoop && !taped {
		return 0 // the sizes in a loop are often too small to make up for starting a tile
	}
	if s.HasWarps() && len(g.loops()) == 0 && !s.balloons(g, stored) {
		return 0
	}
	for _, v := range stored {
		if v.Op.Carries == 0 && slices.ContainsFunc(s.around[v], func(user *ir.Op) bool { return !g.member[user] }) {
			gain += typical(v.Shape) * tuning.EscapingShare // it must still be written out whole
		} else {
			gain += typical(v.Shape)
		}
	}
	for _, op := range g.ops {
		switch {
		case op.Kind == ir.Scatter && !g.cuts[op].has(op.Results[0]):
			gain += typical(op.Args[1].Shape) // it can now go to threads
		case len(g.ops) > tuning.ManyOps:
			gain += typical(ir.Shape{g.size})
		}
	}
	if slices.ContainsFunc(g.ops, ir.Is(ir.Dot)) && len(stored) > 0 && g.vectorsRunAlong(stored) {
		gain *= tuning.ColumnShare
	}
	for _, v := range g.partials() {
		gain /= 1 + typical(v.Shape)/max(tuning.WorkPerSum*gain, 1)
	}
	return gain
}

// typical returns the number of elements if every size that is not known is a middling one.
func typical(shape ir.Shape) float64 {
	elements := 1.0
	for _, n := range shape {
		if v, static := n.Static(); static {
			elements *= float64(v)
		} else {
			elements *= tuning.TypicalSize
		}
	}
	return elements
}

// partials returns the results of g's ops that are combined over the tiles.
func (g *group) partials() (values []*ir.Value) {
	for _, op := range g.ops {
		values = append(values, slices.DeleteFunc(slices.Clone(op.Results), g.cuts[op].has)...)
	}
	return values
}

func bytesOf(t ir.DType, shape ir.Shape) ir.Size { return shape.Elements().Mul(ir.Int(t.Bytes())) }

// reread returns the bytes, for each unit of the axis, of the largest array from outside that g reads.
func (s search) reread(g *group) ir.Size {
	largest, most := ir.Size{}, 0.0
	for _, op := range g.ops {
		for _, v := range op.Args {
			if axis, isCut := g.cuts[op][v]; isCut && !g.member[v.Op] && !s.cheap[v] && typical(v.Shape) > most {
				largest, most = bytesOf(v.DType, g.narrowed(v, axis, ir.Int(1))), typical(v.Shape)
			}
		}
	}
	return largest
}

// A footprint is the memory that a group works on.
type footprint struct {
	// These are for each unit of the axis: the bytes that pass between its nests, and the elements of its largest carry.
	bytes, carried ir.Size
	// These are for a tile of any width: the bytes of its sums, and of the largest operand of a product that it reads whole.
	sums, shared ir.Size
	packs        bool // a product packs some operand again in each tile
}

func (g *group) footprint(stored []*ir.Value) (f footprint) {
	for _, op := range g.ops {
		own := g.cuts[op]
		for i, v := range op.Results {
			if !own.has(v) {
				f.sums = f.sums.Add(bytesOf(v.DType, v.Shape))
				continue
			}
			unit := g.narrowed(v, own[v], ir.Int(1))
			if slices.Contains(stored, v) {
				f.bytes = f.bytes.Add(bytesOf(v.DType, unit))
			}
			if i < op.Carries {
				f.carried = f.carried.Max(unit.Elements())
			}
		}
		(&ir.Region{Ops: []*ir.Op{op}}).Walk(func(inner *ir.Op) {
			if inner.Kind != ir.Dot {
				return
			}
			for _, v := range inner.Args {
				f.packs = f.packs || !own.has(v) || own[v]+g.width > v.Rank()-2
				if !own.has(v) && !slices.ContainsFunc(v.Shape.Elements().Names(), ir.IsBound) {
					f.shared = f.shared.Max(bytesOf(v.DType, v.Shape))
				}
			}
		})
	}
	f.bytes = f.bytes.Add(ir.Int(tuning.SpillBytes + len(g.ops)/tuning.OpsPerSpillByte))
	return f
}

// vectorsRunAlong reports whether g's axis is the last of its largest array.
func (g *group) vectorsRunAlong(stored []*ir.Value) bool {
	largest := slices.MaxFunc(append(slices.Clip(stored), g.ops[0].Results[0]), func(v, w *ir.Value) int {
		return cmp.Compare(typical(v.Shape), typical(w.Shape))
	})
	return largest.Rank() <= g.cuts[largest.Op][largest]+g.width
}

// tileWidth returns how much of the axis a tile takes.
func (s search) tileWidth(g *group) ir.Size {
	stored := s.stored(g)
	vectors := g.vectorsRunAlong(stored)
	if s.HasWarps() && vectors {
		return g.warpWidth(ir.Int(s.Warp))
	} else if s.HasWarps() {
		return g.warpWidth(ir.Int(1))
	}
	f := g.footprint(stored)
	if g.long {
		f.bytes = f.bytes.Add(s.reread(g))
		width := f.longWidth()
		if g.only { // a few tiles would share threads badly, where one lets each op share them
			return width.Max(g.size.Mul(ir.Int(1).Sub(g.size.Div(width).Div(ir.Int(tuning.LeastLongTiles)).Min(ir.Int(1)))))
		}
		return width
	}
	least, step := ir.Int(1), ir.Int(1)
	switch {
	case f.packs:
		least, step = ir.Int(tuning.DotTile), ir.Int(tuning.DotTile/2)
	case vectors:
		least, step = ir.Int(tuning.TileStep), ir.Int(tuning.TileStep)
	}
	var width ir.Size
	if f.carried.Is(0) {
		f.bytes = f.bytes.Add(s.reread(g))
		width = ir.Int(tuning.TileBytes).Div(f.bytes)
	} else {
		carried := f.carried.Max(ir.Int(1))
		width = ir.Int(tuning.TileBytes).Div(f.bytes).Min(ir.Int(tuning.MaxCarry).Div(carried)).Max(ir.Int(tuning.MinCarry).Div(carried))
	}
	width = width.Max(f.sums.Mul(ir.Int(tuning.WorkPerSum)).Div(f.bytes)).Div(step).Mul(step).Max(least)
	// If what every tile reads would not stay in the cache, there is just one tile.
	return width.Max(f.shared.IfAtLeast(tuning.SharedBytes, g.size))
}

// warpWidth returns a tile's width on a GPU, which is a multiple of unit. It is just that unless
// a loop in g scatters into sums, which each tile must clear and add however few of their elements it touches.
// A tile then takes enough of the axis to touch a fair share of them.
func (g *group) warpWidth(unit ir.Size) ir.Size {
	width := unit
	for _, v := range g.partials() {
		t := g.cuts[v.Op]
		if !v.Op.Contains(func(op *ir.Op) bool { return op.Kind == ir.Scatter && t.has(op.Args[2]) }) {
			continue
		}
		touched := v.Op.Sizes.Elements() // for each unit of the axis; a Scan is taken to touch one element a step
		width = width.Max(v.Shape.Elements().Div(touched.Mul(ir.Int(tuning.IndexedCost)).Max(ir.Int(1))).Div(unit).Mul(unit))
	}
	return width
}

// runs returns how many runs the tiles are dealt into.
func (s search) runs(tiles ir.Size, sums []*ir.Value) ir.Size {
	var bytes ir.Size
	for _, v := range sums {
		if v.Rank() > 0 {
			bytes = bytes.Add(bytesOf(ir.F64, v.Shape))
		}
	}
	switch {
	case s.HasWarps() && bytes.Is(0):
		return tiles
	case s.HasWarps():
		return tiles.Min(ir.Int(tuning.WarpSumBytes).Div(bytes).Min(ir.Int(tuning.MaxWarpRuns)).Max(ir.Int(1)))
	case bytes.Is(0):
		return tiles.Min(ir.Int(tuning.MaxRuns))
	}
	return tiles.Min(ir.Int(tuning.MaxArrayRuns))
}
