package schedule

import (
	"cmp"
	"slices"

	"github.com/aotc/aotc/ir"
)

// The size of a tile.
const (
	tileBytes = 512 << 10 // all that a tile keeps should fit a level 2 cache
	minTile   = 64        // in elements of an axis that vectors run along
	maxTile   = 1024      // in elements of a loop's carry, which should fit a level 1 cache
	tileStep  = 16
	dotTile   = 96 // rows that make up for packing the other operand
	// Beyond this, an operand that every tile of a product reads would not stay in the cache.
	sharedBytes = 1 << 20
	// The runs of tiles, which go to threads. Each has its own copy of the sums.
	maxRuns, maxArrayRuns = 256, 16

	// On a GPU a tile is a vector, and its runs are limited only by the memory for their sums.
	warpTile                  = 32
	maxWarpRuns, warpSumBytes = 1024, 64 << 20
)

// longGroup is the number of ops beyond which a group takes several kernels, whatever they are.
const longGroup = 400

// stored returns the tiled values that pass through memory from one of g's kernels or steps to another.
func (s search) stored(g *group) (values []*ir.Value) {
	whole := ir.Is(ir.Dot, ir.Scan, ir.Sized, ir.Switch, ir.While)
	var needs func(v *ir.Value, test func(*ir.Op) bool) bool
	needs = func(v *ir.Value, test func(*ir.Op) bool) bool {
		return slices.ContainsFunc(s.around[v], func(user *ir.Op) bool {
			return user != v.Op && g.member[user] && (test(user) || user.Kind.IsLayout() && needs(user.Results[0], test))
		})
	}
	for _, op := range g.ops {
		apart := whole(op) || op.Kind == ir.Reduce || op.Kind == ir.Concat ||
			op.Fn.IsElementary() && len(s.around[op.Results[0]]) > 2 && needs(op.Results[0], ir.Is(ir.Reduce))
		reads := func(user *ir.Op) bool {
			return apart && !user.Kind.IsLayout() && user.Kind != ir.Concat || whole(user) || user.Kind == ir.Broadcast && !s.remakes(op)
		}
		for i, v := range op.Results {
			if g.threads[op].has(v) && !op.Kind.IsLayout() && (i < op.Carries || needs(v, reads)) {
				values = append(values, v)
			}
		}
	}
	return values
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
	for _, v := range stored {
		if v.Op.Carries == 0 && slices.ContainsFunc(s.around[v], func(user *ir.Op) bool { return !g.member[user] }) {
			gain += typical(v.Shape) / 4 // it must still be written out whole
		} else {
			gain += typical(v.Shape)
		}
	}
	for _, op := range g.ops {
		switch {
		case op.Kind == ir.Scatter && !g.threads[op].has(op.Results[0]):
			gain += typical(op.Args[1].Shape) // it can now go to threads
		case len(g.ops) > longGroup:
			gain += typical(ir.Shape{g.size})
		}
	}
	for _, v := range g.partials() {
		gain /= 1 + typical(v.Shape)/max(4*gain, 1)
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
			elements *= 256
		}
	}
	return elements
}

// partials returns the results of g's ops that are combined over the tiles.
func (g *group) partials() (values []*ir.Value) {
	for _, op := range g.ops {
		values = append(values, slices.DeleteFunc(slices.Clone(op.Results), g.threads[op].has)...)
	}
	return values
}

func bytesOf(t ir.DType, shape ir.Shape) ir.Size { return shape.Elements().Mul(ir.Int(t.Bytes())) }

// reread returns the bytes, for each unit of the axis, of the largest array from outside that g reads.
func (s search) reread(g *group) ir.Size {
	largest, most := ir.Size{}, 0.0
	for _, op := range g.ops {
		for _, v := range op.Args {
			if axis, cut := g.threads[op][v]; cut && !g.member[v.Op] && !s.cheap[v] && typical(v.Shape) > most {
				largest, most = bytesOf(v.DType, g.cut(v, axis, ir.Int(1))), typical(v.Shape)
			}
		}
	}
	return largest
}

// tileWidth returns how much of the axis a tile takes.
func (s search) tileWidth(g *group) ir.Size {
	one := ir.Int(1)
	var bytes, carried, sums, shared ir.Size // the first two are for each unit of the axis
	stored, least, step := s.stored(g), one, one
	if largest := slices.MaxFunc(append(stored, g.ops[0].Results[0]), func(v, w *ir.Value) int {
		return cmp.Compare(typical(v.Shape), typical(w.Shape))
	}); largest.Rank() <= g.threads[largest.Op][largest]+g.width {
		least, step = ir.Int(tileStep), ir.Int(tileStep) // vectors will run along the axis
	}
	if s.warps && !step.Is(1) {
		return g.warpWidth(ir.Int(warpTile))
	} else if s.warps {
		return g.warpWidth(one)
	}
	for _, op := range g.ops {
		t := g.threads[op]
		for i, v := range op.Results {
			if !t.has(v) {
				sums = sums.Add(bytesOf(v.DType, v.Shape))
				continue
			}
			unit := g.cut(v, t[v], one)
			if slices.Contains(stored, v) {
				bytes = bytes.Add(bytesOf(v.DType, unit))
			}
			if i < op.Carries {
				carried = carried.Max(unit.Elements())
			}
		}
		op.Contains(func(inner *ir.Op) bool {
			for _, v := range inner.Args {
				if inner.Kind == ir.Dot && (!t.has(v) || t[v]+g.width > v.Rank()-2) {
					least, step = ir.Int(dotTile), ir.Int(dotTile/2)
				}
				if inner.Kind == ir.Dot && !t.has(v) && !slices.ContainsFunc(v.Shape.Elements().Names(), ir.IsBound) {
					shared = shared.Max(bytesOf(v.DType, v.Shape))
				}
			}
			return false
		})
	}
	bytes = bytes.Add(ir.Int(8 + len(g.ops)/2)) // for what is stored because a kernel has grown too long
	var width ir.Size
	if carried.Is(0) {
		bytes = bytes.Add(s.reread(g))
		width = ir.Int(tileBytes).Div(bytes)
	} else {
		carried = carried.Max(one)
		width = ir.Int(tileBytes).Div(bytes).Min(ir.Int(maxTile).Div(carried)).Max(ir.Int(minTile).Div(carried))
	}
	// A tile should do more than add to the sums.
	width = width.Max(sums.Mul(ir.Int(4)).Div(bytes)).Div(step).Mul(step).Max(least)
	return width.Max(shared.Div(ir.Int(sharedBytes)).Min(one).Mul(g.size))
}

// warpWidth returns a tile's width on a GPU, which is a multiple of unit. It is just that unless
// g scatters into sums, which each tile must clear and add however few of their elements it touches.
// A tile then takes enough of the axis to touch a fair share of them.
func (g *group) warpWidth(unit ir.Size) ir.Size {
	const share = 4 // clearing and adding go a vector at a time, so this many cost about one scattered update
	width := unit
	for _, v := range g.partials() {
		t := g.threads[v.Op]
		if !v.Op.Contains(func(op *ir.Op) bool { return op.Kind == ir.Scatter && t.has(op.Args[2]) }) {
			continue
		}
		touched := v.Op.Sizes.Elements() // for each unit of the axis; a Scan is taken to touch one element a step
		if v.Op.Kind == ir.Scatter {
			updates := v.Op.Args[1]
			touched = g.cut(updates, t[updates], ir.Int(1)).Elements()
		}
		width = width.Max(v.Shape.Elements().Div(touched.Mul(ir.Int(share)).Max(ir.Int(1))).Div(unit).Mul(unit))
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
	case s.warps && bytes.Is(0):
		return tiles
	case s.warps:
		return tiles.Min(ir.Int(warpSumBytes).Div(bytes).Min(ir.Int(maxWarpRuns)).Max(ir.Int(1)))
	case bytes.Is(0):
		return tiles.Min(ir.Int(maxRuns))
	}
	return tiles.Min(ir.Int(maxArrayRuns))
}
