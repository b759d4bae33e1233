package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A lookAhead is a step of an outer loop that will soon come, whose rows are chosen by indices in an array.
// No processor can guess those, and it would wait for each in turn.
type lookAhead struct {
	axis string
	step *loop.Instr
	// stream, if set, is instead an axis along which whole rows are read one after another, with little done to each element.
	stream string
}

// withLookAhead returns p, which is at step i of a span, with a look ahead if that span has such rows.
func (k *Nest) withLookAhead(p point, s span, i *loop.Instr) point {
	memo := map[*node]bool{}
	picks := func(n *node) bool {
		return n.kind == loadNode && n.offset.Mentions(k.vector) && k.loadsIndex(n, s.name, memo)
	}
	if p.Prefetches && k.vector != "" && s.name != k.vector && slices.ContainsFunc(k.nodes, picks) {
		b := p.B
		p.soon = lookAhead{axis: s.name, step: b.Apply(ir.Min, b.Apply(ir.Add, i, b.Int(tuning.PrefetchIndices)), b.Apply(ir.Sub, s.to, b.Int(1)))}
	} else if len(k.axes) == 2 && s.role == keptAxis && k.axes[1].role == reducedAxis && k.axes[1].name == k.vector && k.cost < tuning.LightNest {
		p.soon = lookAhead{stream: s.name}
	}
	return p
}

// prefetch asks for what a load of consecutive elements, from pointer, will read a few rows on.
func (p point) prefetch(n *node, pointer *loop.Instr) {
	switch {
	case !p.Prefetches:
	case !n.ahead.Is(0):
		p.B.Do(loop.Prefetch, 0, p.B.Offset(pointer, p.Size(n.ahead)))
	case p.soon.stream != "" && (n.offset.Mentions(p.soon.stream) || n.offset.Mentions(nextRow)):
		p.B.Do(loop.Prefetch, 1, p.B.Offset(pointer, p.B.Int(int64(tuning.StreamBytes/n.dtype.Bytes()))))
	case p.soon.step != nil && slices.ContainsFunc(n.offset.Names(), func(name string) bool { return p.data[name] != nil }):
		p.Scope, p.known, p.soon = p.Bind(p.soon.axis, p.soon.step), map[*node]*loop.Instr{}, lookAhead{}
		pointer, _, _ = p.address(n)
		p.B.Do(loop.Prefetch, 0, pointer)
	}
}
