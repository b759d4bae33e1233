package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// This file has what is read from a finished survey.

// gains returns, for each unknown, a bound on what moving it alone could take off the value.
func (s survey) gains() aot.Array { return s.slope.Mul(s.distance) }

// units returns the root of each unknown's inverse curvature. It is not positive and finite if that is unknown.
func (s survey) units() aot.Array {
	// Beyond a wall the change says nothing of the curvature on this side.
	felt := aot.Where(s.rounded, s.change(), s.change().Clamp(s.slope, s.slope.Mul(firstNudge)))
	return s.distance.Sqrt().Div(felt.Sqrt())
}

// kinked reports which slopes turned at the first nudge, and by little more than a change of sign.
func (s survey) kinked() aot.Array { return s.sudden().And(s.change().Lt(s.slope.Mul(4))) }

// noisy reports which slopes are only noise. Such a slope turns much sooner than the nudges
// before foretold, or else the whole value is no more than noise.
func (s survey) noisy(lastResort aot.Array) aot.Array {
	const tooSoon = 1024 // in a valley, another unknown's nudge can cause lesser surprises
	abrupt := s.change().Ge(s.slope.Mul(tooSoon)).And(s.change().Lt(math.Inf(1)))
	noise := aot.Where(s.sudden(), aot.Maximum(s.noise, s.grain.Mul(firstNudge)), s.noise)
	// Among many unknowns, there are always some whose nudges their neighbours' all but cancel.
	// To pass those is a last resort, as it may also pass an error that is spread smoothly over many.
	const cancelled = 64
	masked := s.jointlyRounded.And(lastResort).And(s.distance.Le(s.first.Mul(cancelled)))
	return abrupt.Or(masked).Or(s.from.value.Abs().Le(noise.Mul(firstNudge)))
}

// coarse reports whether floats of this size are more than 1 apart, and rounding x shows in the value.
func (s survey) coarse(size aot.Array) aot.Array {
	return size.Mul(common.Epsilon(size)).Gt(1).And(s.grain.Gt(rounding(s.from.value)))
}

// blind reports whether x, whose largest element has this size, is too coarse to vouch for. Far
// out along a curved valley, no neighbouring float is lower though the floor still falls. No
// survey can tell that from a minimum. The sign of it is taken to be that rounding x
// changes the value by more than 1, and yet accounts for little of it.
func (s survey) blind(size aot.Array) aot.Array {
	return s.coarse(size).And(s.grain.Gt(1)).And(s.grain.Mul(firstNudge).Lt(s.from.value.Abs()))
}
