package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A GPU's thread moves 128 bits with one instruction, if they are aligned. A large nest that does little but
// move memory has a second form that does so, in which each lane holds several consecutive elements.

// launch builds a nest on a GPU, and returns the reductions that are scalars.
func (k *Nest) launch() []*loop.Instr {
	g := k.newGrid()
	switch {
	case len(g.kept) == 0:
		return g.toScalars()
	case len(k.reductions) > 0:
		g.toArrays()
	default:
		square, suitsSquares := g.inSquares()
		g.w.IfElse(suitsSquares, square.launch, func() {
			g.w.IfElse(k.suitsWide(g.w), func() { k.launchWide(g.w.Scope) }, g.onCard)
		})
	}
	return nil
}

// suitsWide returns whether every vector of the wide form would be aligned, and there would be enough to fill the card.
func (k *Nest) suitsWide(w *code.Writer) code.Num {
	if k.vectors <= 1 || k.cost >= tuning.LightNest {
		return w.Bool(false)
	}
	row, step := k.axes[k.vectorPlace()], k.lanes*k.vectors
	length, elements := w.Dim(row.size), w.Dim(ir.Shape(ir.Map(k.axes, func(a axis) ir.Size { return a.size })).Elements())
	fits := length.And(w.Int(step - 1)).IsZero().Or(length.AtLeast(tuning.WideRowSteps * step)).And(elements.Ge(w.FullCard().Times(step)))
	var distances []code.Num // in bytes
	for _, n := range k.nodes {
		if n.kind != loadNode || !k.varies(n, row.name, map[*node]bool{}) {
			continue
		}
		offsets, regular := k.startAndStrides(n.offset, row)
		if !regular || n.guard != nil || !runsAlong(n, row) || n.dtype.Bytes()*k.vectors != k.LaneBytes {
			return w.Bool(false)
		}
		distances = append(distances, w.Wrap(n.value).Address())
		distances = append(distances, ir.Map(offsets, func(x ir.Size) code.Num { return w.Dim(x).Times(n.dtype.Bytes()) })...)
	}
	for _, bytes := range distances {
		fits = fits.And(bytes.And(w.Int(k.LaneBytes - 1)).IsZero())
	}
	return fits
}

// startAndStrides returns an offset's first value, and its stride along each axis but one. It reports whether those are just sizes.
func (k *Nest) startAndStrides(offset ir.Size, but axis) (sizes []ir.Size, regular bool) {
	for _, name := range k.joined {
		offset = offset.Subst(map[string]ir.Size{name: {}})
	}
	for _, a := range k.axes {
		stride, rest, linear := offset.Linear(a.name)
		if offset = rest; !linear {
			return nil, false
		} else if a.name != but.name {
			sizes = append(sizes, stride)
		}
	}
	sizes = append(sizes, offset)
	return sizes, !slices.ContainsFunc(sizes, func(n ir.Size) bool { return slices.ContainsFunc(n.Names(), changes) })
}

// launchWide gives a warp to each wide vector.
func (k *Nest) launchWide(s emit.Scope) {
	spans := ir.Map(k.axes, func(a axis) span { return span{axis: a, to: s.Size(a.size)} })
	s.Warps(ir.Map(spans, func(s span) *loop.Instr { return s.to }), ir.Map(spans, k.stride), func(s emit.Scope, tasks []emit.Task) {
		for i, t := range tasks {
			spans[i].from, spans[i].to = t.From, t.To
		}
		k.outer(k.at(s), spans)
	})
}
