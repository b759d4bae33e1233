package ptx

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A host builds the plan, and a kernel for each piece of device code on the way.
type host struct {
	placement
	plan      plan.Plan
	tables    tables
	kernels   []*kernel
	registers map[*loop.Instr]int32
	pending   []*loop.Instr           // device code that is still to be launched
	homes     map[*loop.Instr]*kernel // where each device value is computed
	globals   map[*loop.Instr]int     // the first word of those that leave their kernel
	mailbox   *loop.Instr             // stands for its address, which every kernel takes
	outline   []Step                  // of the present block
	exits     *[]int                  // the jumps out of the nearest Repeat
}

func newHost(body *loop.Block) *host {
	h := &host{
		placement: place(body), plan: plan.Plan{Globals: 1}, tables: tables{names: map[string]string{}},
		registers: map[*loop.Instr]int32{}, homes: map[*loop.Instr]*kernel{}, globals: map[*loop.Instr]int{},
		mailbox: &loop.Instr{Kind: loop.Param, Type: loop.Pointer(ir.U64)},
	}
	h.registers[h.mailbox] = h.step(plan.Mailbox, 0)
	return h
}

// step adds a step whose result goes to a new register.
func (h *host) step(op plan.Op, n int64, args ...int32) int32 {
	h.plan.Registers++
	return h.stepTo(int32(h.plan.Registers-1), op, n, args...)
}

func (h *host) stepTo(to int32, op plan.Op, n int64, args ...int32) int32 {
	h.plan.Steps = append(h.plan.Steps, plan.Step{Op: op, To: to, N: n, Args: args})
	return to
}

// do adds a step that has no result, and returns its place.
func (h *host) do(op plan.Op, n int, args ...int32) int {
	h.stepTo(0, op, int64(n), args...)
	return len(h.plan.Steps) - 1
}

// land makes some jumps go to the next step.
func (h *host) land(jumps ...int) {
	for _, at := range jumps {
		h.plan.Steps[at].N = int64(len(h.plan.Steps))
	}
}

// value returns the register of in, and waits for the device if that is where in is.
func (h *host) value(in *loop.Instr) int32 {
	switch _, repeatable := h.repeatable[in]; {
	case in.Kind == loop.Const:
		return h.step(plan.Const, int64(in.Data[0]))
	case !h.device[in]:
		return h.registers[in]
	case repeatable:
		h.pending = append(h.pending, in)
		delete(h.globals, in) // an earlier copy may be in a branch that was not taken
	}
	h.flush()
	return h.step(plan.Fetch, int64(h.global(in)))
}

// global returns the word in which a device value is left by its kernel.
func (h *host) global(in *loop.Instr) int {
	if h.globals[in] == 0 {
		h.globals[in] = h.plan.Globals
		h.plan.Globals += in.Type.Lanes
		h.homes[in].export(in, h.globals[in])
	}
	return h.globals[in]
}

// flush launches the pending code, on one warp. If that is only checks that the host can make, it is launched only if one fails.
func (h *host) flush() {
	if len(h.pending) == 0 {
		return
	}
	instrs := h.pending
	h.pending = nil
	tasks, rare := h.step(plan.Const, 1), !slices.ContainsFunc(instrs, func(in *loop.Instr) bool { return !h.isCheck(in) })
	if rare {
		tasks = h.step(plan.Const, 0)
		for _, check := range instrs {
			tasks = h.step(plan.Or, 0, tasks, h.value(check.Args[0]))
		}
	}
	k := h.launch(tasks, &loop.Instr{Blocks: []*loop.Block{{Instrs: instrs}}}, 1)
	h.outline[len(h.outline)-1].Rare = rare
	for _, in := range instrs {
		h.homes[in] = k
	}
}

// isCheck reports whether in is a branch that does nothing unless a bool of the host's is true, and then fails.
func (h *host) isCheck(in *loop.Instr) bool {
	if in.Kind != loop.Switch || in.Args[0].Type.DType != ir.Bool || h.device[in.Args[0]] || len(in.Blocks[0].Instrs) > 0 {
		return false
	}
	return slices.ContainsFunc(in.Blocks[1].Instrs, func(in *loop.Instr) bool { return in.Kind == loop.Fail })
}

// blockWarps is the size of a block whose warps work alone.
const blockWarps = 4

// launch adds a kernel, and the step that runs it.
func (h *host) launch(tasks int32, parallel *loop.Instr, warps int) *kernel {
	k := newKernel(h, parallel, warps)
	h.leaveExcess(k.excess)
	h.run(tasks, parallel, k)
	return k
}

func (h *host) run(tasks int32, parallel *loop.Instr, k *kernel) {
	h.note(Step{Instr: parallel, Kernel: &k.Kernel})
	h.do(plan.Run, len(h.kernels), slices.Insert(ir.Map(k.params, h.value), 0, tasks)...)
	h.kernels, h.plan.Kernels = append(h.kernels, k), append(h.plan.Kernels, k.Kernel)
}

func (h *host) block(b *loop.Block) {
	for _, in := range b.Instrs {
		switch _, repeatable := h.repeatable[in]; {
		case !h.used[in], repeatable, in.Kind == loop.Const: // computed where they are used, if anywhere
		case h.device[in]:
			h.pending = append(h.pending, in)
		case in.Kind == loop.Poll: // every loop of the plan has one already
		default:
			h.instr(in)
		}
	}
	h.flush()
}

var requests = map[loop.Kind]plan.Op{
	loop.Release: plan.Release, loop.TooLarge: plan.TooLarge, loop.Callback: plan.Callback, loop.Print: plan.Print,
	loop.Record: plan.Record, loop.Recorded: plan.Recorded, loop.Replay: plan.Replay, loop.Forget: plan.Forget,
	loop.Place: plan.Place, loop.Announce: plan.Announce,
}

func (h *host) instr(in *loop.Instr) {
	args := ir.Map(in.Args, h.value)
	var result int32
	switch in.Kind {
	case loop.Param:
		result = h.step(plan.Word, in.N)
	case loop.Processors:
		result = h.step(plan.Processors, 0)
	case loop.Apply:
		result = h.apply(in, args)
	case loop.Offset:
		result = h.step(plan.Add, 0, args[0], h.step(plan.Mul, 0, args[1], h.step(plan.Const, int64(in.Args[0].Type.DType.Bytes()))))
	case loop.Var:
		result = h.step(plan.Const, 0)
	case loop.Fetch:
		if h.device[in.Args[0]] {
			h.note(Step{Instr: in})
		}
		result = h.step(plan.Move, 0, args...)
	case loop.Get, loop.Address:
		result = h.step(plan.Move, 0, args...)
	case loop.Set:
		h.stepTo(args[0], plan.Move, 0, args[1])
	case loop.Alloc:
		result = h.step(plan.Alloc, 0, args...)
	case loop.For, loop.Repeat, loop.Exit, loop.Switch:
		h.control(in, args)
		return
	case loop.Parallel:
		h.flush()
		h.launch(args[0], in, blockWarps)
	default:
		h.flush()
		if in.Kind == loop.Callback || in.Kind == loop.Replay || in.Kind == loop.Print {
			h.note(Step{Instr: in})
		}
		result = h.step(requests[in.Kind], in.N, args...)
	}
	h.registers[in] = result
}

// apply adds the steps for an Apply that hostOp accepts.
func (h *host) apply(in *loop.Instr, args []int32) int32 {
	op, _ := hostOp(in)
	negative := func() int32 { return h.step(plan.Sub, 0, h.step(plan.Const, 0), args[0]) }
	switch {
	case in.Fn == ir.Not && op == plan.Eq:
		args = append(args, h.step(plan.Const, 0))
	case in.Fn == ir.Not:
		args = append(args, h.step(plan.Const, -1))
	case in.Fn == ir.Neg:
		return negative()
	case in.Fn == ir.Abs && op == plan.Max:
		args = append(args, negative())
	}
	return h.step(op, 0, args...)
}

func (h *host) control(in *loop.Instr, args []int32) {
	// Device code may wait past a branch that only the host takes part in, and so join what follows it.
	if in.Kind == loop.Exit || h.hosted[in] {
		h.flush()
	}
	waiting := h.pending
	h.pending = nil
	h.note(Step{Instr: in})
	switch in.Kind {
	case loop.For:
		i := h.step(plan.Move, 0, args[0])
		h.registers[in] = i
		top := len(h.plan.Steps)
		exit := h.do(plan.JumpUnless, 0, h.step(plan.Lt, 0, i, args[1]))
		h.nested(in.Blocks[0])
		h.stepTo(i, plan.Add, 0, i, h.step(plan.Const, in.N))
		h.again(top, exit)
	case loop.Repeat:
		outer, top := h.exits, len(h.plan.Steps)
		h.exits = new([]int)
		h.nested(in.Blocks[0])
		h.again(top, *h.exits...)
		h.exits = outer
	case loop.Exit:
		*h.exits = append(*h.exits, h.do(plan.JumpUnless, 0, h.step(plan.Eq, 0, args[0], h.step(plan.Const, 0))))
	default: // a Switch
		var ends []int
		for i, b := range in.Blocks[:len(in.Blocks)-1] {
			next := h.do(plan.JumpUnless, 0, h.step(plan.Eq, 0, args[0], h.step(plan.Const, int64(i))))
			h.nested(b)
			ends = append(ends, h.do(plan.Jump, 0))
			h.land(next)
		}
		h.nested(in.Blocks[len(in.Blocks)-1])
		h.land(ends...)
	}
	h.pending = waiting
}

// again ends a loop.
func (h *host) again(top int, exits ...int) {
	h.do(plan.Poll, 0)
	h.do(plan.Jump, top)
	h.land(exits...)
}
