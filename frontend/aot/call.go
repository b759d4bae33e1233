package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Call is f(x). Calls whose traced bodies and types are equal are differentiated and compiled once,
// so a hundred equal layers build about as fast as ten. What f captures counts as an argument if it
// is an Array, and as part of the body if it is a Go number.
func Call[X, Y any](x X, f func(X) Y) Y {
	in := flatten(x)
	if len(in.leaves) == 0 { // nothing says which trace this is
		return f(x)
	}
	g := graphIn(in.leaves)
	var out tree
	var inlined []Array
	body := g.function(in.types(), func(params []Array) []Array {
		g.applied(params, in.leaves)
		out = flatten(f(unflatten[X](in, params)))
		if g.leaving(out.leaves) != nil { // a callee cannot give a size
			inlined = g.moveOut(out.leaves)
			return nil
		}
		return out.leaves
	})
	if inlined != nil {
		return unflatten[Y](out, inlined)
	}
	return unflatten[Y](out, body.shared(in.leaves))
}

// shared is call that refers to f's body and does not copy it.
func (f function) shared(args []Array) []Array {
	g, callee := f.g, ir.NewCallee(f.region)
	if callee.Holds(ir.Callback, ir.Record, ir.Replay) { // each is a function of the host with a name of its own
		return f.call(args)
	}
	sizes := callee.OwnSizes()
	if known := g.callees[callee.Digest()]; known != nil {
		callee = known
		standFor(opsUnder(known.Body, false), opsUnder(f.region, false))
	} else {
		g.callees[callee.Digest()] = callee
		f.region.Walk(func(op *ir.Op) { g.used.add(op, 1) })
	}
	return g.wrapAll(g.builder().Call(callee, sizes, g.useAll(slices.Concat(args, f.captures))))
}
