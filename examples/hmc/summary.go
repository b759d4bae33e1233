package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/aotc/aotc/examples/hmc/model/modelgen"
)

// shared are the parameters that come before those of the groups.
var shared = []string{"mu", "tau", "sigma"}

// A marginal is the posterior of one parameter.
type marginal struct {
	name             string
	truth, rHat, ess float64
	draws, sorted    []float64 // the first are chain after chain
}

func (m marginal) quantile(p float64) float64 { return stat.Quantile(p, stat.Empirical, m.sorted, nil) }

// A summary is what the table and the plots show.
type summary struct {
	params            []marginal
	chains, divergent int
}

func summarise(ctx context.Context, c modelgen.Chains, truth []float64) (summary, error) {
	var call modelgen.DiagnoseCall
	if err := call.Run(ctx, c.Params); err != nil {
		return summary{}, err
	}
	s := summary{chains: c.Params.Shape[0]}
	for k := range truth {
		m := marginal{name: fmt.Sprintf("theta[%d]", k-len(shared)), truth: truth[k], rHat: call.RHat[k], ess: call.Ess[k]}
		if k < len(shared) {
			m.name = shared[k]
		}
		for draw := range slices.Chunk(c.Params.Data, len(truth)) {
			m.draws = append(m.draws, draw[k])
		}
		m.sorted = slices.Sorted(slices.Values(m.draws))
		s.params = append(s.params, m)
	}
	for _, divergent := range c.Divergent.Data {
		if divergent {
			s.divergent++
		}
	}
	return s, ctx.Err()
}

// String returns the table, and any advice.
func (s summary) String() string {
	out := new(strings.Builder)
	fmt.Fprintf(out, "%-9s %6s %6s %6s %6s %6s %6s %6s %7s\n", "", "truth", "mean", "sd", "5%", "50%", "95%", "R-hat", "ESS")
	for _, m := range s.params {
		mean, sd := stat.MeanStdDev(m.draws, nil)
		fmt.Fprintf(out, "%-9s %6.2f %6.2f %6.2f %6.2f %6.2f %6.2f %6.3f %7.0f\n",
			m.name, m.truth, mean, sd, m.quantile(0.05), m.quantile(0.5), m.quantile(0.95), m.rHat, m.ess)
	}
	fmt.Fprintf(out, "\n%d of %d draws were divergent\n", s.divergent, len(s.params[0].draws))
	if s.divergent > 0 {
		fmt.Fprintln(out, "the draws may miss a part of the posterior: raise -accept, for shorter steps")
	}
	// These are the limits that Stan's authors advise. A NaN meets neither.
	if slices.ContainsFunc(s.params, func(m marginal) bool { return !(m.rHat < 1.01 && m.ess > 100*float64(s.chains)) }) {
		fmt.Fprintln(out, "the chains are too short to be trusted: raise -warmup and -draws")
	}
	return out.String()
}
