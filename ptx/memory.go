package ptx

import (
	"fmt"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// order makes the lanes wait for each other if an access might meet another lane's. The
// loop IR's accesses happen in order, but a warp's threads promise that only at a barrier.
func (k *kernel) order(writes bool) {
	if k.mayHaveSet || writes && k.mayHaveRead {
		k.do("bar.warp.sync", allLanes)
		k.mayHaveRead, k.mayHaveSet = false, false
	}
	k.mayHaveRead, k.mayHaveSet = k.mayHaveRead || !writes, writes
}

// within prints a loop or a branch. One that only reads waits before it starts, so that it needs no barrier inside.
func (k *kernel) within(in *loop.Instr, build func()) {
	writes, inStep, reads := k.writes, k.inStep, false
	k.writes, k.inStep = false, false
	walk(in, func(in *loop.Instr) {
		k.inStep = k.inStep || in.Kind == loop.Barrier
		k.writes = k.writes || in.Kind == loop.Store || in.Kind == loop.Scatter
		reads = reads || (in.Kind == loop.Load || in.Kind == loop.Gather) && !in.Apart
	})
	if reads && !k.writes {
		k.order(false)
	}
	build()
	k.writes, k.inStep = writes, inStep
}

// both returns a guard that holds where two others do.
func (k *kernel) both(p, q string) string {
	if p == "" || q == "" {
		return p + q
	}
	return k.op(ir.Bool, "and.pred", p, q)
}

// A transfer moves a thread's registers to or from memory.
type transfer struct {
	*kernel
	writes    bool
	space     string
	dtype     ir.DType
	registers value
}

func (t transfer) move(guard, shape, address, operand string) {
	if t.writes {
		t.when(guard, "st."+t.space+"."+shape, address, operand)
	} else {
		t.when(guard, "ld."+t.space+"."+shape, operand, address)
	}
}

func (t transfer) one(guard, address string, i int) {
	shape := bits(t.dtype)
	if t.dtype == ir.Bool {
		shape = "u8"
	}
	t.move(guard, shape, address, t.registers[i])
}

// all moves the registers with one instruction.
func (t transfer) all(guard, address string) {
	t.move(guard, fmt.Sprintf("v%d.%s", len(t.registers), bits(t.dtype)), address, "{"+strings.Join(t.registers, ", ")+"}")
}

// access prints a load, store, gather or scatter. Its operands are a pointer, then the offsets, the
// data and the mask, each if it has them.
func (k *kernel) access(in *loop.Instr, args []value) value {
	t := transfer{kernel: k, writes: in.Kind == loop.Store || in.Kind == loop.Scatter, space: "global", dtype: in.Args[0].Type.DType}
	if k.shared[in.Args[0]] {
		t.space = "shared"
	}
	pointer, typ, rest := args[0][0], in.Type, args[1:]
	var offsets, data value
	if in.Kind == loop.Gather || in.Kind == loop.Scatter {
		offsets, rest = rest[0], rest[1:]
	}
	if t.writes {
		typ, data, rest = in.Args[len(args)-len(rest)].Type, rest[0], rest[1:]
	}
	guards := value{""}
	if len(rest) > 0 {
		guards = rest[0]
	}
	t.registers = each(typ, func(i int) string { return t.stage(data, i, len(rest) > 0) })
	if in.Apart {
		k.mayHaveRead, k.mayHaveSet = k.mayHaveRead || !t.writes, k.mayHaveSet || t.writes
	} else {
		k.order(t.writes)
	}
	switch {
	case offsets != nil && len(t.registers) > perThread(in.Args[1].Type):
		t.all("", k.address(in.Args[0], in.Args[1], 0).String())
	case offsets != nil:
		for i := range t.registers {
			t.one(guards.at(i), k.address(in.Args[0], in.Args[1], i).String(), i)
		}
	case typ.Lanes == 1 && t.writes:
		t.one(k.both(guards[0], k.first), "["+pointer+"]", 0)
	case typ.Lanes == 1:
		t.one(guards[0], "["+pointer+"]", 0)
	case typ.Lanes < plan.WarpSize:
		panic("ptx: cannot move " + typ.String())
	default:
		t.consecutive(pointer, guards)
	}
	if t.writes || t.dtype != ir.Bool {
		return t.registers
	}
	return ir.Map(t.registers, func(x string) string { return k.op(ir.Bool, "setp.ne.s32", x, "0") })
}

// stage returns the register that is moved for lane i. In memory a bool is a byte, and a masked load gives 0.
func (t transfer) stage(data value, i int, masked bool) string {
	dtype := t.dtype
	if dtype == ir.Bool {
		dtype = ir.U32
	}
	switch {
	case t.writes && t.dtype == ir.Bool:
		return t.choose(dtype, data.at(i), "1", "0")
	case t.writes:
		return data.at(i)
	case masked:
		return t.op(dtype, "mov."+bits(dtype), "0")
	}
	return t.register(dtype)
}

// consecutive moves a thread's lanes with one instruction, if they are wide enough and turn out to be aligned.
func (t transfer) consecutive(pointer string, guards value) {
	size := t.dtype.Bytes()
	own := t.op(ir.I64, "add.s64", pointer, t.times(ir.I64, t.lane, size*len(t.registers)))
	if guards[0] == "" && size*len(t.registers) == loop.RunBytes && size > 1 {
		aligned := t.op(ir.Bool, "setp.eq.s64", t.op(ir.I64, "and.b64", pointer, fmt.Sprint(loop.RunBytes-1)), "0")
		t.all(aligned, "["+own+"]")
		guards = value{"!" + aligned}
	}
	for i := range t.registers {
		t.one(guards.at(i), fmt.Sprintf("[%s+%d]", own, i*size), i)
	}
}

// room returns the address of some shared memory. Where each warp has its own task, it has its own part, and one for each size.
func (k *kernel) room(bytes int64) string {
	declare := func(bytes int64) string {
		name := k.fresh("shared")
		fmt.Fprintf(&k.declarations, "\t.shared .align 16 .b8 %s[%d];\n", name, bytes)
		return name
	}
	if k.Together {
		return k.op(ir.I64, "mov.u64", declare(bytes))
	}
	if k.rooms[bytes] == "" {
		k.rooms[bytes] = declare(bytes * int64(k.Warps))
	}
	return k.op(ir.I64, "add.s64", k.op(ir.I64, "mov.u64", k.rooms[bytes]), k.times(ir.I64, k.warp, int(bytes)))
}
