package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Scales multiply the objective and the constraints, so that the method's constants suit any units.
type scales struct {
	objective, constraints aot.Array
	// slope and slopes are the largest elements of the scaled gradients near the start, or 0 if those tell nothing.
	slope, slopes aot.Array
}

// measure finds the scales from gradients. It takes them a little way from the start, where they may well vanish.
func (m method) measure() scales {
	x := m.inside(m.nudge(m.Start, m.g.Ones(aot.F64)), m.g.Const(coldMargin))
	gradient, jacobian := m.slopes(x)
	size := join(common.Largest(gradient).Reshape(1), m.g.Zeros(aot.F64, m.Inequality.Dim(0)).MaxAt(jacobian.Abs(), m.JacobianRow))
	size = aot.Where(size.Lt(math.Inf(1)), size, 0)
	// A problem whose gradients are within this range is left as its author scaled it.
	least, most := 1, 100
	scale := aot.Where(size.Gt(1e-100), size.Clamp(least, most).Div(size), 1)
	rest := func(v aot.Array) aot.Array { return v.Slice(0, 1, v.Dim(0)) }
	return scales{scale.At(0), rest(scale), size.Mul(scale).At(0), rest(size.Mul(scale))}
}

// nudge moves each element of x by about a hundredth, in no pattern that a problem's symmetry is likely to share.
func (m method) nudge(x, sign aot.Array) aot.Array {
	const golden = 0.6180339887498949
	turns := m.g.Iota(aot.F64, m.n).Add(1).Square().Mul(golden)
	scatter := turns.Sub(turns.Round())
	return x.Add(scatter.Add(scatter.Sign().Mul(0.5)).Mul(magnitude(x)).Mul(sign.Mul(0.01)))
}

// inside returns x, moved inside its bounds by a margin.
func (m method) inside(x, margin aot.Array) aot.Array {
	return aot.Call([2]aot.Array{x, margin}, func(a [2]aot.Array) aot.Array {
		v, _ := m.box.enter(join(a[0], m.tail(m.box.lower)), a[1])
		return m.head(v)
	})
}
