// Package stock brings the libraries' own plain Go into a trace.
package stock

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/plain"
)

// Call is plain.Call for a function whose code the user cannot help. Equal calls share that code, and it does not count toward the limit on a trace's ops.
func Call(f any, args ...aot.Operand) (results []aot.Array) {
	g := common.Tracer.GraphOf(args...)
	// The arrays are passed and not captured, since a constant or a size would then become part of the code.
	arrays := make([]aot.Array, len(args))
	for i, arg := range args {
		arrays[i] = g.Zeros(aot.Bool)
		if x, isArray := arg.(aot.Array); isArray {
			arrays[i] = x
		}
	}
	common.Tracer.Uncounted(g, func() {
		results = aot.Call(arrays, func(arrays []aot.Array) []aot.Array {
			passed := slices.Clone(args)
			for i, arg := range args {
				if _, isArray := arg.(aot.Array); isArray {
					passed[i] = arrays[i]
				}
			}
			return plain.Call(f, passed...)
		})
	})
	return results
}

// Size returns n under a name of its own. Calls share their code only if their sizes have the same form, which those from here do.
func Size(g *aot.Graph, n aot.Dim) aot.Dim { return common.Computed(g.Full(aot.I64, n)) }
