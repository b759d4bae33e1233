package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// transposes builds a nest that only copies an array whose elements run along one axis to one whose elements run along
// another, and reports whether k is such. Squares are then turned round in the registers, where a lane at a time would have to be moved.
func (k *Nest) transposes(p point, spans []span) bool {
	if len(k.stores) != 1 || len(k.reductions) > 0 || len(k.data) > 0 || !p.MayCall() || !p.HasVectors() {
		return false
	}
	to, from := k.stores[0].to, k.stores[0].value
	if from.kind != loadNode || from.guard != nil || to.guard != nil {
		return false
	}
	stride := func(n *node, s span) ir.Size {
		stride, _, _ := n.offset.Linear(s.name)
		return stride
	}
	irregular := func(s span) bool {
		return slices.ContainsFunc([]*node{to, from}, func(n *node) bool {
			stride, _, linear := n.offset.Linear(s.name)
			return !linear || slices.ContainsFunc(stride.Names(), changes)
		})
	}
	runs := func(n *node) int {
		return slices.IndexFunc(spans, func(s span) bool { return stride(n, s).Is(1) && !axes.Within(s.size, tuning.JoinedAxis) })
	}
	down, across := runs(from), runs(to)
	if down < 0 || across < 0 || down == across || slices.ContainsFunc(spans, irregular) {
		return false
	}
	rows, columns := spans[down], spans[across]
	var each func(p point, rest []span)
	each = func(p point, rest []span) {
		if len(rest) > 0 {
			p.For(rest[0].from, rest[0].to, 1, func(in emit.Scope, i *loop.Instr) { each(p.within(in, rest[0].name, i), rest[1:]) })
			return
		}
		p.Scope = p.Bind(rows.name, rows.from).Bind(columns.name, columns.from)
		w := &code.Writer{Scope: p.Scope}
		matrix := func(n *node) code.Matrix {
			start, _, _ := p.address(n)
			return code.Matrix{Start: w.Wrap(start), Down: w.Wrap(p.index(stride(n, rows))), Across: w.Wrap(p.index(stride(n, columns))), Lanes: 1}
		}
		code.Copy(matrix(to), matrix(from), w.Wrap(rows.to).Sub(w.Wrap(rows.from)), w.Wrap(columns.to).Sub(w.Wrap(columns.from)))
	}
	each(p, slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.name == rows.name || s.name == columns.name }))
	return true
}
