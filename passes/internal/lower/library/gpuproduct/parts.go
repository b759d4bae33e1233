package gpuproduct

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// addParts adds up the parts of each sum, and writes out. A block takes some neighbouring results.
// If there are few in all, several of its threads share each, and the first of those then adds up their totals.
func (c plan) addParts() {
	w := c.writer()
	threads, results, bits := blockWarps*w.Warp, c.m.Mul(c.n), c.sharerBits()
	sharers, width := bits.TwoTo(), w.Int(threads).Shr(bits)
	strips := results.CeilDiv(width)
	w.LaunchBlocks(c.items.Mul(strips), blockWarps, func(task, warp code.Num) {
		digits, thread := code.Digits(task, c.items, strips), w.Thread(warp)
		item, sharer := digits[0], thread.Shl(bits).Over(threads)
		result := digits[1].Mul(width).Add(thread.And(width.Plus(-1)))
		place := code.Digits(result, c.m, c.n)
		wanted := c.wants(result.Lt(results), place[0].Sub(place[1]))

		totals := w.Shared(c.wide(), threads)
		totals.Scatter(thread, c.sumOfParts(item, result, wanted, sharer, sharers), w.Bool(true))
		w.Barrier()
		wanted, total := wanted.And(sharer.IsZero()), w.LaneVar(w.Float(c.wide(), 0))
		w.If(warp.Times(w.Warp).Lt(width), func() {
			w.For(w.Int(0), sharers, func(i code.Num) { total.Add(totals.Move(i.Mul(width)).Gather(thread, wanted)) }).Short()
			out, _, _ := c.starts(item)
			offsets := place[0].Mul(c.down).Add(place[1].Mul(c.across))
			c.write(out, c.adds, []code.Num{offsets}, []code.Num{total.Get().As(c.dtype)}, []code.Num{wanted})
		})
		w.Barrier()
	})
}

// sharerBits returns the logarithm of the number of threads that share a result. A block's results still fill a sector.
func (c plan) sharerBits() code.Num {
	w := c.writer()
	bits, results := w.Int(0), c.items.Mul(c.apart)
	for sharers := 1; sharers < blockWarps*w.Warp/code.SectorLength(c.dtype); sharers *= 2 {
		more := results.Times(sharers).Lt(w.FullCard().Times(w.Warp)).And(c.parts.AtLeast(tuning.PartsInFlight*sharers + 1))
		bits = bits.Add(more.As(ir.I64))
	}
	return bits
}

// sumOfParts adds up a result's parts from the first on, in steps.
func (c plan) sumOfParts(item, result, wanted, first, step code.Num) code.Num {
	w := c.writer()
	total := w.LaneVar(w.Float(c.wide(), 0))
	w.Steps(w.Int(0), c.parts.CeilDiv(step), tuning.PartsInFlight, func(round code.Num) {
		parts := ir.Map(ir.Range(0, tuning.PartsInFlight), func(i int) code.Num {
			part := round.Plus(i).Mul(step).Add(first)
			return c.partial(item, w.Int(0)).Gather(part.Mul(c.apart).Add(result), wanted.And(part.Lt(c.parts)))
		})
		for _, part := range parts {
			total.Add(part.As(c.wide()))
		}
	})
	return total.Get()
}
