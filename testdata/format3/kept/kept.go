// Package kept prints arrays of each width.
package kept

import "github.com/aotc/aotc/frontend/aot"

// Show prints x in three types, and returns its sum.
//
//aotc:export x:f64[n]
func Show(x aot.Array) (sum aot.Array) {
	aot.Print("x", []aot.Array{x.Unsqueeze(0), x.As(aot.I32), x.Gt(1).Any()})
	return x.Sum()
}
