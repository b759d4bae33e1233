// Package common holds what the libraries written in package aot share.
package common

import (
	"fmt"
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/frontend/internal/hook"
	"github.com/aotc/aotc/ir"
)

// Refuse stops the build. The tracer adds the line of the user's call.
func Refuse(remedy, format string, args ...any) {
	panic(&ir.Error{Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

// NeedFloats refuses an array of another type on behalf of the named function.
func NeedFloats(name string, t aot.DType) {
	if t != aot.F32 && t != aot.F64 {
		Refuse(advice.Domain(ir.DType(t), ir.Floats), "%s: needs floats, not %s", name, t)
	}
}

// TypeOf returns x's type.
func TypeOf(x aot.Array) ir.Type { return Tracer.Values(x.Graph(), []aot.Array{x})[0].Type }

// ByPrecision returns the first number for an F32 array and the second for F64.
func ByPrecision(x aot.Array, single, double float64) float64 {
	if x.DType() == aot.F32 {
		return single
	}
	return double
}

// Epsilon returns the gap between 1 and the next number of x's type.
func Epsilon(x aot.Array) float64 { return ByPrecision(x, 0x1p-23, 0x1p-52) }

// Finite reports whether every element of x is finite.
func Finite(x aot.Array) aot.Array { return x.Abs().Lt(math.Inf(1)).All() }

// Largest returns the largest magnitude in x, or 0 if it is empty.
func Largest(x aot.Array) aot.Array { return aot.Maximum(x.Abs().Max(), 0) }

// IsSet reports whether x is not the zero Array.
func IsSet(x aot.Array) bool { return x.String() != aot.Array{}.String() }

// Leaves lists a tree's arrays.
func Leaves[X any](x X) (all []aot.Array) {
	aot.MapTree(func(leaf ...aot.Array) aot.Array {
		all = append(all, leaf[0])
		return leaf[0]
	}, x)
	return all
}

// Choose is aot.Where for trees.
func Choose[T any](p aot.Array, x, y T) T {
	return aot.MapTree(func(xy ...aot.Array) aot.Array { return aot.Where(p, xy[0], xy[1]) }, x, y)
}

// Setting returns an optional setting as an array of type t. Unlike an operand, an Array is converted.
func Setting(g *aot.Graph, t aot.DType, value, otherwise aot.Operand) aot.Array {
	switch v := value.(type) {
	case nil:
		return Setting(g, t, otherwise, nil)
	case aot.Array:
		return v.As(t)
	}
	return g.Full(t, value)
}

// Tracer reaches into the trace, for what package aot does not offer to programs.
var Tracer = hook.Aot.(hook.Tracer[*aot.Graph, aot.Array, aot.Dim])

// Builtin applies a routine; see [hook.Tracer].
func Builtin(routine ir.Routine, signature string, define func(params []aot.Array) []aot.Array, args ...aot.Array) []aot.Array {
	return Tracer.Builtin(args[0].Graph(), routine, signature, define, args...)
}

// SilentRoot is aot.CustomRoot for solvers that run the user's function. They serve only a derivative, so its Prints are left out.
func SilentRoot(x aot.Array, residual func(x aot.Array) aot.Array, solve, solveTransposed func(x, b aot.Array) aot.Array) (root aot.Array) {
	Tracer.Silently(x.Graph(), func() { root = aot.CustomRoot(x, residual, solve, solveTransposed) })
	return root
}

// Extreme returns the lesser or the greater of two sizes, as pick does.
func Extreme(g *aot.Graph, pick func(x, y ir.Size) ir.Size, m, n aot.Dim) aot.Dim {
	return Tracer.Dim(g, pick(Tracer.Size(m), Tracer.Size(n)))
}

// Computed returns the size that is the i64 scalar count, or 0 if that is negative. It can be used from
// here to the end of the body being traced. Equal expressions for count give the same size.
func Computed(count aot.Array) aot.Dim { return Tracer.Computed(count.Graph(), count) }
