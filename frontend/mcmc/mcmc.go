// Package mcmc samples from a probability density by Markov chain Monte Carlo, and judges the draws.
//
// It is written in package aot's language, so a sampler compiles into one loop with its density.
// Nothing here has a derivative, and asking for one is a build error.
package mcmc

import (
	"fmt"
	"reflect"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Settings adjusts a sampler. A field that is not set has its default. It may gain fields.
type Settings struct {
	// Warmup iterations tune the sampler and are discarded. Draws are then kept. Each is 1000 by default, and may be 0.
	Warmup, Draws aot.Size
	// TargetAccept is the mean chance of acceptance that the step is tuned for, 0.8 by
	// default. One nearer to 1 gives shorter steps, and fewer divergences.
	TargetAccept aot.Operand
	// MaxDepth is the most times that a path is doubled, from 1 to 30. The default of 10 allows 1023 steps.
	MaxDepth aot.Size
	// Dense makes the warm-up learn how the unknowns are correlated, as well as their scales.
	// A step's work then grows as the square of their number.
	Dense bool
	// Progress, if set, runs after every ProgressEvery iterations, 100 by default, and after the last. It may make
	// a Callback or a Print. Done and total are i64 counts of iterations, which take in the warm-up.
	// Chains under Vmap keep in step and share the threads, and it runs for each in turn.
	Progress      func(done, total aot.Array)
	ProgressEvery aot.Size
}

// Result is what a chain drew. It may gain fields.
type Result[X any] struct {
	Draws X // along a new first axis
	// Divergent is a bool for each draw. It says that the path met a density that was not finite, or that curved
	// too sharply for the step. The draws may then miss that region.
	Divergent aot.Array
	// Depth is an i64 for each draw: the times that its path was doubled. One of MaxDepth may have been cut short.
	Depth aot.Array
	// Step is the length of a step after the warm-up, in units of the scales that it learnt.
	Step aot.Array
	// Gradients is the i64 number of times that the density and its gradient were evaluated, in the warm-up too.
	Gradients aot.Array
}

// NUTS runs one chain of the No-U-Turn sampler from x0, a tree of floats. Use [aot.Vmap] over keys for several.
// logDensity returns a scalar, which may be off by a constant, and is -Inf where there is no density.
//
// The method is Stan's: multinomial sampling from each path, and a warm-up that tunes the step throughout
// and the metric in windows of doubling length.
//
// The call fails if the density or its gradient is not finite at x0, or if the warm-up finds the density to be improper.
func NUTS[X any](key aot.Array, x0 X, s Settings, logDensity func(X) aot.Array) Result[X] {
	if logDensity == nil {
		common.Refuse("give a function of the unknowns that returns a scalar", "NUTS: logDensity is nil")
	}
	g := key.Graph()
	return underived(g, "NUTS", func() Result[X] {
		u := flatten(g, x0)
		last, kept := newSampler(key, u.start, s, u.density(logDensity)).run()
		return Result[X]{
			Draws:     aot.Vmap(kept.x, u.unravel),
			Divergent: kept.divergent,
			Depth:     kept.depth,
			Step:      last.tuner.step.As(u.start.DType()),
			Gradients: last.gradients,
		}
	})
}

// size returns the named setting, which may be nil, as a Dim. One that is too small fails the build or the call.
func size(g *aot.Graph, name string, value aot.Size, least, otherwise int) aot.Dim {
	n := ir.Int(otherwise)
	if d, isDim := value.(aot.Dim); isDim {
		n = common.Tracer.Size(d)
	} else if v := reflect.ValueOf(value); v.CanInt() {
		n = ir.Int(v.Int())
	} else if value != nil {
		common.Refuse("give a Go int, or take an aot.Dim as a parameter of the export", "NUTS: %s must be an int or a Dim, not a %T", name, value)
	}
	if known, ok := n.Static(); ok && known < int64(least) {
		common.Refuse(fmt.Sprintf("leave it nil for the default of %d", otherwise), "NUTS: %s must be at least %d, not %d", name, least, known)
	}
	common.Tracer.Require(g, ir.Int(least), n, name)
	return common.Tracer.Dim(g, n)
}
