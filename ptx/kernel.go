package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/ptx/form"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// maxParams is the most of the host's values that fit, after the runtime's, in the 4096 bytes that every driver allows.
const maxParams = 4096/8 - plan.FixedParams

var forms = form.All()

// A kernel is one entry, being printed.
type kernel struct {
	plan.Kernel
	host     *host
	resident int           // the blocks that are to fit a multiprocessor, or 0
	params   []*loop.Instr // the host's values that it takes
	excess   []excess      // those for which it has no parameter left

	declarations, prologue, body, epilogue strings.Builder
	out                                    *strings.Builder // the one being written

	counts    map[string]int // of the registers with each prefix, and of labels
	values    map[*loop.Instr]value
	constants map[string]string
	addresses map[element]address  // those worked out since the last label
	shared    map[*loop.Instr]bool // the pointers to shared memory
	rooms     map[int64]string     // the shared memory of warps that work alone, by the bytes that each has

	// These name registers.
	fixed            [plan.FixedParams]string
	lane, warp, task string
	first            string // true in lane 0
	mailbox          string
	fuel             string // the work left until the next look at the status
	turn             string // is 0 when it is this task's turn to look at the mailbox
	top              string // the bytes of private memory in use

	exit                    string // the label after the nearest Repeat
	writes                  bool   // something is written within the innermost loop or branch
	inStep                  bool   // that has a barrier, so all the warps of a block go through it together
	mayHaveRead, mayHaveSet bool   // memory, since the warp's lanes last waited for each other
}

// A value has a register for each lane that a thread holds: lanes are dealt out in runs. A
// vector that is narrower than a warp is repeated across it.
type value []string

func (v value) at(i int) string { return v[i%len(v)] }

func perThread(t loop.Type) int { return max(1, t.Lanes/plan.WarpSize) }

// newKernel prints the body of a Parallel, with so many warps to a block unless it says how many share a task.
func newKernel(h *host, parallel *loop.Instr, warps int) *kernel {
	k := &kernel{
		Kernel: plan.Kernel{Warps: warps}, host: h, counts: map[string]int{},
		values: map[*loop.Instr]value{}, constants: map[string]string{}, addresses: map[element]address{}, shared: map[*loop.Instr]bool{}, rooms: map[int64]string{},
	}
	if parallel.N > 0 {
		k.Warps, k.Together, k.resident = int(parallel.N), true, parallel.Resident
	}
	k.out = &k.prologue
	for i := range k.fixed {
		k.fixed[i] = k.op(ir.I64, "ld.param.u64", fmt.Sprintf("[p%d]", i))
	}
	special := func(name string) string { return k.op(ir.I64, "cvt.u64.u32", k.op(ir.U32, "mov.u32", name)) }
	thread, workers := special("%tid.x"), special("%nctaid.x")
	k.lane, k.warp = k.op(ir.I64, "and.b64", thread, "31"), k.op(ir.I64, "mov.b64", "0")
	if k.Warps > 1 {
		// The shuffle changes nothing, but shows ptxas that the lanes agree. It can then keep what depends on the task in
		// the warp's own registers, and leave out the code that would gather its lanes before each shuffle and barrier.
		own := k.fromWord(ir.U32, k.op(ir.I64, "shr.u64", thread, "5"))
		k.warp = k.toWord(ir.U32, k.op(ir.U32, "shfl.sync.idx.b32", own, "0", "31", allLanes))
	}
	k.first, k.task = k.op(ir.Bool, "setp.eq.s64", k.lane, "0"), special("%ctaid.x")
	if !k.Together {
		k.task = k.op(ir.I64, "add.s64", k.op(ir.I64, "mul.lo.s64", k.task, fmt.Sprint(warps)), k.warp)
		workers = k.op(ir.I64, "mul.lo.s64", workers, fmt.Sprint(warps))
	}
	k.startServices()

	k.out, k.values[parallel] = &k.body, value{k.task}
	k.within(parallel, func() { k.count(k.task, k.fixed[plan.Tasks], workers, func() { k.block(parallel.Blocks[0]) }) })
	k.out = &k.epilogue
	return k
}

// alwaysFit is the threads that a block can have whatever their registers: each has at most 256 of a multiprocessor's 65,536.
const alwaysFit = 256

// text returns the entry, from just after its name.
func (k *kernel) text() string {
	params := ir.Map(ir.Range(0, plan.FixedParams+len(k.params)), func(i int) string { return fmt.Sprint(".param .u64 p", i) })
	// Told only a block's size, ptxas spills registers to fit more blocks. So it is told that only where the registers must be
	// bounded, and then also how many blocks are enough.
	size := ""
	if threads := k.Warps * plan.WarpSize; k.resident > 0 || threads > alwaysFit {
		size = fmt.Sprint(" .reqntid ", threads, " .minnctapersm ", max(k.resident, 1))
	}
	return fmt.Sprintf("(%s)%s\n{\n\t.reg .pred %%p<%d>;\n\t.reg .b32 %%r<%d>;\n\t.reg .b64 %%d<%d>;\n%s%s%s%s\tret;\n}\n",
		strings.Join(params, ", "), size, k.counts["%p"], k.counts["%r"], k.counts["%d"],
		&k.declarations, &k.prologue, &k.body, &k.epilogue)
}

func (k *kernel) fresh(prefix string) string {
	k.counts[prefix]++
	return fmt.Sprint(prefix, k.counts[prefix]-1)
}

// register returns a new one for a t.
func (k *kernel) register(t ir.DType) string {
	return k.fresh(prefixes[t.Bytes()])
}

var prefixes = [...]string{1: "%p", 4: "%r", 8: "%d"}

// bits returns the name of the untyped form of t.
func bits(t ir.DType) string {
	if t == ir.Bool {
		return "pred"
	}
	return fmt.Sprint("b", 8*t.Bytes())
}

// held returns the element type of the register that holds a t.
func held(t loop.Type) ir.DType {
	if t.Pointer {
		return ir.I64
	}
	return t.DType
}

// when prints an instruction with a guard: a predicate, its negation, or none.
func (k *kernel) when(guard, name string, operands ...string) {
	if _, ok := slices.BinarySearch(forms, name); !ok {
		panic("ptx: " + name + " is not in the table of forms")
	}
	if guard != "" {
		name = "@" + guard + " " + name
	}
	fmt.Fprintf(k.out, "\t%s;\n", strings.TrimSpace(name+" "+strings.Join(operands, ", ")))
}

func (k *kernel) do(name string, operands ...string) { k.when("", name, operands...) }

// op prints an instruction whose result is a new t.
func (k *kernel) op(t ir.DType, name string, operands ...string) string {
	result := k.register(t)
	k.do(name, slices.Insert(operands, 0, result)...)
	return result
}

func (k *kernel) label(name string) {
	fmt.Fprintf(k.out, "%s:\n", name)
	clear(k.addresses)
	k.mayHaveRead, k.mayHaveSet = true, k.mayHaveSet || k.writes
}

// into prints at the end of another part of the kernel.
func (k *kernel) into(part *strings.Builder, build func()) {
	out, read, set := k.out, k.mayHaveRead, k.mayHaveSet
	k.out = part
	build()
	k.out, k.mayHaveRead, k.mayHaveSet = out, read, set
}

func (k *kernel) constant(t ir.DType, x ir.Scalar) string {
	key := bits(t) + literal(t, x)
	if k.constants[key] == "" {
		k.into(&k.prologue, func() { k.constants[key] = k.op(t, "mov."+bits(t), literal(t, x)) })
	}
	return k.constants[key]
}

// value returns the registers of in. What comes from outside is got at the start.
func (k *kernel) value(in *loop.Instr) value {
	if k.values[in] != nil {
		return k.values[in]
	}
	k.into(&k.prologue, func() {
		switch _, repeatable := k.host.repeatable[in]; {
		case repeatable || in.Kind == loop.Const:
			k.values[in] = k.instr(in)
		case k.host.device[in]:
			k.values[in] = k.fetch(in)
		case len(k.params) == maxParams:
			k.values[in] = k.fetchExcess(in)
		default:
			word := k.op(ir.I64, "ld.param.u64", fmt.Sprintf("[p%d]", plan.FixedParams+len(k.params)))
			k.params, k.values[in] = append(k.params, in), value{k.fromWord(held(in.Type), word)}
		}
	})
	return k.values[in]
}

// fromWord and toWord convert between a t and the 64 bits in which the host holds it.
func (k *kernel) fromWord(t ir.DType, word string) string {
	switch t.Bytes() {
	case 1:
		return k.op(t, "setp.ne.s64", word, "0")
	case 4:
		return k.op(t, "cvt.u32.u64", word)
	}
	return word
}

func (k *kernel) toWord(t ir.DType, x string) string {
	switch t.Bytes() {
	case 1:
		return k.op(ir.I64, "selp.b64", "1", "0", x)
	case 4:
		return k.op(ir.I64, "cvt.u64.u32", x)
	}
	return x
}
