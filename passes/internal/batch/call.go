package batch

import (
	"fmt"

	"github.com/aotc/aotc/ir"
)

// call batches a callee, once for each pattern of mapped arguments. One that can fail or run for ever
// is batched even if none is mapped, since it must do neither when there are no elements.
func (m mapper) call(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if !m.varies.Any(op.Args) && !op.Callee.Holds(ir.Assert, ir.While) {
		return ir.Copy(b, op, args)
	}
	results := b.Derive(op, fmt.Sprint("batch of ", m.n), args, func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
		return b.InlineWith(body, params, newMapper(m.n, body, params).op)
	})
	return m.match(b, results, op.Results)
}

// mayLeaveUnbatched reports whether op is a Call whose callee may have a loop that is left whole. Every
// result of such a loop is mapped, whatever it depends on.
func (m mapper) mayLeaveUnbatched(op *ir.Op) bool {
	return op.Kind == ir.Call && m.varies.Any(op.Args) && op.Callee.Holds(ir.Scatter) && op.Callee.Holds(ir.Scan, ir.While)
}
