package opt

import "github.com/aotc/aotc/frontend/aot"

// A step of a fit that gains through some unknowns may throw another onto a plateau, from
// which there is no way back. So the steps that look like that are refused.

const (
	// fading is the share of its norm to which one step may reduce a column of the Jacobian, beside the residuals.
	fading = 1e-3
	// wild is how many times its own size, or 1, an unknown may move, unless the gain is well foretold.
	wild = 100
	// maxRefusals limits them, since the solution may really lie out there.
	maxRefusals = 24
)

// caution is what a fit remembers of the steps that it has refused.
type caution struct {
	benched  aot.Array // which unknowns sit out the next step
	refusals aot.Array
	rested   aot.Array // whether any sat out the step before
}

func newCaution(x aot.Array) caution {
	g := x.Graph()
	return caution{g.Zeros(aot.Bool, x.Dim(0)), g.Zeros(aot.I64), g.Zeros(aot.Bool)}
}

// vet marks a trial as a failure if it is to be refused.
//
// A wild move usually comes of another unknown's being near 0, as a peak's place hardly matters while it has
// no height. Shorter steps would not mend that, so the rest are given a step by themselves.
func (c caution) vet(m model, t trial, step aot.Array) (caution, trial) {
	allowed, resting := c.refusals.Lt(maxRefusals), c.benched.Any()
	far := step.Abs().Gt(aot.Maximum(m.x.Abs(), 1).Mul(wild))
	bench := allowed.And(resting.Or(c.rested).Or(t.ratio.Ge(wellForetold)).Not()).And(far.Any()).And(far.Or(m.inert()).All().Not())

	least := m.jacobian.Norm(0).Mul(t.residuals.Norm().Div(m.norm)).Mul(fading)
	// The slope of a power fades towards 0 too, but that is no plateau.
	fades := t.jacobian.Norm(0).Lt(least).And(t.x.Abs().Gt(m.x.Abs().Div(2)))
	refuse := bench.Or(allowed.And(t.ratio.Gt(0)).And(fades.Any()))
	t.ratio, t.actual = aot.Where(refuse, 0, t.ratio), aot.Where(refuse, -2, t.actual)
	return caution{far.And(bench), c.refusals.Add(refuse.As(aot.I64)), resting}, t
}
