// Package kept has results and a callback whose sizes the call computes.
package kept

import "github.com/aotc/aotc/frontend/aot"

// Sift returns the elements of x that are not 0, their sum, and a table of their products with the host's weights.
//
//aotc:export x:f64[n]
func Sift(x aot.Array) (kept, total, table aot.Array) {
	kept = x.At(x.Nonzero())
	return kept, kept.Sum(), kept.Unsqueeze(1).Mul(aot.Callback("Weigh", kept, kept)).Unsqueeze(0)
}
