// Package stock brings the libraries' own plain Go into a trace.
package stock

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/plain"
)

// Call is plain.Call for a function whose code the user cannot help. Equal calls share that code, and it does not count toward the limit on a trace's ops.
func Call(f any, args ...aot.Operand) (results []aot.Array) {
	g := common.Tracer.GraphOf(args...)
	common.Tracer.Uncounted(g, func() {
		results = aot.Call(g.Zeros(aot.Bool), func(aot.Array) []aot.Array { return plain.Call(f, args...) })
	})
	return results
}
