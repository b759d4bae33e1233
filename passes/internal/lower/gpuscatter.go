package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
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

// A sharedOrder is the sorted indices of some Scatters, which lasts until the last of them.
type sharedOrder struct {
	gpuscatter.Order
	slot *buffer.Slot
	last *kernel.Step
}

func (g *block) scatterOnGPU(s *kernel.Step, clashing []int) {
	op := s.Op()
	if g.orders[s] == nil {
		g.shareOrder(s, clashing)
	}
	g.Report.Kernels = append(g.Report.Kernels, loop.Kernel{Pos: op.Pos, What: "scatter", Shape: op.Args[1].Shape, Lanes: g.Warp, Parallel: true})
	element := func(in emit.Scope, v *ir.Value, index []ir.Size, where *loop.Instr) *loop.Instr {
		return nest.New(in, g.Block, g.Storage, nil).Element(v, index, where)
	}
	order := g.orders[s]
	gpuscatter.Scatter(g.Scope, op, clashing, g.Of(op.Results[0]).Array, element, order.Order)
	if s == order.last {
		order.slot.Free()
	}
}

// shareOrder gives one order to a step and to all those that name the same rows, so that their indices are sorted only once.
func (g *block) shareOrder(first *kernel.Step, clashing []int) {
	indices, order := first.Op().Args[2:], new(sharedOrder)
	rows := func(s *kernel.Step) ir.Shape { return s.Op().Args[0].Shape[:len(indices)] }
	if g.orders == nil {
		g.orders = map[*kernel.Step]*sharedOrder{}
	}
	var length ir.Size
	for _, s := range g.Steps {
		if s.Kind == kernel.Scatter && slices.Equal(s.Op().Args[2:], indices) && rows(s).Equal(rows(first)) && !g.isTinyScatter(s.Op()) {
			g.orders[s], order.last, length = order, s, length.Max(gpuscatter.OrderLength(s.Op(), clashing, g.Warp))
		}
	}
	order.slot = g.Frame.TakeBytes(length.Mul(ir.Int(ir.I64.Bytes())))
	order.Order = gpuscatter.NewOrder(g.Scope, order.slot.Pointer(ir.I64))
}
