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
	"github.com/aotc/aotc/runtime/abi"
)

// requests maps the instructions that are plain requests to their kinds, and says which are numbered.
var requests = map[loop.Kind]struct {
	kind            int64
	numbered, final bool
}{
	loop.Fail:     {abi.Fail, true, true},
	loop.TooLarge: {abi.TooLarge, false, true},
	loop.Callback: {abi.Callback, true, false},
	loop.Record:   {abi.Record, false, false},
	loop.Recorded: {abi.Recorded, false, false},
	loop.Replay:   {abi.Replay, true, false},
	loop.Forget:   {abi.Forget, false, false},
	loop.Print:    {abi.Print, true, false},
	loop.Place:    {abi.Place, true, false},
	loop.Announce: {abi.Announce, true, false},
}

// service builds an instruction that may need the runtime.
func (f *function) service(in *loop.Instr, args []value.Value) value.Value {
	switch in.Kind {
	case loop.Poll:
		left := f.at.NewSub(f.at.NewLoad(types.I64, f.fuel), args[0])
		f.at.NewStore(left, f.fuel)
		f.when(f.at.NewICmp(enum.IPredSLT, left, i64(0)), func() {
			rarely(f.yield(abi.Pause))
			f.at.NewStore(i64(abi.FullTank), f.fuel)
		})
	case loop.Alloc:
		return f.alloc(in, args[0])
	case loop.Release:
		f.at.NewStore(f.at.NewPtrToInt(args[0], types.I64), f.word(f.thread, abi.Top))
		f.at.NewStore(f.value(f.ends[in.Args[0]]), f.word(f.thread, abi.End))
	case loop.Parallel:
		f.parallel(in, args[0], args[1])
	default:
		request := requests[in.Kind]
		if request.numbered {
			args = slices.Insert(args, 0, value.Value(i64(in.N)))
		}
		if f.yield(request.kind, args...); request.final {
			f.at.NewUnreachable()
			f.at = f.NewBlock("")
		} else if in.Type.Pointer {
			return f.at.NewIntToPtr(f.at.NewLoad(types.I64, f.request), typeOf(in.Type))
		} else if in.Type.Lanes > 0 {
			return f.at.NewLoad(types.I64, f.request)
		}
	}
	return nil
}

// rarely keeps the register spills around a call off the path that skips it.
func rarely(call *ll.InstCall) { call.FuncAttrs = append(call.FuncAttrs, enum.FuncAttrCold) }

// reserve makes room for at least n words.
func reserve(words *ll.InstAlloca, n int) {
	if int64(n) > words.NElems.(*constant.Int).X.Int64() {
		words.NElems = i64(int64(n))
	}
}

func (f *function) yield(kind int64, operands ...value.Value) *ll.InstCall {
	reserve(f.request, len(operands)+1)
	for i, x := range slices.Insert(operands, 0, value.Value(i64(kind))) {
		if types.IsPointer(x.Type()) {
			x = f.at.NewPtrToInt(x, types.I64)
		}
		f.at.NewStore(x, f.word(f.request, int64(i)))
	}
	routine := f.at.NewIntToPtr(f.threadWord(abi.Yield), types.NewPointer(types.NewFunc(types.Void, types.I64Ptr, types.I64Ptr)))
	return f.at.NewCall(routine, f.thread, f.request)
}

// alloc never takes 0 bytes, so that the runtime can tell which blocks are in use.
func (f *function) alloc(in *loop.Instr, size value.Value) value.Value {
	bytes := f.at.NewAdd(size, i64(64))
	room := f.at.NewSub(f.threadWord(abi.End), f.threadWord(abi.Top))
	f.when(f.at.NewICmp(enum.IPredSLT, room, bytes), func() { rarely(f.yield(abi.Grow, bytes)) })
	top := f.threadWord(abi.Top)
	f.ends[in] = &loop.Instr{Kind: loop.Load, Type: loop.Scalar(ir.I64)}
	f.define(f.ends[in], f.threadWord(abi.End))
	f.at.NewStore(f.at.NewAdd(top, bytes), f.word(f.thread, abi.Top))
	return f.at.NewIntToPtr(top, types.I8Ptr)
}
