package flow

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Breadths returns how many elements each of some ops could work on at once, leaving out repeats. The ops
// inside loops and branches count too. The greatest says whether one warp of a GPU is enough for them all.
func Breadths(ops []*ir.Op, allAtOnce func(*ir.Op) bool) (all []ir.Size) {
	for _, op := range ops {
		for _, n := range breadths(op, allAtOnce) {
			if !slices.ContainsFunc(all, n.AtMost) {
				all = append(slices.DeleteFunc(all, func(m ir.Size) bool { return m.AtMost(n) }), n)
			}
		}
	}
	return all
}

func breadths(op *ir.Op, allAtOnce func(*ir.Op) bool) []ir.Size {
	inside := []ir.Size{ir.Int(1)}
	for _, r := range op.Regions {
		inside = append(inside, Breadths(r.Ops, allAtOnce)...)
	}
	with := func(name string, value ir.Size) []ir.Size {
		return ir.Map(inside, func(n ir.Size) ir.Size { return n.Subst(map[string]ir.Size{name: value}) })
	}
	switch {
	case op.IsMap(), allAtOnce(op):
		return ir.Map(inside, op.Sizes[0].Mul)
	case op.Kind == ir.Sized:
		return with(op.Names[0], ir.Int(tuning.TypicalTrips))
	case op.Kind == ir.Tile:
		return with(op.Names[1], op.Sizes[0])
	case len(op.Regions) > 0, len(op.Results) == 0, op.Kind.Has(ir.Source | ir.Layout):
		return inside
	case op.Kind == ir.Scatter:
		return []ir.Size{op.Args[1].Shape.Elements()}
	case op.Kind == ir.Reduce, op.Kind == ir.Builtin:
		return ir.Map(op.Args, elements)
	case op.Kind == ir.Dot, op.Kind == ir.AddDot:
		return append(ir.Map(op.Args, elements), elements(op.Results[0]))
	}
	return ir.Map(op.Results, elements)
}

func elements(v *ir.Value) ir.Size { return v.Shape.Elements() }
