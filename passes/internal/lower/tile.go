package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A tiling is a Tile op that is being lowered.
type tiling struct {
	*ir.Op
	body     *kernel.Block
	captures []buffer.Binding
	results  []*buffer.View

	length, width, runs, tiles *loop.Instr
}

// tile shares the runs of a Tile among threads.
func (g *block) tile(step *kernel.Step, captures []buffer.Binding) {
	op := step.Op()
	g.Report.Tiles = append(g.Report.Tiles, loop.Tile{Pos: op.Pos, Length: op.Names[1], Axis: op.Sizes[0], Width: op.Sizes[1], Runs: op.Sizes[2]})
	t := tiling{Op: op, body: step.Blocks[0], captures: captures, results: ir.Map(op.Results, g.place)}
	t.length, t.width, t.runs = g.Size(op.Sizes[0]), g.Size(op.Sizes[1]), g.Size(op.Sizes[2])
	t.tiles = emit.CeilDiv(g.B, t.length, t.width)
	g.Share(t.runs, g.Estimate(work(op)), 1, func(s emit.Scope, task emit.Task) {
		if op.Contains(ir.Is(ir.Dot, ir.AddDot, ir.Builtin)) && !g.InTask() && !g.HasWarps() {
			// Large products are left in one tile, and share out their own work.
			s = s.SoleTaskIf(s.B.Apply(ir.Eq, t.runs, s.B.Int(1)))
		}
		s.For(task.From, task.To, 1, func(s emit.Scope, run *loop.Instr) {
			inRun := *g
			inRun.Scope = s
			t.run(&inRun, run)
		})
	})
}

// run starts its own copy of the carries, and takes it through its tiles.
func (t tiling) run(g *block, run *loop.Instr) {
	b, carries := g.B, newState(t.Carries)
	var moves []move
	for i, v := range t.Operands() {
		if v.Rank() == 0 {
			carries.vars[i] = b.Var(g.Of(v).Scalar)
		} else {
			carries.views[i] = g.Row(t.results[i], run)
			moves = append(moves, move{carries.views[i], v})
		}
	}
	g.copy(t.Pos, moves...)
	g.For(t.firstTile(b, run), t.firstTile(b, b.Apply(ir.Add, run, b.Int(1))), 1, func(s emit.Scope, i *loop.Instr) { t.tile(s, i, carries) })
	for i, v := range carries.vars {
		if v != nil {
			b.Store(g.Row(t.results[i], run).Pointer, b.Get(v), nil)
		}
	}
}

func (t tiling) firstTile(b *loop.Builder, run *loop.Instr) *loop.Instr {
	if oneEach := t.Sizes[2].Equal(t.Sizes[0].CeilDiv(t.Sizes[1])); oneEach {
		return run
	}
	return b.Apply(ir.Div, b.Apply(ir.Mul, run, t.tiles), t.runs)
}

func (t tiling) tile(s emit.Scope, i *loop.Instr, carries state) {
	start := s.B.Apply(ir.Mul, i, t.width)
	s = s.Bind(t.Names[0], start).Bind(t.Names[1], s.B.Apply(ir.Min, t.width, s.B.Apply(ir.Sub, t.length, start)))
	outs := slices.Clone(carries.views)
	for j, axis := range t.Axes {
		whole := t.results[t.Carries+j]
		outs = append(outs, &buffer.View{Pointer: s.Along(whole, axis, start), Shape: t.body.Results[t.Carries+j].Shape, Strides: whole.Strides})
	}
	s.WithFrame("a tile of "+t.Names[1], func(s emit.Scope) {
		carries.set(s.B, lowerBlock(s, t.body, slices.Concat(carries.get(s.B), t.captures), outs))
	})
}
