package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A GPU's kernel that runs out of private memory is launched again with more, and must then give the same results. A loop that
// is one kernel has changed its carries by then. So they are saved before the first launch, and any later one begins by putting them back.

// launchLoop runs a loop on one warp. Its carries are the values given, which have their memory.
func (g *block) launchLoop(w *code.Writer, carries []*ir.Value, run func()) {
	launch := w.B.Nest(func(b *loop.Builder) {
		w.Within(w.In(b), func() { w.Launch(w.Int(1), func(code.Num) { run() }) })
	})
	task, takesMemory := launch.Instrs[len(launch.Instrs)-1].Blocks[0], false
	task.Walk(func(in *loop.Instr) { takesMemory = takesMemory || in.Kind == loop.Alloc })
	arrays := slices.DeleteFunc(slices.Clone(carries), func(v *ir.Value) bool { return v.Rank() == 0 })
	if !takesMemory || len(arrays) == 0 {
		w.B.Block.Instrs = append(w.B.Block.Instrs, launch.Instrs...)
		return
	}
	homes := ir.Map(arrays, func(v *ir.Value) *buffer.View { return g.Of(v).Array })
	w.WithFrame("the start of a loop", func(s emit.Scope) {
		saved := ir.Map(arrays, func(v *ir.Value) *buffer.View { return takeWhole(s, v.Type) })
		started := takeWhole(s, ir.Type{DType: ir.Bool}).Pointer
		g.copyViews(s, arrays, saved, homes)
		s.B.Store(started, s.B.Const(loop.Scalar(ir.Bool), 0), nil)
		restore := s.B.Nest(func(b *loop.Builder) {
			b.If(b.Load(started, 1, nil), func(b *loop.Builder) { g.copyViews(s.Confine(b), arrays, homes, saved) })
			b.Store(started, b.Const(loop.Scalar(ir.Bool), 1), nil)
		})
		task.Instrs = slices.Concat(restore.Instrs, task.Instrs)
		s.B.Block.Instrs = append(s.B.Block.Instrs, launch.Instrs...)
	})
}

// takeWhole returns memory that lasts as long as the present frame.
func takeWhole(s emit.Scope, t ir.Type) *buffer.View {
	view, _ := s.Frame.Take(t)
	return view
}
