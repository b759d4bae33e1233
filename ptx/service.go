package ptx

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// startServices ends the kernel if an earlier one has stopped, and sets up what service needs.
func (k *kernel) startServices() {
	k.startPolling()
	k.top = k.op(ir.I64, "mov.b64", "0")
	k.fixed[plan.Private] = k.op(ir.I64, "add.s64", k.fixed[plan.Private], k.op(ir.I64, "mul.lo.s64", k.task, k.fixed[plan.PrivateBytes]))
}

// unless prints code that runs if p is false.
func (k *kernel) unless(p string, build func()) {
	after := k.fresh("L")
	k.when(p, "bra", after)
	build()
	fmt.Fprintf(k.out, "%s:\n", after) // nothing on the way to it touches the program's memory
}

// service prints what a CPU would ask of the runtime, and what the warps of a block do together.
func (k *kernel) service(in *loop.Instr, args []value) value {
	operands := ir.Map(args, func(v value) string { return v[0] })
	switch in.Kind {
	case loop.Poll:
		k.poll(in, operands[0])
	case loop.Alloc:
		k.Private = true
		block := k.op(ir.I64, "add.s64", k.fixed[plan.Private], k.top)
		k.do("add.s64", k.top, k.top, operands[0])
		k.unless(k.compare(ir.Le, ir.U64, k.top, k.fixed[plan.PrivateBytes]), func() { k.stop(abi.Grow, k.top) })
		return value{block}
	case loop.Release:
		k.do("sub.s64", k.top, operands[0], k.fixed[plan.Private])
	case loop.Fail:
		k.stop(abi.Fail, slices.Insert(operands, 0, k.constant(ir.I64, ir.Scalar(in.N)))...)
	case loop.TooLarge:
		k.stop(abi.TooLarge)
	case loop.Shared:
		k.shared[in] = true
		return value{k.room(in.N * int64(in.Type.DType.Bytes()))}
	case loop.Warp:
		return value{k.warp}
	case loop.Barrier:
		k.do("bar.sync", "0")
		k.mayHaveRead, k.mayHaveSet = false, false
	default:
		panic("ptx: a kernel cannot run " + in.Kind.String())
	}
	return nil
}

// stop ends the warp with a request, unless an earlier task has made one.
func (k *kernel) stop(kind int64, operands ...string) {
	words := slices.Insert(operands, 0, k.constant(ir.I64, ir.Scalar(kind)))
	if len(words) > plan.RecordWords {
		panic("ptx: a request does not fit its record")
	}
	key := k.key()
	k.endIfStopped(freshLoad, key)
	number := k.op(ir.I64, "and.b64", k.task, fmt.Sprint(plan.MaxWarps-1))
	record := k.op(ir.I64, "add.s64", k.fixed[plan.Records], k.op(ir.I64, "mul.lo.s64", number, fmt.Sprint(8*plan.RecordWords)))
	for i, x := range words {
		k.when(k.first, "st.global.b64", fmt.Sprintf("[%s+%d]", record, 8*i), x)
	}
	k.when(k.first, "red.global.min.u64", "["+k.fixed[plan.Globals]+"]", key)
	k.when(k.first, "st.volatile.global.u64", k.mail(plan.Stopped), key)
	k.do("ret")
}
