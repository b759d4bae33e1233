// Package flow finds which values depend on which, through all control flow.
// Activity, batching and liveness are each a search of this one graph: a loop's
// back edge is an edge like any other, so no analysis iterates to a fixpoint.
package flow

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Set is a set of values.
type Set map[*ir.Value]bool

// Any reports whether one of the values is in s.
func (s Set) Any(values []*ir.Value) bool {
	return slices.ContainsFunc(values, func(v *ir.Value) bool { return s[v] })
}

// Indices returns the places of the values that are in s.
func (s Set) Indices(values []*ir.Value) []int {
	return slices.DeleteFunc(ir.Range(0, len(values)), func(i int) bool { return !s[values[i]] })
}

// Pick returns the elements of xs at the given places.
func Pick[T any](xs []T, places []int) []T { return ir.Map(places, func(i int) T { return xs[i] }) }

// Spread undoes Pick. It returns n elements, which are zero except at the given places.
func Spread[T any](n int, places []int, xs []T) []T {
	all := make([]T, n)
	for i, at := range places {
		all[at] = xs[i]
	}
	return all
}

// Graph has an edge from each value to those computed directly from it.
type Graph struct {
	from, to []*ir.Value // the ends of each edge
	smooth   bool
	// Most graphs are searched in one direction, so each of these is made when it is first needed.
	users, sources neighbours
}

// neighbours holds, for each value, those that are one edge away in some direction.
type neighbours map[*ir.Value][]*ir.Value

func neighboursOf(from, to []*ir.Value) neighbours {
	all := make(neighbours, len(from)/2) // most ops have two operands
	for i, v := range from {
		all[v] = append(all[v], to[i])
	}
	return all
}

// Dependence returns the graph of r and the regions in it.
func Dependence(r *ir.Region) *Graph { return build(r, false) }

// Derivatives returns the part of r's graph along which derivatives flow.
func Derivatives(r *ir.Region) *Graph { return build(r, true) }

func build(r *ir.Region, smooth bool) *Graph {
	g := &Graph{smooth: smooth}
	r.Walk(g.add)
	return g
}

// After returns the seeds and all that depends on them.
func (g *Graph) After(seeds []*ir.Value) Set {
	if g.users == nil {
		g.users = neighboursOf(g.from, g.to)
	}
	return reach(g.users, seeds)
}

// Before returns the seeds and all that they depend on.
func (g *Graph) Before(seeds []*ir.Value) Set {
	if g.sources == nil {
		g.sources = neighboursOf(g.to, g.from)
	}
	return reach(g.sources, seeds)
}

// Between returns the values on some path from a source to a sink.
func (g *Graph) Between(sources, sinks []*ir.Value) Set {
	between, useful := g.After(sources), g.Before(sinks)
	for v := range between {
		if !useful[v] {
			delete(between, v)
		}
	}
	return between
}

func reach(edges neighbours, seeds []*ir.Value) Set {
	seen := Set{}
	for work := slices.Clone(seeds); len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !seen[v] {
			seen[v] = true
			work = append(work, edges[v]...)
		}
	}
	return seen
}

func (g *Graph) link(from, to *ir.Value) {
	if !g.smooth || from.DType.IsFloat() && to.DType.IsFloat() {
		g.from, g.to = append(g.from, from), append(g.to, to)
	}
}

func (g *Graph) pair(from, to []*ir.Value) {
	for i, v := range from {
		g.link(v, to[i])
	}
}

func (g *Graph) cross(from, to []*ir.Value) {
	for _, v := range from {
		for _, w := range to {
			g.link(v, w)
		}
	}
}

// Deciders returns the values that decide which of op's regions run, and how often.
func Deciders(op *ir.Op) []*ir.Value {
	switch op.Kind {
	case ir.While:
		return op.Regions[0].Params[1:2]
	case ir.Switch, ir.Sized:
		return op.Args[:1]
	default:
		return nil
	}
}

func (g *Graph) add(op *ir.Op) {
	for _, r := range op.Regions {
		g.pair(op.Captured(), r.Params[len(op.Own(r)):])
	}
	g.cross(Deciders(op), op.Results)
	switch op.Kind {
	case ir.Scan, ir.While:
		body, n := op.Regions[0], op.Carries
		g.pair(op.Operands(), body.Params[1:])
		g.pair(body.Results[:n], body.Params[1:])
		g.pair(body.Params[1:1+n], op.Results)
		g.pair(body.Results[n:], op.Results[n:])
	case ir.Tile:
		body := op.Regions[0]
		g.pair(op.Operands(), body.Params)
		g.pair(body.Results[:op.Carries], body.Params)
		g.pair(body.Params[:op.Carries], op.Results)
		g.pair(body.Results[op.Carries:], op.Results[op.Carries:])
	case ir.Switch, ir.Sized, ir.Record:
		for _, r := range op.Regions {
			g.pair(r.Results, op.Results)
		}
	case ir.Call:
		g.addCall(op)
	default:
		g.addOpaque(op)
	}
}

// addOpaque takes each result of op to depend on all that goes into it.
func (g *Graph) addOpaque(op *ir.Op) {
	switch {
	case !g.smooth:
		g.cross(op.Args, op.Results)
		for _, r := range op.Regions {
			g.cross(r.Results, op.Results)
		}
	case op.Kind == ir.StopGradient, op.Kind == ir.Worst, op.Fn == ir.Floor, op.Fn == ir.Round:
	case op.Kind == ir.Logged:
		g.pair(op.Args[1:], op.Results)
	case op.Kind == ir.Adaptive:
		g.cross(op.Args[:op.Rules.Inputs()], op.Results)
	case op.Kind == ir.Root:
		g.pair(op.Regions[0].Results, op.Results)
	case op.Kind == ir.CustomJVP, op.Kind == ir.CustomVJP:
		g.cross(op.Operands(), op.Results)
		g.pair(op.Regions[0].Results, op.Results)
	default:
		g.cross(op.Args, op.Results)
	}
}
