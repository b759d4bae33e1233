package mcmc

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A chain is one loop that traces a path each time round, so that it has one copy of the density.
// Its stage says what the path is for.
const (
	placing   = iota // one step of length 0, from no density, finds the force in the units of a new metric
	searching        // one step tries out a length, and is discarded
	warming
	drawing
)

// after returns the state that a path leads to.
func (s sampler) after(c chain, p path) chain {
	c.at, c.stream, c.gradients = p.whole.point, p.stream, c.gradients.Add(p.steps)
	accept := p.accepted.Div(p.steps.As(aot.F64))
	c = aot.Switch(c.stage,
		func() chain { return c.placed(p) },
		func() chain { return s.searched(c, accept) },
		func() chain { return s.warmed(c, accept) },
		c.counted)
	warm := c.stage.Eq(warming).And(c.done.Ge(s.warmup))
	c.stage = aot.Where(warm, drawing, c.stage)
	c.tuner = when(warm, c.tuner, tuner.settled)
	return c
}

func (c chain) counted() chain {
	c.done = c.done.Add(1)
	return c
}

const improper = "mcmc.NUTS: the density seems to be improper, as it does not fall off with distance; check the priors, and the sign of logDensity"

// placed checks the point that the chain is at.
func (c chain) placed(p path) chain {
	aot.Assert(p.divergent.Not().Or(c.done.Eq(0)), improper) // the point was sound, so the new metric is not
	aot.Assert(p.tip.logDensity.Ne(math.Inf(-1)), "mcmc.NUTS: the start has no density: logDensity is -Inf at x0")
	aot.Assert(common.Finite(p.tip.logDensity), "mcmc.NUTS: the start has no density: logDensity is NaN or +Inf at x0")
	aot.Assert(p.divergent.Not(), "mcmc.NUTS: the start has no finite gradient of the density: that of logDensity is NaN or infinite at x0")
	c.stage = c.stage.Graph().Const(searching)
	return c
}

// searched takes in one trial of a step.
func (s sampler) searched(c chain, accept aot.Array) chain {
	var ended aot.Array
	c.tuner, ended = c.tuner.search(accept)
	// A step is in the units of the unknowns at first, so the bounds are wide. Their squares fit the type.
	longest := common.ByPrecision(s.start, 1e18, 1e100)
	noUnknowns := s.g.Full(aot.I64, s.start.Dim(0)).Eq(0)
	aot.Assert(c.tuner.step.Lt(longest).Or(noUnknowns), improper)
	aot.Assert(c.tuner.step.Gt(1/longest), "mcmc.NUTS: no step is short enough to follow the density; it may not be continuous where the chain is, as when x0 is at the edge of its support")
	c.stage = aot.Where(ended.Or(noUnknowns), warming, c.stage)
	return c
}

// warmed takes in an iteration of the warm-up.
func (s sampler) warmed(c chain, accept aot.Array) chain {
	within := c.window.holds(c.done)
	c = c.counted()
	c.tuner = c.tuner.learn(s.target.Sub(accept))
	c.moments = when(within, c.moments, func(m moments) moments { return m.with(c.at.x) })
	return when(within.And(c.done.Eq(c.window.to)), c, chain.refitted)
}

// refitted ends a window.
func (c chain) refitted() chain {
	// Paths run their whole length along a flat direction, so each window finds it a thousand times as wide. A proper
	// density does that throughout a default warm-up only if its scales are some 1e15 apart.
	const wider, windows = 100, 5
	g, before := c.stage.Graph(), c.metric.variances()
	c.metric = c.metric.refitted(c.moments)
	c.spreading = aot.Where(c.metric.variances().Gt(before.Mul(wider*wider)).Any(), c.spreading.Add(1), 0)
	aot.Assert(c.spreading.Lt(windows).Or(c.window.to.Lt(c.window.limit)),
		"mcmc.NUTS: the density seems to be improper, as an unknown spread without bound throughout the warm-up; give it a prior, or if it has one, larger units")
	c.moments, c.window, c.tuner = c.metric.noMoments(), c.window.next(), newTuner(c.tuner.step)
	c.at.logDensity, c.stage = g.Const(nowhere), g.Const(placing)
	return c
}
