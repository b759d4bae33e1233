package gpuproduct

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// Dot returns the product of a Dot. After the batch's axes, the left operand has so many that make up its rows, and the rest make up its columns.
func Dot(w *code.Writer, left, right, out *buffer.View, rowAxes int) Product {
	rank := len(out.Shape) - 2
	spanOf := func(v *buffer.View, from, to int) code.Span {
		return w.SpanOf(v, slices.DeleteFunc(ir.Range(from, to), func(i int) bool { return v.Shape[i].Is(1) }))
	}
	p := Product{
		items: w.Dim(out.Shape[:rank].Elements()), m: w.Dim(out.Shape[rank]), k: w.Dim(right.Shape[rank]), n: w.Dim(out.Shape[rank+1]),
		x:    leftOperand(spanOf(left, rank, rank+rowAxes), spanOf(left, rank+rowAxes, len(left.Shape))),
		y:    rightOperand(spanOf(right, rank, rank+1), spanOf(right, rank+1, rank+2)),
		down: w.Dim(out.Strides[rank]), across: w.Dim(out.Strides[rank+1]), dtype: out.DType(), adds: w.Bool(false), sign: w.Int(1),
	}
	p.usual = !p.x.hasTables() && (p.across.Is(1) || p.liesByColumns() && p.down.Is(1))
	// itemsOf returns what finds an item of v. A single matrix is a batch of one, so that it has the same kernels.
	itemsOf := func(v *buffer.View) func(item code.Num) code.Num {
		start, batch := w.Wrap(v.Pointer), spanOf(v, 0, rank)
		if p.usual = p.usual && batch.IsPlain(); !w.Confined() {
			batch = batch.Loose() // but not start, which may be on the card, where a variable would take a launch
		}
		return func(item code.Num) code.Num { return start.Move(batch.Offset(item)) }
	}
	outs, xs, ys := itemsOf(out), itemsOf(left), itemsOf(right)
	p.starts = func(item code.Num) (_, _, _ code.Num) { return outs(item), xs(item), ys(item) }
	return p
}
