package nest

import (
	"maps"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/machine"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A sum down the columns of a matrix keeps a few vectors of totals in registers, and walks that strip from top to bottom. If the matrix
// is large, that takes a little of each row from memory, which no processor foresees. So the strips are then walked a
// few rows at a time, and the totals wait on the stack.

// sumsColumns reports whether k is such a sum, and does so little else that it may wait for memory.
func (k *Nest) sumsColumns() bool {
	return len(k.axes) == 2 && k.axes[0].name == k.vector && k.axes[0].role == keptAxis && k.axes[1].role == reducedAxis &&
		k.Prefetches && k.cost < tuning.LightNest && len(k.reductions) <= tuning.ColumnSums && k.shares() && !axes.Within(k.axes[0].size, int64(k.lanes))
}

// columnRun returns the columns that one task takes at least, and that are walked together.
func (k *Nest) columnRun() int { return k.lanes * tuning.ColumnBytes / machine.VectorBytes }

func (k *Nest) columnSums(p point, columns, rows span) {
	w := &code.Writer{Scope: p.Scope}
	height, width := w.Wrap(rows.to), w.Wrap(p.Size(columns.size))
	large := code.Work(height, width).AtLeast(tuning.SharedBytes * k.lanes / machine.VectorBytes).And(width.AtLeast(k.lanes + 1))
	step := large.Choose(w.Int(tuning.ColumnRows), height.Max(w.Int(1)))
	passes := large.Choose(height.CeilOver(tuning.ColumnRows), w.Int(1))
	totals := ir.Map(k.reductions, func(r reduction) code.Num { return w.Stack(r.wide(), k.columnRun()) })
	w.Steps(w.Wrap(columns.from), w.Wrap(columns.to), k.columnRun(), func(left code.Num) {
		run := span{columns.axis, left.Instr(), left.Plus(k.columnRun()).Min(w.Wrap(columns.to)).Instr()}
		w.For(w.Int(0), passes, func(pass code.Num) {
			top, later, last := pass.Mul(step), pass.AtLeast(1).Instr(), pass.Plus(1).Eq(passes).Instr()
			p.Scope, rows.from, rows.to = w.Scope, top.Instr(), top.Add(step).Min(height).Instr()
			k.walk(p, run, false, func(p point) {
				k.carryTotals(p, k.reduce(p, []span{rows}), ir.Map(totals, code.Num.Instr), p.B.Apply(ir.Sub, p.Named(k.vector), run.from), later, last)
			})
		})
	})
}

// carryTotals combines the sums of a pass with those of any before it, and keeps them for the next or puts them in their place.
func (k *Nest) carryTotals(p point, sums, totals []*loop.Instr, at, later, last *loop.Instr) {
	vars := ir.Map(sums, func(x *loop.Instr) *loop.Instr { return p.B.Var(p.B.Splat(x, p.lanes)) })
	p.B.If(later, func(b *loop.Builder) {
		for i, r := range k.reductions {
			b.Set(vars[i], b.Apply(r.fn, b.Get(vars[i]), b.Load(b.Offset(totals[i], at), p.lanes, nil)))
		}
	})
	p.B.Switch(last, 2, func(b *loop.Builder, isLast int) {
		if isLast == 1 {
			p := p
			p.Scope, p.known = p.In(b), maps.Clone(p.known)
			k.put(p, ir.Map(vars, b.Get))
			return
		}
		for i, v := range vars {
			b.Store(b.Offset(totals[i], at), b.Get(v), nil)
		}
	})
}
