package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/internal/posterior"
	"github.com/aotc/aotc/bench/posteriors/posteriorsgen"
)

const (
	samplingPrefix = "posteriors/time/"
	// samplingRuns have a seed each. Effective sizes differ by a tenth or more from one to the next, so a round takes the median of them all.
	samplingRuns = 5
)

// A yield is what each of a side's runs gave, in effective draws.
type yield struct {
	runs                             []posterior.Run
	perSecond, perGradients, seconds []float64
}

// yields are those of aotc and CmdStan for one posterior, whose two rows share them.
type yields struct {
	ours, stan yield
	overhead   float64 // the part of CmdStan's time that goes on starting and on writing its draws
}

func (s *Suite) posteriorRows() (rows []contest.Row) {
	for _, model := range posterior.Models {
		sample := sync.OnceValues(func() (yields, error) { return s.sampleInTurn(model) })
		row := func(prefix, size string, target float64, figures func(yield) []float64) contest.Row {
			return contest.Row{Name: prefix + model.Name, Size: size, Unit: contest.Count, Target: contest.AtLeast(target), Rounds: 1, SetUp: func() (contest.Match, error) {
				both, err := sample()
				if errors.Is(err, errNoData) {
					return contest.Match{Ours: func() (float64, error) { return 0, nil }, Note: "not run: its data is not in " + s.Outside}, nil
				} else if err != nil {
					return contest.Match{}, err
				}
				median := func(y yield) contest.Measure {
					return func() (float64, error) { return contest.Median(figures(y)), nil }
				}
				match, err := s.against(median(both.ours), contest.Peer{Name: "CmdStan", Measure: median(both.stan)})
				if prefix == samplingPrefix && !s.Alone {
					match.Note = fmt.Sprintf("with %.0f%% of CmdStan's time in start-up and output", 100*both.overhead)
				}
				return match, err
			}}
		}
		rows = append(rows,
			row(samplingPrefix, "effective draws a second", 1.5, func(y yield) []float64 { return y.perSecond }),
			row("posteriors/gradients/", "effective draws for 1000 gradients", 0.8, func(y yield) []float64 { return y.perGradients }))
	}
	return rows
}

var errNoData = errors.New("the outside data is absent")

func (s *Suite) sampleInTurn(model posterior.Model) (both yields, err error) {
	p, err := model.Load(s.Outside)
	if errors.Is(err, fs.ErrNotExist) {
		return both, errNoData
	} else if err != nil {
		return both, err
	}
	stan, err := p.Stan(filepath.Join("bin", "stan"), s.scratch)
	if err != nil {
		return both, err
	}
	for seed := 1; seed <= samplingRuns; seed++ {
		run, seconds, err := timeSampler(p, seed)
		if err == nil {
			err = both.ours.add(run, seconds)
		}
		if err == nil && !s.Alone {
			var spent time.Duration
			if run, spent, err = stan.Sample(s.ctx, seed); err == nil {
				err = both.stan.add(run, spent.Seconds())
			}
		}
		if err != nil {
			return both, fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	if err := p.Check(both.ours.runs); err != nil {
		return both, fmt.Errorf("aotc: %w", err)
	}
	if s.Alone {
		return both, nil
	}
	if err := p.Check(both.stan.runs); err != nil {
		return both, fmt.Errorf("CmdStan: %w", err)
	}
	spent, err := stan.Overhead(s.ctx)
	both.overhead = spent.Seconds() / contest.Median(both.stan.seconds)
	return both, err
}

// timeSampler returns a run of aotc's sampler on one thread, and its processor time in seconds.
func timeSampler(p *posterior.Posterior, seed int) (run posterior.Run, seconds float64, err error) {
	seconds, err = onThreads(1, func() (float64, error) {
		before, errBefore := ownProcessorTime()
		run, err = p.Sample(seed)
		after, errAfter := ownProcessorTime()
		return (after - before).Seconds(), errors.Join(errBefore, err, errAfter)
	})()
	return run, seconds, err
}

func (y *yield) add(run posterior.Run, seconds float64) error {
	effective, err := posteriorsgen.LeastESS(run.Quantities)
	y.runs, y.seconds = append(y.runs, run), append(y.seconds, seconds)
	y.perSecond = append(y.perSecond, effective/seconds)
	y.perGradients = append(y.perGradients, 1000*effective/float64(run.Gradients))
	return err
}
