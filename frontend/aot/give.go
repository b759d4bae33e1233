package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// giveComputed hands to the runtime each of the export's results that has a computed size, since the caller
// could not have found memory for it. It returns the others, which the function gives in the usual way.
func (g *Graph) giveComputed(leaves []Array) (others []Array) {
	e := g.export
	for i, leaf := range leaves {
		v := g.use(leaf)
		sizes := g.computedAxes(v.Type)
		if len(sizes) == 0 {
			others = append(others, leaf)
			continue
		}
		g.b.Pos = v.Op.Pos // no parameter has such a size
		g.b.Emit(ir.Attrs{Kind: ir.Give, Index: i, Sizes: sizes}, []*ir.Value{v}, nil)
	}
	e.NameComputed(e.Results)
	return others
}

// computedAxes returns, in order, the size of each axis that the call computes.
func (g *Graph) computedAxes(types ...ir.Type) (sizes ir.Shape) {
	for _, t := range types {
		sizes = append(sizes, t.Shape...)
	}
	return slices.DeleteFunc(sizes, func(n ir.Size) bool { return !g.export.IsComputed(n) })
}
