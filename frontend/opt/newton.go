package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
)

// maxShifts is enough tenfold increases for the shift to dominate any finite Hessian.
const maxShifts = 20

// Newton minimises f from x0 by Newton's method, with a strong-Wolfe line search. It
// forms the Hessian at each step, and adds to its diagonal until it is positive
// definite. It does not stop at a saddle point that the Hessian shows. It honours bounds.
func Newton[X any](x0 X, s Settings, f func(X) aot.Array) Result[X] {
	m := memoryless("Newton", newtonStep)
	m.escape, m.dense = leaveSaddle, true
	return minimize(x0, s, f, m)
}

// A curvature is the Hessian among the unknowns that are not held. They are multiplied by
// scales that make its diagonal ±1, so that one shift suits them all, whatever their units.
type curvature struct{ matrix, scales, identity aot.Array }

func (p problem) curvature(m metric, at point) curvature {
	held, identity := p.held(at), at.x.Graph().Eye(at.x.DType(), at.x.Dim(0))
	hessian := aot.Hessian(at.x, p.f)
	diagonal := hessian.Diagonal().Abs()
	scales := orOne(aot.Where(diagonal.Eq(0), aot.Div(1, m.units.Mul(m.scale.Sqrt())), diagonal.Sqrt()))
	return curvature{aot.Where(held.Unsqueeze(-1).Or(held), identity, hessian.Div(scales).Div(scales.Unsqueeze(1))), scales, identity}
}

// factor returns the Cholesky factor of the shifted matrix.
func (c curvature) factor(shift aot.Array) aot.Array {
	return linalg.Cholesky(c.matrix.Add(c.identity.Mul(shift)))
}

// leastShift returns one that rounding does not hide. Its multiples miss 1, which would just cancel a diagonal element.
func (c curvature) leastShift() aot.Array {
	return aot.Maximum(c.matrix.Abs().Max(), 1).Mul(common.ByPrecision(c.matrix, 3e-6, 3e-14))
}

func newtonStep(p problem, m metric, at point) aot.Array {
	type attempt struct{ shift, step, descends aot.Array }
	g, downhill, c := at.x.Graph(), p.downhill(at), p.curvature(m, at)
	// An unknown that curves down by itself would need a shift that slows all the others.
	c.matrix = aot.Where(c.identity.Eq(1), c.matrix.Abs(), c.matrix)
	last := aot.While(attempt{g.Zeros(at.x.DType()), downhill, g.Zeros(aot.Bool)}, func(a attempt) aot.Array { return a.descends.Not() }, func(a attempt) attempt {
		l := c.factor(a.shift)
		step := p.inward(at.x, linalg.SolveUpper(l.Transpose(), linalg.SolveLower(l, downhill.Div(c.scales))).Div(c.scales))
		slope := step.Dot(downhill)
		return attempt{aot.Maximum(a.shift.Mul(10), c.leastShift()), step, slope.Gt(0).And(common.Finite(slope))}
	}, aot.MaxSteps(maxShifts))
	return aot.Where(last.descends, last.step, m.apply(downhill))
}

// leaveSaddle returns a lower point along a direction in which the objective curves down, or else the walk's own.
func leaveSaddle(p problem, w walk) point {
	type state struct {
		best       point
		length, on aot.Array
	}
	from := w.point
	c := p.curvature(w.metric, from)
	bend, found := c.downward()
	direction := bend.Div(c.scales)
	// Of the two ways, a bound may block one.
	free := func(v aot.Array) aot.Array { return p.inward(from.x, v).Mul(c.scales).Norm() }
	direction = aot.Where(free(direction).Ge(free(direction.Neg())), direction, direction.Neg())
	// The first length is one at which the fall would just show, and it grows while the value does not rise.
	noise := aot.Maximum(rounding(from.value), leastNormal(from.x))
	first := state{from, noise.Sqrt().Div(bend.Dot(c.matrix).Dot(bend).Abs().Sqrt()), found}
	return aot.While(first, func(s state) aot.Array { return s.on }, func(s state) state {
		at := p.at(p.project(from.x.Add(direction.Mul(s.length))))
		lower := common.Finite(at.value).And(common.Finite(p.downhill(at))).And(at.value.Lt(s.best.value.Sub(noise)))
		return state{common.Choose(lower, at, s.best), s.length.Mul(growth), at.value.Le(s.best.value.Add(noise))}
	}, aot.MaxSteps(maxTrials)).best
}

// downward returns a direction of negative curvature, if there is one. It comes from the largest
// shift at which Cholesky's method fails: the rows up to the first bad pivot give a direction whose curvature is that pivot.
func (c curvature) downward() (direction, found aot.Array) {
	type attempt struct{ shift, failed, on aot.Array }
	g := c.matrix.Graph()
	last := aot.While(attempt{c.leastShift(), c.identity, g.Ones(aot.Bool)}, func(a attempt) aot.Array { return a.on }, func(a attempt) attempt {
		l := c.factor(a.shift)
		fails := common.Finite(l).Not()
		return attempt{a.shift.Mul(10), aot.Where(fails, l, a.failed), fails}
	}, aot.MaxSteps(maxShifts))
	bad := last.failed.Diagonal().Lt(math.Inf(1)).Not().As(aot.I64)
	count := bad.CumSum(0)
	pivot := bad.Eq(1).And(count.Eq(1))
	direction = linalg.SolveUpper(aot.Where(count.Eq(0), last.failed, c.identity).Transpose(), pivot.As(c.matrix.DType()))
	return direction, pivot.Any().And(common.Finite(c.matrix))
}
