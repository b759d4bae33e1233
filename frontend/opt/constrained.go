package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/interior"
	"github.com/aotc/aotc/frontend/sparse"
)

// Constraints each give a vector, or are nil. Any other array is flattened. Bounds go in [Settings].
type Constraints[X any] struct{ Zero, NonNegative func(X) aot.Array }

// ConstrainedResult is the answer of [Constrained]. It has the fields of a [Result], and may gain more.
type ConstrainedResult[X any] struct {
	X         X
	Value     aot.Array
	Iters     aot.Array // i64
	Converged aot.Array // bool
	Status    aot.Array // i32: Converged, IterationLimit, Stalled, NotFinite or Infeasible
	// Zero and NonNegative are the constraints' multipliers. Away from bounds, f's gradient is
	// the sum of the constraints' gradients times these. NonNegative's are not negative.
	Zero, NonNegative aot.Array
}

// Constrained minimises f from x0, subject to the constraints and the bounds, by an interior-point method with exact
// second derivatives. It finds their sparsity by itself, and never evaluates a function outside the bounds. x0 need
// not be feasible, and the nearer it is to a solution, as an earlier answer is, the fewer steps it takes.
//
// A Tol bounds each element of the Lagrangian's gradient, each constraint's violation, and each product
// of a multiplier with its inequality or with the distance to its bound. See [Settings].
func Constrained[X any](x0 X, s Settings, c Constraints[X], f func(X) aot.Array) ConstrainedResult[X] {
	start, unravel := flatten("Constrained", x0)
	g, t := start.Graph(), start.DType()
	p := program[X]{
		Constraints: c, f: f, unravel: unravel,
		lower: bound(s.Lower, x0, start, math.Inf(-1)), upper: bound(s.Upper, x0, start, math.Inf(1)),
	}
	problem, equations := p.problem(start)
	problem.Epsilon, problem.Absolute = common.Epsilon(start), s.Tol != nil
	// The method divides by Tol. One of 0 asks for all that rounding allows, and so does this.
	problem.MaxIter, problem.Tol = s.maxIter(g), aot.Maximum(s.tol(start).As(aot.F64), 1e-40)
	constraints := problem.Inequality.Dim(0)
	if s.Zero != nil || s.NonNegative != nil {
		problem.Guess = aot.Concat(0, guess(g, "Zero", s.Zero, equations), guess(g, "NonNegative", s.NonNegative, constraints.Sub(equations)))
	}
	answer := interior.Solve(problem)
	x, multipliers := unravel(answer.X.As(t)), answer.Multipliers.As(t)
	return ConstrainedResult[X]{
		X: x, Value: f(x), Iters: answer.Iters, Converged: answer.Status.Eq(Converged), Status: answer.Status,
		Zero: multipliers.Slice(0, 0, equations), NonNegative: multipliers.Slice(0, equations, constraints),
	}
}

// guess returns the named setting as a multiplier for each of n constraints.
func guess(g *aot.Graph, name string, setting aot.Operand, n aot.Dim) aot.Array {
	given := common.Setting(g, aot.F64, setting, 0)
	if given.Rank() > 1 || given.Rank() == 1 && given.Dim(0) != n {
		common.Refuse("give the multipliers of an earlier result", "Constrained: Settings.%s is %s, but there are %s such constraints", name, setting, n)
	}
	return given.BroadcastTo(n)
}

// A program is the user's side of a constrained problem. Its vectors have the type of x0.
type program[X any] struct {
	Constraints[X]
	f            func(X) aot.Array
	unravel      func(aot.Array) X
	lower, upper aot.Array
}

// pinned returns f with no derivative, not even an infinite one, by the elements that their bounds fix.
func (p program[X]) pinned(f func(aot.Array) aot.Array) func(aot.Array) aot.Array {
	return func(x aot.Array) aot.Array { return f(aot.Where(p.lower.Ge(p.upper), aot.StopGradient(x), x)) }
}

func (p program[X]) objective(x aot.Array) aot.Array {
	value := p.f(p.unravel(x))
	if value.Rank() > 0 {
		common.Refuse("reduce it with Sum or Mean", "Constrained: the objective must be a scalar, not %s", value)
	}
	common.NeedFloats("Constrained", value.DType())
	return value.As(x.DType())
}

// vector returns the values of one kind of constraint.
func (p program[X]) vector(constraint func(X) aot.Array, x aot.Array) aot.Array {
	if constraint == nil {
		return x.Graph().Zeros(x.DType(), 0)
	}
	values := constraint(p.unravel(x))
	common.NeedFloats("Constrained", values.DType())
	return values.Reshape(-1).As(x.DType())
}

// constraints returns the equations and then the inequalities.
func (p program[X]) constraints(x aot.Array) aot.Array {
	return aot.Concat(0, p.vector(p.Zero, x), p.vector(p.NonNegative, x))
}

// problem returns the program in the method's terms, and the number of its equations.
func (p program[X]) problem(start aot.Array) (_ interior.Problem, equations aot.Dim) {
	g, t, within := start.Graph(), start.DType(), aot.StopGradient(start.Clamp(p.lower, p.upper))
	var inequalities aot.Dim
	common.Tracer.Silently(g, func() {
		equations, inequalities = p.vector(p.Zero, within).Dim(0), p.vector(p.NonNegative, within).Dim(0)
	})
	return interior.Problem{
		Start: start.As(aot.F64), Lower: p.lower.As(aot.F64), Upper: p.upper.As(aot.F64),
		Inequality: g.Iota(aot.I64, equations.Add(inequalities)).Ge(equations),
		Values: func(x aot.Array) (f, c aot.Array) {
			return p.objective(x.As(t)).As(aot.F64), p.constraints(x.As(t)).As(aot.F64)
		},
		Analyse: func() interior.Derivatives { return p.derivatives(within) },
	}, equations
}

// derivatives finds the patterns. Any x within the bounds will do.
func (p program[X]) derivatives(x aot.Array) interior.Derivatives {
	t, objective, constraints := x.DType(), p.pinned(p.objective), p.pinned(p.constraints)
	jacobian := sparse.JacobianPattern(x, constraints)
	hessian := sparse.HessianPattern(x, func(x aot.Array) aot.Array { return objective(x).Add(constraints(x).Sum()) })
	return interior.Derivatives{
		JacobianRow: jacobian.Row, JacobianCol: jacobian.Col, HessianRow: hessian.Row, HessianCol: hessian.Col,
		Slopes: func(x aot.Array) (gradient, entries aot.Array) {
			return aot.Grad(x.As(t), objective).As(aot.F64), jacobian.Jacobian(x.As(t), constraints).Value.As(aot.F64)
		},
		Curvature: func(x, weight, lambda aot.Array) aot.Array {
			return hessian.Hessian(x.As(t), func(x aot.Array) aot.Array {
				// An objective that has no weight may have no derivative either.
				return aot.Where(weight.Eq(0), 0, objective(x).Mul(weight.As(t))).Add(constraints(x).Mul(lambda.As(t)).Sum())
			}).Value.As(aot.F64)
		},
	}
}
