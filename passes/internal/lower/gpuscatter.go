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

// needsGPUScatter reports whether a step is a Scatter for package gpuscatter. A nest does it if no two updates meet, or within a task,
// or if there are so few updates that a warp is through them before a launch would have started.
func (g *block) needsGPUScatter(s *kernel.Step) bool {
	if s.Kind != kernel.Scatter || !g.HasWarps() || g.Confined() {
		return false
	}
	op := s.Op()
	updates, indices := op.Args[1].Shape.Elements(), op.Args[2:]
	small := axes.Within(indices[0].Shape.Elements(), int64(g.Warp)) && axes.Within(updates, int64(g.Grain.Least))
	return !small && !axes.Distinct(indices) && !updates.Is(0)
}

// A sharedOrder is the sorted indices of some Scatters, which lasts until the last of them.
type sharedOrder struct {
	gpuscatter.Order
	slot *buffer.Slot
	last *kernel.Step
}

func (g *block) scatterOnGPU(s *kernel.Step) {
	op := s.Op()
	if g.orders[s] == nil {
		g.shareOrder(s)
	}
	g.Report.Kernels = append(g.Report.Kernels, loop.Kernel{Pos: op.Pos, What: "scatter", Shape: op.Args[1].Shape, Lanes: g.Warp, Parallel: true})
	element := func(in emit.Scope, v *ir.Value, index []ir.Size, where *loop.Instr) *loop.Instr {
		return nest.New(in, g.Block, g.Storage, nil).Element(v, index, where)
	}
	order := g.orders[s]
	if gpuscatter.Scatter(g.Scope, op, g.Of(op.Results[0]).Array, element, order.Order); s == order.last {
		order.slot.Free()
	}
}

// shareOrder gives one order to a step and to all those that name the same rows, so that their indices are sorted only once.
func (g *block) shareOrder(first *kernel.Step) {
	indices, order := first.Op().Args[2:], new(sharedOrder)
	rows := func(s *kernel.Step) ir.Shape { return s.Op().Args[0].Shape[:len(indices)] }
	if g.orders == nil {
		g.orders = map[*kernel.Step]*sharedOrder{}
	}
	var length ir.Size
	for _, s := range g.Steps {
		if g.needsGPUScatter(s) && slices.Equal(s.Op().Args[2:], indices) && rows(s).Equal(rows(first)) {
			g.orders[s], order.last, length = order, s, length.Max(gpuscatter.OrderLength(s.Op(), g.Warp))
		}
	}
	order.slot = g.Frame.TakeBytes(length.Mul(ir.Int(ir.I64.Bytes())))
	order.Order = gpuscatter.NewOrder(g.Scope, order.slot.Pointer(ir.I64))
}
