package gpudense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A tileMap sets each element of a stack from those in the same place of some others, which may lie in any order.
type tileMap struct {
	out           code.Stack
	sources       []code.Stack
	rows, columns code.Num
	// lower leaves out the tiles that are above the diagonal's leaves.
	lower bool
}

func mapOf(out code.Stack, rows, columns code.Num, sources ...code.Stack) tileMap {
	return tileMap{out: out, sources: sources, rows: rows, columns: columns}
}

func (m tileMap) copy() { m.launch(func(_ spot, values []code.Num) code.Num { return values[0] }) }

// launch takes the elements from f, which is given their places in the whole stack.
func (m tileMap) launch(f func(s spot, values []code.Num) code.Num) {
	w, items := m.rows.Writer(), m.out.Items
	code.Loosen(&items, &m.rows, &m.columns)
	// A tile is a square of a warp's width, or as many elements of a narrow matrix.
	elements := w.Warp * (w.Warp + 1)
	columns := m.columns.Min(w.Int(w.Warp))
	pitch := columns.Odd()
	most := place{w.Int(1), m.rows.Min(w.Int(elements).Div(pitch).RoundDown(w.Warp)), columns}
	out, sources := boxOf(m.out, most), ir.Map(m.sources, func(s code.Stack) box { return boxOf(s, most) })
	launchParts(place{items, m.rows, m.columns}, most, tuning.TileMapWarps, func(c crew, p part) {
		wanted := c.Bool(true)
		if m.lower {
			wanted = p.first.column.Lt(p.first.row.Add(p.size.row).RoundUp(leaf))
		}
		c.If(wanted, func() {
			tiles := ir.Map(sources, func(source box) layout {
				in := only(rectangleAt(c.Shared(source.DType(), elements), c.Int(0), pitch))
				c.load(source, p, in.put)
				return in
			})
			c.Barrier()
			c.store(out, p, func(s spot) code.Num {
				values := ir.Map(tiles, func(in layout) code.Num { return in.get(s) })
				s.place = place{p.first.item, p.first.row.Add(s.row), p.first.column.Add(s.column)}
				return f(s, values)
			})
		})
	})
}

// entry reads from a stack of vectors, for the item of a spot.
func entry(s code.Stack, at spot, i code.Num) code.Num {
	return s.Item(at.item).Start.Gather(i, at.inside)
}

// rowMaxima sets a vector for each item, from the largest magnitude in each row of a matrix. It passes over a NaN.
type rowMaxima struct {
	out, source   code.Stack
	rows, columns code.Num
	lower         bool // only the lower triangle counts
}

// launch applies before to each element, whose column it is given, and after to each maximum.
func (m rowMaxima) launch(before func(s spot, x code.Num) code.Num, after func(top code.Num) code.Num) {
	const warps = tuning.RowMaximaWarps
	w, out, source := m.rows.Writer(), m.out.Loose(), m.source.Loose()
	code.Loosen(&m.rows, &m.columns)
	// A warp goes along a row if that is dense, and otherwise down the rows. The block's threads are a power of two each way.
	alongRows := distance(source.Across).Lt(distance(source.Down)).And(m.rows.AtLeast(warps))
	height := alongRows.Choose(w.Int(warps), m.rows.Min(w.Int(w.Warp)).CeilLog2().TwoTo())
	width := w.Int(warps * w.Warp).Div(height)
	byHeight := divisorOf(height)
	launchParts(place{source.Items, m.rows, m.columns}, place{w.Int(1), height, m.columns}, warps, func(c crew, p part) {
		thread := c.Thread(c.warp)
		row, member := alongRows.Choose(c.warp, thread.And(height.Plus(-1))), alongRows.Choose(c.Lane(), byHeight.divide(thread))
		i, end := p.first.row.Add(row), m.columns
		if m.lower {
			end = p.first.row.Add(p.size.row)
		}
		matrix, top := gridOf(source.Item(p.first.item)), c.LaneVar(source.Start.Like(0))
		c.For(c.Int(0), end.CeilDiv(width.Times(tuning.LoadsInFlight)), func(round code.Num) {
			for load := range tuning.LoadsInFlight {
				j := round.Times(tuning.LoadsInFlight).Plus(load).Mul(width).Add(member)
				s := spot{place: place{p.first.item, i, j}, inside: row.Lt(p.size.row).And(j.Lt(end))}
				if m.lower {
					s = s.ifLower()
				}
				top.Set(dense.Greater(before(s, matrix.atOrZero(i, j, s.inside)).Abs(), top.Get()))
			}
		})
		tops := rectangleAt(c.Shared(source.DType(), c.threads()), c.Int(0), height)
		tops.set(member, row, top.Get(), c.Bool(true))
		c.Barrier()
		c.teams(p.size.row, func(t team, row code.Num) {
			top := t.largest(source.DType(), width, func(member code.Num) code.Num { return tops.at(member, row) })
			out.Item(p.first.item).Start.Scatter(p.first.row.Add(row), after(top), t.leads())
		})
	})
}
