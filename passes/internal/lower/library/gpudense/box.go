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

const divisorBits = 31

func divisorOf(n code.Num) divisor {
	return divisor{n.Like(1 << divisorBits).Div(n.Max(n.Like(1))).Plus(1)}
}

func (d divisor) divide(x code.Num) code.Num { return x.Mul(d.inverse).Shr(x.Like(divisorBits)) }

// A box moves parts of a stack to and from a block's threads. It goes through the axes in
// the order of their strides, so that neighbouring threads have neighbouring elements whatever the layout.
type box struct {
	stack
	size     place
	elements code.Num
	// For each axis, these divide by the elements in one step along it, and in all its steps.
	step, span []divisor
}

// box works out, on the host, how to move parts of at most a size.
func (s stack) box(size place) box {
	b := box{stack: s.hidden(), size: size, elements: size.item.Mul(size.row).Mul(size.column)}
	distances := ir.Map([]code.Num{b.strides[len(b.strides)-1], b.Down, b.Across}, distance)
	for axis, length := range size.axes() {
		step := length.Like(1)
		for other, inner := range size.axes() {
			switch { // of two that are equal, the later is the inner
			case other < axis:
				step = step.Mul(distances[other].Lt(distances[axis]).Choose(inner, inner.Like(1)))
			case other > axis:
				step = step.Mul(distances[other].Le(distances[axis]).Choose(inner, inner.Like(1)))
			}
		}
		b.step, b.span = append(b.step, divisorOf(step)), append(b.span, divisorOf(step.Mul(length)))
	}
	return b
}

// distance ranks a stride. An axis along which the elements repeat goes outermost.
func distance(stride code.Num) code.Num {
	return stride.IsZero().Choose(stride.Like(math.MaxInt64/2), stride.Max(stride.Like(0).Sub(stride)))
}

// A spot is the element that each thread moves.
type spot struct {
	place           // within the part
	offset code.Num // in the stack
	inside code.Num
}

func (b box) spot(p part, element code.Num) spot {
	inside := element.Lt(b.elements)
	at := placeOf(ir.Map(ir.Range(0, len(b.step)), func(axis int) code.Num {
		index := b.step[axis].divide(element).Sub(b.span[axis].divide(element).Mul(b.size.axes()[axis]))
		if p.size.axes()[axis] != b.size.axes()[axis] {
			inside = inside.And(index.Lt(p.size.axes()[axis]))
		}
		return index
	}))
	inItem := gridOf(b.Matrix).offset(p.first.row.Add(at.row), p.first.column.Add(at.column))
	return spot{at, b.offset(p.first.item.Add(at.item)).Add(inItem), inside}
}

// load reads a part, and gives each element to put.
func (c crew) load(b box, p part, put func(s spot, x code.Num)) {
	c.Steps(c.warp.Times(c.Warp), b.elements, c.threads()*tuning.LoadsInFlight, func(first code.Num) {
		spots := ir.Map(ir.Range(0, tuning.LoadsInFlight), func(i int) spot { return b.spot(p, first.Add(c.Lane()).Plus(i*c.threads())) })
		for i, x := range ir.Map(spots, func(s spot) code.Num { return b.Start.Gather(s.offset, s.inside) }) {
			put(spots[i], x)
		}
	})
}

// store writes a part, with the elements that get gives.
func (c crew) store(b box, p part, get func(s spot) code.Num) {
	c.eachWarpful(b.elements, func(element code.Num) {
		s := b.spot(p, element)
		b.Start.Scatter(s.offset, get(s).As(b.DType()), s.inside)
	})
}

// A layout gives the matrix in a room for each item of a part.
type layout func(item code.Num) grid

func (l layout) put(s spot, x code.Num) { l(s.item).set(s.row, s.column, x, s.inside) }
func (l layout) get(s spot) code.Num    { return l(s.item).atOrZero(s.row, s.column, s.inside) }

// putLower drops what is above the diagonal, and getLower gives 0 there.
func (l layout) putLower(s spot, x code.Num) { l.put(s.ifLower(), x) }
func (l layout) getLower(s spot) code.Num    { return l.get(s.ifLower()) }

func (s spot) ifLower() spot {
	s.inside = s.inside.And(s.column.Le(s.row))
	return s
}
