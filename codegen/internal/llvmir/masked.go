package llvmir

import (
	"slices"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Where a processor has no instruction for a masked access, LLVM writes a branch for each lane. That is slow when
// the mask is full, and was most of the code and of the build time for arm64. So such an access is written here:
// a plain one if the mask is full, and otherwise a short copy through a vector on the stack.

// Masking says which masked accesses a processor has instructions for.
type Masking uint8

// The levels, each of which includes the last.
const (
	MasksNothing Masking = iota
	MasksWords           // consecutive elements of 4 or 8 bytes
	MasksAll
)

// emulates reports whether in is a masked access of a vector for which the processor has no instruction.
func (f *function) emulates(in *loop.Instr) bool {
	mask := in.Mask()
	if mask == nil || mask.Type.Lanes == 1 {
		return false
	}
	consecutive := in.Kind == loop.Load || in.Kind == loop.Store
	return f.Masking == MasksNothing || f.Masking == MasksWords && (!consecutive || in.Args[0].Type.DType == ir.Bool)
}

// uniformMask returns a bool that stands for the whole mask of a Load or Store, or else nil. The access then needs no mask.
func (f *function) uniformMask(in *loop.Instr) value.Value {
	switch mask := in.Mask(); {
	case mask == nil, in.Kind != loop.Load && in.Kind != loop.Store:
	case mask.Type.Lanes == 1:
		return f.value(mask)
	case mask.Kind == loop.Splat && f.Masking != MasksAll && f.knowsOperands(mask):
		return f.value(mask.Args[0])
	}
	return nil
}

// uniformFactor returns a bool without which a mask holds no lane, or else nil.
func (f *function) uniformFactor(mask *loop.Instr) value.Value {
	switch {
	case !f.knowsOperands(mask):
	case mask.Kind == loop.Splat:
		return f.value(mask.Args[0])
	case mask.Kind == loop.Apply && mask.Fn == ir.And:
		for _, part := range mask.Args {
			if factor := f.uniformFactor(part); factor != nil {
				return factor
			}
		}
	}
	return nil
}

// addressIf returns a load's address if it is wanted, and otherwise that of a vector of zeros.
func (f *function) addressIf(wanted value.Value, a access, lanes int) value.Value {
	return f.at.NewSelect(wanted, a.address, f.cast(f.table(a.dtype, make([]ir.Scalar, lanes)), a.address.Type()))
}

// A stage is room on the stack for one vector, which all of a function's emulated accesses reuse.
type stage uint8

const (
	elementStage stage = iota
	maskStage
	addressStage

	numStages
)

// staged returns a stage's address, as that of a t.
func (f *function) staged(s stage, t types.Type) value.Value {
	if f.stages[s] == nil {
		f.stages[s] = f.prologue.NewAlloca(types.I64)
		f.stages[s].NElems, f.stages[s].Align = i64(1), stageAlignment
	}
	if vector, ok := t.(*types.VectorType); ok {
		reserve(f.stages[s], int(vector.Len))
	}
	return f.cast(f.stages[s], types.NewPointer(t))
}

// stageAlignment is that of the stack itself, so a stage does not make a function realign it.
const stageAlignment = 16

func (f *function) stage(s stage, x value.Value) {
	f.at.NewStore(x, f.staged(s, x.Type())).Align = stageAlignment
}

func (f *function) stagedLane(s stage, element types.Type, lane value.Value) value.Value {
	return f.at.NewGetElementPtr(element, f.staged(s, element), lane)
}

// leadingLanes returns how many lanes a mask holds, if it is known to hold only the first ones.
func (f *function) leadingLanes(mask *loop.Instr) (n value.Value, known bool) {
	switch {
	case !f.knowsOperands(mask):
	case mask.Kind == loop.Splat:
		return f.at.NewSelect(f.value(mask.Args[0]), i64(int64(mask.Type.Lanes)), i64(0)), true
	case mask.Kind != loop.Apply:
	case mask.Fn == ir.Lt && mask.Args[0].Kind == loop.Count && mask.Args[0].Type.DType == ir.I32:
		if limit := mask.Args[1]; limit.Kind == loop.Const {
			return i64(min(ir.I32.Int(limit.Data[0]), int64(mask.Type.Lanes))), true
		} else if limit.Kind == loop.Splat && f.knowsOperands(limit) {
			return f.least(f.at.NewSExt(f.value(limit.Args[0]), types.I64), i64(int64(mask.Type.Lanes))), true
		}
	case mask.Fn == ir.And:
		if x, known := f.leadingLanes(mask.Args[0]); known {
			if y, known := f.leadingLanes(mask.Args[1]); known {
				return f.least(x, y), true
			}
		}
	}
	return nil, false
}

// knowsOperands is false for a value that a task is given without what it was computed from.
func (f *function) knowsOperands(in *loop.Instr) bool {
	return !slices.ContainsFunc(in.Args, func(x *loop.Instr) bool { return !x.IsConstant() && f.defined[x] == nil })
}

func (f *function) least(x, y value.Value) value.Value {
	return f.at.NewSelect(f.at.NewICmp(enum.IPredSLT, x, y), x, y)
}

// A laneSet is the lanes of a mask: the first few, or any.
type laneSet struct {
	lanes   int
	leading value.Value
	mask    value.Value // if leading is nil
}

func (f *function) laneSet(mask *loop.Instr) laneSet {
	if n, known := f.leadingLanes(mask); known {
		return laneSet{lanes: mask.Type.Lanes, leading: n}
	}
	return laneSet{lanes: mask.Type.Lanes, mask: f.value(mask)}
}

// partial returns whether some lane is left out.
func (f *function) partial(s laneSet) value.Value {
	if s.leading != nil {
		return f.at.NewICmp(enum.IPredSLT, s.leading, i64(int64(s.lanes)))
	}
	return f.anyLane(f.at.NewXor(s.mask, filled(loop.Type{DType: ir.Bool, Lanes: s.lanes}, 1)), s.lanes)
}

func (f *function) eachLane(s laneSet, body func(lane value.Value)) {
	if s.leading != nil {
		f.count(i64(0), s.leading, 1, body)
		return
	}
	f.stage(maskStage, f.at.NewZExt(s.mask, lanesOf(types.I8, s.lanes)))
	f.count(i64(0), i64(int64(s.lanes)), 1, func(lane value.Value) {
		held := f.at.NewLoad(types.I8, f.stagedLane(maskStage, types.I8, lane))
		f.when(f.at.NewICmp(enum.IPredNE, held, constant.NewInt(types.I8, 0)), func() { body(lane) })
	})
}

// copyLanes copies some lanes of a vector in memory to another.
func (f *function) copyLanes(s laneSet, t ir.DType, to, from value.Value) {
	if s.leading != nil {
		f.copyLeading(s, t, to, from)
		return
	}
	element := stored(t)
	f.eachLane(s, func(lane value.Value) {
		f.at.NewStore(f.at.NewLoad(element, f.at.NewGetElementPtr(element, from, lane)), f.at.NewGetElementPtr(element, to, lane))
	})
}

// emulateLoad returns the address of a whole vector that holds what a masked Load gives.
func (f *function) emulateLoad(in *loop.Instr, a access) value.Value {
	lanes, staged := f.laneSet(in.Mask()), f.staged(elementStage, a.memory)
	partial := f.partial(lanes)
	f.when(partial, func() {
		f.stage(elementStage, constant.NewZeroInitializer(a.memory))
		f.copyLanes(lanes, a.dtype, f.staged(elementStage, stored(a.dtype)), f.value(in.Args[0]))
	})
	return f.at.NewSelect(partial, staged, a.address)
}

// emulateStore makes a masked Store of x. AVX2 has an instruction for most of those, but AMD's processors take
// ten times as long over it as over a plain store. So it is left for masks that have gaps.
func (f *function) emulateStore(in *loop.Instr, a access, x value.Value) {
	lanes := f.laneSet(in.Mask())
	if n, known := lanes.leading.(*constant.Int); known {
		f.storeLeading(int(n.X.Int64()), a.dtype, f.value(in.Args[0]), x)
		return
	}
	partial := f.partial(lanes)
	if lanes.leading == nil && !f.emulates(in) {
		f.either(partial, func() { f.maskedStore(in, a, x) }, func() { f.plainStore(a, x) })
		return
	}
	f.at.NewStore(x, f.at.NewSelect(partial, f.staged(elementStage, a.memory), a.address)).Align = ll.Align(a.dtype.Bytes())
	f.when(partial, func() { f.copyLanes(lanes, a.dtype, f.value(in.Args[0]), f.staged(elementStage, stored(a.dtype))) })
}

// emulateScatter makes a masked Scatter of x.
func (f *function) emulateScatter(in *loop.Instr, a access, x value.Value) {
	element := stored(a.dtype)
	f.stage(elementStage, x)
	f.stage(addressStage, f.value(in.Args[1]))
	f.eachLane(f.laneSet(in.Mask()), func(lane value.Value) {
		offset := f.at.NewLoad(types.I64, f.stagedLane(addressStage, types.I64, lane))
		f.at.NewStore(f.at.NewLoad(element, f.stagedLane(elementStage, element, lane)), f.at.NewGetElementPtr(element, f.value(in.Args[0]), offset))
	})
}

// unmaskGather points the lanes that a Gather leaves out at a zero, so that it needs no mask and no branch.
func (f *function) unmaskGather(a access, lanes int) access {
	a.address = f.at.NewSelect(a.mask, a.address, f.splat(f.table(a.dtype, []ir.Scalar{0}), lanes))
	a.mask = filled(loop.Type{DType: ir.Bool, Lanes: lanes}, 1)
	return a
}
