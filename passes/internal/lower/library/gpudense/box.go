package gpudense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A place has a number for each axis of a stack.
type place struct{ item, row, column code.Num }

func (p place) axes() []code.Num { return []code.Num{p.item, p.row, p.column} }

func placeOf(axes []code.Num) place { return place{axes[0], axes[1], axes[2]} }

// A part is what one block takes of a stack.
type part struct{ first, size place }

// launchParts cuts a whole into parts of at most a size, and gives each to a block.
func launchParts(whole, most place, warps int, body func(c crew, p part)) {
	w, wholes, mosts := whole.item.Writer(), whole.axes(), most.axes()
	counts := ir.Map(ir.Range(0, len(wholes)), func(axis int) code.Num {
		if wholes[axis] == mosts[axis] {
			return w.Int(1)
		}
		return wholes[axis].CeilDiv(mosts[axis].Max(w.Int(1)))
	})
	w.LaunchBlocks(counts[0].Mul(counts[1]).Mul(counts[2]), warps, func(task, warp code.Num) {
		firsts, sizes := make([]code.Num, len(counts)), make([]code.Num, len(counts))
		for axis := len(counts) - 1; axis >= 0; axis-- {
			if firsts[axis], sizes[axis] = w.Int(0), wholes[axis]; counts[axis].Is(1) {
				continue
			}
			digit := task
			if axis > 0 {
				digits := code.Digits(task, task, counts[axis])
				task, digit = digits[0], digits[1]
			}
			firsts[axis] = digit.Mul(mosts[axis])
			sizes[axis] = wholes[axis].Sub(firsts[axis]).Min(mosts[axis])
		}
		body(crew{w, warp, warps}, part{placeOf(firsts), placeOf(sizes)})
		w.Barrier() // the block's next task will use the same shared memory
	})
}

// itemsInRoom returns how many items a block takes, if each has so many elements in its room. It leaves enough blocks to fill the card.
func itemsInRoom(items, size code.Num, warps int) code.Num {
	w := items.Writer()
	return w.Int(tuning.GPURoom).Div(size).Min(w.Int(warps * w.Warp)).Min(items.Div(w.FullCard().Over(warps))).Max(w.Int(1))
}

// A divisor divides numbers below 2¹⁵ by another, with one multiplication.
type divisor struct{ inverse code.Num }

func divisorOf(n code.Num) divisor { return divisor{n.Like(1 << 31).Div(n.Max(n.Like(1))).Plus(1)} }

// divide takes the high half of a product of two u32s, which is one instruction.
func (d divisor) divide(x code.Num) code.Num {
	product := x.As(ir.U32).Times(2).As(ir.U64).Mul(d.inverse.As(ir.U32).As(ir.U64))
	return product.Shr(product.Like(32)).As(x.DType())
}

// A box moves parts of a stack to and from a block's threads. It goes through the axes in
// the order of their strides, so that neighbouring threads have neighbouring elements whatever the layout.
type box struct {
	code.Stack
	size     place
	elements code.Num
	ranks    place // the number of axes that each is outside
	// These are the lengths of the two inner axes, and divisors for one step along the other two.
	inner, middle   code.Num
	byLine, byPlane divisor
}

// boxOf works out, on the host, how to move parts of at most a size.
func boxOf(s code.Stack, size place) box {
	b := box{Stack: s.Loose(), size: size, elements: size.item.Mul(size.row).Mul(size.column)}
	item, row, column := distance(b.Batch.Innermost().Stride), distance(b.Down), distance(b.Across)
	// Of two that are equal, the later is the inner.
	b.ranks = place{count(row.Le(item), column.Le(item)), count(item.Lt(row), column.Le(row)), count(item.Lt(column), row.Lt(column))}
	length := func(rank int) code.Num {
		is := row.Like(float64(rank)).Eq
		return is(b.ranks.item).Choose(size.item, is(b.ranks.row).Choose(size.row, size.column))
	}
	b.inner, b.middle = length(0), length(1)
	b.byLine, b.byPlane = divisorOf(b.inner), divisorOf(b.inner.Mul(b.middle))
	return b
}

// distance ranks a stride. An axis along which the elements repeat goes outermost.
func distance(stride code.Num) code.Num {
	return stride.IsZero().Choose(stride.Like(math.MaxInt64/2), stride.Max(stride.Neg()))
}

// A spot is the element that each thread moves.
type spot struct {
	place           // within the part
	offset code.Num // from the part's start
	inside code.Num
}

// spots returns the start of a part, and a function that finds its elements by their numbers. That works in 32 bits, as 64 take twice as long.
func (b box) spots(p part) (start code.Num, find func(element code.Num) spot) {
	narrow := func(x code.Num) code.Num { return x.As(ir.U32) }
	start, itemOffset := b.Address(p.first.row, p.first.column), func(item code.Num) code.Num { return b.Batch.Offset(p.first.item.Add(item)) }
	if b.Batch.IsPlain() {
		start, itemOffset = start.Move(b.Batch.Offset(p.first.item)), b.Batch.Offset
	}
	return start, func(element code.Num) spot {
		element = narrow(element)
		line, plane := b.byLine.divide(element), b.byPlane.divide(element)
		inner, middle := element.Sub(line.Mul(narrow(b.inner))), line.Sub(plane.Mul(narrow(b.middle)))
		inside := start.Writer().Bool(true)
		at := placeOf(ir.Map(ir.Range(0, len(p.size.axes())), func(axis int) code.Num {
			rank := narrow(b.ranks.axes()[axis])
			index := rank.IsZero().Choose(inner, rank.AtMost(1).Choose(middle, plane))
			inside = inside.And(index.Lt(narrow(p.size.axes()[axis])))
			return index.As(ir.I64)
		}))
		return spot{at, itemOffset(at.item).Add(gridOf(b.Matrix).offset(at.row, at.column)), inside}
	}
}

// load reads a part, and gives each element to put.
func (c crew) load(b box, p part, put func(s spot, x code.Num)) {
	start, find := b.spots(p)
	c.Steps(c.warp.Times(c.Warp), b.elements, c.threads()*tuning.LoadsInFlight, func(first code.Num) {
		spots := ir.Map(ir.Range(0, tuning.LoadsInFlight), func(i int) spot { return find(first.Add(c.Lane()).Plus(i * c.threads())) })
		for i, x := range ir.Map(spots, func(s spot) code.Num { return start.Gather(s.offset, s.inside) }) {
			put(spots[i], x)
		}
	})
}

// store writes a part, with the elements that get gives.
func (c crew) store(b box, p part, get func(s spot) code.Num) {
	start, find := b.spots(p)
	c.eachWarpful(b.elements, func(element code.Num) {
		s := find(element)
		start.Scatter(s.offset, get(s).As(b.DType()), s.inside)
	})
}

// A layout gives the matrix in a room for each item of a part.
type layout func(item code.Num) grid

// only is the layout for a part that has one item.
func only(g grid) layout { return func(code.Num) grid { return g } }

func (l layout) put(s spot, x code.Num) { l(s.item).set(s.row, s.column, x, s.inside) }
func (l layout) get(s spot) code.Num    { return l(s.item).atOrZero(s.row, s.column, s.inside) }

// putLower drops what is above the diagonal, and getLower gives 0 there.
func (l layout) putLower(s spot, x code.Num) { l.put(s.ifLower(), x) }
func (l layout) getLower(s spot) code.Num    { return l.get(s.ifLower()) }

func (s spot) ifLower() spot {
	s.inside = s.inside.And(s.column.Le(s.row))
	return s
}
