package gpuspectral

import (
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// These kernels go through every element of a stack: to fill it, to copy it, or to find its largest.

// A tiling cuts a matrix into tiles that a block can hold.
type tiling struct{ rows, columns, height, width, across, count code.Num }

func tilingOf(rows, columns code.Num) tiling {
	room := rows.Like(tuning.StackTileRoom)
	width := room.Div(rows).Plus(-1).Max(rows.Like(tuning.StackTileWidth)).Min(columns)
	height, across := room.Div(width.Odd()).Min(rows), columns.CeilDiv(width)
	return tiling{rows, columns, height, width, across, rows.CeilDiv(height).Mul(across)}
}

// tile returns one of an item's tiles, and a function that gives the place of its cells in the whole.
func (g tiling) tile(item, number code.Num) (_ box, whole func(c code.Cell) code.Cell) {
	at := code.Digits(number, g.count, g.across)
	top, left := at[0].Mul(g.height), at[1].Mul(g.width)
	return oneItem(item, g.rows.Sub(top).Min(g.height), g.columns.Sub(left).Min(g.width)),
		func(c code.Cell) code.Cell { return c.On(top.Add(c.Row), left.Add(c.Column)) }
}

// launchTiles gives a block to each tile of each item.
func (j job) launchTiles(g tiling, body func(t team, tile box, whole func(c code.Cell) code.Cell)) {
	launchTeams(j.Writer, j.items.Mul(g.count), tuning.TeamWarps, func(task code.Num, t team) {
		at := code.Digits(task, j.items, g.count)
		tile, whole := g.tile(at[0], at[1])
		body(t, tile, whole)
	})
}

// fill sets the elements of a stack.
func (j job) fill(to code.Stack, rows, columns code.Num, element func(c code.Cell) code.Num) {
	j.launchTiles(tilingOf(rows, columns), func(t team, tile box, whole func(c code.Cell) code.Cell) {
		t.visit(to, tile, func(c code.Cell) finish {
			x := element(whole(c))
			return func() { to.Set(whole(c), x) }
		})
	})
}

// copy is fill for elements that come from a stack which may lie the other way. They are turned round in shared memory.
func (j job) copy(to, from code.Stack, rows, columns code.Num, element func(c code.Cell) code.Num) {
	g := tilingOf(rows, columns)
	j.launchTiles(g, func(t team, tile box, whole func(c code.Cell) code.Cell) {
		room := t.grid(j.dtype, tuning.StackTileRoom, g.width.Odd())
		t.visit(from, tile, func(c code.Cell) finish {
			x := element(whole(c))
			return func() { room.set(c.Row, c.Column, x, c.Inside) }
		})
		t.sync()
		t.visit(to, tile, func(c code.Cell) finish {
			x := room.at(c.Row, c.Column, c.Inside)
			return func() { to.Set(whole(c), x) }
		})
		t.sync()
	})
}

// largest writes the largest magnitude in each item, or NaN if it has one, to the first element of another stack.
func (j job) largest(to, from code.Stack, rows, columns code.Num) {
	parts := tilingOf(rows, columns).count.Min(j.FullCard().Over(tuning.TeamWarps).CeilDiv(j.items))
	tops, free := j.scratch(j.Int(1), parts)
	defer free()
	j.searchParts(either(parts.AtMost(1), to, tops), from, rows, columns, parts)
	j.If(parts.AtLeast(2), func() { j.searchParts(to, tops, j.Int(1), parts, j.Int(1)) })
}

// searchParts deals each item's tiles to some blocks, and writes a row of their largest magnitudes.
func (j job) searchParts(to, from code.Stack, rows, columns, parts code.Num) {
	g := tilingOf(rows, columns)
	turns := g.count.CeilDiv(parts)
	launchTeams(j.Writer, j.items.Mul(parts), tuning.TeamWarps, func(task code.Num, t team) {
		at, top := code.Digits(task, j.items, parts), t.LaneVar(t.Float(j.dtype, 0))
		t.For(at[1].Mul(turns), at[1].Plus(1).Mul(turns).Min(g.count), func(number code.Num) {
			tile, whole := g.tile(at[0], number)
			t.visit(from, tile, func(c code.Cell) finish {
				x := from.At(whole(c))
				return func() { top.Set(top.Get().Max(x.Abs())) }
			})
		})
		to.Set(code.Cell{Item: at[0], Row: t.Int(0), Column: at[1], Inside: t.thread().IsZero()}, t.greatest(top.Get()))
	})
}
