package nest

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Element computes v, which may be fused, for a GPU's library kernel. The names in the index are bound in k's scope, perhaps to
// vectors. Nothing is loaded for the lanes in which where is false, and those may hold anything.
func (k *Nest) Element(v *ir.Value, index []ir.Size, where *loop.Instr) *loop.Instr {
	n, p := k.element(v, index, k.scalar(where)), k.at(k.Scope)
	p.lanes = k.Warp
	return k.B.Splat(p.value(n), k.Warp)
}
