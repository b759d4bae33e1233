package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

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
