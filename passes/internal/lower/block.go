package lower

import (
	"fmt"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/lower/nest"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A block is a kernel.Block that is being lowered.
type block struct {
	emit.Scope
	*kernel.Block
	*buffer.Storage
	placed map[*ir.Value]bool              // the parts that are in their Concat's memory
	logged *loop.Instr                     // the place in the log of the first Record
	orders map[*kernel.Step][]*buffer.Slot // the sorted indices of a GPU's Scatters, by the last step that needs them
}

// lowerBlock leaves each array result in its match in outs, and returns the scalar results.
func lowerBlock(s emit.Scope, body *kernel.Block, args []buffer.Binding, outs []*buffer.View) []*loop.Instr {
	s.Outlines = s.Outlines || isLong(body)
	g := &block{Scope: s, Block: body, Storage: buffer.NewStorage(body, s.Frame, args, outs), placed: map[*ir.Value]bool{}, orders: map[*kernel.Step][]*buffer.Slot{}}
	for _, step := range body.Steps {
		outer := g.B.At(&step.Ops[len(step.Ops)-1].Pos)
		start := len(g.B.Block.Instrs)
		g.step(step)
		for _, slot := range g.orders[step] {
			slot.Free()
		}
		g.notePurpose(step, g.B.Block.Instrs[start:])
		g.EndStep()
		g.B.Pos = outer
	}
	scalars := ir.Map(body.Results, func(v *ir.Value) *loop.Instr { return g.Of(v).Scalar })
	g.deliver(outs)
	g.EndStep()
	if g.logged != nil {
		g.B.Do(loop.Forget, 0, g.logged)
	}
	return scalars
}

func isLong(body *kernel.Block) bool {
	nests := 0
	for _, s := range body.Steps {
		if s.Kind == kernel.Nest || s.Kind == kernel.Library {
			nests++
		}
	}
	return nests > tuning.LongRegion
}

func (g *block) step(s *kernel.Step) {
	for _, op := range s.Ops {
		nest.NoteSizes(g.Frame, op)
	}
	switch op := s.Op(); s.Kind {
	case kernel.Nest:
		g.nest(s)
	case kernel.Scalar:
		g.Set(op.Results[0], buffer.Binding{Scalar: g.newNest(nil).Scalar(op)})
	case kernel.Concat:
		g.concat(s)
	case kernel.Scatter:
		g.scatter(s)
	case kernel.Library:
		g.library(s)
	case kernel.Request:
		g.request(op)
	case kernel.Call:
		g.call(s)
	default:
		g.keepOrders(s)
		g.control(s)
	}
}

func (g *block) newNest(shape ir.Shape) *nest.Nest {
	return nest.New(g.Scope, g.Block, g.Storage, shape)
}

func (g *block) nest(s *kernel.Step) {
	k := g.newNest(s.Domain())
	for _, op := range s.Ops {
		k.Compute(op)
	}
	var scalars []*ir.Value
	for _, op := range s.Ops {
		switch v := op.Results[0]; {
		case v.Rank() == 0:
			scalars = append(scalars, v)
			k.Keep(op, nil)
		case op.Kind == ir.Reduce:
			k.Keep(op, g.place(v))
		case !g.Dies(v):
			to := g.PlaceOver(v, s)
			if to == nil {
				to = g.Recycle(v, s)
			}
			if to == nil {
				to = g.place(v)
			}
			k.Keep(op, to)
		}
	}
	for i, x := range k.Emit(s.Ops[len(s.Ops)-1].Pos, summarise(s.Ops)) {
		g.Set(scalars[i], buffer.Binding{Scalar: x})
	}
}

// summarise lists the first few things that a nest does.
func summarise(ops []*ir.Op) string {
	const most = 8
	what := ir.Map(ops[:min(len(ops), most)], func(op *ir.Op) string {
		switch op.Kind {
		case ir.Elementwise:
			return op.Fn.String()
		case ir.Reduce:
			return "reduce " + op.Fn.String()
		default:
			return "copy"
		}
	})
	if len(ops) <= most {
		return strings.Join(what, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(what, ", "), len(ops)-most)
}

func (g *block) scatter(s *kernel.Step) {
	op := s.Op()
	if op.Unfilled {
		g.place(op.Results[0])
	} else {
		g.startVersions(s)
	}
	if clashing := g.clashingOnGPU(op); len(clashing) > 0 {
		g.scatterOnGPU(s, clashing)
		return
	}
	k := g.newNest(op.Args[1].Shape)
	k.Scatter(op, g.Of(op.Results[0]).Array)
	k.Emit(op.Pos, "scatter")
}
