package aot

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// Graph is one trace. An export that has no Array to ask for it may take a *Graph
// as its first parameter. A Graph and its arrays are used by one goroutine at a time.
type Graph struct {
	_       [0]func()
	b       *ir.Builder
	pkg     string // the import path of the user's package
	export  *export.Export
	ended   map[*ir.Region]call // the bodies that have been traced, and the calls that they belong to
	sizes   map[string]ir.Size  // by the text that a Dim holds
	limits  export.Limits
	used    usage
	large   largeConstants
	mapping mapping // the innermost, for the sake of remedies
	// calls is the root of those that the user has made, and bodyCall the one that was given the body being traced.
	calls, bodyCall *callTree
	// oneLine is set while a library's own code runs. The builder's Pos then stays as the library leaves it, and faults are put there.
	oneLine bool
	// silent is set while a solver traces the user's function again, for the sake of a derivative. A Print then does nothing.
	silent bool
	// Equal calls share a callee, and equal checks a number, so that the bodies that hold them are equal.
	callees  map[ir.Digest]*ir.Callee
	failures map[checkKey]int

	definitions map[definitionKey]*ir.Callee

	computedSizes map[string]*computedSize // by name
	labels        map[string]int           // how many of those have each
	scopes        map[*ir.Region][]scope   // of the bodies that have not ended, in order
	numbering     numbering
}

// builder returns the builder for the body being traced, set to the user's line.
func (g *Graph) builder() *ir.Builder {
	switch {
	case g == nil || g.export == nil:
		fail("take a *aot.Graph as the export's first parameter, or call Graph on an Array", "this Graph does not belong to a trace")
	case g.b == nil:
		fail(staleRemedy, "this value belongs to the trace of %s, which has ended", g.export.Name)
	}
	if g.oneLine || withinAdaptive(g.b) { // no user's code runs there, and the stack is deep
		return g.b
	}
	if pos := g.locate(opFrames).pos; pos.File != "" {
		g.b.Pos = pos
	}
	return g.b
}

// atOneLine runs library code that calls none of the user's. Finding the user's line for each op would be half of its time.
func (g *Graph) atOneLine(run func()) {
	defer blameBuilder(g.builder())
	defer func(outer bool) { g.oneLine = outer }(g.oneLine)
	g.oneLine = true
	run()
}

func (g *Graph) wrap(v *ir.Value) Array { return Array{g: g, v: v} }

func (g *Graph) wrapAll(values []*ir.Value) []Array { return ir.Map(values, g.wrap) }

// use returns x's value, which must be in scope.
func (g *Graph) use(x Array) *ir.Value {
	if x.Graph() != g {
		fail(staleRemedy, "this value belongs to the trace of %s, not of %s", x.g.export.Name, g.export.Name)
	}
	if body, ok := g.ended[x.v.Owner]; ok {
		made := ""
		if x.v.Op != nil {
			made = fmt.Sprintf(", made on line %d,", x.v.Op.Pos.Line)
		}
		fail("return it from that function, as a carry or a result, and do not assign it to a variable outside",
			"a value of type %s%s escapes the function given to %s on line %d", x.v.Type, made, body.name, body.pos.Line)
	}
	return x.v
}

func (g *Graph) useAll(xs []Array) []*ir.Value { return ir.Map(xs, g.use) }

// within traces a body into the region that b is building.
func (g *Graph) within(b *ir.Builder, body func() []Array) []*ir.Value {
	return g.withinCall(g.locate(checkFrames), b, body)
}

// withinCall is within, given the call that the body belongs to. Its frame marks where the body starts on the stack.
func (g *Graph) withinCall(at *callTree, b *ir.Builder, body func() []Array) []*ir.Value {
	g.descend()
	outer, pos, outerCall := g.b, b.Pos, g.bodyCall
	g.b, g.bodyCall = b, at
	defer func() {
		g.ended[b.Region] = g.bodyCall.call
		g.b, b.Pos, g.bodyCall = outer, pos, outerCall
		g.used.depth--
	}()
	if g.oneLine {
		defer blameBuilder(b)
	}
	return g.seal(g.useAll(body()))
}

// body traces an open region with parameters of the given types.
func (g *Graph) body(params []ir.Type, body func(params []Array) []Array) *ir.Region {
	return g.builder().Body(params, func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		return g.within(b, func() []Array { return body(g.wrapAll(params)) })
	})
}

// require makes sure that small <= large: now if that can be decided, and otherwise on entry to each call,
// or at this point of it if the call computes one of them.
func (g *Graph) require(small, large ir.Size, what string) {
	g.requireOr("check the sizes", small, large, what)
}

// requireOr is require with a remedy of its own.
func (g *Graph) requireOr(remedy string, small, large ir.Size, what string) {
	if small.AtMost(large) {
		return
	}
	slack, at := large.Sub(small), g.here()
	message := fmt.Sprintf("%s needs %s <= %s", what, small, large)
	switch {
	case large.Add(ir.Int(1)).AtMost(small):
		fail(remedy, "%s", message)
	case len(g.computedIn(slack)) > 0:
		if !ir.Follows(g.known(g.b), slack) {
			g.guard(g.sizeCheck(at.pos, small, large, at.prefix()+message))
		}
	case !slices.ContainsFunc(g.export.Requires, func(r export.Requirement) bool { return r.Size.Equal(slack) }):
		g.export.Requires = append(g.export.Requires, export.Requirement{Pos: forFailedCall(at.pos), Size: slack, Message: g.labelled(at.prefix() + message)})
	}
}
