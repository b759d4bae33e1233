package gpuspectral

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A stack is a matrix for each item of a batch, in the card's memory.
type stack struct {
	first code.Matrix
	apart code.Num // the distance from one item to the next
	// uneven is nil unless that varies. It then gives an item's distance from the first.
	uneven func(item code.Num) code.Num
}

// arrayOf returns one of a batch's arrays. A vector is one row.
func arrayOf(b code.Batch, i int) stack {
	s := stack{first: b.Item(b.Int(0))[i], apart: b.Int(0)}
	joinedSizes, joinedStrides := b.Arrays[i].Joined(ir.Range(0, len(b.Shape)))
	sizes, strides := ir.Map(joinedSizes, b.Dim), ir.Map(joinedStrides, b.Dim)
	if len(strides) > 0 {
		s.apart = strides[len(strides)-1]
	}
	if len(strides) > 1 {
		s.uneven = func(item code.Num) code.Num {
			offset := b.Int(0)
			for axis, digit := range code.Digits(item, sizes...) {
				offset = offset.Add(digit.Mul(strides[axis]))
			}
			return offset
		}
	}
	return s
}

// offset returns the distance to an item, which may be another in each lane.
func (s stack) offset(item code.Num) code.Num {
	if s.uneven != nil {
		return s.uneven(item)
	}
	return item.Mul(s.apart)
}

// hidden returns s with its place and spacing unknown at build time. A kernel then has one text for all its uses.
func (s stack) hidden() stack {
	for _, x := range []*code.Num{&s.first.Start, &s.first.Down, &s.first.Across, &s.apart} {
		if !x.Is(1) || x == &s.apart { // the way that it lies is worth a kernel of its own
			*x = x.Writer().Var(*x).Get()
		}
	}
	return s
}

// scratch returns a new stack with dense rows, and what frees it.
func (j job) scratch(rows, columns code.Num) (_ stack, free func()) {
	start, free := j.Scratch(j.dtype, j.items.Mul(rows).Mul(columns))
	return stack{first: code.Rows(start, columns), apart: rows.Mul(columns)}, free
}

// A wanted is a stack that is to be made, and its shape.
type wanted struct {
	stack         *stack
	rows, columns code.Num
}

// scratches is scratch for several.
func (j job) scratches(all ...wanted) (free func()) {
	frees := make([]func(), len(all))
	for i, w := range all {
		*w.stack, frees[i] = j.scratch(w.rows, w.columns)
	}
	return func() {
		for _, free := range slices.Backward(frees) {
			free()
		}
	}
}

// either returns the first stack if p is true.
func either(p code.Num, x, y stack) stack {
	pick := func(x, y code.Num) code.Num {
		if x.Instr() == y.Instr() {
			return x // which may then be a constant
		}
		return p.Choose(x, y)
	}
	first := code.Matrix{Start: pick(x.first.Start, y.first.Start), Down: pick(x.first.Down, y.first.Down), Across: pick(x.first.Across, y.first.Across), Lanes: 1}
	s := stack{first: first, apart: pick(x.apart, y.apart)}
	if x.uneven != nil || y.uneven != nil {
		s.uneven = func(item code.Num) code.Num { return pick(x.offset(item), y.offset(item)) }
	}
	return s
}

func (s stack) item(i code.Num) code.Matrix {
	s.first.Start = s.first.Start.Move(s.offset(i))
	return s.first
}

func (s stack) from(i, j code.Num) stack {
	s.first = s.first.From(i, j)
	return s
}

func (s stack) below(i code.Num) stack { return s.from(i, i.Like(0)) }

func (s stack) transposed() stack {
	s.first = s.first.T()
	return s
}

// A cell is an element of a stack for each lane in which it is inside.
type cell struct{ item, i, j, inside code.Num }

// only leaves out the lanes in which p is false.
func (c cell) only(p code.Num) cell {
	c.inside = c.inside.And(p)
	return c
}

// on returns another element of the same item.
func (c cell) on(i, j code.Num) cell { return cell{c.item, i, j, c.inside} }

func (s stack) place(c cell) code.Num {
	return s.offset(c.item).Add(c.i.Mul(s.first.Down)).Add(c.j.Mul(s.first.Across))
}

// at gives 0 where the cell is not inside.
func (s stack) at(c cell) code.Num { return s.first.Start.Gather(s.place(c), c.inside) }

func (s stack) set(c cell, x code.Num) { s.first.Start.Scatter(s.place(c), x, c.inside) }

// scalar reads the first element of an item.
func (s stack) scalar(item code.Num) code.Num { return s.item(item).Start.Load(1) }

// A box is the first rows and columns of some neighbouring items.
type box struct{ item, items, rows, columns code.Num }

func oneItem(item, rows, columns code.Num) box { return box{item, item.Like(1), rows, columns} }

// visit runs body for each element of a box, in the order in which a stack has them, so that a warp's are side by side.
func (t team) visit(s stack, b box, body func(c cell) finish) {
	sizes, strides := []code.Num{b.rows, b.columns}, []code.Num{s.first.Down, s.first.Across}
	if !b.items.Is(1) {
		sizes, strides = append(sizes, b.items), append(strides, s.apart)
	}
	ranks := ranksOf(ir.Map(strides, code.Num.Abs))
	dividers := ir.Map(ir.Range(0, len(sizes)-1), func(rank int) func(code.Num) (_, _ code.Num) {
		return t.divider(matching(t.Int(rank), ranks, sizes))
	})
	t.all().overlap(t.Int(0), b.items.Mul(b.rows).Mul(b.columns), t.depth(), func(count, inside code.Num) finish {
		digits := make([]code.Num, len(sizes))
		for rank, divide := range dividers {
			count, digits[rank] = divide(count)
		}
		digits[len(dividers)] = count
		index := ir.Map(ranks, func(rank code.Num) code.Num { return matching(rank, ir.Map(ir.Range(0, len(digits)), t.Int), digits) })
		c := cell{b.item, index[0], index[1], inside}
		if len(index) > 2 {
			c.item = c.item.Add(index[2])
		}
		return body(c)
	})
}

// ranksOf returns the place of each number in ascending order. Of two that are equal, the later comes first.
func ranksOf(xs []code.Num) []code.Num {
	ranks := ir.Map(xs, func(x code.Num) code.Num { return x.Like(0) })
	for i, x := range xs {
		for j, y := range xs[:i] {
			before := x.Le(y)
			ranks[i], ranks[j] = ranks[i].Add(before.Not().As(ir.I64)), ranks[j].Add(before.As(ir.I64))
		}
	}
	return ranks
}

// matching returns the value whose key is the given one. There is exactly one.
func matching(key code.Num, keys, values []code.Num) code.Num {
	found := values[0]
	for i, value := range values[1:] {
		found = key.Eq(keys[i+1]).Choose(value, found)
	}
	return found
}

// load copies a box of one item to a sheet.
func (t team) load(to sheet, from stack, b box) {
	t.visit(from, b, func(c cell) finish {
		x := from.at(c)
		return func() { to.set(c.i, c.j, x, c.inside) }
	})
}

// store writes the elements of a box.
func (t team) store(to stack, b box, element func(c cell) code.Num) {
	t.visit(to, b, func(c cell) finish {
		x := element(c)
		return func() { to.set(c, x) }
	})
}

// A reader gives the elements of a matrix, and 0 where they are not inside.
type reader func(i, j, inside code.Num) code.Num

func (r reader) at(c cell) code.Num { return r(c.i, c.j, c.inside) }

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
