package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/ldl"
)

// A system is the pattern of the matrix of Newton's method, from which the slacks and z have been eliminated:
//
//	| H  Jᵀ |
//	| J  0  |  +  a diagonal
//
// Its entries are those of H's lower triangle and then J's. It has a row for each unknown: a slack's is that of its constraint.
type system struct {
	n        aot.Dim // the size of x
	row, col aot.Array
	plan     ldl.Plan
}

func newSystem(p Problem) system {
	n := p.Start.Dim(0)
	row, col := join(p.HessianRow, p.JacobianRow.Add(n)), join(p.HessianCol, p.JacobianCol)
	return system{n, row, col, ldl.Analyse(n.Add(p.Inequality.Dim(0)), row, col)}
}

// inHead reports which elements of a vector belong to x.
func (s system) inHead(v aot.Array) aot.Array { return v.Graph().Iota(aot.I64, v.Dim(0)).Lt(s.n) }

// times multiplies a vector by the matrix that has some entries.
func (s system) times(entries, v aot.Array) aot.Array {
	return aot.Call([2]aot.Array{entries, v}, func(a [2]aot.Array) aot.Array {
		entries, v := a[0], a[1]
		mirrored := aot.Where(s.row.Eq(s.col), 0, entries.Mul(v.At(s.row)))
		return v.ZerosLike().AddAt(entries.Mul(v.At(s.col)), s.row).AddAt(mirrored, s.col)
	})
}

// A matrix is one of the system's.
type matrix struct {
	entries, diagonal aot.Array
	// floor is the curvature to expect of an element of x that shows none of its own.
	floor aot.Array
}

// A factored matrix is ready to solve with.
type factored struct {
	matrix
	factors ldl.Factors
	weights aot.Array // that make the rows of a residual comparable
	convex  aot.Array // whether H and its diagonal are positive definite along the constraints
}

// factor factorises a matrix that is near a. Without pivoting, a pivot of 0 must be ruled out, so each row's diagonal is moved away from 0.
// That is by a fraction of the size that its pivot would have if x were eliminated first, and so does not depend on the row's units.
func (s system) factor(a matrix) factored {
	// A pivot this small magnifies rounding errors to ε/fraction. They must stay well below the fraction itself, or the signs of the pivots would be in doubt.
	fraction := 1e-7
	return aot.Call(a, func(a matrix) factored {
		zeros, inHead := a.diagonal.ZerosLike(), s.inHead(a.diagonal)
		curvature := zeros.AddAt(aot.Where(s.row.Eq(s.col), a.entries.Abs(), 0), s.row).Add(a.diagonal.Abs()).Add(a.floor)
		reach := zeros.AddAt(a.entries.Square().Div(curvature.At(s.col)), s.row)
		size := aot.Where(inHead, curvature, reach)
		move := aot.Where(inHead, size.Mul(fraction), aot.Where(size.Add(a.diagonal.Abs()).Gt(0), size.Mul(fraction).Neg(), -1))
		factors := s.plan.Factor(a.entries, a.diagonal.Add(move))
		// The signs of the pivots are those of the eigenvalues. The constraints account for one negative one each.
		sound := factors.D.Abs().Gt(0).And(factors.D.Abs().Lt(math.Inf(1))).All()
		convex := sound.And(factors.D.Gt(0).As(aot.I64).Sum().Eq(s.n))
		return factored{a, factors, aot.Div(1, move.Abs().Div(fraction).Add(a.diagonal.Abs()).Sqrt()), convex}
	})
}

// A solution is that of a linear system.
type solution struct {
	v aot.Array
	// left is the weighted residual, as a fraction of the right-hand side.
	left aot.Array
}

// solve undoes what factor did to the matrix, by iterative refinement, until the residual is down to a fraction
// of b or stops falling. If the matrix is singular and the system has solutions, it finds one of them.
func (s system) solve(a factored, b aot.Array, fraction float64) solution {
	type problem struct {
		a           factored
		b, fraction aot.Array
	}
	type state struct{ v, residual, size, before aot.Array }
	const mostRounds = 30
	return aot.Call(problem{a, b, b.Graph().Const(fraction)}, func(p problem) solution {
		norm := func(r aot.Array) aot.Array { return common.Largest(r.Mul(p.a.weights)) }
		whole := norm(p.b)
		last := aot.While(state{p.b.ZerosLike(), p.b, whole, b.Graph().Const(math.Inf(1))}, func(r state) aot.Array {
			return r.size.Gt(whole.Mul(p.fraction)).And(r.size.Lt(r.before.Mul(0.7)))
		}, func(r state) state {
			v := r.v.Add(s.plan.Solve(p.a.factors, r.residual))
			residual := p.b.Sub(s.times(p.a.entries, v)).Sub(p.a.diagonal.Mul(v))
			return state{v, residual, norm(residual), r.size}
		}, aot.MaxSteps(mostRounds))
		return solution{last.v, aot.Where(whole.Eq(0), 0, last.size.Div(whole))}
	})
}
