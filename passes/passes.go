// Package passes takes a traced program to the loop IR. It is part of the compiler
// and is not offered to programs.
package passes

import (
	"cmp"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/calls"
	"github.com/aotc/aotc/passes/internal/inplace"
	"github.com/aotc/aotc/passes/internal/machine"
	"github.com/aotc/aotc/passes/internal/running"
	"github.com/aotc/aotc/passes/internal/schedule"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/unroll"
)

// A Stage is a named point on the way through the array IR.
type Stage string

// The stages.
const (
	Traced     Stage = "traced"
	Expanded   Stage = "expanded" // the first that the interpreter can run
	Simplified Stage = "simplified"
	Scheduled  Stage = "scheduled"
)

// Stages returns the stages in order.
func Stages() []Stage { return []Stage{Traced, Expanded, Simplified, Scheduled} }

// A Target is a sort of machine that programs are scheduled for.
type Target struct {
	machine machine.Machine
	calls   calls.Policy
	strict  bool
	// asWritten is for [AsWritten].
	asWritten bool
	profiled  bool
}

// The targets. A schedule does not depend on a CPU's registers, so one serves them all, and plain Go.
var (
	CPU = Target{machine: machine.CPU(0), calls: calls.Tuned}
	GPU = Target{machine: machine.GPU()}
)

// Strict returns t for tests, which verify a program and prove its bounds after every pass. Otherwise its bounds are proved
// as it comes from the front end, and it is verified after the last: a proof that aotc fails to find must not fail a user's build.
func (t Target) Strict() Target {
	t.strict = true
	return t
}

// KeepingCalls returns t for tests whose programs are too small to have calls otherwise.
func (t Target) KeepingCalls() Target {
	t.calls = calls.Eager
	return t
}

// ForProfile returns t for code in which each instruction is to have one position, with the chain of calls that it runs in.
// The ops are the same, but a callee has a copy for each place that calls it.
func (t Target) ForProfile() Target {
	t.profiled, t.calls.KeepPositions = true, true
	return t
}

type pass struct {
	name  string
	stage Stage // that the pass leads to
	run   func(*ir.Func) *ir.Func
}

// each makes a pass of one that works on a single function. It is applied once to each callee.
func each(run func(*ir.Func) *ir.Func) func(*ir.Func) *ir.Func {
	return func(f *ir.Func) *ir.Func { return f.Each(run) }
}

func (t Target) pipeline() []pass {
	m := t.machine
	return []pass{
		{"cut chains at calls", Expanded, onlyIf(t.profiled, (*ir.Func).Relative)},
		{"define tiny routines", Expanded, onlyIf(m.HasWarps(), schedule.TinyBuiltinsInLoops)},
		{"short dots", Expanded, schedule.ShortDots},
		{"expand", Expanded, t.expand},
		{"simplify", Simplified, t.simplify},
		{"lift computed sizes", Simplified, t.lift},
		{"update in place", Simplified, each(inplace.Func)},
		{"domain tests", Scheduled, each(schedule.DomainTests)},
		{"parts of dots", Scheduled, each(schedule.PartsOfDots)},
		{"thin dots", Scheduled, onlyIf(!m.HasWarps(), schedule.ThinDots)},
		{"thin dots but convolutions", Scheduled, onlyIf(m.HasWarps(), schedule.ThinDotsOnGPU)},
		{"define routines in lanes", Scheduled, each(schedule.BuiltinsInLanes)},
		{"warp dots", Scheduled, onlyIf(m.HasWarps(), schedule.WarpDots)},
		{"inline into lanes", Scheduled, each(calls.InlineIntoLanes)},
		{"unroll", Scheduled, t.unroll},
		{"running totals", Scheduled, onlyIf(m.HasWarps(), t.separateTotals)},
		{"split recurrences", Scheduled, onlyIf(!m.HasWarps(), each(schedule.SplitRecurrences))},
		{"arrange", Scheduled, each(schedule.Arrange(m))},
		{"reduce in sized regions", Scheduled, each(schedule.ReduceEarly(ir.Is(ir.Sized)))},
		{"sink", Scheduled, each(simplify.Sink)},
		{"tile", Scheduled, schedule.Tile(m)},
		{"reduce in loops", Scheduled, each(schedule.ReduceEarly(t.takesStepsInTurn))},
		{"sink", Scheduled, each(simplify.Sink)},
		{"share", Scheduled, onlyIf(m.Calls, t.calls.Share)},
		{"separate", Scheduled, onlyIf(t.profiled, calls.Separate)},
	}
}

func onlyIf(wanted bool, run func(*ir.Func) *ir.Func) func(*ir.Func) *ir.Func {
	if wanted {
		return run
	}
	return func(f *ir.Func) *ir.Func { return f }
}

func (t Target) unroll(f *ir.Func) *ir.Func {
	if t.machine.HasWarps() {
		return unroll.ForWarps(f)
	}
	return f.Each(unroll.Func)
}

func (t Target) takesStepsInTurn(op *ir.Op) bool {
	return op.Kind == ir.Scan && (!t.machine.HasWarps() || !running.Is(op))
}

// separateTotals takes apart the loops whose steps a GPU can compute all at once.
func (t Target) separateTotals(f *ir.Func) *ir.Func {
	if !f.Body.Contains(running.Separable) {
		return f
	}
	return t.simplify(running.AbsorbConversions(t.simplify(t.expand(running.Separate(f)))))
}

// lift takes computed sizes out of the loops in which they do not vary.
func (t Target) lift(f *ir.Func) *ir.Func {
	if t.asWritten || !f.Holds(ir.Sized) {
		return f
	}
	return t.simplify(f.Each(simplify.Lift))
}

// simplify also inlines the calls that are not worth keeping, which it judges once their callees are simple.
func (t Target) simplify(f *ir.Func) *ir.Func {
	if t.asWritten {
		return simplify.WithinLines(f)
	}
	inline := t.calls.Inline
	if !t.machine.Calls {
		inline = calls.InlineAll
	}
	for {
		simple := f.Each(simplify.Func)
		if f = inline(simple); f == simple {
			return f
		}
	}
}

// Run takes a traced function to a stage. A fault in the user's program is an *ir.Error, and one in aotc an *ir.Crash.
func (t Target) Run(f *ir.Func, stage Stage) (*ir.Func, error) {
	later := func(p pass) bool { return slices.Index(Stages(), p.stage) > slices.Index(Stages(), stage) }
	pipeline := slices.DeleteFunc(t.pipeline(), later)
	if err := ir.Guard("trace", func() error { return f.VerifyBounds() }); err != nil {
		return nil, err
	}
	for i, p := range pipeline {
		err := ir.Guard(p.name, func() error {
			switch f = p.run(f); {
			case t.strict:
				return cmp.Or(f.Verify(), f.VerifyBounds())
			case i == len(pipeline)-1:
				return f.Verify()
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// RunAll is Run for each of several functions.
func (t Target) RunAll(funcs []*ir.Func, stage Stage) (_ []*ir.Func, err error) {
	funcs = slices.Clone(funcs)
	for i := 0; err == nil && i < len(funcs); i++ {
		funcs[i], err = t.Run(funcs[i], stage)
	}
	return funcs, err
}
