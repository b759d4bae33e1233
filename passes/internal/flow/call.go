package flow

import "github.com/aotc/aotc/ir"

// A callee's values belong to all its calls, so they are not in the caller's graph, where
// one call's activity would leak into another's. Each call has edges from a summary instead.

func (g *Graph) addCall(op *ir.Op) {
	c := op.Callee
	for j, places := range c.Sources(g.smooth, func() [][]int { return sourcesOfResults(c.Body, g.smooth) }) {
		for _, i := range places {
			g.link(op.Args[i], op.Results[j])
		}
	}
}

// sourcesOfResults returns, for each result of r, the places of the parameters that it depends on.
func sourcesOfResults(r *ir.Region, smooth bool) [][]int {
	g, sources := build(r, smooth), make([][]int, len(r.Results))
	for i := range r.Params {
		for _, j := range g.After(r.Params[i : i+1]).Indices(r.Results) {
			sources[j] = append(sources[j], i)
		}
	}
	return sources
}
