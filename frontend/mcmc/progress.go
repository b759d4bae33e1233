package mcmc

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// runInBlocks is run with a report after each block of iterations. The chains of a Vmap have the same blocks, so
// threads share them out within a block, and the calling thread reports between two.
func (s sampler) runInBlocks() (chain, draw) {
	type state struct {
		chain
		kept draw
	}
	g, every := s.g, size(s.g, "ProgressEvery", s.ProgressEvery, 1, 100)
	total := s.warmup.Add(s.draws)
	some := common.Extreme(g, ir.Size.Max, total, common.Tracer.Dim(g, ir.Int(1))) // a chain with no iterations still checks its start
	length := common.Extreme(g, ir.Size.Min, every, some)
	end := aot.For(some.Add(every).Sub(1).Div(every), state{s.newChain(), s.noDraws(s.draws)}, func(i aot.Array, c state) state {
		from := i.Mul(every)
		until := aot.Minimum(from.Add(length), total)
		next, block := s.advance(c.chain, until, from, length)
		s.report(until, g.Full(aot.I64, total))
		return state{next, withRow(c.kept, g.Iota(aot.I64, length).Add(from.Sub(s.warmup)), block)}
	})
	return end.chain, end.kept
}

// report runs Progress, without making one chain of a Vmap finish before the next begins.
func (s sampler) report(done, total aot.Array) {
	region, captures := common.Tracer.Function(s.g, nil, func([]aot.Array) []aot.Array {
		s.Progress(done, total)
		return nil
	})
	region.Interleave()
	common.Tracer.Builder(s.g).Inline(region, common.Tracer.Values(s.g, captures))
}
