package llvmir

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// offset adds in's second operand, a scalar or a vector, to its first, a pointer.
func (f *function) offset(in *loop.Instr, args []value.Value) value.Value {
	// llir looks into an index that is a constant, and does not know a literal.
	index := struct{ value.Value }{args[1]}
	return f.at.NewGetElementPtr(stored(in.Args[0].Type.DType), args[0], index)
}

// An access is the operands of a Load, Store, Gather or Scatter.
type access struct {
	dtype   ir.DType
	memory  types.Type  // of all the lanes
	address value.Value // one for all lanes, or a vector of them
	mask    value.Value // nil if the access needs none
}

// access reads the operands of in, of which there are n without a mask.
func (f *function) access(in *loop.Instr, args []value.Value, n, lanes int) access {
	a := access{dtype: in.Args[0].Type.DType}
	a.memory = lanesOf(stored(a.dtype), lanes)
	if in.Kind == loop.Gather || in.Kind == loop.Scatter {
		a.address = f.offset(in, args)
		a.mask = filled(loop.Type{DType: ir.Bool, Lanes: lanes}, 1)
	} else {
		a.address = f.cast(args[0], types.NewPointer(a.memory))
	}
	if len(args) > n {
		a.mask = args[n]
	}
	return a
}

func (a access) overloads() []types.Type { return []types.Type{a.memory, a.address.Type()} }

func (f *function) load(in *loop.Instr, args []value.Value) (x value.Value) {
	operands := 1
	if in.Kind == loop.Gather {
		operands = 2
	}
	a := f.access(in, args, operands, in.Type.Lanes)
	switch all := f.uniformMask(in); {
	case all != nil:
		a.address, a.mask = f.addressIf(all, a, in.Type.Lanes), nil
	case f.emulates(in) && in.Kind == loop.Gather:
		a = f.unmaskGather(a, in.Type.Lanes)
	case f.emulates(in):
		a.address, a.mask = f.emulateLoad(in, a), nil
	case in.Kind == loop.Load && a.mask != nil:
		// A row that is left out, as by a Pad, may lie on a page that is not mapped. To suppress that fault takes hundreds of cycles.
		if some := f.uniformFactor(in.Mask()); some != nil {
			a.address = f.addressIf(some, a, in.Type.Lanes)
		}
	}
	zero := constant.NewZeroInitializer(a.memory)
	if a.mask != nil {
		x = f.intrinsic("masked."+in.Kind.String(), a.overloads(), a.memory, a.address, i32(a.dtype.Bytes()), a.mask, zero)
	} else {
		load := f.at.NewLoad(a.memory, a.address)
		load.Align, x = ll.Align(a.dtype.Bytes()), load
	}
	if a.dtype == ir.Bool {
		return f.at.NewICmp(enum.IPredNE, x, zero)
	}
	return x
}

func (f *function) store(in *loop.Instr, args []value.Value) {
	operands := 2
	if in.Kind == loop.Scatter {
		operands = 3
	}
	x, lanes := args[operands-1], in.Args[operands-1].Type.Lanes
	a := f.access(in, args, operands, lanes)
	if a.dtype == ir.Bool {
		x = f.at.NewZExt(x, a.memory)
	}
	switch all := f.uniformMask(in); {
	case a.mask == nil:
		f.plainStore(a, x)
	case all != nil:
		f.when(all, func() { f.plainStore(a, x) })
	case in.Kind == loop.Store && f.Masking != MasksAll:
		f.emulateStore(in, a, x)
	case f.emulates(in):
		f.emulateScatter(in, a, x)
	default:
		f.maskedStore(in, a, x)
	}
}

func (f *function) plainStore(a access, x value.Value) {
	f.at.NewStore(x, a.address).Align = ll.Align(a.dtype.Bytes())
}

// maskedStore makes a Store or a Scatter with the processor's own instruction.
func (f *function) maskedStore(in *loop.Instr, a access, x value.Value) {
	f.intrinsic("masked."+in.Kind.String(), a.overloads(), types.Void, x, a.address, i32(a.dtype.Bytes()), a.mask)
}

// keep stores a value of any type in words, from the given one on.
func keep(at *ll.Block, x, words value.Value, word int) {
	at.NewStore(x, wordAs(at, x.Type(), words, word)).Align = 8
}

// fetch undoes keep.
func fetch(at *ll.Block, t types.Type, words value.Value, word int) value.Value {
	load := at.NewLoad(t, wordAs(at, t, words, word))
	load.Align = 8
	return load
}

func wordAs(at *ll.Block, t types.Type, words value.Value, word int) value.Value {
	return at.NewBitCast(at.NewGetElementPtr(types.I64, words, i64(int64(word))), types.NewPointer(t))
}
