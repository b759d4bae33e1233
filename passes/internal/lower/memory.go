package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// This file has the copies that memory calls for, and which the kernel IR does not show.

// place finds memory for v.
func (g *block) place(v *ir.Value) *buffer.View {
	return g.placeIf(v, func(*buffer.View) bool { return true })
}

// placeIf is place for a kernel that cannot write to every view. It can write to a dense one.
func (g *block) placeIf(v *ir.Value, suits func(*buffer.View) bool) *buffer.View {
	if view := g.placePart(v, suits); view != nil {
		return view
	}
	return g.Place(v, suits)
}

// placeResult finds memory for a result of a step: that of the argument which it overwrites, if there is one.
func (g *block) placeResult(s *kernel.Step, i int) *buffer.View {
	if arg, inPlace := s.InPlace[i]; inPlace {
		return g.Inherit(s.Op().Results[i], s.Op().Args[arg])
	}
	return g.place(s.Op().Results[i])
}

// startVersions gives each array that a step updates memory that starts out holding the old version.
func (g *block) startVersions(s *kernel.Step) {
	var moves []move
	for i, old := range kernel.Updated(s.Op()) {
		if old.Rank() == 0 {
			continue
		}
		to := g.placeResult(s, i)
		if _, inPlace := s.InPlace[i]; !inPlace {
			moves = append(moves, move{to, old})
		}
	}
	g.copy(s.Op().Pos, moves...)
}

// leave has write put some results in memory, which place finds for the arrays, and then loads the scalars.
func (g *block) leave(results []*ir.Value, write func(outs []*buffer.View), place func(*ir.Value) *buffer.View) {
	outs := ir.Map(results, func(v *ir.Value) *buffer.View {
		if v.Rank() == 0 {
			return g.Temporary(v.Type)
		}
		return place(v)
	})
	write(outs)
	for i, v := range results {
		g.Set(v, g.Read(outs[i]))
	}
}

// lookUp returns v's binding for the rest of this step. A fused array becomes a
// view of the array behind it, or failing that a copy.
func (g *block) lookUp(v *ir.Value) buffer.Binding {
	if !g.Fused[v] {
		return g.Of(v)
	}
	if view := g.newNest(v.Shape).View(v); view != nil {
		return buffer.Binding{Array: view}
	}
	return buffer.Binding{Array: g.denseCopy(v, v.Op.Pos)}
}

// denseCopy returns a copy of v that lasts for this step.
func (g *block) denseCopy(v *ir.Value, pos ir.Pos) *buffer.View {
	view := g.Temporary(v.Type)
	g.copy(pos, move{view, v})
	return view
}

// A move writes a value to memory.
type move struct {
	to    *buffer.View
	value *ir.Value
}

// copy makes moves, none of which writes what another reads. Those of one shape share a nest.
func (g *block) copy(pos ir.Pos, moves ...move) {
	for len(moves) > 0 {
		shape := moves[0].value.Shape
		k := g.newNest(shape)
		moves = slices.DeleteFunc(moves, func(m move) bool {
			if m.value.Shape.Equal(shape) {
				k.Copy(m.to, m.value)
			}
			return m.value.Shape.Equal(shape)
		})
		k.Emit(pos, "copy")
	}
}

// copyViews copies arrays that have the types of some values, wherever those are.
func (g *block) copyViews(s emit.Scope, like []*ir.Value, to, from []*buffer.View) {
	inner, moves := *g, make([]move, len(like))
	inner.Scope = s
	for i, v := range like {
		standIn := &ir.Value{Type: v.Type}
		inner.Set(standIn, buffer.Binding{Array: from[i]})
		moves[i] = move{to[i], standIn}
	}
	inner.copy(like[0].Op.Pos, moves...)
}

// deliver moves the results that are not yet in outs. One that sits where another
// belongs is first moved out of the way.
func (g *block) deliver(outs []*buffer.View) {
	var aside, home []move
	for i, v := range g.Results {
		if in := g.Of(v).Array; v.Rank() > 0 && in != outs[i] {
			if home = append(home, move{outs[i], v}); slices.Contains(outs, in) {
				aside = append(aside, move{g.Temporary(v.Type), v})
			}
		}
	}
	if len(home) == 0 {
		return
	}
	pos := home[0].value.Op.Pos
	g.copy(pos, slices.Clone(aside)...)
	for _, m := range aside {
		g.Set(m.value, buffer.Binding{Array: m.to})
	}
	g.copy(pos, home...)
}
