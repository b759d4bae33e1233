// Package spread uses Shape as most programs do.
package spread

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
)

//aotc:export x:f64[n] y:f64[n]
func F(x, y aot.Array) aot.Array {
	s := x.Shape()
	if len(s) == 1 && slices.Equal(s, y.Shape()) && s[0] == y.Shape()[0] {
		return x.Graph().Zeros(aot.F64, append(s, 2)...)
	}
	return y.Reshape(x.Shape()...)
}
