package mcmc

import "github.com/aotc/aotc/frontend/aot"

// A tuner finds the length of a step, in f64. For each metric it first searches among the powers of two, and then
// uses Nesterov's dual averaging, as Hoffman and Gelman (2014) do.
type tuner struct {
	step aot.Array // to take next
	// factor is what the search multiplies the step by: 2 or 1/2, and 1 before its first trial.
	factor aot.Array
	found  aot.Array // by the search
	// These are the iterations since the search, the sum of their shortfalls in acceptance, and the average of their steps' logarithms.
	count, shortfall, average aot.Array
}

const (
	// searchAccept is the chance of acceptance that the search asks of a single step.
	searchAccept = 0.8
	// The steps that dual averaging tries are drawn towards boldness times the one that was found, as long ones are cheap to try.
	boldness = 10
	// These are Hoffman and Gelman's γ and t0. Their κ of 3/4 is in learn.
	shrinkage = 0.05
	damping   = 10
	// leastToAverage is the number of iterations that the average takes to forget its bold start.
	leastToAverage = 5
)

// newTuner returns one that is about to search from a step.
func newTuner(step aot.Array) tuner {
	zero := step.ZerosLike()
	return tuner{step, step.OnesLike(), step, zero, zero, zero}
}

// search takes in the chance of acceptance of one step. It ends with the longest that passed, once another has failed.
func (t tuner) search(accept aot.Array) (_ tuner, ended aot.Array) {
	factor := aot.Where(accept.Gt(searchAccept), 2.0, 0.5)
	ended = factor.Mul(t.factor).Eq(1)
	t.step = t.step.Mul(aot.Where(ended, aot.Minimum(factor, 1), factor))
	t.factor, t.found = factor, t.step
	return t, ended
}

// learn takes in how far a path's mean chance of acceptance fell short of the target.
func (t tuner) learn(shortfall aot.Array) tuner {
	t.count, t.shortfall = t.count.Add(1), t.shortfall.Add(shortfall)
	root := t.count.Sqrt()
	logRatio := t.shortfall.Mul(root.Div(t.count.Add(damping).Mul(-shrinkage)))
	t.average = t.average.Add(logRatio.Sub(t.average).Div(root.Mul(root.Sqrt())))
	t.step = t.stepAt(logRatio)
	return t
}

func (t tuner) stepAt(logRatio aot.Array) aot.Array { return t.found.Mul(boldness).Mul(logRatio.Exp()) }

// settled returns the tuner with the step to keep. If it has seen too little, that is well below the longest that passed once.
func (t tuner) settled() tuner {
	average := t.stepAt(t.average)
	t.step = aot.Where(t.count.Lt(leastToAverage), aot.Minimum(average, t.found.Mul(0.5)), average)
	return t
}
