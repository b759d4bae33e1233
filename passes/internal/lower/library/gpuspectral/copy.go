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
	height, across := room.Div(odd(width)).Min(rows), columns.CeilDiv(width)
	return tiling{rows, columns, height, width, across, rows.CeilDiv(height).Mul(across)}
}

// tile returns one of an item's tiles, and a function that gives the place of its cells in the whole.
func (g tiling) tile(item, number code.Num) (_ box, whole func(c cell) cell) {
	at := code.Digits(number, g.count, g.across)
	top, left := at[0].Mul(g.height), at[1].Mul(g.width)
	return oneItem(item, g.rows.Sub(top).Min(g.height), g.columns.Sub(left).Min(g.width)),
		func(c cell) cell { return c.on(top.Add(c.i), left.Add(c.j)) }
}

// launchTiles gives a block to each tile of each item.
func (j job) launchTiles(g tiling, body func(t team, tile box, whole func(c cell) cell)) {
	launchTeams(j.Writer, j.items.Mul(g.count), tuning.TeamWarps, func(task code.Num, t team) {
		at := code.Digits(task, j.items, g.count)
		tile, whole := g.tile(at[0], at[1])
		body(t, tile, whole)
	})
}

// fill sets the elements of a stack.
func (j job) fill(to stack, rows, columns code.Num, element func(c cell) code.Num) {
	j.launchTiles(tilingOf(rows, columns), func(t team, tile box, whole func(c cell) cell) {
		t.visit(to, tile, func(c cell) finish {
			x := element(whole(c))
			return func() { to.set(whole(c), x) }
		})
	})
}

// copy is fill for elements that come from a stack which may lie the other way. They are turned round in shared memory.
func (j job) copy(to, from stack, rows, columns code.Num, element func(c cell) code.Num) {
	g := tilingOf(rows, columns)
	j.launchTiles(g, func(t team, tile box, whole func(c cell) cell) {
		room := t.sheet(j.dtype, tuning.StackTileRoom, odd(g.width))
		t.visit(from, tile, func(c cell) finish {
			x := element(whole(c))
			return func() { room.set(c.i, c.j, x, c.inside) }
		})
		t.sync()
		t.visit(to, tile, func(c cell) finish {
			x := room.at(c.i, c.j, c.inside)
			return func() { to.set(whole(c), x) }
		})
		t.sync()
	})
}

// largest writes the largest magnitude in each item, or NaN if it has one, to the first element of another stack.
func (j job) largest(to, from stack, rows, columns code.Num) {
	parts := tilingOf(rows, columns).count.Min(j.FullCard().Over(tuning.TeamWarps).CeilDiv(j.items))
	tops, free := j.scratch(j.Int(1), parts)
	defer free()
	j.searchParts(either(parts.AtMost(1), to, tops), from, rows, columns, parts)
	j.If(parts.AtLeast(2), func() { j.searchParts(to, tops, j.Int(1), parts, j.Int(1)) })
}

// searchParts deals each item's tiles to some blocks, and writes a row of their largest magnitudes.
func (j job) searchParts(to, from stack, rows, columns, parts code.Num) {
	g := tilingOf(rows, columns)
	turns := g.count.CeilDiv(parts)
	launchTeams(j.Writer, j.items.Mul(parts), tuning.TeamWarps, func(task code.Num, t team) {
		at, top := code.Digits(task, j.items, parts), t.Var(t.Float(j.dtype, 0).Splat(t.Warp))
		t.For(at[1].Mul(turns), at[1].Plus(1).Mul(turns).Min(g.count), func(number code.Num) {
			tile, whole := g.tile(at[0], number)
			t.visit(from, tile, func(c cell) finish {
				x := from.at(whole(c))
				return func() { top.Set(top.Get().Max(x.Abs())) }
			})
		})
		to.set(cell{at[0], t.Int(0), at[1], t.thread().IsZero()}, t.greatest(top.Get()))
	})
}
