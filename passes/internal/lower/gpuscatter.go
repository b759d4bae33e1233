package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuscatter"
	"github.com/aotc/aotc/passes/internal/lower/nest"
)

// clashingOnGPU returns the axes of a Scatter's indices along which updates may meet, if it is one for package gpuscatter.
// A nest does it if there are none, or within a task.
func (g *block) clashingOnGPU(op *ir.Op) []int {
	if !g.HasWarps() || g.Confined() || g.isTinyScatter(op) {
		return nil
	}
	return g.newNest(op.Args[2].Shape).Clashing(op.Args[2:])
}

// isTinyScatter reports whether op is known to have too few updates to be worth a launch of its own.
func (g *block) isTinyScatter(op *ir.Op) bool {
	updates := op.Args[1].Shape.Elements()
	return updates.Is(0) || axes.Within(op.Args[2].Shape.Elements(), int64(g.Warp)) && axes.Within(updates, int64(g.Grain.Least))
}

func (g *block) scatterOnGPU(s *kernel.Step, clashing []int) {
	op := s.Op()
	g.Report.Kernels = append(g.Report.Kernels, loop.Kernel{Pos: op.Pos, What: "scatter", Shape: op.Args[1].Shape, Lanes: g.Warp, Parallel: true})
	element := func(in emit.Scope, v *ir.Value, index []ir.Size, where *loop.Instr) *loop.Instr {
		return nest.New(in, g.Block, g.Storage, nil).Element(v, index, where)
	}
	sharers := g.bySameRows(g.Steps, op)
	order := g.orderFor(s, sharers, clashing, sharers[len(sharers)-1])
	gpuscatter.Scatter(g.Scope, op, clashing, g.Of(op.Results[0]).Array, element, order)
}

// bySameRows returns those of some steps that are Scatters into the same rows as op.
func (g *block) bySameRows(steps []*kernel.Step, op *ir.Op) []*kernel.Step {
	indices := op.Args[2:]
	rows := func(op *ir.Op) ir.Shape { return op.Args[0].Shape[:len(indices)] }
	return slices.DeleteFunc(slices.Clone(steps), func(s *kernel.Step) bool {
		return s.Kind != kernel.Scatter || !slices.Equal(s.Op().Args[2:], indices) || !rows(s.Op()).Equal(rows(op)) || g.isTinyScatter(s.Op())
	})
}

// orderFor returns the room for the sorted indices of a Scatter. If it has none yet, here or in a block around this one, then it and
// its sharers get one that lasts through a step of this block. So the indices are sorted only once.
func (g *block) orderFor(s *kernel.Step, sharers []*kernel.Step, clashing []int, through *kernel.Step) gpuscatter.Order {
	parts := g.B.Once(s, func() []*loop.Instr {
		var length ir.Size
		for _, other := range sharers {
			length = length.Max(gpuscatter.OrderLength(other.Op(), clashing, g.Warp))
		}
		slot := g.Frame.TakeBytes(length.Mul(ir.Int(ir.I64.Bytes())))
		g.orders[through] = append(g.orders[through], slot)
		parts := []*loop.Instr{slot.Pointer(ir.I64), g.B.Var(g.B.Int(0))}
		for _, other := range sharers {
			g.B.Once(other, func() []*loop.Instr { return parts })
		}
		return parts
	})
	return gpuscatter.Order{Words: parts[0], Sorted: parts[1]}
}

// keepOrders lets the Scatters of a GPU's loop sort only in its first step, if their indices are the same in all, as a sparse matrix's are.
func (g *block) keepOrders(s *kernel.Step) {
	op := s.Op()
	if !g.HasWarps() || g.Confined() || op.Kind != ir.Scan && op.Kind != ir.While || op.IsMap() {
		return
	}
	body, steps, varies := op.Regions[0], s.Blocks[0].Steps, map[*ir.Value]bool{}
	for _, v := range op.Own(body) {
		varies[v] = true
	}
	anyVaries := func(values []*ir.Value) bool {
		return slices.ContainsFunc(values, func(v *ir.Value) bool { return varies[v] })
	}
	for _, inner := range body.Ops {
		for _, v := range inner.Results {
			varies[v] = !inner.Kind.Has(ir.Fusible) || anyVaries(inner.Args)
		}
	}
	for _, step := range steps {
		if inner := step.Op(); step.Kind == kernel.Scatter && !anyVaries(inner.Args[2:]) && !g.isTinyScatter(inner) {
			g.orderFor(step, g.bySameRows(steps, inner), ir.Range(0, inner.Args[2].Rank()), s)
		}
	}
}
