// Package opt holds solvers. They are written in package aot's language, so each
// compiles into the program that uses it, works under Vmap, and can be differentiated.
//
// The derivatives of a result with respect to whatever the objective captures come
// from the optimality condition at the answer, not from the iterations that led there.
package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

// Settings bounds a solver. A nil field means its default. It may gain fields.
type Settings struct {
	// MaxIter is 1000 by default. A minimiser has converged when no element of the
	// gradient exceeds Tol in magnitude: by default 1e-8 for F64 and 1e-4 for F32.
	MaxIter, Tol aot.Operand
	// Lower and Upper are each a number, a scalar Array, or a tree like x0. A solver
	// that cannot honour bounds refuses them.
	Lower, Upper any
}

// Result is a solver's answer. Not converging is not an error. It may gain fields.
type Result[X any] struct {
	X         X
	Value     aot.Array
	Iters     aot.Array // i64
	Converged aot.Array // bool
	Status    aot.Array // i32: 0 converged, 1 iteration limit, 2 no progress, 3 not finite
}

// The values of Result.Status, and one for a solver that has not stopped.
const (
	converged = iota
	iterationLimit
	noProgress
	notFinite
	running = -1
)

// byPrecision returns the first number for an F32 array and the second for F64.
func byPrecision(x aot.Array, single, double float64) float64 {
	if x.DType() == aot.F32 {
		return single
	}
	return double
}

func epsilon(x aot.Array) float64 { return byPrecision(x, 0x1p-23, 0x1p-52) }

func finite(x aot.Array) aot.Array { return x.Abs().Lt(math.Inf(1)).All() }

// choose is Where for trees.
func choose[T any](p aot.Array, x, y T) T {
	return aot.MapTree(func(xy ...aot.Array) aot.Array { return aot.Where(p, xy[0], xy[1]) }, x, y)
}

func (s Settings) maxIter() aot.Operand {
	switch n := s.MaxIter.(type) {
	case nil:
		return 1000
	case aot.Array:
		return n.As(aot.I64)
	}
	return s.MaxIter
}

func (s Settings) tol(x aot.Array) aot.Operand {
	switch tol := s.Tol.(type) {
	case nil:
		return byPrecision(x, 1e-4, 1e-8)
	case aot.Array:
		return tol.As(x.DType())
	}
	return s.Tol
}

// status says whether a solver stops, and why.
func (s Settings) status(iters, sound, done, moved aot.Array) aot.Array {
	status := aot.Where(iters.Ge(s.maxIter()), int32(iterationLimit), int32(running))
	status = aot.Where(moved, status, noProgress)
	return aot.Where(sound, aot.Where(done, converged, status), notFinite)
}
