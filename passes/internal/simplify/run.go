package simplify

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
)

// foldRun makes a Slice of a Gather that reads most of an array in order, if that is sure to be in range. The
// derivative is then a Pad, which is fused, and not a Scatter. For a short run that would cost the whole array.
//
//	gather x[n], (iota[n-1] + 1)  =>  slice x from 1
func foldRun(b *ir.Builder, x, index *ir.Value) *ir.Value {
	start, counts := runStart(index)
	if !counts {
		return nil
	}
	n, size := index.Shape[0], x.Shape[0]
	spare := size.Sub(n)
	if axes.Fewer(index.Shape, x.Shape[:1]) || !ir.Follows(nil, start) || !ir.Follows(nil, spare) || !ir.Follows(nil, n) {
		return nil
	}
	// An empty run may start anywhere, but a Slice may not.
	from := start.Min(spare)
	if !ir.Follows(nil, spare.Sub(start).Mul(n.Min(ir.Int(1)))) || !ir.Follows(nil, from) || !ir.Follows(nil, spare.Sub(from)) {
		return nil
	}
	return b.Slice(x, 0, from, n)
}

// runStart returns the first of some indices that count up by 1 from a size.
func runStart(index *ir.Value) (start ir.Size, counts bool) {
	if index.From(ir.Iota) != nil {
		return ir.Size{}, true
	}
	op := index.From(ir.Elementwise)
	if op == nil || op.Fn != ir.Add && op.Fn != ir.Sub {
		return start, false
	}
	run, shift := op.Args[0], op.Args[1]
	if op.Fn == ir.Add && run.From(ir.Broadcast) != nil {
		run, shift = shift, run
	}
	by, fixed := uniformSize(shift)
	if !fixed {
		return start, false
	}
	if start, counts = runStart(run); op.Fn == ir.Sub {
		return start.Sub(by), counts
	}
	return start.Add(by), counts
}

// uniformSize returns the size or the small constant that fills v.
func uniformSize(v *ir.Value) (ir.Size, bool) {
	if c, known := v.Uniform(); known {
		return ir.Int(int64(int32(c))), int64(c) == int64(int32(c))
	}
	if all := v.From(ir.Broadcast); all != nil && all.Args[0].From(ir.DimValue) != nil {
		return all.Args[0].Op.Sizes[0], true
	}
	return ir.Size{}, false
}
