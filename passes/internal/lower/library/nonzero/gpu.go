package nonzero

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// Each warp adds up the counts of all the parts before its own, so there are not too many, and none is short.
const (
	mostParts = 4096
	leastPart = 256
)

// OnGPU gives each warp a part of a mask. One launch counts what is true in each, and a second writes the places.
func OnGPU(b code.Batch) {
	n, room := b.Dim(b.Dims(0)[0]), b.Dim(b.Dims(2)[0])
	share := n.CeilOver(mostParts).Max(b.Int(leastPart)).RoundUp(b.Warp)
	parts := n.CeilDiv(share).Max(b.Int(1))
	tasks := b.Items().Mul(parts)
	// eachVector gives the places of a task's part, and 1 for each at which the mask is true.
	eachVector := func(task code.Num, body func(places, ones code.Num)) {
		mask, from := b.Item(task.Div(parts))[0], task.Rem(parts).Mul(share)
		b.Steps(from, from.Add(share).Min(n), b.Warp, func(first code.Num) {
			places := b.Lane().Add(first)
			body(places, mask.Start.Gather(places.Mul(mask.Across), places.Lt(n)).As(ir.I64))
		})
	}
	b.WithScratch(ir.I64, tasks, func(counts code.Num) {
		b.Launch(tasks, func(task code.Num) {
			count := b.LaneVar(b.Int(0))
			eachVector(task, func(_, ones code.Num) { count.Add(ones) })
			counts.Set(task, count.Get().Fold(ir.Add))
		})
		b.Launch(tasks, func(task code.Num) {
			part, out := task.Rem(parts), b.Item(task.Div(parts))[2].Start
			length := b.Var(sum(counts.Move(task.Sub(part)), part))
			eachVector(task, func(places, ones code.Num) {
				sofar := runningSums(ones)
				slots := sofar.Add(length.Get()).Plus(-1)
				out.Scatter(slots, places, ones.AtLeast(1).And(slots.Lt(room)))
				length.Add(sofar.Permute(b.Int(b.Warp - 1)))
			})
			b.If(part.Plus(1).Eq(parts), func() {
				b.Steps(length.Get(), room, b.Warp, func(first code.Num) {
					slots := b.Lane().Add(first)
					out.Scatter(slots, b.Int(0), slots.Lt(room))
				})
			})
		})
	})
}

// sum adds up the first n integers at a pointer.
func sum(p, n code.Num) code.Num {
	w := n.Writer()
	total := w.LaneVar(w.Int(0))
	w.Steps(w.Int(0), n, w.Warp, func(first code.Num) {
		at := w.Lane().Add(first)
		total.Add(p.Gather(at, at.Lt(n)))
	})
	return total.Get().Fold(ir.Add)
}

// runningSums returns, in each lane, the sum of x's lanes up to that one.
func runningSums(x code.Num) code.Num {
	w := x.Writer()
	for distance := 1; distance < w.Warp; distance *= 2 {
		from := w.Lane().Plus(-distance)
		x = x.Add(from.AtLeast(0).Choose(x.Permute(from.Max(w.Int(0))), w.Int(0)))
	}
	return x
}
