// Package interior is the primal-dual interior-point method of opt.Constrained. It follows the outline of Wächter and
// Biegler, "On the implementation of an interior-point filter line-search algorithm for large-scale nonlinear programming" (2006).
//
// Each constraint c(x) gets a slack s, which is 0 for an equation and has the lower bound 0 for an inequality.
// The unknowns v are x and then s, and the method solves
//
//	minimise f(x) - μ Σ log(gap)  subject to  c(x) - s = 0
//
// by Newton's method, for a μ that falls to 0. A gap is the distance from an unknown to one of its bounds. The constraints
// have the multipliers λ and the bounds z, so that at a solution ∇f + ∇c·λ is z at a lower bound and -z at an upper one.
//
// A solve is a series of runs, each of which starts from an x alone. Most solves have one. If a run can find no
// step, the next restores feasibility, and if it ends at what may be a saddle, the next starts from nearby.
package interior

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A Problem is to minimise a function of a vector, within bounds and constraints. All of its floats are f64.
type Problem struct {
	Start, Lower, Upper aot.Array
	// Inequality is true for each constraint that must not be negative, and false for one that must be 0.
	Inequality aot.Array
	// Guess, if it is set, is at the multipliers. They have the sign of an [Answer]'s.
	Guess aot.Array

	// Values returns the objective and the constraints.
	Values func(x aot.Array) (f, c aot.Array)
	// Analyse finds the patterns of their derivatives.
	Analyse func() Derivatives

	// Epsilon is the precision in which those functions work.
	Epsilon      float64
	MaxIter, Tol aot.Array
	// Absolute says that Tol is in the problem's own units, however small they are.
	Absolute bool
}

// Derivatives are those of a [Problem]'s functions. The patterns have sizes that the call computes.
type Derivatives struct {
	JacobianRow, JacobianCol, HessianRow, HessianCol aot.Array
	// Slopes returns the objective's gradient, and the entries of the constraints' Jacobian.
	Slopes func(x aot.Array) (gradient, jacobian aot.Array)
	// Curvature returns the entries of the lower triangle of the Hessian of weight·f + lambda·c.
	Curvature func(x, weight, lambda aot.Array) aot.Array
}

// An Answer is where a solve ended. The objective's gradient is the sum of the constraints' times the Multipliers.
type Answer struct{ X, Multipliers, Iters, Status aot.Array }

// A method is what stays the same throughout a solve.
type method struct {
	Problem
	Derivatives
	system
	box    box
	scales scales
	g      *aot.Graph
}

// Solve returns an answer that has the derivatives of a solution.
func Solve(p Problem) Answer {
	type ending struct {
		course
		scales scales
	}
	m := method{Problem: p, system: system{n: p.Start.Dim(0)}, box: aot.StopGradient(newBox(p)), g: p.Start.Graph()}
	// Reverse mode runs again whatever shares a computed size with a derivative. So the patterns
	// end with this Call, and a derivative finds its own, which costs much less than a second solve.
	last := aot.StopGradient(aot.Call(p.Start, func(aot.Array) ending {
		m := m.analysed()
		m.scales = aot.StopGradient(m.measure())
		return aot.StopGradient(ending{aot.While(m.firstCourse(), func(c course) aot.Array { return c.status.Eq(running) }, func(c course) course {
			return m.judge(c, m.run(c))
		}), m.scales})
	}))
	m.scales = last.scales
	x, multipliers := m.differentiable(last.course)
	return Answer{x, multipliers, last.iters, last.status}
}

// analysed returns m with its derivatives and its system.
func (m method) analysed() method {
	m.Derivatives = silently(m.g, m.Analyse)
	m.system = newSystem(m.n, m.Inequality.Dim(0), m.Derivatives)
	return m
}

// silently traces a function of the user's without its Prints, for the sake of a derivative.
func silently[Y any](g *aot.Graph, f func() Y) (y Y) {
	common.Tracer.Silently(g, func() { y = f() })
	return y
}

// head returns the part of a vector that belongs to x, and tail the part that belongs to the constraints.
func (s system) head(v aot.Array) aot.Array { return v.Slice(0, 0, s.n) }
func (s system) tail(v aot.Array) aot.Array { return v.Slice(0, s.n, v.Dim(0)) }

// join undoes head and tail.
func join(head, tail aot.Array) aot.Array { return aot.Concat(0, head, tail) }

// padded returns the vector with a tail, and a head of zeros.
func (s system) padded(tail aot.Array) aot.Array { return tail.Pad(0, s.n, 0) }

// length is the norm of a scaled vector, which needs no guard against overflow.
func length(v aot.Array) aot.Array { return v.Square().Sum().Sqrt() }

// magnitude returns the unit in which a change to an unknown is judged.
func magnitude(v aot.Array) aot.Array { return aot.Maximum(v.Abs(), 1) }
