package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A step cannot write a carry where it is if it reads other elements of it, as a stencil does. It would then write to
// scratch and copy that back. Such a carry is given a twin instead, and the two change places after each step.

// A twin is the variables that point to a carry's present value and to the room for its next.
type twin struct{ current, next, inTwin *loop.Instr }

// twins has a twin for some of a loop's carries, by their places.
type twins map[int]twin

func (g *block) twins(s emit.Scope, step *kernel.Step, carries []*buffer.View) twins {
	all := twins{}
	for i, home := range carries {
		if home != nil && (s.MayCall() || s.HasWarps() && !s.Confined()) && axes.Large(home.Shape) && home.IsDenseFrom(0) && needsTwin(step.Blocks[0], i) {
			room := g.Temporary(step.Op().Results[i].Type)
			all[i] = twin{s.B.Var(home.Pointer), s.B.Var(room.Pointer), s.B.Var(s.B.Const(loop.Scalar(ir.Bool), 0))}
		}
	}
	return all
}

// needsTwin reports whether a loop's body makes the whole of carry i anew while it still needs the old one.
func needsTwin(body *kernel.Block, i int) bool {
	old, next := body.Params[1+i], body.Results[i]
	at := slices.IndexFunc(body.Steps, func(s *kernel.Step) bool { return slices.Contains(s.Ops, next.Op) })
	last, used := body.LastUse[old]
	if at < 0 || !used || last < at || body.Steps[at].Kind != kernel.Nest && next.Op.Kind != ir.Dot {
		return false
	}
	reads := body.Steps[at].Reads
	return last > at || !kernel.Aligns(next.Op) || !reads[reads.Index(old)].Aligned
}

// turn returns where a step finds each carry and where it leaves it, and exchanges the twins for the step after.
func (all twins) turn(b *loop.Builder, carries []*buffer.View) (current, next []*buffer.View) {
	current, next = slices.Clone(carries), slices.Clone(carries)
	for i, home := range carries {
		if t, ok := all[i]; ok {
			current[i], next[i] = buffer.Dense(b.Get(t.current), home.Shape), buffer.Dense(b.Get(t.next), home.Shape)
			b.Set(t.current, next[i].Pointer)
			b.Set(t.next, current[i].Pointer)
			b.Set(t.inTwin, b.Apply(ir.Not, b.Get(t.inTwin)))
		}
	}
	return current, next
}

// settle copies home each of a loop's carries that has ended up in its twin.
func (g *block) settle(s emit.Scope, op *ir.Op, all twins, carries []*buffer.View) {
	w := &code.Writer{Scope: s}
	for i, home := range carries {
		if t, ok := all[i]; ok {
			w.If(w.Wrap(w.B.Get(t.inTwin)), func() {
				n, from := w.Dim(home.Shape.Elements()), w.B.Get(t.current)
				if w.HasWarps() {
					g.copyViews(w.Scope, op.Results[i:i+1], []*buffer.View{home}, []*buffer.View{buffer.Dense(from, home.Shape)})
				} else {
					code.Copy(code.Rows(w.Wrap(home.Pointer), n), code.Rows(w.Wrap(from), n), w.Int(1), n)
				}
			})
		}
	}
}
