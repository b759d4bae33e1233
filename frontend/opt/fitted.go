package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// This file decides whether a fit has ended.

// solved reports whether all that the model offers is within the tolerance or the residuals' rounding.
func (p fit) solved(m model, t trial, free aot.Array) aot.Array {
	// What may be rounding is taken to be so only if a fair trial has gained nothing from it.
	fruitless := t.actual.Le(t.rounding)
	fair := free.And(t.linear).Or(t.residuals.Eq(m.residuals).All())
	rounded := fruitless.And(m.residuals.Abs().Le(t.noise).All().Or(fair.And(m.within(t.noise))))
	if p.exact {
		return rounded
	}
	return rounded.Or(m.within(m.residuals.Abs().Mul(p.tol(m.x))))
}

// closeEnough reports whether a step that is all the model asks for is too short to matter.
func (p fit) closeEnough(origin site, m model, strides, step aot.Array) aot.Array {
	tol := p.tol(m.x)
	// An unknown with no slope may be at the top of a residual with none.
	step = aot.Where(m.inert().And(m.live().Or(m.residuals.Eq(0)).All().Not()), math.Inf(1), step)
	if p.Tol != nil {
		return step.Abs().Le(aot.Minimum(m.x.Abs(), m.x.Sub(origin.x).Abs()).Mul(tol)).All().And(!p.exact)
	}
	// A zero at 0 has no digits to judge by. The step and the residuals must be small both
	// beside what they have been and beside 1, since a start may be very far off.
	// Once the Jacobian is singular to rounding, though, the residuals may fall no further.
	counts := m.live().Or(p.exact)
	size, first := common.Largest(aot.Where(counts, m.residuals, 0)), common.Largest(aot.Where(counts, origin.residuals, 0))
	small := size.Le(first.Mul(tol)).And(size.Le(tol).Or(m.regular.Not().And(size.Le(first.Mul(tol.Square().Square())))))
	return step.Abs().Le(aot.Minimum(strides, 1).Mul(tol)).All().And(small).And(first.Gt(0))
}

// nearlyRoot reports whether the residuals meet the default tolerance, and not merely through their units.
// It is for equations that are noisier than rounding, as those with a solver inside are.
func (p fit) nearlyRoot(origin site, m model) aot.Array {
	tol, size := p.tol(m.x), common.Largest(m.residuals)
	short := m.gaussNewton().Abs().Le(m.x.Abs().Mul(relativeTol(m.x))).All()
	return size.Le(tol).And(size.Le(common.Largest(origin.residuals).Mul(tol)).Or(short))
}

// review surveys the sum of squares where the linear model leads no further. That is so at
// a minimum or a maximum at which the Jacobian is singular, and on a plateau.
func (p fit) review(s fitState) fitState {
	// The objective is the sum of squares of the live residuals, scaled to 1, and the change in the rest.
	live := s.live()
	liveNorm := aot.Where(live, s.residuals, 0).Norm()
	value, unit := liveNorm.Gt(0).As(s.x.DType()), aot.Where(liveNorm.Gt(0), liveNorm, s.residuals.Norm())
	old := s.residuals.Div(unit)
	squares := problem{f: func(x aot.Array) aot.Array {
		r := p.f(x).Div(unit)
		return r.Sub(old).Dot(r.Add(old)).Add(value)
	}}
	found := squares.survey(point{s.x, value, old.Dot(s.jacobian).Div(unit).Mul(2)}, s.x.Eq(s.x), s.record.strikes, value)
	// Residuals may be noisier than rounding. So once the region has shrunk to nothing, it is enough that they
	// are orthogonal to a column to a third of the digits, unless that is only the jump in slope at a kink.
	eps := common.Epsilon(s.x)
	level := found.gains().Le(aot.Where(s.stuck, math.Pow(eps, 2.0/3), unit.OnesLike().Mul(eps))).And(found.kinked().Not())
	s.record = s.record.add(found, s.residuals.Norm(), level)
	// Where nothing has any effect, the model has most likely underflowed.
	solved := s.record.out().And(s.record.settled).And(live.Any().Or(found.turned().Any()))
	solved = solved.And(found.coarse(common.Largest(s.x)).Not())
	if p.exact {
		solved = s.record.out().And(s.nearly)
	}
	s.site = aot.Cond(found.moved, func() site { return p.at(found.best.x) }, func() site { return s.site })
	s.scale, s.radius = aot.Where(found.moved, 0, s.scale), aot.Where(found.moved, 0, s.radius)
	s.idle = s.idle.ZerosLike()
	s.status = p.status(s.iters, s.sound(), solved.Or(p.vanish(s.residuals)), s.record.out().And(s.stuck.Or(s.record.settled)))
	return s
}
