package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/library"
)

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
