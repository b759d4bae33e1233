// Package opt holds solvers. They are written in package aot's language, so each
// compiles into the program that uses it, works under Vmap, and can be differentiated.
//
// The derivatives of a result with respect to whatever the objective captures come
// from the optimality condition at the answer, not from the iterations that led there.
package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Settings bounds a solver. A nil field means its default. It may gain fields.
type Settings struct {
	// MaxIter is 1000 by default. With a Tol, and unless a solver says otherwise, it has
	// converged when no element of the gradient exceeds Tol in magnitude. With none, it aims
	// for 1e-8 in F64 and 1e-4 in F32, and goes further if the units of the unknowns or of
	// the objective would make that too easy. Either way it has converged if it is at a
	// solution as nearly as rounding allows.
	MaxIter, Tol aot.Operand
	// Lower and Upper are each a number, a scalar Array, or a tree whose leaves broadcast
	// to x0's. A solver that cannot honour bounds refuses them.
	Lower, Upper any
	// Zero and NonNegative are guesses at the multipliers of [Constrained], such as an earlier
	// result's. If all are 0, it makes its own. The other solvers refuse them.
	Zero, NonNegative aot.Operand
}

// Result is a solver's answer. Not converging is not an error. It may gain fields.
type Result[X any] struct {
	X         X
	Value     aot.Array
	Iters     aot.Array // i64
	Converged aot.Array // bool
	Status    aot.Array // i32: Converged, IterationLimit, Stalled or NotFinite
}

// The values of Result.Status.
const (
	Converged      = 0 // X is a solution, to the tolerance or to rounding
	IterationLimit = 1 // MaxIter steps did not reach one
	Stalled        = 2 // no step makes progress, as at a kink, at the edge of the domain, or where there is no solution
	NotFinite      = 3 // the objective or its derivative is not finite at X
	Infeasible     = 4 // the constraints do not hold at X, and no point nearby comes closer to meeting them
)

// running is the status of a solver that has not stopped.
const running = -1

func (s Settings) tol(x aot.Array) aot.Array {
	return common.Setting(x.Graph(), x.DType(), s.Tol, common.ByPrecision(x, 1e-4, 1e-8))
}

func (s Settings) maxIter(g *aot.Graph) aot.Array { return common.Setting(g, aot.I64, s.MaxIter, 1000) }

// exhausted reports whether the steps have run out.
func (s Settings) exhausted(iters aot.Array) aot.Array { return iters.Ge(s.maxIter(iters.Graph())) }

// refuseMultipliers stops the build if the named solver, which has no constraints, is given multipliers for some.
func (s Settings) refuseMultipliers(name string) {
	if s.Zero != nil || s.NonNegative != nil {
		common.Refuse("leave Zero and NonNegative out of the Settings, or use Constrained", "%s: has no constraints to take multipliers for", name)
	}
}

// status says whether a solver stops, and why.
func (s Settings) status(iters, sound, done, stuck aot.Array) aot.Array {
	status := aot.Where(s.exhausted(iters), int32(IterationLimit), int32(running))
	status = aot.Where(stuck, Stalled, status)
	return aot.Where(sound, aot.Where(done, Converged, status), NotFinite)
}

// orOne returns scales that are fit to divide by.
func orOne(scales aot.Array) aot.Array {
	return aot.Where(scales.Gt(0).And(scales.IsInf().Not()), scales, 1)
}

// flatten returns the unknowns of the named solver as one vector.
func flatten[X any](name string, x0 X) (aot.Array, func(aot.Array) X) {
	start, unravel := aot.Ravel(x0)
	common.NeedFloats(name, start.DType())
	return start, unravel
}
