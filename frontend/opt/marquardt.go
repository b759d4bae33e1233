package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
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

func (p fit) at(x aot.Array) site {
	found := aot.Call(x, func(x aot.Array) [2]aot.Array { return [2]aot.Array{p.f(x), aot.Jacobian(x, p.f)} })
	return site{x, found[0], found[1]}
}

// sound reports whether a fit can go on from a site, or has no need to.
func (s site) sound() aot.Array {
	return common.Finite(s.x).And(common.Finite(s.residuals).And(common.Finite(s.jacobian)).Or(s.residuals.Eq(0).All()))
}

// live reports which residuals any unknown affects. The others must not drown them.
func (s site) live() aot.Array { return s.jacobian.Ne(0).Any(1) }

type fitState struct {
	site
	caution
	scale   aot.Array // the largest norm that each column of the Jacobian has had
	radius  aot.Array // of the trust region, in scaled unknowns; 0 before the first step
	strides aot.Array // the longest step of each unknown
	idle    aot.Array // the number of steps in a row whose gain was lost in rounding
	stuck   aot.Array // whether the last step changed no residual
	nearly  aot.Array // whether this will do as a root, if no progress can be made
	record  record

	iters, status aot.Array
}

func (p fit) run(start aot.Array) fitState {
	p.refuseMultipliers(p.name)
	if p.Lower != nil || p.Upper != nil {
		common.Refuse("use LBFGS or Newton, or write a bounded unknown as a function of a free one", "%s: cannot honour bounds", p.name)
	}
	g, origin := start.Graph(), p.at(start)
	zero, zeros, none, no := g.Zeros(start.DType()), start.ZerosLike(), g.Zeros(aot.I64), g.Zeros(aot.Bool)
	first := fitState{
		site: origin, caution: newCaution(start), scale: zeros, radius: zero, strides: zeros, idle: none, stuck: no, nearly: no,
		record: newRecord(zero), iters: none, status: p.status(none, origin.sound(), p.vanish(origin.residuals), no),
	}
	return aot.StopGradient(aot.While(first, func(s fitState) aot.Array { return s.status.Eq(running) }, func(s fitState) fitState {
		s = p.step(origin, s)
		halted := s.status.Eq(running).And(s.stuck.Or(s.idle.Ge(s.record.patience())))
		return aot.Cond(halted, func() fitState { return p.review(s) }, func() fitState { return s })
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
	eps, lengths := common.Epsilon(s.x), s.jacobian.Norm(0)
	s.scale = s.scale.Clamp(lengths, lengths.Div(eps))
	m := linearise(site{s.x, s.residuals, aot.Where(s.benched, 0, s.jacobian)}, orOne(s.scale))
	whole := s.benched.Any().Not()
	// The first radius allows a move that could undo the residuals. The size of x says nothing, as its origin is arbitrary.
	// No step that means anything is 1/ε² times as long as that.
	radius := aot.Where(s.radius.Eq(0), m.norm, aot.Minimum(s.radius, m.norm.Div(eps*eps)))
	move := trustRegionStep(m.triangle, m.target, radius.Div(m.norm))
	length, step := move.step.Norm().Mul(m.norm), m.unscaled(move.step)
	t := m.try(p.at(m.destination(move)), move)

	s.caution, t = s.vet(m, t, step)
	accept := t.ratio.Gt(1e-4)
	s.radius = aot.Where(whole.And(s.benched.Any().Not()), resize(radius, length, t), radius)
	s.strides = aot.Where(accept, aot.Maximum(s.strides, step.Abs()), s.strides)
	s.stuck = whole.And(t.residuals.Eq(s.residuals).All())
	s.idle = aot.Where(t.drowned, s.idle.Add(1), 0)

	// A move is free if the region did not cut it short.
	free := length.Lt(radius.Mul(0.9)).Or(move.damping.Eq(0))
	done := whole.And(p.solved(m, t, free).Or(free.And(p.closeEnough(origin, m, s.strides, step))))
	s.nearly = p.nearlyRoot(origin, m)
	// Equations that underflow while the steps are still long have no root.
	rootless := m.norm.Lt(leastNormal(s.x)).And(common.Largest(step).Gt(common.Largest(s.strides).Mul(0.1))).And(p.exact)
	s.site, s.iters = common.Choose(accept, t.site, s.site), s.iters.Add(1)
	s.status = p.status(s.iters, s.sound(), done.Or(p.vanish(s.residuals)), rootless)
	return s
}

// wellForetold is the share of a predicted gain that shows the model to be good.
const wellForetold = 0.75

// resize returns the next radius, after the trial of a move of this length.
func resize(radius, length aot.Array, t trial) aot.Array {
	shrunk := aot.Minimum(radius, length).Mul(aot.Where(t.actual.Ge(-1), 0.5, 0.25).As(radius.DType()))
	return aot.Where(t.ratio.Ge(wellForetold), aot.Maximum(radius, length.Mul(2)), aot.Where(t.ratio.Gt(0.25), radius, shrunk))
}
