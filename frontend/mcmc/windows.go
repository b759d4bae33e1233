package mcmc

import "github.com/aotc/aotc/frontend/aot"

// A warm-up first tunes only the step, while the chain finds the bulk of the density. It then fits the metric to
// each of some windows of doubling length, and ends by tuning the step to the last metric. The lengths are Stan's.
const (
	opening     = 75
	firstWindow = 25
	closing     = 50
	// A warm-up that is too short for those has one window, and gives these percentages to the opening and the closing.
	openingPercent = 15
	closingPercent = 10
	// One that is shorter than this leaves the metric alone.
	leastForMetric = 20
)

// A window is the iterations from from up to, but not including, to. The last one ends at limit.
type window struct{ from, to, limit aot.Array }

func firstWindowOf(warmup aot.Array) window {
	short := warmup.Lt(opening + firstWindow + closing)
	from := aot.Where(short, warmup.Mul(openingPercent).Div(100), opening)
	limit := warmup.Sub(aot.Where(short, warmup.Mul(closingPercent).Div(100), closing))
	limit = aot.Where(warmup.Lt(leastForMetric), 0, limit)
	return newWindow(from, aot.Where(short, warmup, firstWindow), limit)
}

// next returns the window after w, which is empty if w is the last.
func (w window) next() window { return newWindow(w.to, w.to.Sub(w.from).Mul(2), w.limit) }

// newWindow goes on to the limit if the next, of twice the length, would not fit.
func newWindow(from, length, limit aot.Array) window {
	return window{from, aot.Where(from.Add(length.Mul(3)).Gt(limit), limit, from.Add(length)), limit}
}

func (w window) holds(iteration aot.Array) aot.Array {
	return iteration.Ge(w.from).And(iteration.Lt(w.to))
}
