package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A metric is a diagonal guess at the inverse Hessian: scale times the squares of the units.
// The squares are never formed, since they need not fit in a float.
type metric struct{ units, scale aot.Array }

// apply turns a gradient into a step.
func (m metric) apply(v aot.Array) aot.Array { return v.Mul(m.units).Mul(m.scale).Mul(m.units) }

// A secant is a step, and the change in gradient over it.
type secant struct {
	step, change aot.Array
	curvature    aot.Array // their product
	useful       aot.Array // whether that is positive, and can be divided by
}

func (p problem) secant(from, to point) secant {
	step, change := to.x.Sub(from.x), to.grad.Sub(from.grad)
	if p.bounded {
		// What did not move says nothing of the curvature among what did.
		change = aot.Where(step.Eq(0), 0, change)
	}
	curvature := step.Dot(change)
	return secant{step, change, curvature, curvature.Gt(leastNormal(step))}
}

// learn sets the scale to the inverse curvature along a step.
func (m metric) learn(s secant) metric {
	scale := m.scale.Mul(s.curvature.Div(s.change.Dot(m.apply(s.change))))
	return metric{m.units, aot.Where(s.useful.And(scale.Gt(0)).And(scale.Lt(math.Inf(1))), scale, m.scale)}
}

// revise takes in the units that a survey has measured. Those are rough, and err on the small side. So
// unless the solver is stuck, only an unknown whose steps have been far too short gets a new one.
func (m metric) revise(measured, stuck aot.Array) metric {
	const farTooShort = 16
	current := m.units.Mul(m.scale.Sqrt())
	adopt := measured.Gt(aot.Where(stuck, 0, current.Mul(farTooShort))).And(measured.Lt(math.Inf(1)))
	return metric{aot.Where(adopt, measured, current), m.scale.OnesLike()}
}

// leastNormal returns the least number of x's type that has all its digits.
func leastNormal(x aot.Array) float64 { return common.ByPrecision(x, 0x1p-126, 0x1p-1022) }
