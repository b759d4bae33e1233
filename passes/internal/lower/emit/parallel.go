package emit

import (
	"math/bits"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Task is a run of a loop's iterations.
type Task struct{ Number, From, To *loop.Instr }

// Confined reports whether code is known to run beside other tasks, so that it cannot start any.
func (s Scope) Confined() bool { return s.soleTask != nil && s.soleTask.Is(0) }

// InTask reports whether code is within a Parallel.
func (s Scope) InTask() bool { return s.soleTask != nil }

// Confine returns the scope of a task.
func (s Scope) Confine(b *loop.Builder) Scope {
	s.B, s.soleTask, s.Outlines = b, b.Const(loop.Scalar(ir.Bool), 0), false
	return s
}

// SoleTaskIf returns the scope of a task that may start tasks of its own if p, which says that it is the only one.
func (s Scope) SoleTaskIf(p *loop.Instr) Scope {
	s.soleTask = p
	return s
}

// MayShare reports whether a loop with this much work could be run on several threads.
func (s Scope) MayShare(work *loop.Instr) bool {
	return !s.Confined() && (work.Kind != loop.Const || ir.F64.Float(work.Data[0]) >= s.Grain.Least)
}

// Parallel cuts 0..n into tasks that start at multiples of align, a power of two,
// and returns their number. The cut depends on sizes alone, so that results do not
// depend on the number of threads.
func (s Scope) Parallel(n, work *loop.Instr, align int, body func(Scope, Task)) *loop.Instr {
	b := s.B
	if !s.MayShare(work) {
		body(s, Task{b.Int(0), b.Int(0), n})
		return b.Int(1)
	}
	alignBits := b.Int(int64(bits.TrailingZeros(uint(align))))
	units := b.Apply(ir.Shr, b.Apply(ir.Add, n, b.Int(int64(align-1))), alignBits)
	taskBits := s.taskBits(units, work)
	tasks := b.Apply(ir.Shl, b.Int(1), taskBits)
	b.Parallel(tasks, s.soleTask, func(b *loop.Builder, number *loop.Instr) {
		start := func(number *loop.Instr) *loop.Instr {
			return b.Apply(ir.Shl, b.Apply(ir.Shr, b.Apply(ir.Mul, units, number), taskBits), alignBits)
		}
		body(s.Confine(b), Task{number, start(number), b.Apply(ir.Min, n, start(b.Apply(ir.Add, number, b.Int(1))))})
	})
	return tasks
}

// taskBits returns the logarithm of the number of tasks. That is a power of two, taken from a float's exponent, so that no task need divide.
func (s Scope) taskBits(units, work *loop.Instr) *loop.Instr {
	b, grain := s.B, s.Grain
	chosen := b.Var(b.Int(0))
	b.If(b.Apply(ir.Le, b.Float(ir.F64, grain.Least), work), func(b *loop.Builder) {
		enough := Log2(b, b.Convert(b.Apply(ir.Sub, b.Apply(ir.Add, units, units), b.Int(1)), ir.F64), 0) // for each unit to have its own
		most := b.Apply(ir.Min, b.Apply(ir.Min, Log2(b, work, grain.WorkBits), enough), b.Int(int64(grain.TaskBits)))
		b.Set(chosen, b.Apply(ir.Max, most, b.Int(0)))
	})
	return b.Get(chosen)
}

// Share is Parallel for iterations that leave no partial results. Where a task is a warp, each step has its own.
func (s Scope) Share(n, work *loop.Instr, step int, body func(Scope, Task)) {
	if !s.HasWarps() || s.Confined() {
		s.Parallel(n, work, step, body)
		return
	}
	s.Warps([]*loop.Instr{n}, []int{step}, func(s Scope, tasks []Task) { body(s, tasks[0]) })
}

// FullCard returns the number of warps that keep a GPU busy. Within a task it is 1, since that warp is all there is.
func (s Scope) FullCard() *loop.Instr {
	b := s.B
	if s.Confined() {
		return b.Int(1)
	}
	return b.Apply(ir.Max, b.Apply(ir.Mul, s.processors, b.Int(tuning.WarpsPerProcessor)), b.Int(tuning.LeastFullCard))
}

// Warps cuts each of some lengths into steps, and gives a warp to each combination of them.
func (s Scope) Warps(lengths []*loop.Instr, steps []int, body func(Scope, []Task)) {
	b, step := s.B, func(b *loop.Builder, axis int) *loop.Instr { return b.Int(int64(steps[axis])) }
	counts := ir.Map(ir.Range(0, len(lengths)), func(axis int) *loop.Instr { return CeilDiv(b, lengths[axis], step(b, axis)) })
	b.Parallel(Product(b, counts), nil, func(b *loop.Builder, number *loop.Instr) {
		var tasks []Task
		for axis, digit := range Digits(b, number, counts) {
			from := b.Apply(ir.Mul, digit, step(b, axis))
			tasks = append(tasks, Task{digit, from, b.Apply(ir.Min, lengths[axis], b.Apply(ir.Add, from, step(b, axis)))})
		}
		body(s.Confine(b), tasks)
	})
}
