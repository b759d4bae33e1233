package gpuproduct

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A tiling is a kernel, and the size of the tile that it computes in each task.
type tiling struct {
	suits         code.Num // the sizes, unless an earlier tiling does
	rows, columns int
	warps         int // for each tile
	resident      int // blocks on a multiprocessor, of blockWarps each
}

// tilings returns those to choose from. The choice does not depend on the card, so static sizes need only one kernel.
func (p Product) tilings() []tiling {
	const alone = tuning.WarpsPerProcessor / blockWarps
	const tiny, narrow, medium, large = tuning.TinyTile, tuning.NarrowTile, tuning.MediumTile, tuning.LargeTile
	side, room := p.warpSide(), p.room()
	return slices.DeleteFunc([]tiling{
		{p.isTiny().Or(p.isScant().And(p.writer().Bool(tiny < side))), tiny, tiny, 1, alone},
		{p.m.AtMost(narrow).And(p.n.AtMost(narrow)).Or(p.isScant()), side, side, 1, alone},
		{p.n.AtMost(narrow).And(p.m.AtLeast(medium + 1)), large, narrow, blockWarps, room.Narrow},
		{p.m.AtMost(narrow).And(p.n.AtLeast(medium + 1)), narrow, large, blockWarps, room.Narrow},
		{p.isLarge(large, room.LargeColumns), large, room.LargeColumns, blockWarps, room.Large},
		{p.writer().Bool(true), medium, medium, blockWarps, room.Medium},
	}, func(t tiling) bool { return t.suits.Is(0) })
}

// isScant reports whether medium tiles would leave most of the card idle, however the sums were cut. The smallest
// tiles then reach every multiprocessor. Their rows are short, so they are taken only if those are whole sectors.
func (p Product) isScant() code.Num {
	w, medium := p.writer(), tuning.MediumTile
	parts := p.k.AtMost(tuning.UncutDepth).Choose(w.Int(1), p.k.CeilOver(tuning.LeastPartDepth))
	few := code.Work(p.items, p.m.CeilOver(medium), p.n.CeilOver(medium), parts).Lt(w.Float(ir.F64, tuning.LeastFullCard/blockWarps))
	return few.And(p.m.Or(p.n).Or(p.k).And(w.Int(code.SectorLength(p.dtype) - 1)).IsZero())
}

func (p Product) room() tuning.TileRoom {
	switch long := p.dtype.Bytes() > 4; {
	case long && p.usual:
		return tuning.UsualLongRoom
	case long:
		return tuning.OtherLongRoom
	case p.usual:
		return tuning.UsualRoom
	}
	return tuning.OtherRoom
}

// isLarge reports whether there is work for enough large tiles, and they do not reach much further past the results than medium ones.
func (p Product) isLarge(rows, columns int) code.Num {
	const medium = tuning.MediumTile
	if !p.dtype.IsFloat() || p.m.AtMost(rows/2).Or(p.n.AtMost(columns/2)).Is(1) {
		return p.writer().Bool(false)
	}
	area := func(rows, columns int) code.Num { return code.Work(p.m.RoundUp(rows), p.n.RoundUp(columns)) }
	tasks := code.Work(p.items, p.m.CeilOver(rows), p.n.CeilOver(columns), p.k.CeilOver(tuning.LargeTileDepth))
	return tasks.AtLeast(tuning.LeastLargeTiles).And(area(rows, columns).Le(area(medium, medium).Scaled(tuning.LargeTileGain)))
}

// chosen returns a property of the first tiling that suits.
func chosen(tilings []tiling, property func(tiling) int) code.Num {
	own := tilings[0].suits.Writer().Int(property(tilings[0]))
	if len(tilings) == 1 {
		return own
	}
	return tilings[0].suits.Choose(own, chosen(tilings[1:], property))
}

// A plan cuts a product into pieces.
type plan struct {
	Product
	tilesDown, tilesAcross code.Num
	parts, depth           code.Num // the number of parts that each sum is cut into, and of terms in each
	// If there are several parts, each has a dense matrix of results in partials, so many elements after the one before.
	split, partials, apart code.Num
}

func (p Product) launch() {
	w, tilings := p.writer(), p.tilings()
	c := plan{Product: p, apart: p.m.Mul(p.n).RoundUp(code.SectorLength(p.dtype))}
	c.tilesDown = p.m.CeilDiv(chosen(tilings, func(t tiling) int { return t.rows }))
	c.tilesAcross = p.n.CeilDiv(chosen(tilings, func(t tiling) int { return t.columns }))
	c.cutSums(tilings)
	room := c.split.Choose(p.items.Mul(c.parts).Mul(c.apart), w.Int(0))
	w.WithScratch(p.dtype, room, func(partials code.Num) {
		c.partials = partials
		c.firstKernel().loose().multiply(tilings)
		w.If(c.split, func() { c.loose().addParts() })
	})
}

// cutSums cuts the sums into as many parts as fill the card, if the tiles alone would leave most of it idle.
func (c *plan) cutSums(tilings []tiling) {
	w, one := c.writer(), c.writer().Int(1)
	c.parts, c.depth, c.split = one, c.k, w.Bool(false)
	if c.k.AtMost(tuning.UncutDepth).Is(1) {
		return
	}
	warps := c.items.Mul(c.tilesDown).Mul(c.tilesAcross).Mul(chosen(tilings, func(t tiling) int { return t.warps })).Max(one)
	few := warps.Lt(w.FullCard().Over(tuning.IdleCard).Max(w.Int(tuning.LeastFullCard))).And(c.k.AtMost(tuning.UncutDepth).Not())
	room := w.FullCard().Over(tuning.WarpsPerProcessor).Mul(chosen(tilings, func(t tiling) int { return t.resident * blockWarps })).Max(w.Int(tuning.LeastFullCard))
	parts := few.Choose(room.Div(warps), one)
	if c.dtype == ir.F32 {
		parts = parts.Max(c.k.CeilOver(tuning.ProductRun * tuning.ProductRuns))
	}
	c.depth = c.k.CeilDiv(parts).RoundUp(gridSide).Max(w.Int(tuning.LeastPartDepth))
	c.parts = c.k.CeilDiv(c.depth).Max(one)
	c.split = c.parts.AtLeast(2)
}

// firstKernel returns the plan of the kernel that multiplies, which leaves it to the second to write out if there is one.
func (c plan) firstKernel() plan {
	w := c.writer()
	c.down, c.adds, c.sign = c.split.Choose(c.n, c.down), c.adds.And(c.split.Not()), c.split.Choose(w.Int(1), c.sign)
	if !c.across.Is(1) {
		c.across = c.split.Choose(w.Int(1), c.across)
	}
	return c
}

// loose lets all the products of a program have the same kernels, whatever their sizes and strides.
func (c plan) loose() plan {
	code.Loosen(&c.items, &c.m, &c.k, &c.n, &c.down, &c.adds, &c.sign, &c.tilesDown, &c.tilesAcross, &c.parts, &c.depth, &c.split, &c.apart)
	if !c.across.Is(1) {
		code.Loosen(&c.across)
	}
	c.x, c.y = c.x.loose(), c.y.loose()
	return c
}

// multiply launches the first tiling that suits.
func (c plan) multiply(tilings []tiling) {
	w, t := c.writer(), tilings[0]
	tasks := c.items.Mul(c.parts).Mul(c.tilesDown).Mul(c.tilesAcross)
	w.IfElse(t.suits, func() {
		if t.warps == 1 {
			w.Launch(tasks, func(task code.Num) { w.Apart(func() { c.onWarp(c.piece(task, t), t.rows) }) })
			return
		}
		code.Loosen(&c.x.alongTerms, &c.y.alongTerms)
		w.LaunchResident(tasks, t.warps, t.resident, func(task, warp code.Num) { w.Apart(func() { c.onBlock(c.piece(task, t), t, warp) }) })
	}, func() { c.multiply(tilings[1:]) })
}

// piece returns that of a task. Neighbouring tasks read the same terms, which they may then find in the cache.
func (c plan) piece(task code.Num, t tiling) piece {
	digits := code.Digits(task, c.items, c.parts, c.tilesDown, c.tilesAcross)
	item, part := digits[0], digits[1]
	at := piece{top: digits[2].Times(t.rows), left: digits[3].Times(t.columns), from: part.Mul(c.depth)}
	at.out, at.x, at.y = c.starts(item)
	at.out, at.to = c.split.Choose(c.partial(item, part), at.out), at.from.Add(c.depth).Min(c.k)
	return at
}

// partial returns the address of the results for one part of an item's sums.
func (c plan) partial(item, part code.Num) code.Num {
	return c.partials.Move(item.Mul(c.parts).Add(part).Mul(c.apart))
}
