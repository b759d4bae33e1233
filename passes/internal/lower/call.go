package lower

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// call lowers a Call. Its callee is lowered once for each pattern of strides, and writes its arrays where the caller wants them.
func (g *block) call(s *kernel.Step) {
	op, body := s.Op(), s.Callee.Body
	args, outs := ir.Map(op.Args, g.lookUp), make([]*buffer.View, len(op.Results))
	for i, v := range op.Results {
		if v.Rank() > 0 {
			outs[i] = g.placeResult(s, i)
		}
	}
	c := g.NewCall("callee")
	c.Note(fmt.Sprintf("%x %v", op.Callee.Digest(), s.InPlace))
	for i, name := range s.Callee.Sizes {
		c.Bind(name, op.Sizes[i])
	}
	for i, v := range outs {
		if v != nil {
			outs[i] = c.View(v, body.Results[i].Shape)
		}
	}
	for i, v := range body.Params {
		switch result, resident := body.Resident[v]; {
		case resident:
			args[i].Array = outs[result]
		case v.Rank() > 0:
			args[i].Array = c.View(args[i].Array, v.Shape)
		default:
			args[i].Scalar = c.Variable(args[i].Scalar)
		}
	}
	for i, x := range c.Emit(func(s emit.Scope) []*loop.Instr { return lowerBlock(s, body, args, outs) }) {
		if x != nil {
			g.Set(op.Results[i], buffer.Binding{Scalar: x})
		}
	}
}
