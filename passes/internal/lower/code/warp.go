package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/machine"
)

// This file is for a GPU's kernels. There a vector is a warp, code outside any launch is run by the host, and
// one launch ends before the next starts. The host can work out integers from sizes for nothing, but
// must wait for the card before it can branch on anything that was loaded.

// WarpBits is the logarithm of the number of lanes in a warp.
const WarpBits = machine.WarpBits

// FullCard returns the number of warps that keep the card busy. Within a task it is 1.
func (w *Writer) FullCard() Num { return w.Wrap(w.Scope.FullCard()) }

// Launch runs body for each of n tasks, each on a warp of its own. Within a task, that warp takes them in turn.
func (w *Writer) Launch(n Num, body func(task Num)) {
	if w.Confined() {
		w.For(w.Int(0), n, body)
	} else {
		w.launch(n, 0, body)
	}
}

// LaunchBlocks is Launch with a block of several warps for each task, which may share memory and wait for each other.
// It cannot be used within a task. The warps may take different paths between barriers, so only a loop that has a Barrier can be cancelled.
func (w *Writer) LaunchBlocks(n Num, warps int, body func(task, warp Num)) {
	if w.Confined() {
		panic("a warp cannot launch blocks; ask Confined first")
	}
	w.launch(n, warps, func(task Num) { body(task, w.Wrap(w.B.Add(&loop.Instr{Kind: loop.Warp, Type: loop.Scalar(ir.I64)}))) })
}

// LaunchResident is LaunchBlocks for a kernel that may use the registers that let so many blocks share a multiprocessor, and no more.
// Left to itself, ptxas may take more, or spill some to fit another block.
func (w *Writer) LaunchResident(n Num, warps, blocks int, body func(task, warp Num)) {
	w.LaunchBlocks(n, warps, body)
	w.B.Block.Instrs[len(w.B.Block.Instrs)-1].Resident = blocks
}

func (w *Writer) launch(n Num, warps int, body func(task Num)) {
	w.B.Parallel(n.in, nil, func(b *loop.Builder, task *loop.Instr) {
		w.Within(w.Confine(b), func() { body(w.Wrap(task)) })
	}).N = int64(warps)
}

// Shared returns room for n elements, which the warps of a block share. Within the task of one warp it is
// that warp's, and the next room of the same size takes its place.
func (w *Writer) Shared(t ir.DType, n int) Num {
	return w.Wrap(w.B.Add(&loop.Instr{Kind: loop.Shared, Type: loop.Pointer(t), N: int64(n)}))
}

// Barrier waits for all the warps of a block, and orders their accesses to memory.
func (w *Writer) Barrier() { w.B.Do(loop.Barrier, 0) }

// Lane returns a vector that holds the number of each of a warp's lanes.
func (w *Writer) Lane() Num { return w.Count(ir.I64, w.Warp) }

// Thread returns the number of each lane, counting through the warps before the given one.
func (w *Writer) Thread(warp Num) Num { return warp.Times(w.Warp).Add(w.Lane()) }

// LaneVar returns a variable that has a value for each lane, though x may be a scalar.
func (w *Writer) LaneVar(x Num) Var { return w.Var(x.Splat(w.Warp)) }

// ZeroVars returns n LaneVars that hold 0.
func (w *Writer) ZeroVars(t ir.DType, n int) []Var {
	return ir.Map(ir.Range(0, n), func(int) Var { return w.LaneVar(w.Float(t, 0)) })
}

// Digits returns the digits of i in a mixed base, the last fastest. The first has no bound.
func Digits(i Num, bases ...Num) []Num {
	return ir.Map(emit.Digits(i.w.B, i.in, ir.Map(bases, Num.Instr)), i.w.Wrap)
}

// Permute returns, in each lane, the lane of x that from names. It is a scalar if from is.
func (x Num) Permute(from Num) Num { return x.w.Wrap(x.w.B.Permute(x.in, from.in)) }

// Address returns a pointer as an integer.
func (x Num) Address() Num {
	return x.w.Wrap(x.w.B.Add(&loop.Instr{Kind: loop.Address, Type: loop.Scalar(ir.I64), Args: []*loop.Instr{x.in}}))
}

// Gather reads from a pointer at an offset for each lane in which a bool is true, and gives 0 in the others.
func (x Num) Gather(offsets, where Num) Num {
	lanes := max(offsets.in.Type.Lanes, where.in.Type.Lanes)
	return x.w.Wrap(x.w.B.Gather(x.in, offsets.Splat(lanes).in, where.in))
}

// Scatter writes at an offset for each lane in which a bool is true. Those offsets differ.
func (x Num) Scatter(offsets, value, where Num) {
	lanes := x.w.Warp
	x.w.B.Scatter(x.in, offsets.Splat(lanes).in, value.Splat(lanes).in, where.in)
}

// Items returns the number of items in a batch.
func (b Batch) Items() Num { return b.Dim(b.Shape.Elements()) }

// Item returns item i of a batch.
func (b Batch) Item(i Num) Item {
	if len(b.Shape) == 0 {
		return b.item(nil)
	}
	return b.item(emit.Digits(b.B, i.in, ir.Map(b.Shape, b.Size)))
}
