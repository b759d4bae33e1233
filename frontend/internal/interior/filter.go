package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A score is what a point is judged by. Less of either is better.
type score struct {
	violation aot.Array // the sum of the residuals' magnitudes
	cost      aot.Array // the objective with the barrier
}

// filterSize is how many scores a filter keeps. It is emptied whenever μ falls, so it seldom has to forget its oldest.
const filterSize = 32

// A filter is a list of scores. A new point must be better than each in at least one way, which rules out cycles.
type filter struct {
	scores score
	count  aot.Array
}

func emptyFilter(g *aot.Graph) filter {
	worst := g.Full(aot.F64, math.Inf(1), filterSize)
	return filter{score{worst, worst}, g.Zeros(aot.I64)}
}

// beats reports whether s is better than t in some way.
func (s score) beats(t score) aot.Array { return s.violation.Lt(t.violation).Or(s.cost.Le(t.cost)) }

// A step must lower the violation or the cost by these fractions of the violation, or of the fall that it promises. They need only be more than 0.
const violationMargin, costMargin = 1e-5, 1e-8

// tightened returns the score that must be beaten to count as progress from s.
func (s score) tightened() score {
	return score{s.violation.Mul(1 - violationMargin), s.cost.Sub(s.violation.Mul(costMargin))}
}

func (f filter) admits(s score) aot.Array { return s.beats(f.scores).All() }

// with returns the filter with one more score, if that is wanted.
func (f filter) with(s score, wanted aot.Array) filter {
	here := f.count.Graph().Iota(aot.I64, filterSize).Eq(f.count.Rem(filterSize)).And(wanted)
	return filter{common.Choose(here, s, f.scores), f.count.Add(wanted.As(aot.I64))}
}
