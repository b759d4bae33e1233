package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/running"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// On a GPU, a step of a loop is either run by one warp, with the whole loop in one kernel, or by the host, which launches
// a kernel for each nest in it. The first is quicker for small arrays, so a loop whose sizes are not known has both forms.

func breadthsOf(loop *ir.Op) []ir.Size { return flow.Breadths(loop.Regions[0].Ops, running.Is) }

// fitWarps returns whether none of some breadths is more than so many warps are good for.
func fitWarps(w *code.Writer, breadths []ir.Size, warps code.Num) code.Num {
	most, fits := warps.As(ir.F64).Scaled(tuning.OneWarpElements), w.Bool(true)
	for _, n := range breadths {
		fits = fits.And(w.Wrap(w.Estimate(n)).Le(most))
	}
	return fits
}

// tooBroad returns the scope of the host's form of a loop. There, some breadth is known to be too great for a warp.
func tooBroad(s emit.Scope, breadths []ir.Size) emit.Scope {
	s.TooBroad = slices.DeleteFunc(slices.Clone(breadths), func(n ir.Size) bool { return axes.Within(n, tuning.OneWarpElements) })
	return s
}

// mayBeOneKernel reports whether a loop that is not in a task could be run by one warp. It could not if it is as broad as one around it.
func (g *block) mayBeOneKernel(op *ir.Op) bool {
	if !g.HasWarps() || g.Confined() || op.Contains(ir.Is(ir.Callback, ir.Record, ir.Replay, ir.Print)) {
		return false
	}
	own := breadthsOf(op)
	return len(g.TooBroad) == 0 || slices.ContainsFunc(g.TooBroad, func(n ir.Size) bool { return !slices.ContainsFunc(own, n.AtMost) })
}

// onWarpOrHost builds a loop in either form, and returns its last scalar carries. Run builds the loop, and returns those.
func (g *block) onWarpOrHost(op *ir.Op, run func(emit.Scope) []*loop.Instr) []*loop.Instr {
	w, breadths := &code.Writer{Scope: g.Scope}, breadthsOf(op)
	fits := fitWarps(w, breadths, w.Int(1))
	takesMemory := func(op *ir.Op) bool { return op.IsMap() || ir.Is(ir.Sized, ir.Tile, ir.Builtin)(op) }
	switch {
	case fits.Is(0):
		return run(tooBroad(g.Scope, breadths))
	case fits.Is(1) && !op.Contains(takesMemory): // it can join the scalar code around it
		return run(g.Confine(g.B))
	}
	return g.throughMemory(op.Results[:op.Carries], func(leave func(emit.Scope, []*loop.Instr)) {
		w.IfElse(fits,
			func() { g.launchLoop(w, op.Results[:op.Carries], func() { leave(w.Scope, run(w.Scope)) }) },
			func() { leave(w.Scope, run(tooBroad(w.Scope, breadths))) })
	})
}

// throughMemory returns the scalars among some results, which build must leave. A variable could not
// pass them out of a task, and out of a branch on the host it would take a launch to start it.
func (g *block) throughMemory(results []*ir.Value, build func(leave func(emit.Scope, []*loop.Instr))) []*loop.Instr {
	places := ir.Map(results, func(v *ir.Value) *buffer.View {
		if v.Rank() > 0 {
			return nil
		}
		return g.Temporary(v.Type)
	})
	build(func(s emit.Scope, scalars []*loop.Instr) { storeScalars(s, scalars, places) })
	return ir.Map(places, func(v *buffer.View) *loop.Instr {
		if v == nil {
			return nil
		}
		return g.Read(v).Scalar
	})
}

// mappedOnGPU gives each step of a map a warp, unless there are so few, and each is so large, that it had better have the whole card in turn.
func (g *block) mappedOnGPU(op *ir.Op, onWarps func(emit.Scope), step loopBody) {
	w, breadths := &code.Writer{Scope: g.Scope}, breadthsOf(op)
	steps := w.Dim(op.Sizes[0])
	small := fitWarps(w, breadths, w.Int(1)).Or(fitWarps(w, breadths, steps)) // the first may be known at build time
	w.IfElse(small.Or(steps.AtLeast(tuning.LeastFullCard)),
		func() { onWarps(w.Scope) },
		func() { tooBroad(w.Scope, breadths).For(w.B.Int(0), steps.Instr(), 1, step) })
}

// runningTotal lowers a [running.Total]. If its rows go to scratch memory, they lie there as its terms do.
func (g *block) runningTotal(op *ir.Op) {
	terms, last, rows := op.Args[1], op.Results[0], op.Results[1]
	to := g.place(rows)
	g.Reorder(to, g.newNest(terms.Shape).MemoryOrder(terms))
	if g.Dies(last) {
		g.newNest(terms.Shape).Running(op, to, nil)
		return
	}
	g.leave(op.Results[:1], func(outs []*buffer.View) { g.newNest(terms.Shape).Running(op, to, outs[0]) }, g.place)
}
