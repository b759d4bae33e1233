package mcmc

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
)

// A metric has a square root of the covariance that the unknowns are thought to have: their
// deviations, or if it is dense, the Cholesky factor. That gives the units in which paths are traced.
type metric struct{ root aot.Array }

func unitMetric(x aot.Array, dense bool) metric {
	if dense {
		return metric{x.Graph().Eye(x.DType(), x.Dim(0))}
	}
	return metric{x.OnesLike()}
}

func (m metric) dense() bool { return m.root.Rank() == 2 }

// variances returns the covariance's diagonal, in f64.
func (m metric) variances() aot.Array {
	squares := m.root.As(aot.F64).Square()
	if m.dense() {
		return squares.Sum(1)
	}
	return squares
}

// velocity returns the rate at which a momentum moves the unknowns.
func (m metric) velocity(momentum aot.Array) aot.Array {
	if m.dense() {
		return m.root.Dot(momentum)
	}
	return m.root.Mul(momentum)
}

// force returns the rate at which a gradient changes the momentum.
func (m metric) force(gradient aot.Array) aot.Array {
	if m.dense() {
		return gradient.Dot(m.root)
	}
	return gradient.Mul(m.root)
}

// moments are those of a window's draws so far, by Welford's method, in f64.
type moments struct {
	count, mean aot.Array
	squares     aot.Array // the sum of squared distances from the mean, or of their outer products
}

func (m metric) noMoments() moments {
	g := m.root.Graph()
	return moments{g.Zeros(aot.F64), g.Zeros(aot.F64, m.root.Dim(0)), g.Zeros(aot.F64, m.root.Shape()...)}
}

func (m moments) with(x aot.Array) moments {
	count, away := m.count.Add(1), x.As(aot.F64).Sub(m.mean)
	other := away.Mul(m.count.Div(count))
	if m.squares.Rank() == 2 {
		other = other.Unsqueeze(1)
	}
	return moments{count, m.mean.Add(away.Mul(aot.Div(1, count))), m.squares.Add(away.Mul(other))}
}

const (
	// A window's covariance is averaged with a small diagonal one, which counts as priorDraws. These are Stan's.
	priorDraws    = 5
	priorVariance = 1e-3
	// ridge is the share that is added to a dense covariance's diagonal, so that rounding leaves it positive definite.
	ridge = 1e-12
)

// refitted returns the metric for a window's draws.
func (m metric) refitted(window moments) metric {
	total := window.count.Add(priorDraws)
	seen := window.squares.Mul(window.count.Div(total).Div(window.count.Sub(1)))
	before, now := m.variances(), seen
	if m.dense() {
		now = seen.Diagonal()
	}
	// Stan's prior is the same for every unknown, and swamps one in small units. This one shrinks with a variance below 1.
	prior := aot.Minimum(before, 1).Mul(aot.Div(priorVariance*priorDraws, total))
	// Nothing was learnt of an unknown that never moved, as when its steps were lost to rounding.
	prior = aot.Where(now.Eq(0), before, prior)
	if m.dense() {
		return metric{linalg.Cholesky(seen.Add(prior.Add(now.Mul(ridge)).Diag())).As(m.root.DType())}
	}
	return metric{seen.Add(prior).Sqrt().As(m.root.DType())}
}
