package gpudense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An array is a matrix that a kernel works on within a warp's task. It starts as from and ends in to, and may lack either.
type array struct {
	from, to      *code.Matrix
	rows, columns code.Num
}

// A workplace has the grids for an array. In shared memory they are the same one.
type workplace struct{ from, to grid }

// inTask runs body on copies in the warp's shared memory, if they fit. A team goes down columns and soon reads what it has
// written, and the card's memory is slow at both. Otherwise body has the arrays themselves, and no place for one that has neither end.
func inTask(t ir.DType, arrays []array, body func(c crew, places []workplace)) {
	w := arrays[0].rows.Writer()
	c, starts := loneWarp(w), []code.Num{w.Int(0)}
	for i, a := range arrays {
		starts = append(starts, starts[i].Add(a.rows.Mul(a.columns.Odd())))
	}
	w.IfElse(starts[len(arrays)].AtMost(tuning.WarpRoom), func() {
		room := w.Shared(t, tuning.WarpRoom)
		places := make([]workplace, len(arrays))
		for i, a := range arrays {
			copied := rectangleAt(room, starts[i], a.columns.Odd())
			places[i] = workplace{copied, copied}
			c.eachElement(a, a.from, func(from grid, i, j, inside code.Num) { copied.set(i, j, from.atOrZero(i, j, inside), inside) })
		}
		body(c, places)
		for i, a := range arrays {
			copied := places[i].to
			c.eachElement(a, a.to, func(to grid, i, j, inside code.Num) { to.set(i, j, copied.atOrZero(i, j, inside), inside) })
		}
	}, func() {
		body(c, ir.Map(arrays, func(a array) workplace { return workplace{gridIfAny(a.from), gridIfAny(a.to)} }))
	})
}

func gridIfAny(m *code.Matrix) grid {
	if m == nil {
		return grid{}
	}
	return gridOf(*m)
}

// eachElement goes through one end of a small array, if it has that, in the order of its memory.
func (c crew) eachElement(a array, m *code.Matrix, body func(g grid, i, j, inside code.Num)) {
	if m == nil {
		return
	}
	isDense := func(stride code.Num) bool { return stride.Is(1) || stride.Is(-1) }
	byColumns, length, elements := isDense(m.Down) && !isDense(m.Across), a.columns, a.rows.Mul(a.columns)
	if byColumns {
		length = a.rows
	}
	c.eachWarpful(elements, func(element code.Num) {
		i := element.As(ir.U32).Div(length.As(ir.U32)).As(ir.I64)
		j := element.Sub(i.Mul(length))
		if byColumns {
			i, j = j, i
		}
		body(gridOf(*m), i, j, element.Lt(elements))
	})
}
