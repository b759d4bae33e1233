package main

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/aotc/aotc/examples/hmc/model/modelgen"
)

// exact returns the posterior means of mu, tau, sigma and each theta, and those of their
// squares. Given tau and sigma the rest are normal, so it sums over a grid of those two.
func exact(data modelgen.Data) (means, squares [3 + groups]float64) {
	var count, average [groups]float64
	var within, total float64
	for i, j := range data.Group {
		count[j]++
		average[j] += (data.Y[i] - average[j]) / count[j]
	}
	for i, j := range data.Group {
		within += (data.Y[i] - average[j]) * (data.Y[i] - average[j])
	}
	const step, prior = 0.02, 5 * 5
	for tau := step / 2; tau < 20; tau += step {
		for sigma := 0.5; sigma < 5; sigma += step {
			t2, s2 := tau*tau, sigma*sigma
			logWeight := -(t2+s2)/(2*prior) - float64(len(data.Y)-groups)*math.Log(sigma) - within/(2*s2)
			// Given mu, a group's average has the variance t2 + s2/count.
			precision, weighted := 1.0/prior, 0.0
			for j, y := range average {
				v := t2 + s2/count[j]
				precision, weighted = precision+1/v, weighted+y/v
				logWeight -= (math.Log(v) + y*y/v) / 2
			}
			mu, weight := weighted/precision, math.Exp(logWeight+(weighted*weighted/precision-math.Log(precision))/2)
			add := func(i int, mean, variance float64) {
				means[i] += weight * mean
				squares[i] += weight * (variance + mean*mean)
			}
			total += weight
			add(0, mu, 1/precision)
			add(1, tau, 0)
			add(2, sigma, 0)
			for j, y := range average {
				pull := s2 / (s2 + t2*count[j]) // of the group towards mu
				add(3+j, y+pull*(mu-y), pull*t2+pull*pull/precision)
			}
		}
	}
	for i := range means {
		means[i], squares[i] = means[i]/total, squares[i]/total
	}
	return means, squares
}

var usual = plan{chains: 4, warmup: 1000, draws: 10_000, seed: 1, accept: 0.99}

func TestThePosteriorIsThatOfQuadrature(t *testing.T) {
	data, truth := simulate()
	chains, err := sample(t.Context(), data, usual, func(int) {})
	if err != nil {
		t.Fatal(err)
	}
	s, err := summarise(t.Context(), chains, truth)
	if err != nil {
		t.Fatal(err)
	}
	means, squares := exact(data)
	for i, m := range s.params {
		mean, sd := stat.MeanStdDev(m.draws, nil)
		wantSD := math.Sqrt(squares[i] - means[i]*means[i])
		report := t.Logf
		if !(math.Abs(mean-means[i]) < 0.04*wantSD && math.Abs(sd-wantSD) < 0.07*wantSD && m.rHat < 1.01 && m.ess > 4000) {
			report = t.Errorf
		}
		report("%s: %.3f ± %.3f with R-hat %.4f and ESS %.0f; exactly %.3f ± %.3f", m.name, mean, sd, m.rHat, m.ess, means[i], wantSD)
	}
	draws, n := s.params[0].draws, usual.draws
	if r := stat.Correlation(draws[:n], draws[n:2*n], nil); !(math.Abs(r) < 0.06) {
		t.Errorf("two chains have the correlation %.2f", r)
	}
}

func TestTheTableAndThePlot(t *testing.T) {
	for _, c := range []struct {
		plan
		want []string
	}{
		{plan{chains: 2, warmup: 500, draws: 2000, accept: 0.99}, []string{"R-hat", "theta[7]", "\n0 of 4000 draws were divergent\n"}},
		{plan{chains: 2, warmup: 500, draws: 2000, accept: 0.3}, []string{"raise -accept"}},
		{plan{chains: 1, draws: 1, accept: 0.8}, []string{"NaN", "too short to be trusted"}},
	} {
		c.plot = filepath.Join(t.TempDir(), "posterior.svg")
		s, err := run(t.Context(), c.plan)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(s.String(), want) {
				t.Errorf("want %q in\n%s", want, s)
			}
		}
		if picture, err := os.ReadFile(c.plot); !strings.Contains(string(picture), "theta[7]") {
			t.Errorf("the plot lacks the last group: %v", err)
		}
	}
}

func TestALongRunReportsAndStops(t *testing.T) {
	data, _ := simulate()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reports []int
	_, err := sample(ctx, data, plan{chains: 2, warmup: 1 << 40, draws: 1, accept: 0.8}, func(done int) {
		if reports = append(reports, done); len(reports) == 4 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(reports, []int{100, 100, 200, 200}) {
		t.Errorf("got the error %v after the reports %v", err, reports)
	}
}

func TestBadArgumentsAreErrors(t *testing.T) {
	for want, p := range map[string]plan{"at least 1": {chains: 4}, "TargetAccept": {chains: 1, draws: 1, accept: 95}} {
		if _, err := run(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	data, _ := simulate()
	data.Group[0] = groups
	if _, err := sample(t.Context(), data, usual, func(int) {}); err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("a group that does not exist gave the error %v", err)
	}
}
