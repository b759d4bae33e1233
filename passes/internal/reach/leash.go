package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A While in a branch that the program may never take is run all the same, since its indices are structure. But on input that
// it was never meant for, it might not end. So it is stopped after many steps, and every element then reaches every other.

// A leash says whether that has happened. It is passed through the loops and branches that hold a While.
type leash struct {
	limit   *ir.Value // of steps
	snapped *ir.Value // at the place where ops are being emitted
}

// newLeash allows enough steps to visit each element of the arrays that r is given.
func newLeash(b *ir.Builder, r *ir.Region) *leash {
	limit := b.Int(tuning.SpeculatedSteps)
	for _, param := range r.Params {
		limit = b.Apply(ir.Add, limit, b.DimValue(param.Shape.Elements()))
	}
	return &leash{limit, b.Zeros(ir.Type{DType: ir.Bool})}
}

// orEverything returns bits, or all of the seeds in each place if the leash has snapped.
func (l *leash) orEverything(b *ir.Builder, bits, seeds *ir.Value) *ir.Value {
	all := b.Reduce(ir.Or, seeds, ir.Range(0, seeds.Rank()))
	return or(b, bits, b.Broadcast(b.Apply(ir.Select, l.snapped, all, b.Zeros(all.Type)), bits.Shape, nil))
}

func (w walker) isCountedWhile(op *ir.Op) bool { return op.Kind == ir.While && !w.uncounted(op) }

// leashedLoop is [ir.Builder.Loop] for a loop that stands for op.
func (w walker) leashedLoop(b *ir.Builder, op *ir.Op, attrs ir.Attrs, first, xs []*ir.Value,
	body func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value,
) []*ir.Value {
	if !op.Contains(w.isCountedWhile) {
		return b.Loop(attrs, first, xs, body)
	}
	l, n, mayNotEnd := w.leash, len(first), w.speculating && w.isCountedWhile(op)
	withLeash := func(b *ir.Builder, values []*ir.Value) []*ir.Value {
		if mayNotEnd {
			values[0] = b.Apply(ir.Select, l.snapped, b.Zeros(values[0].Type), values[0])
		}
		return slices.Insert(values, n, l.snapped)
	}
	out := b.Loop(attrs, withLeash(b, first), xs, func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		l.snapped = carries[n]
		next := body(b, step, carries[:n], rows)
		if mayNotEnd {
			l.snapped = or(b, l.snapped, b.Apply(ir.Le, l.limit, step))
		}
		return withLeash(b, next)
	})
	l.snapped = out[n]
	return slices.Delete(slices.Clone(out), n, n+1)
}

// leashedBlock is [ir.Builder.Block] for a region of the branch that stands for op. That branch's results are for afterBranch.
func (w walker) leashedBlock(b *ir.Builder, op *ir.Op, body func(*ir.Builder) []*ir.Value) *ir.Region {
	if !op.Contains(w.isCountedWhile) {
		return b.Block(body)
	}
	defer func(before *ir.Value) { w.leash.snapped = before }(w.leash.snapped)
	return b.Block(func(b *ir.Builder) []*ir.Value {
		results := body(b)
		return append(results, w.leash.snapped)
	})
}

func (w walker) afterBranch(b *ir.Builder, op *ir.Op, results []*ir.Value) []*ir.Value {
	if !op.Contains(w.isCountedWhile) {
		return results
	}
	last := len(results) - 1
	w.leash.snapped = or(b, w.leash.snapped, results[last])
	return results[:last]
}
