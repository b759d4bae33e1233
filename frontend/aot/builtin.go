package aot

import (
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A definitionKey says which definition a Builtin has. Each is traced once, for all sizes.
type definitionKey struct {
	routine ir.Routine
	dtype   DType
}

// builtin applies a routine. The signature has a word for each operand, with a letter for each of its last axes, as in "nn nr".
// Any axes before those are a batch. Define computes the routine for one item, and captures nothing.
func (g *Graph) builtin(routine ir.Routine, signature string, define func(params []Array) []Array, args ...Array) []Array {
	attrs := ir.Attrs{Kind: ir.Builtin, Routine: routine}
	var names []string
	params := make([]ir.Type, len(args))
	for i, word := range strings.Fields(signature) {
		t, letters := args[i].typ(), strings.Split(word, "")
		params[i] = ir.Type{DType: t.DType, Shape: ir.Map(letters, ir.Name)}
		for axis, name := range letters {
			if !slices.Contains(names, name) {
				names, attrs.Sizes = append(names, name), append(attrs.Sizes, t.Shape[t.Rank()-len(letters)+axis])
			}
		}
	}
	key := definitionKey{routine, args[0].DType()}
	if g.definitions[key] == nil {
		g.definitions[key] = g.define(params, names, define)
	}
	if attrs.Callee = g.definitions[key]; routine != ir.Fourier {
		args = StopGradient(args)
	}
	return g.wrapAll(g.builder().Builtin(attrs, g.useAll(args)...))
}

// define traces a definition. It has sizes of its own and cannot fail, so its checks are not the export's, and nor do its ops count.
func (g *Graph) define(params []ir.Type, sizes []string, body func(params []Array) []Array) (definition *ir.Callee) {
	e, failures, limits, used, large := *g.export, g.failures, g.limits, g.used, g.b.Large
	defer func() {
		*g.export, g.failures, g.limits, g.used, g.b.Large = e, failures, limits, used, large
	}()
	g.failures, g.limits = map[checkKey]int{}, export.Limits{}
	g.b.Large = (*ir.Builder).SpellOut // it could not capture one
	g.atOneLine(func() { definition = g.builder().Define(g.function(params, body).region, sizes...) })
	return definition
}

// shortcut returns careful(), or quick() unless care is needed, in which case the two give the same.
// Unlike a Cond, it lets the elements of a Vmap stay together. It is not differentiated.
func (g *Graph) shortcut(needed Array, careful, quick func() []Array) []Array {
	regions := ir.Map([]func() []Array{quick, careful}, func(f func() []Array) *ir.Region {
		return g.body(nil, func([]Array) []Array { return f() })
	})
	return g.wrapAll(g.builder().Branch(ir.Attrs{Kind: ir.Switch, Shortcut: true}, []*ir.Value{needed.As(I64).v}, regions...))
}
