package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
)

// A model is the residuals made linear at a site. The unknowns are multiplied by scale, and the
// residuals are divided by their norm, so that nothing in it depends on units.
type model struct {
	site
	scale, norm aot.Array
	triangle    aot.Array // of the scaled Jacobian's QR factorisation
	target      aot.Array // the best step makes triangle times it equal to this
	inverse     aot.Array // the scaled Jacobian's pseudo-inverse
	regular     aot.Array // whether the columns are independent, without which the inverse means nothing
}

func linearise(s site, scale aot.Array) model {
	// Rows of zeros let there be fewer residuals than unknowns.
	q, triangle := linalg.QR(s.jacobian.Div(scale).Pad(0, 0, s.x.Dim(0)))
	basis, norm := q.Slice(0, 0, s.residuals.Dim(0)).Transpose(), s.residuals.Norm()
	regular := triangle.Diagonal().Abs().Gt(rounding(triangle.Norm(0))).All()
	return model{s, scale, norm, triangle, basis.Dot(s.residuals.Div(norm)).Neg(), linalg.SolveUpper(triangle, basis), regular}
}

// inert reports which unknowns have no effect.
func (m model) inert() aot.Array { return m.triangle.Eq(0).All(0) }

// unscaled returns a step in the unknowns' own units. One that is inert has no scale, and stays where it is.
func (m model) unscaled(step aot.Array) aot.Array {
	return aot.Where(m.inert(), 0, step.Mul(m.norm).Div(m.scale))
}

// gaussNewton returns the step to the model's minimum, in the unknowns' own units.
func (m model) gaussNewton() aot.Array { return m.inverse.Dot(m.residuals).Div(m.scale).Neg() }

// within reports whether changing each residual by its slack could account for the whole
// Gauss-Newton step. Each unknown is judged by the residuals that bear on it.
func (m model) within(slack aot.Array) aot.Array {
	slack = slack.Div(m.norm)
	each := m.inverse.Dot(m.residuals.Div(m.norm)).Abs().Le(m.inverse.Abs().Dot(slack))
	return m.regular.And(each.All()).And(m.target.Norm().Le(slack.Norm()))
}

// destination returns x after a move. An unknown that is far from its origin can only take coarse
// steps. If that spoils the move, the unknowns that can take far finer ones make up for it.
func (m model) destination(move dampedStep) aot.Array {
	x := m.x.Add(m.unscaled(move.step))
	miss := m.triangle.Dot(move.step.Sub(x.Sub(m.x).Mul(m.scale).Div(m.norm)))
	return aot.Cond(miss.Norm().Gt(m.triangle.Dot(move.step).Norm().Mul(0.1)), func() aot.Array {
		grain := x.Abs().Mul(m.scale)
		fine := grain.Lt(grain.Max().Mul(0.1))
		damping := aot.Where(fine, aot.Maximum(move.damping, common.Epsilon(x)).Sqrt(), 1)
		amends := linalg.LeastSquares(aot.Concat(0, aot.Where(fine, m.triangle, 0), damping.Diag()), miss.Pad(0, 0, x.Dim(0)))
		return x.Add(m.unscaled(amends))
	}, func() aot.Array { return x })
}

// A trial is a site that a model led to. Gains are shares of the sum of squares.
type trial struct {
	site
	noise    aot.Array // the rounding error to expect in each residual
	actual   aot.Array // the gain, by the residuals
	rounding aot.Array // the least gain that those can show
	drowned  aot.Array // whether the gain is lost in their noise
	linear   aot.Array // whether the Jacobian held over the step
	ratio    aot.Array // of the gain to what was foretold
}

// try compares what a move led to with what the model foretold.
func (m model) try(to site, move dampedStep) trial {
	step := to.x.Sub(m.x)
	before, after := m.jacobian.Dot(step), to.jacobian.Dot(step)
	changed := to.residuals.Ne(m.residuals)
	// Rounding x moves each residual a little. And one that did not change, though its slope was
	// steady, shows that the change foretold is lost in the rounding of some larger term.
	const margin = 4
	lost := aot.Where(changed.Not().And(after.Sub(before).Abs().Le(before.Abs().Mul(0.1))), before.Abs(), 0)
	noise := m.jacobian.Abs().Dot(m.x.Abs().Mul(common.Epsilon(step))).Add(lost).Mul(margin)

	old, now := m.residuals.Div(m.norm), to.residuals.Div(m.norm)
	predicted := m.triangle.Dot(move.step).Square().Sum().Add(move.damping.Mul(move.step.Norm()).Mul(move.step.Norm()).Mul(2))
	actual := aot.Where(to.sound(), m.residuals.Sub(to.residuals).Div(m.norm).Dot(old.Add(now)), -2)
	least := rounding(aot.Where(changed, old.Square(), 0).Sum())
	blur := least.Add(aot.Where(changed, old.Abs().Mul(noise.Div(m.norm)), 0).Sum())
	// Where values drown, the slopes at the two ends still give the gain.
	drowned := predicted.Le(blur).And(actual.Le(blur))
	bySlopes := old.Dot(before).Add(now.Dot(after)).Div(m.norm).Neg()
	gain := aot.Where(drowned.And(actual.Ge(blur.Neg())), bySlopes, actual)
	return trial{to, noise, actual, least, drowned, after.Sub(before).Norm().Le(before.Norm().Mul(0.1)), gain.Div(predicted)}
}
