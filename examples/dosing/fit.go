package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aotc/aotc/examples/dosing/model/modelgen"
	"github.com/aotc/aotc/frontend/opt"
)

// A progress is told the residuals' root mean square at each trial.
type progress func(rms float64)

// Trial is the compiled fit's callback.
func (p progress) Trial(_ context.Context, rms float64) error {
	p(rms)
	return nil
}

// stopped explains each status of the solver but opt.Converged.
var stopped = [...]string{
	opt.IterationLimit: "it ran out of steps",
	opt.Stalled:        "it could make no progress",
	opt.NotFinite:      "the equations could not be solved there",
}

// fit returns an answer only if the solver converged, and the data determine it.
func fit(ctx context.Context, s study, o options, watch progress) (modelgen.FitResult, error) {
	var call modelgen.FitCall
	if err := checkProblem(s, o); err != nil {
		return call.Result, err
	}
	if err := call.Run(ctx, watch, o.guess, o.binding, s.doses, s.samples, o.floor); err != nil {
		return call.Result, err
	}
	a := call.Result
	if a.Status != opt.Converged {
		return a, fmt.Errorf("the fit stopped at %s, because %s\n\ttry other first guesses, in the file's units", asFlags(a.Estimate), stopped[a.Status])
	}
	if slices.ContainsFunc(parameters(&a.RelativeError), func(p setting) bool { return !positive(*p.value) }) {
		return a, fmt.Errorf("the fit stopped at %s, where the data do not determine every parameter\n\ttry other first guesses, in the file's units", asFlags(a.Estimate))
	}
	return a, nil
}

func checkProblem(s study, o options) error {
	guesses := parameters(&o.guess)
	for _, p := range append(o.constants(), guesses...) {
		if !positive(*p.value) {
			return fmt.Errorf("-%s is %v, and must be a positive number", p.name, *p.value)
		}
	}
	if n := len(s.samples.Time); n <= len(guesses) {
		return fmt.Errorf("the fit needs more than %d samples after the first dose, and there are %d", len(guesses), n)
	}
	return nil
}

func positive(x float64) bool { return 0 < x && x < math.Inf(1) }

func asFlags(k modelgen.Kinetics) string {
	var flags []string
	for _, p := range parameters(&k) {
		flags = append(flags, fmt.Sprintf("-%s %.4g", p.name, *p.value))
	}
	return strings.Join(flags, " ")
}
