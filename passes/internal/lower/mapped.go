package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lanes"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// mapped runs the steps of a Scan that do not depend on each other: on threads, and each in a lane of its own if it is small.
func (g *block) mapped(op *ir.Op, step loopBody) {
	width, whyNot := 1, "each step has arrays that are better vectors"
	if bytes, fits := lanes.Fit(op); fits && !g.HasWarps() && lanes.MostlyFetches(op) {
		whyNot = "each step does little but read scattered elements"
	} else if fits && !op.Contains(ir.Is(ir.Call, ir.Builtin)) {
		width = g.Lanes(bytes)
	}
	report := loop.Kernel{Pos: op.Pos, What: "a step in each lane", Shape: op.Sizes, Lanes: width, Parallel: !g.Confined()}
	if width == 1 {
		report.What, report.Slow = "a step at a time", whyNot
	}
	g.Report.Kernels = append(g.Report.Kernels, report)
	share := func(s emit.Scope) { shareSteps(s, op, width, step) }
	if g.HasWarps() && !g.Confined() && width == 1 {
		g.mappedOnGPU(op, share, step)
	} else {
		share(g.Scope)
	}
}

// shareSteps gives the steps of a map to tasks, which take so many at once.
func shareSteps(s emit.Scope, op *ir.Op, width int, step loopBody) {
	s.Share(s.Size(op.Sizes[0]), s.Estimate(work(op)), width, func(s emit.Scope, t emit.Task) {
		if width == 1 {
			s.WithFrame("each thread", func(s emit.Scope) { s.For(t.From, t.To, 1, step) })
			return
		}
		s.For(t.From, t.To, width, func(s emit.Scope, first *loop.Instr) {
			b, index := s.B, &loop.Instr{Kind: loop.Arg, Type: loop.Scalar(ir.I64)}
			s.InLane = true
			body := b.Nest(func(b *loop.Builder) { s.Confine(b).WithFrame("each lane", func(s emit.Scope) { step(s, index) }) })
			mask, _ := s.FirstLanes(b.Apply(ir.Sub, t.To, first), width)
			lanes.Widen(b, body, index, first, mask, !s.Overreads)
		})
	})
}
