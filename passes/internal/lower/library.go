package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/library"
)

// library lowers an op that has a kernel written for it.
func (g *block) library(s *kernel.Step) {
	op := s.Op()
	if op.Kind != ir.Builtin {
		g.dot(s)
		return
	}
	denseItems := func(v *buffer.View) bool { return v.IsDenseFrom(len(op.Batch())) }
	if g.HasWarps() && (op.Routine == ir.Sort || op.Routine == ir.ArgSort) {
		g.sortOnGPU(op)
		return
	}
	if g.HasWarps() && op.Routine == ir.Fourier {
		g.fourierOnGPU(op)
		return
	}
	if a := g.operandApart(s); a != nil {
		g.leave(op.Results, func(outs []*buffer.View) { library.Builtin(g.Scope, op, []*buffer.View{a}, outs) },
			func(v *ir.Value) *buffer.View { return g.placeIf(v, denseItems) })
		return
	}
	operands := ir.Map(op.Args[len(kernel.Updated(op)):], func(v *ir.Value) *buffer.View {
		if view := g.lookUp(v).Array; op.Routine != ir.Fourier || denseItems(view) {
			return view
		}
		return g.denseCopy(v, op.Pos)
	})
	g.leave(op.Results, func(outs []*buffer.View) {
		library.Builtin(g.Scope, op, slices.Concat(outs[:len(kernel.Updated(op))], operands), outs)
	},
		func(v *ir.Value) *buffer.View { return g.libraryResult(s, v, denseItems) })
}

// libraryResult finds memory that suits a kernel for its result v. If that is a new version of an operand, it starts out holding the old.
func (g *block) libraryResult(s *kernel.Step, v *ir.Value, suits func(*buffer.View) bool) *buffer.View {
	old := kernel.Predecessor(v)
	if _, inPlace := s.InPlace[0]; old != nil && inPlace && suits(g.Of(old).Array) {
		return g.Inherit(v, old)
	}
	view := g.placeIf(v, suits)
	if old != nil {
		g.copy(s.Op().Pos, move{view, old})
	}
	return view
}

// dot lowers a Dot or an AddDot.
func (g *block) dot(s *kernel.Step) {
	op := s.Op()
	x, y, result := op.Args[len(op.Args)-2], op.Args[len(op.Args)-1], op.Results[0]
	left, rowAxes := g.unmerged(x)
	if left == nil {
		left, rowAxes = g.lookUp(x).Array, 1
	}
	right, last := g.lookUp(y).Array, result.Rank()-1
	suits := func(v *buffer.View) bool {
		return g.HasWarps() || v.Strides[last].Is(1) || v.Strides[last-1].Is(1) && len(left.Shape) == len(v.Shape)
	}
	library.Dot(g.Scope, op, left, right, g.libraryResult(s, result, suits), rowAxes)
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
	if whole == nil { // once it is dense, each group of axes joins into one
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
