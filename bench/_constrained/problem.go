// Package constrained has the problems of the benchmarks' sparse and constrained rows. Their sizes are bound at run time.
// The underscore keeps the folder out of ./..., since the solver takes long to compile.
package constrained

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/sparse"
)

const (
	gravity   = 9.81
	tolerance = 1e-8
)

// A Solution is a solver's answer, with the unknowns as one vector.
type Solution struct{ X, Cost, Iters, Status aot.Array }

func solve[X any](start, lower, upper X, c opt.Constraints[X], cost func(X) aot.Array) Solution {
	best := opt.Constrained(start, opt.Settings{Lower: lower, Upper: upper, Tol: tolerance}, c, cost)
	x, _ := aot.Ravel(best.X)
	return Solution{x, best.Value, best.Iters, best.Status}
}

// A problem has a cost, and constraints that must be zero, as functions of a vector.
type problem struct{ cost, zero func(x aot.Array) aot.Array }

func (p problem) lagrangian(multipliers aot.Array) func(aot.Array) aot.Array {
	return func(x aot.Array) aot.Array { return p.cost(x).Add(multipliers.Dot(p.zero(x))) }
}

func (p problem) patterns(x, multipliers aot.Array) (jacobian, hessian sparse.Pattern) {
	return sparse.JacobianPattern(x, p.zero), sparse.HessianPattern(x, p.lagrangian(multipliers))
}
