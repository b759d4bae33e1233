package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A box is the first rows and columns of some neighbouring items.
type box struct{ item, items, rows, columns code.Num }

func oneItem(item, rows, columns code.Num) box { return box{item, item.Like(1), rows, columns} }

// visit runs body for each element of a box, in the order in which a stack has them, so that a warp's are side by side.
func (t team) visit(s code.Stack, b box, body func(c code.Cell) finish) {
	sizes, strides := []code.Num{b.rows, b.columns}, []code.Num{s.Down, s.Across}
	if !b.items.Is(1) {
		sizes, strides = append(sizes, b.items), append(strides, s.Batch.Innermost().Stride)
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
		c := code.Cell{Item: b.item, Row: index[0], Column: index[1], Inside: inside}
		if len(index) > 2 {
			c.Item = c.Item.Add(index[2])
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

// load copies a box of one item to a grid.
func (t team) load(to grid, from code.Stack, b box) {
	t.visit(from, b, func(c code.Cell) finish {
		x := from.At(c)
		return func() { to.set(c.Row, c.Column, x, c.Inside) }
	})
}

// store writes the elements of a box.
func (t team) store(to code.Stack, b box, element func(c code.Cell) code.Num) {
	t.visit(to, b, func(c code.Cell) finish {
		x := element(c)
		return func() { to.Set(c, x) }
	})
}

// A reader gives the elements of a matrix, and 0 where they are not inside.
type reader func(i, j, inside code.Num) code.Num

func (r reader) at(c code.Cell) code.Num { return r(c.Row, c.Column, c.Inside) }
