// Package running finds the loops that only keep running totals, as CumSum and its gradient do. The order in which
// their terms are grouped does not matter beyond rounding, so a GPU computes all their steps at once.
//
// Products are not among them. Grouped differently, 0 × 1e200 × 1e200 would be NaN.
package running

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Total is a Scan that does nothing but combine the rows of one array, and stack its carry. It may convert the rows that it reads and stacks.
type Total struct {
	Fn ir.Fn
	// Exclusive says that each row of the result leaves out its own term.
	Exclusive bool
}

// Of reports whether op is a Total, and which.
func Of(op *ir.Op) (Total, bool) {
	if op.Kind != ir.Scan || op.Carries != 1 || len(op.Args) != 2 || len(op.Operands()) != 2 || len(op.Results) != 2 || isShort(op) {
		return Total{}, false
	}
	body := op.Regions[0]
	carry, next, stacked := body.Params[1], body.Results[0], unconverted(body.Results[1])
	fn, term := update(carry, next)
	return Total{fn, stacked == carry}, term != nil && unconverted(term) == body.Params[2] && fn != ir.Sub && (stacked == carry || stacked == next)
}

// Is reports whether op is a Total.
func Is(op *ir.Op) bool {
	_, is := Of(op)
	return is
}

// emit builds t with the length and the direction of another Scan. It stacks rows of the given type.
func (t Total) emit(b *ir.Builder, like ir.Attrs, start, terms *ir.Value, stacked ir.DType) []*ir.Value {
	attrs := ir.Attrs{Kind: ir.Scan, Sizes: like.Sizes, Reverse: like.Reverse}
	return b.Loop(attrs, []*ir.Value{start}, []*ir.Value{terms}, func(b *ir.Builder, _ *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		next := b.Apply(t.Fn, carries[0], b.Convert(rows[0], start.DType))
		if t.Exclusive {
			return []*ir.Value{next, b.Convert(carries[0], stacked)}
		}
		return []*ir.Value{next, b.Convert(next, stacked)}
	})
}

func isShort(op *ir.Op) bool { return axes.Within(op.Sizes[0], tuning.ShortTotal) }

// update returns the function and the term by which a carry becomes next. The term is nil if it does so in another way.
func update(carry, next *ir.Value) (fn ir.Fn, term *ir.Value) {
	op := next.From(ir.Elementwise)
	switch {
	case op == nil || !slices.Contains([]ir.Fn{ir.Add, ir.Sub, ir.Max, ir.Min, ir.And, ir.Or}, op.Fn):
	case op.Args[0] == carry:
		return op.Fn, op.Args[1]
	case op.Args[1] == carry && op.Fn != ir.Sub:
		return op.Fn, op.Args[0]
	}
	return ir.NoFn, nil
}
