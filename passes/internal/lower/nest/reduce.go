package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A long sum is made in blocks, which are then added up in f64, so that its error does not grow with its length.

// wide returns the type in which r's blocks are combined.
func (r reduction) wide() ir.DType {
	if r.blocked() {
		return ir.F64
	}
	return r.of.dtype
}

func (r reduction) blocked() bool { return r.fn == ir.Add && r.of.dtype.IsFloat() }

// start returns a variable that holds r of nothing.
func (r reduction) start(b *loop.Builder, t ir.DType, lanes int) *loop.Instr {
	return b.Var(b.Const(loop.Type{DType: t, Lanes: lanes}, r.fn.Identity(t)))
}

// reduce builds the loops over the reduced spans, with the stores inside them, and
// returns the reductions in their wide types.
func (k *Nest) reduce(p point, spans []span) []*loop.Instr {
	across := len(spans) > 0 && spans[len(spans)-1].name == k.vector
	lanes := p.lanes
	if across {
		lanes = k.lanes
	}
	totals := ir.Map(k.reductions, func(r reduction) *loop.Instr { return r.start(p.B, r.wide(), lanes) })
	block := func(p point, walk func(body func(point))) {
		k.inBlock(p.B, totals, lanes, func(sums []*loop.Instr) {
			body := func(p point) { p.store(k.accumulate(p, sums, across)...) }
			walk(func(p point) {
				if mask := k.sparse(); mask == nil {
					body(p)
				} else {
					p.B.If(p.B.Fold(ir.Or, p.value(mask)), func(b *loop.Builder) { body(p.inBranch(b)) })
				}
			})
		})
	}
	if len(spans) == 0 {
		block(p, func(body func(point)) { body(p) })
	} else {
		k.eachPoint(p, spans[:len(spans)-1], func(p point) {
			k.sumBlocks(p, spans[len(spans)-1], func(p point, s span) {
				block(p, func(body func(point)) { k.walk(p, s, true, body) })
			})
		})
	}
	results := ir.Map(totals, p.B.Get)
	for i, r := range k.reductions {
		if across {
			results[i] = p.B.Fold(r.fn, results[i])
		}
	}
	return results
}

// inBlock has add build one block's terms, and then adds the block's sums to the totals.
func (k *Nest) inBlock(b *loop.Builder, totals []*loop.Instr, lanes int, add func(sums []*loop.Instr)) {
	sums := slices.Clone(totals)
	for i, r := range k.reductions {
		if r.blocked() {
			sums[i] = r.start(b, r.of.dtype, lanes)
		}
	}
	add(sums)
	for i, r := range k.reductions {
		if r.blocked() {
			b.Set(totals[i], b.Apply(ir.Add, b.Get(totals[i]), b.Convert(b.Get(sums[i]), ir.F64)))
		}
	}
}

// sumBlocks cuts a span into the runs that are added up by themselves.
func (k *Nest) sumBlocks(p point, s span, body func(point, span)) {
	length := tuning.SumBlock
	if s.name == k.vector {
		length *= k.lanes
	}
	if k.short || s.size.AtMost(ir.Int(length)) {
		body(p, s)
		return
	}
	p.For(s.from, s.to, length, func(in emit.Scope, from *loop.Instr) {
		p.Scope = in
		body(p, span{s.axis, from, in.B.Apply(ir.Min, s.to, in.B.Apply(ir.Add, from, in.B.Int(int64(length))))})
	})
}

// accumulate computes one point, and returns its writes. They are made afterward, as they may overwrite what it loads.
func (k *Nest) accumulate(p point, sums []*loop.Instr, across bool) []write {
	b := p.B
	writes := ir.Map(k.stores, func(s store) write { return write{s.to, p.value(s.value)} })
	for i, r := range k.reductions {
		outer := b.At(r.pos)
		old := b.Get(sums[i])
		var sum *loop.Instr
		if r.blocked() && r.of.fn == ir.Mul {
			sum = b.MultiplyAdd(p.value(r.of.args[0]), p.value(r.of.args[1]), old)
		} else {
			sum = b.Apply(r.fn, p.value(r.of), old) // in this order, the test for NaN does not wait for the last step
		}
		if across && p.mask != nil {
			sum = b.Apply(ir.Select, p.mask, sum, old)
		}
		b.Set(sums[i], sum)
		b.Pos = outer
	}
	return writes
}

// sparse returns the mask outside which all of k's sums add nothing, if it is worth testing. The
// gradient of a Min is such a sum. The mask must serve a whole axis, so that it costs less than
// the terms, and differ between lanes, so that the test is seldom hard to predict.
func (k *Nest) sparse() (mask *node) {
	for _, r := range k.reductions {
		n := r.of
		if r.fn != ir.Add || n.fn != ir.Select || n.args[2].kind != scalarNode || !n.args[2].value.Is(0) || mask != nil && mask != n.args[0] {
			return nil
		}
		mask = n.args[0]
	}
	varies := func(a axis) bool { return k.varies(mask, a.name, map[*node]bool{}) }
	if len(k.stores) > 0 || k.vector == "" || !varies(axis{name: k.vector}) || !slices.ContainsFunc(k.axes, func(a axis) bool { return !varies(a) }) {
		return nil
	}
	return mask
}
