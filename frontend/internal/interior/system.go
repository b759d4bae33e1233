package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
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

func newSystem(n, constraints aot.Dim, d Derivatives) system {
	row, col := join(d.HessianRow, d.JacobianRow.Add(n)), join(d.HessianCol, d.JacobianCol)
	return system{n, row, col, ldl.Analyse(n.Add(constraints), row, col)}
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
	// floor is the curvature to expect of an element of x that shows none of its own. It affects only how well the factors fit.
	floor aot.Array
}

// A factored matrix is ready to solve with.
type factored struct {
	matrix
	factors ldl.Factors
	weights aot.Array // that make the rows of a residual comparable
	convex  aot.Array // whether H and its diagonal are positive definite along the constraints
}

// factor factorises a matrix that is near a. Without pivoting, a pivot of 0 must be ruled out, so the diagonal is moved away from 0.
// A constraint's is lowered by a fraction of what its pivot would be if x were eliminated first, which suits any units. If it is
// eliminated first instead, it adds large terms to H. So the diagonal of H is raised by enough to outweigh their rounding errors.
func (s system) factor(a matrix) factored {
	// With a fraction near √ε, the two moves are of a like size. The rounding is a few times ε.
	const fraction, rounding = 1e-8, 1e-15
	return aot.Call(a, func(a matrix) factored {
		zeros, inHead, squares := a.diagonal.ZerosLike(), s.inHead(a.diagonal), a.entries.Square()
		own := zeros.AddAt(aot.Where(s.row.Eq(s.col), a.entries.Abs(), 0), s.row).Add(a.diagonal.Abs())
		curvature := own.Add(a.floor)
		reach := zeros.AddAt(squares.Div(curvature.At(s.col)), s.row)
		lowered := aot.Where(reach.Add(own).Gt(0), reach.Mul(fraction), 1)
		added := zeros.AddAt(squares.Mul(aot.Where(inHead, 0, aot.Div(1, lowered.Add(own))).At(s.row)), s.col)
		raised := own.Add(added).Add(a.floor.Mul(fraction)).Mul(rounding)
		factors := s.plan.Factor(a.entries, a.diagonal.Add(aot.Where(inHead, raised, lowered.Neg())))
		// The signs of the pivots are those of the eigenvalues. The constraints account for one negative one each.
		sound := factors.D.Abs().Gt(0).And(factors.D.Abs().Lt(math.Inf(1))).All()
		convex := sound.And(factors.D.Gt(0).As(aot.I64).Sum().Eq(s.n))
		size := aot.Where(inHead, curvature, lowered.Div(fraction).Add(own))
		return factored{a, factors, aot.Div(1, size.Sqrt()), convex}
	})
}
