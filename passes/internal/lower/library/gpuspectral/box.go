package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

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
