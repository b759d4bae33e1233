package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/library"
)

// Some of a GPU's library kernels want their arrays laid out in another way than a CPU's do.

// sortOnGPU lowers a Sort or an ArgSort. Its kernels write a dense array, and their warps read along the rows. So an operand
// that lies by columns is first transposed, unless one warp does it all.
func (g *block) sortOnGPU(op *ir.Op) {
	x := g.lookUp(op.Args[0]).Array
	if last := len(x.Shape) - 1; last > 0 && !x.Strides[last].Is(1) && !g.Confined() {
		x = g.denseCopy(op.Args[0], op.Pos)
	}
	result := g.placeIf(op.Results[0], func(v *buffer.View) bool { return v.IsDenseFrom(0) })
	library.Builtin(g.Scope, op, []*buffer.View{x}, []*buffer.View{result})
}

// fourierOnGPU gives the kernel arrays that are dense as a whole. The zeros of a real signal are not stored.
func (g *block) fourierOnGPU(op *ir.Op) {
	dense := func(v *buffer.View) bool { return v.IsDenseFrom(0) }
	operands := ir.Map(op.Args, func(v *ir.Value) *buffer.View {
		if x, uniform := v.Uniform(); uniform && x == 0 {
			return &buffer.View{Shape: v.Shape}
		} else if view := g.lookUp(v).Array; dense(view) {
			return view
		}
		return g.denseCopy(v, op.Pos)
	})
	g.leave(op.Results, func(outs []*buffer.View) { library.Builtin(g.Scope, op, operands, outs) },
		func(v *ir.Value) *buffer.View { return g.placeIf(v, dense) })
}

// operandApart returns the operand of a GPU's LU, if it is in memory and cannot be overwritten, or else nil.
// The kernel then reads it there, which spares a launch that only copies it to the result.
func (g *block) operandApart(s *kernel.Step) *buffer.View {
	op := s.Op()
	if _, inPlace := s.InPlace[0]; inPlace || op.Routine != ir.LU || !g.HasWarps() || g.Confined() {
		return nil
	}
	if a := op.Args[0]; g.Fused[a] {
		return g.newNest(a.Shape).View(a)
	}
	return g.Of(op.Args[0]).Array
}
