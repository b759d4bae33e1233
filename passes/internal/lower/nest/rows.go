package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// In a product of a matrix and a vector, each step along a row waits for the one before it. So two rows are
// summed side by side, which also reads the vector half as often. Each row's sum is made in the same order as alone.

// nextRow names the index of the second row.
const nextRow = axisPrefix + "next"

// multipliesRows reports whether k is such a product, with rows that may be long.
func (k *Nest) multipliesRows() bool {
	if len(k.axes) != 2 || k.axes[0].role != keptAxis || k.axes[1].role != reducedAxis || k.axes[1].name != k.vector || k.HasWarps() ||
		len(k.reductions) != 1 || len(k.stores) > 0 || len(k.data) > 0 || axes.Within(k.axes[1].size, int64(tuning.ShortRowVectors*k.lanes)) {
		return false
	}
	r := k.reductions[0]
	isComputed := func(n *node) bool { return n.kind != loadNode || n.guard != nil }
	isVector := func(n *node) bool { return !n.offset.Mentions(k.axes[0].name) }
	return r.blocked() && r.to != nil && r.of.fn == ir.Mul && !slices.ContainsFunc(r.of.args, isComputed) && slices.ContainsFunc(r.of.args, isVector)
}

// pairsOfRows builds the loops of such a product. If one row is left at the end, it is both of a pair.
func (k *Nest) pairsOfRows(p point, rows, terms span) {
	inNextRow := func(n *node) *node {
		if !n.offset.Mentions(rows.name) {
			return n
		}
		moved := *n
		moved.offset = n.offset.Subst(map[string]ir.Size{rows.name: ir.Name(nextRow)})
		return &moved
	}
	first := k.reductions[0]
	product := *first.of
	product.args = ir.Map(product.args, inNextRow)
	pair := *k
	pair.reductions = []reduction{first, {first.fn, &product, inNextRow(first.to), first.pos}}
	p.For(rows.from, rows.to, 2, func(in emit.Scope, i *loop.Instr) {
		b := in.B
		next := b.Apply(ir.Min, b.Apply(ir.Add, i, b.Int(1)), b.Apply(ir.Sub, rows.to, b.Int(1)))
		p := p.within(in.Bind(nextRow, next), rows.name, i)
		p.soon = lookAhead{stream: rows.name}
		pair.put(p, pair.reduce(p, []span{terms}))
	})
}
