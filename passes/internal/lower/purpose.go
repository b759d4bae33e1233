package lower

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/running"
)

// notePurpose reports that some of a GPU's instructions are for a step, unless they are for a step within it.
func (g *block) notePurpose(s *kernel.Step, instrs []*loop.Instr) {
	if !g.HasWarps() || g.Confined() || s.Kind == kernel.Scalar {
		return
	}
	if g.Report.Purposes == nil {
		g.Report.Purposes = map[*loop.Instr]string{}
	}
	text := purpose(s)
	(&loop.Block{Instrs: instrs}).Walk(func(in *loop.Instr) {
		if g.Report.Purposes[in] == "" {
			g.Report.Purposes[in] = text
		}
	})
}

func purpose(s *kernel.Step) string {
	switch op := s.Op(); {
	case s.Kind == kernel.Nest:
		return fmt.Sprintf("%s over %s", summarise(s.Ops), s.Domain())
	case op.Kind == ir.Builtin:
		return fmt.Sprintf("%s of %s", op.Routine, op.Args[0].Shape)
	case s.Kind == kernel.Library:
		return fmt.Sprintf("dot of %s and %s", op.Args[len(op.Args)-2].Shape, op.Args[len(op.Args)-1].Shape)
	case s.Kind == kernel.Scatter:
		return fmt.Sprintf("scatter of %s into %s", op.Args[1].Shape, op.Results[0].Shape)
	case op.Kind == ir.Tile:
		return fmt.Sprintf("tiles along %s", op.Sizes[0])
	case op.IsMap():
		return fmt.Sprintf("map over %s", op.Sizes[0])
	case running.Is(op):
		return fmt.Sprintf("running totals over %s", op.Args[1].Shape)
	case op.Kind == ir.Scan, op.Kind == ir.While:
		return "for a loop"
	case op.Kind == ir.Sized:
		return "for a computed size"
	case op.Kind == ir.Give:
		return fmt.Sprintf("result of %s", op.Args[0].Shape)
	case op.Kind == ir.Switch:
		return "for a branch"
	default:
		return op.Kind.String()
	}
}
