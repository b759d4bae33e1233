package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A Pad tests each index against its edges, but most vectors lie well inside. So the
// loop tests each vector as a whole, and has a second body that knows the answers.

// edges returns the tests that an index is in range, where that index goes up by one from lane to lane.
func (k *Nest) edges() (tests []*node) {
	memo := map[*node]bool{}
	for _, n := range k.nodes {
		if n.kind != applyNode || n.fn != ir.Lt || n.args[0].fn != ir.Bitcast || n.args[0].dtype != ir.U64 || k.varies(n.args[1], k.vector, memo) {
			continue
		}
		index := n.args[0].args[0]
		if stride, _, linear := index.offset.Linear(k.vector); index.kind == indexNode && linear && stride.Is(1) && k.isBound(index) {
			tests = append(tests, n)
		}
	}
	return tests
}

// isBound reports whether an index can be computed inside the vector's loop, with no load.
func (k *Nest) isBound(index *node) bool {
	inner := k.axes[k.vectorPlace()+1:]
	return !slices.ContainsFunc(index.offset.Names(), func(name string) bool {
		return k.data[name] != nil || slices.ContainsFunc(inner, func(a axis) bool { return a.name == name })
	})
}

// insideOrAtEdge runs body at p: with no mask if all its lanes come before end and pass the tests, and otherwise with the usual ones.
func (p point) insideOrAtEdge(tests []*node, end *loop.Instr, body func(point)) {
	b := p.B
	left := b.Apply(ir.Sub, end, p.Named(p.along))
	inside := b.Apply(ir.Le, b.Int(int64(p.lanes)), left)
	for _, n := range tests {
		first, limit := emit.Index(b, n.args[0].args[0].offset, p.first), b.Cast(ir.Bitcast, ir.I64, p.value(n.args[1]))
		room := b.Apply(ir.Max, b.Apply(ir.Sub, limit, b.Int(int64(p.lanes-1))), b.Int(0))
		inside = b.Apply(ir.And, inside, b.Apply(ir.Lt, b.Cast(ir.Bitcast, ir.U64, first), b.Cast(ir.Bitcast, ir.U64, room)))
	}
	b.Switch(inside, 2, func(b *loop.Builder, isInside int) {
		if isInside == 0 {
			body(p.inBranch(b).only(left))
		} else {
			body(p.inBranch(b, tests...))
		}
	})
}
