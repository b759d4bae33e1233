package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

const (
	// fading is the share of its norm to which one step may reduce a column of the Jacobian, beside the residuals.
	fading = 1e-3
	// maxRefusals of such steps are made, since the solution may really lie where a column is 0.
	maxRefusals = 24
)

// A fit is a vector of residuals to be made small.
type fit struct {
	name string
	Settings
	f     func(aot.Array) aot.Array
	exact bool // only a zero will do
}

// A site is a place with the residuals and their Jacobian there.
type site struct{ x, residuals, jacobian aot.Array }

func (p fit) at(x aot.Array) site { return site{x, p.f(x), aot.Jacobian(x, p.f)} }

// sound reports whether a fit can go on from a site, or has no need to.
func (s site) sound() aot.Array {
	return common.Finite(s.residuals).And(common.Finite(s.jacobian)).Or(s.residuals.Eq(0).All())
}

// live reports which residuals any unknown affects. The others must not drown them.
func (s site) live() aot.Array { return s.jacobian.Ne(0).Any(1) }

type fitState struct {
	site
	scale    aot.Array // the largest norm that each column of the Jacobian has had
	radius   aot.Array // of the trust region, in scaled unknowns; 0 before the first step
	strides  aot.Array // the longest step of each unknown
	idle     aot.Array // the number of steps in a row whose gain was lost in rounding
	refusals aot.Array // of steps that made a column fade
	nearly   aot.Array // whether this will do as a root, if no progress can be made
	record   record

	iters, status aot.Array
}

func (p fit) run(start aot.Array) fitState {
	if p.Lower != nil || p.Upper != nil {
		common.Refuse("use LBFGS or Newton, or write a bounded unknown as a function of a free one", "%s: cannot honour bounds", p.name)
	}
	g, origin := start.Graph(), p.at(start)
	zero, zeros, none, no := g.Zeros(start.DType()), start.ZerosLike(), g.Zeros(aot.I64), g.Zeros(aot.Bool)
	first := fitState{origin, zeros, zero, zeros, none, none, no, newRecord(zero), none, p.status(none, origin.sound(), p.vanish(origin.residuals), no)}
	return aot.StopGradient(aot.While(first, func(s fitState) aot.Array { return s.status.Eq(running) }, func(s fitState) fitState {
		s = p.step(origin, s)
		return aot.Cond(s.status.Eq(running).And(s.idle.Ge(s.record.patience())), func() fitState { return p.review(s) }, func() fitState { return s })
	}))
}

// vanish reports whether the residuals will do, whatever else is known.
func (p fit) vanish(residuals aot.Array) aot.Array {
	if p.exact && p.Tol != nil {
		return residuals.Abs().Le(p.tol(residuals)).All()
	}
	return residuals.Eq(0).All()
}

// step tries one move within the trust region, and resizes that by how well the linear model foretold the gain.
func (p fit) step(origin site, s fitState) fitState {
	// A column's old norm keeps its unknown from running off where it has little effect. One
	// that is more than 1/ε times the present norm would hide the column altogether.
	lengths := s.jacobian.Norm(0)
	s.scale = s.scale.Clamp(lengths, lengths.Div(common.Epsilon(s.x)))
	m := linearise(s.site, orOne(s.scale))
	// The first radius allows a move that could undo the residuals. The size of x says nothing, as its origin is arbitrary.
	radius := aot.Where(s.radius.Eq(0), m.norm, s.radius)
	move := trustRegionStep(m.triangle, m.target, radius.Div(m.norm))
	length := move.step.Norm().Mul(m.norm)
	step := move.step.Mul(m.norm).Div(m.scale)
	t := m.try(p.at(m.destination(move)), move)

	// A step that gains through some unknowns may throw another onto a plateau, from which there is no way back.
	fades := t.jacobian.Norm(0).Lt(lengths.Mul(t.residuals.Norm().Div(m.norm)).Mul(fading))
	refuse := fades.Any().And(t.ratio.Gt(0)).And(t.ratio.Sub(1).Abs().Gt(1e-3)).And(s.refusals.Lt(maxRefusals))
	t.ratio, t.actual = aot.Where(refuse, 0, t.ratio), aot.Where(refuse, -2, t.actual)
	s.refusals = s.refusals.Add(refuse.As(aot.I64))

	accept := t.ratio.Gt(1e-4)
	shrunk := aot.Minimum(radius, length).Mul(aot.Where(t.actual.Ge(-1), 0.5, 0.25).As(s.x.DType()))
	s.radius = aot.Where(t.ratio.Ge(0.75), aot.Maximum(radius, length.Mul(2)), aot.Where(t.ratio.Gt(0.25), radius, shrunk))
	s.strides = aot.Where(accept, aot.Maximum(s.strides, step.Abs()), s.strides)
	s.idle = aot.Where(t.residuals.Eq(s.residuals).All(), s.record.patience(), aot.Where(t.drowned, s.idle.Add(1), 0))

	// A move is free if the region did not cut it short.
	free := length.Lt(radius.Mul(0.9)).Or(move.damping.Eq(0))
	done := p.solved(m, t, free).Or(free.And(p.closeEnough(origin, m, s.strides, step)))
	s.nearly = p.nearlyRoot(origin, m)
	s.site, s.iters = common.Choose(accept, t.site, s.site), s.iters.Add(1)
	s.status = p.status(s.iters, s.sound(), done.Or(p.vanish(s.residuals)), done.ZerosLike())
	return s
}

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
	if p.Tol != nil {
		return step.Abs().Le(aot.Minimum(m.x.Abs(), m.x.Sub(origin.x).Abs()).Mul(tol)).All().And(!p.exact)
	}
	// A zero at 0 has no digits to judge by. The step and the residuals must be small both
	// beside what they have been and beside 1, since a start may be very far off.
	// Once the Jacobian is singular to rounding, though, the residuals may fall no further.
	counts := m.live().Or(p.exact)
	size, first := largest(aot.Where(counts, m.residuals, 0)), largest(aot.Where(counts, origin.residuals, 0))
	small := size.Le(first.Mul(tol)).And(size.Le(tol).Or(m.regular.Not().And(size.Le(first.Mul(tol.Square().Square())))))
	return step.Abs().Le(aot.Minimum(strides, 1).Mul(tol)).All().And(small).And(first.Gt(0))
}

// nearlyRoot reports whether the residuals meet the default tolerance, and not merely through their units.
// It is for equations that are noisier than rounding, as those with a solver inside are.
func (p fit) nearlyRoot(origin site, m model) aot.Array {
	tol, size := p.tol(m.x), largest(m.residuals)
	short := m.gaussNewton().Abs().Le(m.x.Abs().Mul(relativeTol(m.x))).All()
	return size.Le(tol).And(size.Le(largest(origin.residuals).Mul(tol)).Or(short))
}

// review surveys the sum of squares where the linear model leads no further. That is so at
// a minimum or a maximum at which the Jacobian is singular, and on a plateau.
func (p fit) review(s fitState) fitState {
	// The objective is the sum of squares of the live residuals, scaled to 1, and the change in the rest.
	live := s.live()
	value := live.Any().As(s.x.DType())
	unit := aot.Where(live.Or(live.Any().Not()), s.residuals, 0).Norm()
	old := s.residuals.Div(orOne(unit))
	squares := problem{f: func(x aot.Array) aot.Array {
		r := p.f(x).Div(orOne(unit))
		return r.Sub(old).Dot(r.Add(old)).Add(value)
	}}
	found := squares.survey(point{s.x, value, old.Dot(s.jacobian).Div(orOne(unit)).Mul(2)}, s.x.Eq(s.x), s.record.strikes, value)
	// Residuals may be noisier than rounding. So it is enough that they are orthogonal to a
	// column to a third of the digits, unless that is only the jump in slope at a kink.
	level := found.gains().Le(math.Pow(common.Epsilon(s.x), 2.0/3)).And(found.sudden().Not())
	s.record = s.record.add(found, s.residuals.Norm(), level)
	// Where nothing has any effect, the model has most likely underflowed.
	solved := s.record.out().And(s.record.settled).And(live.Any().Or(found.turned().Any()))
	if p.exact {
		solved = s.record.out().And(s.nearly)
	}
	s.site = aot.Cond(found.moved, func() site { return p.at(found.best.x) }, func() site { return s.site })
	s.scale, s.radius = aot.Where(found.moved, 0, s.scale), aot.Where(found.moved, 0, s.radius)
	s.idle = s.idle.ZerosLike()
	s.status = p.status(s.iters, s.sound(), solved.Or(p.vanish(s.residuals)), s.record.out())
	return s
}
