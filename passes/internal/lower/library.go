package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/library"
)

// library lowers an op that has a kernel written for it.
func (g *block) library(s *kernel.Step) {
	op := s.Op()
	view := func(v *ir.Value) *buffer.View { return g.lookUp(v).Array }
	if op.Kind != ir.Builtin {
		g.dot(s, view)
		return
	}
	operands := ir.Map(op.Args, view)
	for i, v := range operands {
		if op.Routine == ir.Fourier && !v.IsDenseFrom(len(op.Batch())) {
			operands[i] = g.denseCopy(op.Args[i], op.Pos)
		}
	}
	denseItems := func(v *buffer.View) bool { return v.IsDenseFrom(len(op.Batch())) }
	g.leave(op.Results, func(outs []*buffer.View) { library.Builtin(g.Scope, op, operands, outs) },
		func(v *ir.Value) *buffer.View { return g.placeIf(v, denseItems) })
}

// dot lowers a Dot or an AddDot.
func (g *block) dot(s *kernel.Step, view func(*ir.Value) *buffer.View) {
	op := s.Op()
	x, y, result := op.Args[len(op.Args)-2], op.Args[len(op.Args)-1], op.Results[0]
	left, rowAxes := g.unmerged(x)
	if left == nil {
		left, rowAxes = view(x), 1
	}
	right, last := view(y), result.Rank()-1
	suits := func(v *buffer.View) bool {
		return g.HasWarps() || v.Strides[last].Is(1) || v.Strides[last-1].Is(1) && len(left.Shape) == len(v.Shape)
	}
	var out *buffer.View
	if _, inPlace := s.InPlace[0]; inPlace && suits(g.Of(op.Args[0]).Array) {
		out = g.Inherit(result, op.Args[0])
	} else if out = g.placeIf(result, suits); op.Kind == ir.AddDot {
		g.copy(op.Pos, move{out, op.Args[0]})
	}
	library.Dot(g.Scope, op, left, right, out, rowAxes)
}

// unmerged returns a Dot's left operand with the axes that were merged to make its rows and its columns, and the number
// of the first. That spares a copy where no one stride would do. It returns nil if there is no such view.
func (g *block) unmerged(v *ir.Value) (left *buffer.View, rowAxes int) {
	source, groups := axes.Unmerged(v)
	if source == nil || !g.Fused[v] || !g.Fused[source] || v.Op.Args[0] != source && !g.Fused[v.Op.Args[0]] {
		return nil, 0
	}
	if g.newNest(v.Shape).View(v) != nil {
		return nil, 0
	}
	whole := g.newNest(source.Shape).View(source)
	if whole == nil || g.HasWarps() { // once it is dense, each group of axes joins into one
		whole = g.denseCopy(source, v.Op.Pos)
	}
	left = &buffer.View{Pointer: whole.Pointer}
	for i, group := range groups {
		sizes, strides := whole.Joined(group)
		if left.Shape, left.Strides = append(left.Shape, sizes...), append(left.Strides, strides...); i == len(groups)-2 {
			rowAxes = len(sizes)
		}
	}
	return left, rowAxes
}
