// Hmc samples the posterior of a hierarchical model with the No-U-Turn sampler, a form of Hamiltonian Monte Carlo.
// It simulates measurements in groups, prints a summary of the posterior beside the values that they came from, and plots it.
//
//	make example NAME=hmc
//	cd examples && go run ./hmc -draws 500000
//
// It shows dist and mcmc. All the chains run in one compiled call, under Vmap, which reports its progress and stops at Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"time"

	"github.com/aotc/aotc/examples/hmc/model/modelgen"
	"github.com/aotc/aotc/examples/internal/show"
)

// The data are simulated from these.
const (
	mu, tau, sigma = 3.0, 1.5, 2.0
	groups         = 8
)

// A plan is the settings of a run. One build serves them all.
type plan struct {
	chains, warmup, draws int
	seed                  int64
	accept                float64
	plot                  string
}

func main() {
	log.SetFlags(0)
	var p plan
	flag.IntVar(&p.chains, "chains", 4, "the `number` of chains")
	flag.IntVar(&p.warmup, "warmup", 1000, "the `number` of iterations that tune each chain")
	flag.IntVar(&p.draws, "draws", 10_000, "the `number` of draws to keep from each chain")
	flag.Int64Var(&p.seed, "seed", 1, "the chains' random `seed`")
	flag.Float64Var(&p.accept, "accept", 0.99, "the `chance` of acceptance that the step is tuned for")
	flag.StringVar(&p.plot, "plot", "../bin/hmc.png", "the PNG, SVG or PDF `file` to draw, if any")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	if _, err := run(ctx, p); errors.Is(err, context.Canceled) {
		log.Fatal("interrupted")
	} else if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, p plan) (s summary, _ error) {
	if p.chains < 1 || p.draws < 1 || p.warmup < 0 {
		return s, errors.New("-chains and -draws must be at least 1, and -warmup at least 0")
	}
	data, truth := simulate()
	bar, start := show.Progress(p.warmup+p.draws), time.Now()
	chains, err := sample(ctx, data, p, func(done int) { _ = bar.Set(done) }) // sampling goes on without a terminal
	if _ = bar.Clear(); err != nil {
		return s, err
	}
	fmt.Printf("%d chains of %d draws from %d simulated measurements, in %v\n\n", p.chains, p.draws, len(data.Y), time.Since(start).Round(time.Millisecond))
	if s, err = summarise(ctx, chains, truth); err != nil {
		return s, err
	}
	if fmt.Print(s); p.plot == "" {
		return s, nil
	}
	fmt.Println("drawing", p.plot)
	return s, draw(p.plot, s)
}

// progress is the host of a call of Sample. It is told how many iterations a chain has done, and the chains keep in step.
type progress func(done int)

func (report progress) Progress(_ context.Context, done int64) error {
	report(int(done))
	return nil
}

func sample(ctx context.Context, data modelgen.Data, p plan, report progress) (modelgen.Chains, error) {
	var call modelgen.SampleCall
	err := call.Run(ctx, report, data, p.seed, p.accept, groups, p.chains, p.warmup, p.draws)
	return call.Posterior, err
}

// simulate draws each group's mean, and then from 2 to 16 measurements of it. It also returns the parameters, in the model's order.
func simulate() (data modelgen.Data, truth []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	truth = []float64{mu, tau, sigma}
	for j := range groups {
		theta := mu + tau*random.NormFloat64()
		truth = append(truth, theta)
		for range 2 * (j + 1) {
			data.Y = append(data.Y, theta+sigma*random.NormFloat64())
			data.Group = append(data.Group, int64(j))
		}
	}
	return data, truth
}
