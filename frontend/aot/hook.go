package aot

import (
	"github.com/aotc/aotc/frontend/internal/hook"
	"github.com/aotc/aotc/ir"
)

// Go has no other way to share unexported names with one package, and anything exported is kept for good.
func init() {
	hook.Aot = hook.Tracer[*Graph, Array, Dim]{
		Builder: (*Graph).builder,
		Within:  (*Graph).within,
		Function: func(g *Graph, params []ir.Type, body func([]Array) []Array) (*ir.Region, []Array) {
			f := g.function(params, body)
			return f.region, f.captures
		},
		Once:        once,
		Builtin:     (*Graph).builtin,
		Shortcut:    (*Graph).shortcut,
		LinearSolve: linearSolve,
		Callback:    (*Graph).listCallback,
		Size:        Dim.size,
		Require:     (*Graph).require,
		Computed:    (*Graph).computed,
		Bind:        (*Graph).bind,
		Check:       (*Graph).checkIn,
		GraphOf:     graphOf,
		Operand:     (*Graph).operand,
		Broadcast:   broadcast,
		AtOneLine:   (*Graph).atOneLine,
		Silently:    (*Graph).silently,
		Uncounted:   (*Graph).uncounted,
		Mark:        (*Graph).mark,
		Release:     (*Graph).release,
		Values:      (*Graph).useAll,
		Arrays:      (*Graph).wrapAll,
		Dim:         (*Graph).dim,
	}
}

// checkIn is check for a library that builds regions of its own, while oneLine is set.
func (g *Graph) checkIn(b *ir.Builder, ok *ir.Value, message string, values ...*ir.Value) {
	defer func(outer *ir.Builder) { g.b = outer }(g.b)
	g.b = b
	g.check(g.wrap(ok), message, g.wrapAll(values)...)
}

func once(x Array, f func(Array) Array) (func(Array) Array, *ir.Region) {
	traced, _ := traceAt(flatten(x), f)
	traced = traced.printedAt([]Array{x})
	return func(x Array) Array { return traced.call([]Array{x})[0] }, traced.region
}
