package nest

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A span is a loop over part of an axis.
type span struct {
	axis
	from, to *loop.Instr
}

// work estimates what the nest has to do.
func (k *Nest) work() *loop.Instr {
	return k.Estimate(ir.Shape(ir.Map(k.axes, func(a axis) ir.Size { return a.size })).Elements().Mul(ir.Int(k.cost)))
}

// shares reports whether the outermost loop may be shared among threads.
func (k *Nest) shares() bool {
	return len(k.axes) > 0 && k.axes[0].role != orderedAxis && k.MayShare(k.work())
}

// loops builds k's loops, and returns the reductions that are scalars.
func (k *Nest) loops() []*loop.Instr {
	spans := ir.Map(k.axes, func(a axis) span { return span{a, k.B.Int(0), k.Size(a.size)} })
	switch {
	case k.shares() && k.HasWarps():
		return k.launch()
	case k.needsGrid():
		return k.newGrid().onOneWarp()
	case !k.shares():
		return k.totals(k.outer(k.at(k.Scope), spans))
	}
	// If all axes are reduced, each task leaves a partial result.
	var partials []*buffer.View
	if spans[0].role == reducedAxis {
		for _, r := range k.reductions {
			view, slot := k.Frame.Take(ir.Type{DType: r.wide(), Shape: ir.Shape{ir.Int(1 << k.Grain.TaskBits)}})
			defer slot.Free()
			partials = append(partials, view)
		}
	}
	if k.sumsColumns() {
		k.Parallel(spans[0].to, k.work(), k.columnRun(), func(s emit.Scope, t emit.Task) { k.columnSums(k.at(s), span{spans[0].axis, t.From, t.To}, spans[1]) })
		return nil
	}
	tasks := k.Parallel(spans[0].to, k.work(), k.stride(spans[0]), func(s emit.Scope, t emit.Task) {
		spans[0].from, spans[0].to = t.From, t.To
		for i, x := range k.outer(k.at(s), spans) {
			s.B.Store(s.B.Offset(partials[i].Pointer, t.Number), x, nil)
		}
	})
	return k.totals(k.combine(partials, tasks))
}

// stride returns the elements of a span that one iteration takes.
func (k *Nest) stride(s span) int {
	if s.name == k.vector {
		return k.lanes * max(k.vectors, 1)
	}
	return 1
}

// combine reduces the tasks' partial results.
func (k *Nest) combine(partials []*buffer.View, tasks *loop.Instr) []*loop.Instr {
	if len(partials) == 0 {
		return nil
	}
	sums := ir.Map(k.reductions, func(r reduction) *loop.Instr { return r.start(k.B, r.wide(), 1) })
	k.B.For(k.B.Int(0), tasks, 1, func(b *loop.Builder, i *loop.Instr) {
		for j, sum := range sums {
			b.Set(sum, b.Apply(k.reductions[j].fn, b.Get(sum), b.Load(b.Offset(partials[j].Pointer, i), 1, nil)))
		}
	})
	return ir.Map(sums, k.B.Get)
}

// totals finishes reductions over all axes, and returns those that are scalars.
func (k *Nest) totals(wide []*loop.Instr) []*loop.Instr { return k.put(k.at(k.Scope), wide) }

// put stores the reductions that go to memory, and returns the others.
func (k *Nest) put(p point, wide []*loop.Instr) (scalars []*loop.Instr) {
	var writes []write
	for i, x := range wide {
		r := k.reductions[i]
		if r.to == nil {
			scalars = append(scalars, p.B.Convert(x, r.of.dtype))
		} else {
			writes = append(writes, write{r.to, p.B.Convert(x, r.to.dtype)})
		}
	}
	p.store(writes...)
	return scalars
}

// outer builds the loops over spans. If none of them is kept, it returns the reductions.
func (k *Nest) outer(p point, spans []span) []*loop.Instr {
	kept := slices.IndexFunc(spans, func(s span) bool { return s.role == reducedAxis })
	if kept < 0 {
		kept = len(spans)
	}
	if kept == 0 {
		return k.reduce(p, spans)
	}
	if k.multipliesRows() {
		k.pairsOfRows(p, spans[0], spans[1])
	} else if !k.transposes(p, spans) {
		k.eachPoint(p, spans[:kept], func(p point) { k.put(p, k.reduce(p, spans[kept:])) })
	}
	return nil
}

// eachPoint runs body at each point of the spans.
func (k *Nest) eachPoint(p point, spans []span, body func(point)) {
	if len(spans) == 0 {
		body(p)
		return
	}
	k.walk(p, spans[0], false, func(p point) { k.eachPoint(p, spans[1:], body) })
}

// walk builds the loop over one span. Along the vector, masked iterations take what is left over.
func (k *Nest) walk(p point, s span, short bool, body func(point)) {
	b, lanes := p.B, k.lanes
	if s.name == k.axes[len(k.axes)-1].name && s.role != orderedAxis {
		p = k.hoist(p, s.name)
	}
	visit := func(from, to *loop.Instr, step int) {
		p.For(from, to, step, func(in emit.Scope, i *loop.Instr) { body(k.withLookAhead(p.within(in, s.name, i), s, i)) }).Short = short
	}
	if s.name != k.vector {
		visit(s.from, s.to, 1)
		return
	}
	p.along, p.lanes = s.name, lanes*k.vectors
	body = k.withFirstPiece(body)
	masked := func(in emit.Scope, i *loop.Instr) {
		p.lanes = lanes
		body(p.within(in, s.name, i).only(in.B.Apply(ir.Sub, s.to, i)))
	}
	n, static := s.size.Static()
	even := static && n%int64(max(p.lanes, lanes)) == 0
	switch edges := k.edges(); {
	case k.interleaved:
		p.For(s.from, s.to, lanes, masked).Interleaved = true
	case len(edges) > 0 && k.vectors == 1 && !p.FreeMasks && !axes.Within(s.size, int64(2*lanes)):
		p.For(s.from, s.to, lanes, func(in emit.Scope, i *loop.Instr) { p.within(in, s.name, i).insideOrAtEdge(edges, s.to, body) }).Short = short
	case even:
		p.lanes = max(p.lanes, lanes)
		visit(s.from, s.to, p.lanes)
	case static && n < int64(lanes):
		masked(p.Scope, b.Int(0))
	case k.vectors == 0 || static && n < int64(p.lanes):
		p.For(s.from, s.to, lanes, masked).Short = short
	default:
		end := b.Apply(ir.And, s.to, b.Int(int64(-p.lanes))) // spans start at multiples of the step
		visit(s.from, end, p.lanes)
		if k.vectors > 1 {
			p.For(end, s.to, lanes, masked).Short = short
		} else {
			b.If(b.Apply(ir.Lt, end, s.to), func(b *loop.Builder) { masked(p.In(b), end) })
		}
	}
}

// hoist computes what does not change along the innermost axes. LLVM cannot, as it must allow for aliasing.
func (k *Nest) hoist(p point, names ...string) point {
	p.known = maps.Clone(p.known)
	memos, seen := map[string]map[*node]bool{}, map[*node]bool{}
	for _, name := range names {
		memos[name] = map[*node]bool{}
	}
	var visit func(n *node)
	visit = func(n *node) {
		switch {
		case seen[n]:
		case slices.ContainsFunc(names, func(name string) bool { return k.varies(n, name, memos[name]) }):
			seen[n] = true
			for _, arg := range n.args {
				visit(arg)
			}
		default:
			p.value(n)
		}
	}
	for _, s := range k.stores {
		visit(s.value)
	}
	for _, r := range k.reductions {
		visit(r.of)
	}
	return p
}
