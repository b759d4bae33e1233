package structure

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A pattern may be kept, and used with other arguments. So it must allow for each side of a choice that an argument could
// decide. A derivative makes choices too, by masks that say which elements an index or a slice has kept, and those are
// structure. Once it is expanded the two look alike, so the program's own are marked first. Package aot has marked each Where.

// choices holds, for each value that has been looked at, whether it follows from sizes and constants alone.
type choices map[*ir.Value]bool

// leaveOpen is the rule that marks as Undecided each branch, and each choice between floats, whose condition is not fixed.
func (c choices) leaveOpen(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	chooses := op.Kind == ir.Switch && !op.IsGuard() || op.Fn == ir.Select && op.Results[0].DType.IsFloat()
	if chooses && !c.isFixed(args[0]) {
		args[0] = b.Undecided(args[0])
	}
	if op.Kind == ir.Call {
		return b.CopyCall(op, "with choices left open", args, c.leaveOpen)
	}
	return b.Remake(op, args, func(b *ir.Builder, r *ir.Region, params []*ir.Value) []*ir.Value {
		switch op.Kind {
		case ir.Scan:
			c[params[0]] = true
			c.noteRows(params[1+op.Carries:], args[op.Carries:len(op.Operands())])
		case ir.Vmap:
			c.noteRows(params, args[:len(op.Operands())])
		default:
		}
		return b.InlineWith(r, params, c.leaveOpen)
	})
}

func (c choices) noteRows(rows, arrays []*ir.Value) {
	for i, x := range arrays {
		c[rows[i]] = c.isFixed(x)
	}
}

func (c choices) isFixed(v *ir.Value) bool {
	fixed, known := c[v]
	if !known {
		fixed = v.Op != nil && v.Op.Kind.Has(ir.OneArray) && !slices.ContainsFunc(v.Op.Args, func(v *ir.Value) bool { return !c.isFixed(v) })
		c[v] = fixed
	}
	return fixed
}
