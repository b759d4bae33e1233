package batch

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/calls"
)

// call batches a callee, once for each pattern of mapped arguments. One that can fail or run for ever
// is batched even if none is mapped, since it must do neither when there are no elements.
func (m mapper) call(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if !m.varies.Any(op.Args) && !op.Callee.Holds(ir.Assert, ir.While) {
		return ir.Copy(b, op, args)
	}
	results := b.Derive(op, fmt.Sprint("batch of ", m.n), args, func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
		body = inlineInLoops(b, body)
		return b.InlineWith(body, params, newMapper(m.n, body, params).op)
	})
	return m.match(b, results, op.Results)
}

// mayUpdateApart reports whether op is a Call whose callee may have a loop that is left whole. Every
// result of such a loop is mapped, whatever it depends on.
func (m mapper) mayUpdateApart(op *ir.Op) bool {
	return op.Kind == ir.Call && m.varies.Any(op.Args) && op.Callee.Holds(ir.Scatter) && op.Callee.Holds(ir.Scan, ir.While)
}

// inlineInLoops returns r with the calls in its loops inlined. A batched loop is then tiled along the batch,
// which keeps its carries and its tape in the cache, and no tile reaches into a callee.
func inlineInLoops(b *ir.Builder, r *ir.Region) *ir.Region {
	callsInLoop := func(op *ir.Op) bool { return op.Kind.IsLoop() && op.Contains(ir.Is(ir.Call)) }
	if !r.Contains(callsInLoop) {
		return r
	}
	return b.Rewritten(r, calls.InlineWithin(callsInLoop))
}
