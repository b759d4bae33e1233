package gpucheck

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/runtime/cuda"
)

// A schedule says how a program is timed, here and in peer.py.
type schedule struct {
	// WarmUps are not timed. The first finds out how much memory a call needs.
	WarmUps int
	// Then there are so many Runs, or fewer if they have taken Enough.
	Runs   int
	Enough time.Duration
}

func (s Settings) schedule() schedule {
	if s.Tiny {
		return schedule{Runs: 1}
	}
	return schedule{WarmUps: 2, Runs: 51, Enough: 300 * time.Millisecond}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// time times calls whose arrays stay on the card, as JAX's do, and then the launches of one more.
func (w *Worker) time(ctx context.Context, p *loaded) (outcome, error) {
	w.tell(note{Sizes: p.real})
	w.stage("uploading")
	put, err := gpufit.Place(p.device, p.export, p.args(p.real...))
	if err != nil {
		return outcome{}, err
	}
	var call cuda.Call
	run := func() error {
		state := call.Begin(p.Compiled)
		put(state)
		return call.RunOnDevice(ctx, p.Module, state, nil)
	}
	w.stage("timing")
	var times []time.Duration
	s := w.schedule()
	for began := time.Now(); len(times) <= s.WarmUps || len(times) < s.WarmUps+s.Runs && time.Since(began) < s.Enough; {
		start := time.Now()
		if err := run(); err != nil {
			return outcome{}, err
		}
		times = append(times, time.Since(start))
	}
	took := median(times[s.WarmUps:])
	return outcome{Median: took, Detail: fmt.Sprintf("%v, from %s", brief(took), p.Module.Code())}, w.card.oneByOne(p.real, run)
}

// brief rounds to three digits or so.
func brief(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
