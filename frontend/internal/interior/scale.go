package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Scales multiply the objective and the constraints, so that the method's constants suit any units.
type scales struct {
	objective, constraints aot.Array
	// These are scaled, and from near the start: the objective's magnitude and gradient,
	// and the largest element of that and of each constraint's. They are 0 if they tell nothing.
	value, gradient, slope, slopes aot.Array
}

// measure finds the scales. It looks a little way from the start, where gradients may well vanish.
func (m method) measure() scales {
	// A function whose slopes are within these limits is left as its author scaled it. The objective's lower one allows for a start at its own minimum.
	const steepest, leastOfObjective, leastOfConstraint = 100, nudgeSize, 1
	scale := func(size aot.Array, least float64) aot.Array {
		return aot.Where(size.Gt(1e-100), size.Clamp(least, steepest).Div(size), 1)
	}
	finite := func(x aot.Array) aot.Array { return aot.Where(x.Abs().Lt(math.Inf(1)), x, 0) }

	x := m.inside(m.nudge(m.Start, m.g.Ones(aot.F64)), m.g.Const(coldMargin))
	f, c := m.unscaled(x)
	gradient, jacobian := m.slopes(x)
	slope, slopes := finite(common.Largest(gradient)), finite(c.ZerosLike().MaxAt(jacobian.Abs(), m.JacobianRow))
	// A constraint that is level here but far from 0 will be steeper where it matters, so it is not scaled up to a value beyond the steepest slope.
	sizes := aot.Maximum(slopes, aot.Minimum(finite(c).Abs().Div(steepest), leastOfConstraint))
	objective, constraints := scale(slope, leastOfObjective), scale(sizes, leastOfConstraint)
	return scales{
		objective: objective, constraints: constraints,
		value: finite(f).Abs().Mul(objective), gradient: finite(gradient).Mul(objective), slope: slope.Mul(objective), slopes: slopes.Mul(constraints),
	}
}

// nudgeSize is the most that nudge moves an unknown, as a fraction of its magnitude.
const nudgeSize = 0.01

// nudge moves each element of x a little, in no pattern that a problem's symmetry is likely to share.
func (m method) nudge(x, sign aot.Array) aot.Array {
	turns := m.g.Iota(aot.F64, m.n).Add(1).Square().Mul(math.Phi)
	scatter := turns.Sub(turns.Round())
	return x.Add(scatter.Add(scatter.Sign().Div(2)).Mul(magnitude(x)).Mul(sign.Mul(nudgeSize)))
}

// inside returns x, moved inside its bounds by a margin.
func (m method) inside(x, margin aot.Array) aot.Array {
	return aot.Call([2]aot.Array{x, margin}, func(a [2]aot.Array) aot.Array {
		v, _ := m.box.enter(join(a[0], m.tail(m.box.lower)), a[1])
		return m.head(v)
	})
}
