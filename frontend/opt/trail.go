package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A trail sums up the steps so far. It gives the scales against which a gradient is small.
type trail struct {
	steepest aot.Array // the largest element of the present gradient
	highest  aot.Array // the largest that any has been
	peaks    aot.Array // the largest that each element has been
	untried  aot.Array // whether any peak is 0
	fallen   aot.Array // whether each element is small beside its peak
	stride   aot.Array // the longest step
	flatness aot.Array // the most that a step has been longer than its gradient: the inverse of the least curvature
}

// newTrail starts at a point with this gradient.
func (p problem) newTrail(at point) trail {
	zero := at.value.ZerosLike()
	return p.arrive(trail{highest: zero, peaks: at.x.ZerosLike(), stride: zero, flatness: zero}, at)
}

// arrive takes in the gradient at a new point. An unknown that presses against a bound counts as tried.
func (p problem) arrive(t trail, at point) trail {
	slopes := p.downhill(at).Abs()
	t.steepest, t.peaks = common.Largest(slopes), aot.Maximum(t.peaks, slopes)
	t.highest = aot.Maximum(t.highest, t.steepest)
	t.untried, t.fallen = t.whichUntried(at).Any(), t.whichFallen(slopes).All()
	return t
}

// stepped takes in the length of a step from the present point.
func (t trail) stepped(length aot.Array) trail {
	t.stride, t.flatness = aot.Maximum(t.stride, length), aot.Where(t.steepest.Eq(0), t.flatness, aot.Maximum(t.flatness, length.Div(t.steepest)))
	return t
}

// relativeTol is looser than the default Tol, which therefore decides for a problem whose scales are near 1.
func relativeTol(x aot.Array) float64 { return common.ByPrecision(x, 1e-3, 1e-6) }

func (t trail) whichUntried(at point) aot.Array { return t.peaks.Eq(0).And(at.grad.Eq(0)) }

func (t trail) whichFallen(slopes aot.Array) aot.Array {
	return slopes.Le(t.peaks.Mul(relativeTol(slopes)))
}

// ends reports whether the gradient has fallen, and leads no further. So it is if the step that
// it might call for is short, both beside the steps so far and beside 1, since a start may be very
// far off. Or, where the objective flattens out for ever, if a long step would not change the value.
func (t trail) ends(value aot.Array) aot.Array {
	// Far from ordinary units the absolute test adds nothing, and this one makes up for it.
	loose, strict := relativeTol(value), common.ByPrecision(value, 1e-6, 1e-10)
	unusual := aot.Minimum(t.stride, t.highest).Lt(loose).Or(t.flatness.Gt(1 / common.Epsilon(value)))
	short := t.steepest.Mul(t.flatness).Le(aot.Minimum(t.stride, 1).Mul(aot.Where(unusual, strict, value.OnesLike().Mul(loose))))
	return t.fallen.And(short.Or(t.steepest.Mul(t.stride).Le(rounding(value))))
}
