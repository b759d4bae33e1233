package ptx

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A value that outlives its kernel is left in the plan's global words, one for each lane.
// Later kernels read it at their start, and the host with a plan.Fetch.

// global returns the address of a thread's register i of a value that is in the global words.
func (k *kernel) global(t loop.Type, word, i int) string {
	lane := k.op(ir.I64, "and.b64", k.lane, fmt.Sprint(min(t.Lanes, plan.WarpSize)-1))
	return fmt.Sprintf("[%s+%d]", k.op(ir.I64, "add.s64", k.fixed[plan.Globals], k.op(ir.I64, "shl.b64", lane, "3")), 8*(word+i*plan.WarpSize))
}

// fetch reads a value that another kernel has left. A variable is left again at the end.
func (k *kernel) fetch(in *loop.Instr) value {
	word := k.host.global(in)
	v := ir.Map(ir.Range(0, perThread(in.Type)), func(i int) string {
		return k.fromWord(held(in.Type), k.op(ir.I64, "ld.global.b64", k.global(in.Type, word, i)))
	})
	k.values[in] = v
	if in.Kind == loop.Var {
		k.export(in, word)
	}
	return v
}

// export leaves a value in the global words when the kernel ends.
func (k *kernel) export(in *loop.Instr, word int) {
	k.into(&k.epilogue, func() {
		k.do("bar.warp.sync", allLanes)
		holds := k.op(ir.Bool, "setp.lt.s64", k.lane, fmt.Sprint(in.Type.Lanes))
		for i := range perThread(in.Type) {
			k.when(holds, "st.global.b64", k.global(in.Type, word, i), k.toWord(held(in.Type), k.values[in].at(i)))
		}
	})
}

// An excess is a value of the host's that reaches a kernel through a global word, since the kernel has
// too many for its parameters. One that reads hundreds of large constants does.
type excess struct {
	value *loop.Instr
	word  int
}

// fetchExcess reads a value of the host's from a new global word.
func (k *kernel) fetchExcess(in *loop.Instr) value {
	word := k.host.plan.Globals
	k.host.plan.Globals++
	k.excess = append(k.excess, excess{in, word})
	return value{k.fromWord(held(in.Type), k.op(ir.I64, "ld.global.b64", k.global(in.Type, word, 0)))}
}

// leaveExcess launches kernels that only copy their parameters to the global words. A copy by the
// host would have to wait until the earlier launches had read those words.
func (h *host) leaveExcess(all []excess) {
	for some := range slices.Chunk(all, maxParams-1) { // each takes the mailbox too
		nothing := &loop.Instr{Blocks: []*loop.Block{{}}}
		k := newKernel(h, nothing, 1)
		for _, e := range some {
			k.value(e.value)
			k.export(e.value, e.word)
		}
		h.run(h.step(plan.Const, 1), nothing, k)
	}
}
