package ode

import "github.com/aotc/aotc/frontend/aot"

const (
	// An explicit step is unstable if its damping is above 3.3. One that is chosen for accuracy seldom has more than 2.
	stiffDamping = 2.5
	// stiffSteps is how many more steps must be held back by stability than not, for a problem to be plainly stiff.
	stiffSteps = 1000
)

// checkStiffness gives up if the steps are held back by stability, and are too short to finish within the limit.
func (s solver) checkStiffness(now progress, step stride, damping, accepted aot.Array) progress {
	counts := accepted.And(step.short.Not())
	now.damped = aot.Where(counts, aot.Where(damping.Gt(stiffDamping), now.damped.Add(1), aot.Maximum(now.damped.Sub(1), 0)), now.damped)

	left := s.times.At(s.times.Dim(0).Sub(1)).Sub(now.time).Abs()
	hopeless := left.Gt(step.h.Abs().Mul(s.limit.Sub(now.steps).As(left.DType())))
	if s.endsAtEvent() { // which may come long before the last time
		hopeless = hopeless.ZerosLike()
	}
	plain := now.damped.Gt(aot.Minimum(s.limit.Div(4), stiffSteps))
	now.status = aot.Where(plain.And(counts.And(hopeless).Or(now.status.Eq(StepLimit))), Stiff, now.status)
	return now
}
