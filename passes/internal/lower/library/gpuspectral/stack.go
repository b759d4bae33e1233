package gpuspectral

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// scratch returns a new stack with dense rows, and what frees it.
func (j job) scratch(rows, columns code.Num) (_ code.Stack, free func()) {
	return j.ScratchStack(j.dtype, j.items, rows, columns)
}

// A wanted is a stack that is to be made, and its shape.
type wanted struct {
	stack         *code.Stack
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

// either returns the first stack if p is true. They have the same number of items.
func either(p code.Num, x, y code.Stack) code.Stack {
	pick := func(x, y code.Num) code.Num {
		if x.Instr() == y.Instr() {
			return x // which may then be a constant
		}
		return p.Choose(x, y)
	}
	axes := max(len(x.Batch), len(y.Batch))
	// The batch that has fewer axes gets more in front, along which it does not move.
	padded := func(s code.Span) code.Span {
		return slices.Concat(slices.Repeat(code.Span{{Size: x.Items.Like(1), Stride: x.Items.Like(0)}}, axes-len(s)), s)
	}
	first, second := padded(x.Batch), padded(y.Batch)
	x.Start, x.Down, x.Across = pick(x.Start, y.Start), pick(x.Down, y.Down), pick(x.Across, y.Across)
	x.Batch = ir.Map(ir.Range(0, axes), func(i int) code.Axis {
		return code.Axis{Size: pick(first[i].Size, second[i].Size), Stride: pick(first[i].Stride, second[i].Stride)}
	})
	return x
}

// scalar reads the first element of an item.
func scalar(s code.Stack, item code.Num) code.Num { return s.Item(item).Start.Load(1) }
