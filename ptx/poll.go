package ptx

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// Every warp looks at the status when it starts, and after each tank of work. The mailbox is across
// PCIe, so few look at that, and they pass what they find to the status for the rest.
const (
	// tank is the work between looks at the status. A warp is slower than a core, so it is less than a core's.
	tank = abi.FullTank / 8
	// A task also reads the mailbox at one look in 1<<turnBits, and neighbours take turns. So the largest launch
	// reads it 64 times for each tank, and a warp that is left alone still does so after about a million instructions.
	turnBits = 7
	// Of kernels that are too short for that, one in relayEvery reads it at its start. The others are not delayed.
	relayEvery = 8
)

const (
	freshLoad = "ld.volatile.global.u64"
	// cachedLoad may be served by the multiprocessor's own cache, which is enough to see what earlier launches wrote.
	// Thousands of warps that start at once would otherwise queue for one sector of the cache that they all share.
	cachedLoad = "ld.relaxed.cta.global.u64"
)

// startPolling ends the kernel if an earlier one has stopped, and sets up what poll needs.
func (k *kernel) startPolling() {
	k.mailbox = k.value(k.host.mailbox)[0]
	// The low bits of a key are the task and then the launch's number.
	k.relayIfZero(ir.I64, k.op(ir.I64, "and.b64", k.key(), fmt.Sprint(int64(relayEvery)<<plan.TaskBits-1)))
	k.endIfStopped(cachedLoad, k.fixed[plan.Launch])

	k.fuel = k.op(ir.U32, "mov.b32", fmt.Sprint(tank))
	// A turn counts in its top bits, and so comes round to 0. The first task's does at its first look.
	k.turn = k.op(ir.U32, "shl.b32", k.op(ir.U32, "not.b32", k.fromWord(ir.U32, k.task)), fmt.Sprint(32-turnBits))
}

// poll counts work, and looks at the status when a tank is used up.
func (k *kernel) poll(in *loop.Instr, work string) {
	if k.Together && (!k.inStep || in.Args[0].Kind != loop.Const) {
		return // a block votes, so its warps must all run out of fuel at the same place
	}
	k.do("sub.s32", k.fuel, k.fuel, k.fromWord(ir.U32, work))
	k.unless(k.compare(ir.Le, ir.U32, k.fuel, fmt.Sprint(tank)), func() {
		k.do("add.s32", k.turn, k.turn, fmt.Sprint(1<<(32-turnBits)))
		k.relayIfZero(ir.U32, k.turn)
		k.endIfStopped(freshLoad, k.key())
		k.do("mov.b32", k.fuel, fmt.Sprint(tank))
	})
}

// relayIfZero passes a cancellation from the mailbox to the status, if a t is 0.
func (k *kernel) relayIfZero(t ir.DType, x string) {
	k.unless(k.compare(ir.Ne, t, x, "0"), func() {
		k.when(k.first, "red.global.min.u64", "["+k.fixed[plan.Globals]+"]", k.op(ir.U64, freshLoad, k.mail(plan.Cancel)))
	})
}

// mail returns the address of a word of the mailbox.
func (k *kernel) mail(word int) string { return fmt.Sprintf("[%s+%d]", k.mailbox, 8*word) }

// endIfStopped ends the task if the status is below a key. That may be lowered between two
// threads' looks, so all that share a task vote: none may leave the others waiting at a barrier.
func (k *kernel) endIfStopped(load, key string) {
	below := k.compare(ir.Lt, ir.U64, k.op(ir.U64, load, "["+k.fixed[plan.Globals]+"]"), key)
	if k.Together {
		k.when(k.op(ir.Bool, "bar.red.or.pred", "0", below), "ret")
	} else {
		k.when(k.op(ir.Bool, "vote.sync.any.pred", below, allLanes), "ret")
	}
}

func (k *kernel) key() string { return k.op(ir.U64, "add.s64", k.fixed[plan.Launch], k.task) }
