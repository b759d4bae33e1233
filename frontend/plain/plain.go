// Package plain makes ordinary Go functions part of a program. They can then be differentiated, mapped, given to a
// solver and compiled for any target, and they can still be called and tested as Go.
//
//	func d1(s, k, r, v, t float64) float64 { return (math.Log(s/k) + (r+v*v/2)*t) / (v * math.Sqrt(t)) }
//
//	y := plain.Map(d1, spot, strikes, 0.05, vol, expiry)
//
// A function is translated from its source, which the go command finds. It may use numbers, bools, constants,
// package math, min, max and conversions; if, switch, for, break, continue, return and panic; structs, arrays, and slices
// with len, make, copy, indexing, slicing and range; and other such functions and methods, of any package.
// Anything else is a build error at its line: recursion, pointers, maps, interfaces, captured or package variables,
// and two names for a slice that is written.
//
// The value is that of calling the function in Go, to rounding. Where Go would panic, the call fails and names the line.
package plain

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Call translates the Go function f from its source, and applies it. Its parameters and results are numbers, bools,
// and slices and arrays of them. A slice takes a vector, and int is I64. Each result is one Array. The arguments are never changed.
//
// If the length of a slice that f returns follows from the lengths of its arguments, and from those that are Dims or Go numbers,
// it is that formula. Otherwise it is a size that the call computes, as that of [aot.Array.Nonzero] is.
func Call(f any, args ...aot.Operand) []aot.Array {
	fn := find("Call", f, args)
	arrays := fn.arrays(args)
	for i, x := range arrays {
		fn.needShape(i, x)
	}
	return fn.apply(arrays)
}

// Map applies an f from numbers to one number to each element of its broadcast arguments.
func Map(f any, args ...aot.Operand) aot.Array {
	fn := find("Map", f, args)
	fn.needNumbers()
	arrays := fn.arrays(args)
	return fn.over(common.Tracer.Broadcast(arrays...)[0].Rank(), arrays)
}

// over maps f over the last axes of some arrays that can be broadcast together. Each is mapped only along
// its own, so what depends on a scalar alone is worked out once.
func (f function) over(axes int, args []aot.Array) aot.Array {
	if axes == 0 {
		return f.apply(args)[0]
	}
	args = slices.Clone(args)
	var mapped []int
	for i, x := range args {
		if x.Rank() < axes {
			continue
		}
		if n, static := x.Dim(0).Static(); static && n == 1 {
			args[i] = x.Squeeze(0)
		} else {
			mapped = append(mapped, i)
		}
	}
	if len(mapped) == 0 {
		return f.over(axes-1, args).Unsqueeze(0)
	}
	return aot.Vmap(ir.Map(mapped, func(i int) aot.Array { return args[i] }), func(rows []aot.Array) aot.Array {
		for k, i := range mapped {
			args[i] = rows[k]
		}
		return f.over(axes-1, args)
	})
}
