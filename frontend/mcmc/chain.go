package mcmc

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// deepest is the most that MaxDepth may be. Such a path has a billion steps.
const deepest = 30

// A sampler is what stays the same throughout a chain.
type sampler struct {
	Settings
	g                       *aot.Graph
	key, start, target      aot.Array
	warmup, draws, maxDepth aot.Dim
	density                 density
}

func newSampler(key, start aot.Array, s Settings, f density) sampler {
	g := key.Graph()
	target := common.Setting(g, aot.F64, s.TargetAccept, 0.8)
	if target.Rank() != 0 {
		common.Refuse("give one number, or use aot.Vmap for chains with different targets", "NUTS: TargetAccept must be a scalar, not %s", target)
	}
	const outOfRange = "NUTS: TargetAccept must be above 0 and below 1"
	if known, ok := common.Tracer.Values(g, []aot.Array{target})[0].Uniform(); ok && !(ir.F64.Float(known) > 0 && ir.F64.Float(known) < 1) {
		common.Refuse("give a probability, such as 0.9", "%s, not %v", outOfRange, s.TargetAccept)
	}
	aot.Assert(target.Gt(0).And(target.Lt(1)), "mcmc."+outOfRange)
	maxDepth := size(g, "MaxDepth", s.MaxDepth, 1, 10)
	if known, ok := maxDepth.Static(); ok && known > deepest {
		common.Refuse("it counts doublings, so the default of 10 allows 1023 steps", "NUTS: MaxDepth must be at most %d, not %d", deepest, known)
	}
	common.Tracer.Require(g, common.Tracer.Size(maxDepth), ir.Int(deepest), "MaxDepth")
	aot.Assert(common.Finite(start), "mcmc.NUTS: the start has no density: x0 has a NaN or an infinity")
	return sampler{s, g, key, start, target, size(g, "Warmup", s.Warmup, 0, 1000), size(g, "Draws", s.Draws, 0, 1000), maxDepth, f}
}

// A chain is the state between two paths.
type chain struct {
	at              point
	stage           aot.Array
	done, gradients aot.Array // done counts iterations, which are the paths of warming and drawing
	stream          stream
	tuner           tuner
	metric          metric
	window          window
	moments         moments
	spreading       aot.Array // the windows in a row that found some unknown to be far wider than it was thought
}

// A draw is what is kept of an iteration.
type draw struct{ x, divergent, depth aot.Array }

func (s sampler) newChain() chain {
	zero, metric := s.g.Zeros(aot.I64), unitMetric(s.start, s.Dense)
	return chain{
		at:    point{s.start, s.g.Const(nowhere), s.start.ZerosLike()},
		stage: s.g.Const(placing), done: zero, gradients: zero,
		stream: newStream(s.key),
		tuner:  newTuner(s.g.Ones(aot.F64)),
		metric: metric, moments: metric.noMoments(), spreading: zero,
		window: firstWindowOf(s.g.Full(aot.I64, s.warmup)),
	}
}

// nowhere is the log density of a point that any path leaves, if it can.
var nowhere = math.Inf(-1)

// run returns the chain's last state, and a table of its draws.
func (s sampler) run() (chain, draw) {
	if s.Progress != nil {
		return s.runInBlocks()
	}
	return s.advance(s.newChain(), s.g.Full(aot.I64, s.warmup.Add(s.draws)), s.g.Full(aot.I64, s.warmup), s.draws)
}

// noDraws returns a table of n.
func (s sampler) noDraws(n aot.Dim) draw {
	return table(n, draw{s.start, s.g.Const(false), s.g.Zeros(aot.I64)})
}

// advance goes on until a number of iterations are done. It returns a table of n of them, from the first that is wanted.
func (s sampler) advance(c chain, until, first aot.Array, n aot.Dim) (chain, draw) {
	type state struct {
		chain
		marks mark
		kept  draw
	}
	start := state{c, table(s.maxDepth, mark{s.start, s.start, s.start}), s.noDraws(n)}
	end := aot.While(start, func(c state) aot.Array { return c.done.Lt(until).Or(c.stage.Lt(warming)) }, func(c state) state {
		p := s.path(c.chain, c.marks)
		kept := withRow(c.kept, rowIf(c.stage.Eq(drawing), c.done.Sub(first)), draw{p.whole.x, p.divergent, p.depth})
		return state{s.after(c.chain, p), p.marks, kept}
	})
	return end.chain, end.kept
}

// path traces the one that c's stage calls for.
func (s sampler) path(c chain, marks mark) path {
	t := s.start.DType()
	stream, momentum := c.stream.normal(s.start.Dim(0))
	step := aot.Where(c.stage.Eq(placing), 0, c.tuner.step)
	p := newPath(phase{c.at, momentum.As(t)}, step.As(t), stream, marks)
	p.whole.weight = aot.Where(c.stage.Eq(searching), math.Inf(1), p.whole.weight) // so that the chain stays
	return dynamics{s.density, c.metric}.follow(p, aot.Where(c.stage.Lt(warming), 1, s.g.Full(aot.I64, s.maxDepth)))
}
