// Package kept has programs whose plans ask for the card's size and for a mailbox.
package kept

import "github.com/aotc/aotc/frontend/aot"

// Total splits a sum by the number of multiprocessors, and fails if i is out of range.
//
//aotc:export x:f64[n] i:i64
func Total(x, i aot.Array) (total aot.Array) { return x.Sum().Add(x.At(i)) }

// Halve returns the slope of each x, halved until it is below 1. Its tape grows with x, and an infinite x never ends.
//
//aotc:export x:f64[n]
func Halve(x aot.Array) (slopes aot.Array) {
	return aot.Vmap(x, func(x aot.Array) aot.Array {
		return aot.Grad(x, func(x aot.Array) aot.Array {
			return aot.While(x, func(x aot.Array) aot.Array { return x.Ge(1) }, func(x aot.Array) aot.Array { return x.Square().Sqrt().Mul(0.5) })
		})
	})
}

// Shrink halves all of x until its sum is below 1. For a long x, the host runs that loop.
//
//aotc:export x:f64[n]
func Shrink(x aot.Array) (small aot.Array) {
	return aot.While(x, func(x aot.Array) aot.Array { return x.Sum().Ge(1) }, func(x aot.Array) aot.Array { return x.Mul(0.5) })
}
