// Package printing prints what printing.c gives it.
package printing

import "github.com/aotc/aotc/frontend/aot"

// Floats prints each row.
//
//aotc:export x:f64[n] y:f32[n]
func Floats(x, y aot.Array) aot.Array {
	return aot.Vmap([2]aot.Array{x, y}, func(row [2]aot.Array) aot.Array {
		aot.Print("", row)
		return row[0]
	})
}

// Others prints every other kind of value, and then fails.
//
//aotc:export x:i64
func Others(g *aot.Graph, x aot.Array) aot.Array {
	cube := g.Iota(aot.I32, 8).Sub(1).Reshape(2, 2, 2)
	aot.Print("%n \x00 \"é\\??/\n", struct{ cube, none, flags aot.Array }{cube, g.Zeros(aot.F32, 3, 0), cube.At(0).Gt(0)})
	aot.Print("ends", []aot.Array{x, x.As(aot.U64), x.As(aot.U32)})
	aot.Print("alone", g)
	aot.Assert(x.Gt(0), "it is negative")
	return x
}
