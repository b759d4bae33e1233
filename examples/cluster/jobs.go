package main

import (
	"context"
	"hash/fnv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/aotc/aotc/aotbeam"
	"github.com/aotc/aotc/examples/cluster/model/modelgen"
)

// An estimate is the fit of one series.
type estimate struct {
	ID           string
	Best, StdErr modelgen.Params
}

// A line is parsed within the step, so one that cannot be read is a failure like any other.
var fit = aotbeam.NewStep("fits", func(ctx context.Context, c *modelgen.FitCall, l line) (estimate, error) {
	s, err := parse(l.Text)
	if err != nil {
		return estimate{}, err
	}
	err = c.Run(ctx, seed(s.ID), s.T, s.Y)
	return estimate{s.ID, c.Best, c.StdErr}, err
})

// seed depends on nothing but the record, so a retry on any worker draws the same numbers.
func seed(id string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return hash.Sum64()
}

// addFits adds the job that fits each series.
func addFits(s beam.Scope, branches []beam.PCollection, out string) {
	var estimates, failures []beam.PCollection
	for _, lines := range branches {
		fitted, failed := fit.Apply(s, lines)
		estimates, failures = append(estimates, fitted), append(failures, failed)
	}
	write(s, resultsOf(out, "fits"), estimates...)
	write(s, failuresOf(out, "fits"), failures...)
}

// A share is what some records add to the gradient job's answer.
type share struct {
	Loss             float64
	Grad             modelgen.Params
	Records, LeftOut int64
}

var lossGrad = aotbeam.NewStepWith("gradient", func(ctx context.Context, c *modelgen.LossGradCall, p modelgen.Params, l line) (share, error) {
	s, err := parse(l.Text)
	if err != nil {
		return share{}, err
	}
	err = c.Run(ctx, p, s.T, s.Y)
	return share{Loss: c.Loss, Grad: c.Grad, Records: 1}, err
})

// leftOut counts a failure in the sum itself, so that nobody can take a part for the whole.
func leftOut(aotbeam.Failure[line]) share { return share{LeftOut: 1} }

func init() { register.Function1x1(leftOut) }

// addGradient adds the job that sums the loss of the curve p over all series, and its gradient.
func addGradient(s beam.Scope, branches []beam.PCollection, p modelgen.Params, out string) {
	params := beam.Create(s, p)
	var sums, failures []beam.PCollection
	for _, lines := range branches {
		shares, failed := lossGrad.Apply(s, params, lines)
		// Each branch is summed first, since Prism would hold all that is flattened in memory.
		sums = append(sums, aotbeam.Sum(s, shares), aotbeam.Sum(s, beam.ParDo(s, leftOut, failed)))
		failures = append(failures, failed)
	}
	write(s, resultsOf(out, "gradient"), aotbeam.Sum(s, beam.Flatten(s, sums...)))
	write(s, failuresOf(out, "gradient"), failures...)
}
