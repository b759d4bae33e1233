package llvmir

import (
	"slices"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/codegen/internal/apportion"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/abi"
)

// A function is an entry point, a callee, a task, or a chunk of one of those.
type function struct {
	*unit
	*family
	*ll.Func
	thread          *ll.Param
	arguments, task *ll.Param // of one that has the standard signature

	prologue, at *ll.Block
	constants    map[*loop.Instr]value.Value
	exit         *ll.Block   // of the nearest Repeat
	fuel         value.Value // a local copy of the thread's; nil if the function counts no work
	request      *ll.InstAlloca
	passed       *ll.InstAlloca // the words for a task
	stages       [numStages]*ll.InstAlloca
	demand       demand
	literals     literals
	lines        []lineList       // for each block
	source       apportion.Source // for the instructions that are being added
}

// standardFunction starts a function with the signature that package abi gives.
func (p *program) standardFunction(role string, body []*loop.Instr) *function {
	arguments, task := ll.NewParam("words", types.I64Ptr), ll.NewParam("task", types.I64)
	f := p.function(role, body, arguments, task)
	f.arguments, f.task = arguments, task
	return f
}

// function starts one that takes the thread and some parameters. The caller will add its body.
func (p *program) function(role string, body []*loop.Instr, params ...*ll.Param) *function {
	f := &function{unit: p.newUnit(role), constants: map[*loop.Instr]value.Value{}, thread: ll.NewParam("thread", types.I64Ptr)}
	p.functions = append(p.functions, f)
	f.Func = ll.NewFunc(ownName, types.Void, slices.Insert(params, 0, f.thread)...)
	f.Visibility, f.Section = enum.VisibilityHidden, ".text"+anyPart
	// The stack is sized from LLVM's figures, which leave out a red zone. There is no C library to call.
	f.FuncAttrs = []ll.FuncAttribute{
		enum.FuncAttrNoUnwind, enum.FuncAttrNoRedZone, enum.FuncAttrNoInline, ll.AttrString("no-builtins"),
	}
	f.prologue, f.at = f.NewBlock(""), f.NewBlock("")
	f.prologue.NewBr(f.at)
	words := func() *ll.InstAlloca {
		room := f.prologue.NewAlloca(types.I64)
		room.NElems = i64(1)
		return room
	}
	f.request, f.passed = words(), words()
	f.family = &family{root: f, words: words(), defined: map[*loop.Instr]*definition{}, ends: map[*loop.Instr]*loop.Instr{}}
	if polls(body) {
		f.fuel = f.prologue.NewAlloca(types.I64)
	}
	f.loadFuel()
	return f
}

// polls reports whether some instructions count work, other than in tasks.
func polls(instrs []*loop.Instr) bool {
	return slices.ContainsFunc(instrs, func(in *loop.Instr) bool {
		return in.Kind == loop.Poll || in.Kind != loop.Parallel && slices.ContainsFunc(in.Blocks, func(b *loop.Block) bool { return polls(b.Instrs) })
	})
}

func (f *function) finish() {
	f.saveFuel()
	f.at.NewRet(nil)
}

func (f *function) word(base value.Value, n int64) value.Value {
	return f.at.NewGetElementPtr(types.I64, base, i64(n))
}

func (f *function) threadWord(n int64) value.Value {
	return f.at.NewLoad(types.I64, f.word(f.thread, n))
}

func (f *function) loadFuel() {
	if f.fuel != nil {
		f.at.NewStore(f.threadWord(abi.Fuel), f.fuel)
	}
}

func (f *function) saveFuel() {
	if f.fuel != nil {
		f.at.NewStore(f.at.NewLoad(types.I64, f.fuel), f.word(f.thread, abi.Fuel))
	}
}

// constantOf returns in's value if it is known before the program runs.
func (f *function) constantOf(in *loop.Instr) constant.Constant {
	switch in.Kind {
	case loop.Const:
		return filled(in.Type, in.Data[0])
	case loop.Count:
		return vector(in.Type, func(i int) ir.Scalar { return ir.Scalar(i) })
	case loop.Table:
		return f.table(in.Type.DType, in.Data)
	default:
		return nil
	}
}

func (f *function) instrs(instrs []*loop.Instr) {
	for _, in := range instrs {
		if in.IsConstant() {
			continue
		}
		outer := f.locate(in)
		f.define(in, f.instr(in, f.operands(in)))
		f.setSource(outer)
		f.noteDemand(in)
		f.Interleaved = f.Interleaved || in.Interleaved
	}
}

func (f *function) instr(in *loop.Instr, args []value.Value) value.Value {
	switch in.Kind {
	case loop.Param:
		return f.param(in)
	case loop.Apply:
		return f.apply(in, args)
	case loop.Splat:
		return f.splat(args[0], in.Type.Lanes)
	case loop.Part:
		return f.part(args[0], int(in.N), in.Type.Lanes)
	case loop.Shuffle:
		return f.at.NewShuffleVector(args[0], args[1], vector(loop.Type{DType: ir.I32, Lanes: in.Type.Lanes}, func(i int) ir.Scalar { return in.Data[i] }))
	case loop.Any:
		return f.anyLane(args[0], in.Args[0].Type.Lanes)
	case loop.Offset:
		return f.cast(f.offset(in, args), typeOf(in.Type))
	case loop.Load, loop.Gather:
		return f.load(in, args)
	case loop.Var:
		return f.prologue.NewAlloca(typeOf(in.Type))
	case loop.Stack:
		room := f.prologue.NewAlloca(stored(in.Type.DType))
		room.NElems, room.Align = i64(in.N), 64
		return room
	case loop.Get:
		return f.at.NewLoad(typeOf(in.Type), args[0])
	case loop.Prefetch:
		const read, level1, data = 0, 3, 1
		f.intrinsic("prefetch", []types.Type{types.I8Ptr}, types.Void, f.cast(args[0], types.I8Ptr), i32(read), i32(level1-int(in.N)), i32(data))
	case loop.Set:
		f.at.NewStore(args[1], args[0])
	case loop.Store, loop.Scatter:
		f.store(in, args)
	case loop.For:
		f.count(args[0], args[1], in.N, func(i value.Value) {
			f.define(in, i)
			f.block(in.Blocks[0])
		})
	case loop.Repeat, loop.Exit, loop.Switch:
		f.control(in, args)
	case loop.Call:
		if call := f.call(f.calleeFor(in.Callee), args...); in.Rare {
			rarely(call)
		}
	default:
		return f.service(in, args)
	}
	return nil
}

// anyLane returns whether a vector of bools is true in some lane.
func (f *function) anyLane(x value.Value, lanes int) value.Value {
	if f.Arch == ARM64 { // which has no instruction that gathers a bit from each lane
		return f.intrinsic("vector.reduce.or", []types.Type{x.Type()}, types.I1, x)
	}
	bits := types.NewInt(uint64(lanes))
	return f.at.NewICmp(enum.IPredNE, f.at.NewBitCast(x, bits), constant.NewInt(bits, 0))
}

func (f *function) param(in *loop.Instr) value.Value {
	address := f.word(f.arguments, in.N)
	if in.Type == loop.Scalar(ir.Bool) {
		return f.at.NewICmp(enum.IPredNE, f.at.NewLoad(types.I64, address), i64(0))
	}
	return f.at.NewLoad(typeOf(in.Type), f.cast(address, types.NewPointer(typeOf(in.Type))))
}

func (f *function) cast(x value.Value, t types.Type) value.Value {
	if x.Type().Equal(t) {
		return x
	}
	return f.at.NewBitCast(x, t)
}

func (f *function) splat(x value.Value, lanes int) value.Value {
	if lanes == 1 {
		return x
	}
	one := f.at.NewInsertElement(constant.NewUndef(lanesOf(x.Type(), lanes)), x, i32(0))
	return f.shuffle(one, lanes, func(int) ir.Scalar { return 0 })
}

// part returns some consecutive lanes of x.
func (f *function) part(x value.Value, first, lanes int) value.Value {
	if lanes == 1 {
		return f.at.NewExtractElement(x, i64(int64(first)))
	}
	return f.shuffle(x, lanes, func(i int) ir.Scalar { return ir.Scalar(first + i) })
}

func (f *function) shuffle(x value.Value, lanes int, from func(int) ir.Scalar) value.Value {
	return f.at.NewShuffleVector(x, constant.NewUndef(x.Type()), vector(loop.Type{DType: ir.I32, Lanes: lanes}, from))
}

// jump ends the current block with a branch to next, and goes on there.
func (f *function) jump(next *ll.Block) {
	f.at.NewBr(next)
	f.at = next
}

// when runs then if p is true.
func (f *function) when(p value.Value, then func()) {
	body, after := f.NewBlock(""), f.NewBlock("")
	f.at.NewCondBr(p, body, after)
	f.at = body
	then()
	f.jump(after)
}

// either runs then if p is true, and otherwise if not.
func (f *function) either(p value.Value, then, otherwise func()) {
	first, second, after := f.NewBlock(""), f.NewBlock(""), f.NewBlock("")
	f.at.NewCondBr(p, first, second)
	f.at = first
	then()
	f.at.NewBr(after)
	f.at = second
	otherwise()
	f.jump(after)
}

// count runs body for i = from, from+step, ... while i < to.
func (f *function) count(from, to value.Value, step int64, body func(i value.Value)) {
	before, test, first, after := f.at, f.NewBlock(""), f.NewBlock(""), f.NewBlock("")
	f.jump(test)
	i := test.NewPhi(ll.NewIncoming(from, before))
	test.NewCondBr(test.NewICmp(enum.IPredSLT, i, to), first, after)
	f.at = first
	body(i)
	next := f.at.NewAdd(i, i64(step))
	next.OverflowFlags = []enum.OverflowFlag{enum.OverflowFlagNSW}
	i.Incs = append(i.Incs, ll.NewIncoming(next, f.at))
	f.at.NewBr(test)
	f.at = after
}

func (f *function) control(in *loop.Instr, args []value.Value) {
	after := f.NewBlock("")
	switch in.Kind {
	case loop.Repeat:
		outer, top := f.exit, f.NewBlock("")
		f.exit = after
		f.jump(top)
		f.block(in.Blocks[0])
		f.at.NewBr(top)
		f.exit = outer
	case loop.Exit:
		f.at.NewCondBr(args[0], f.exit, after)
	default:
		from := f.at
		var cases []*ll.Case
		for i, b := range in.Blocks {
			f.at = f.NewBlock("")
			cases = append(cases, ll.NewCase(filled(in.Args[0].Type, ir.Scalar(i)), f.at))
			f.block(b)
			f.at.NewBr(after)
		}
		last := len(cases) - 1
		from.NewSwitch(args[0], cases[last].Target.(*ll.Block), cases[:last]...)
	}
	f.at = after
}
