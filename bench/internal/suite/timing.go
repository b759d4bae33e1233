package suite

import (
	"errors"
	"math"
	"runtime"
	"time"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/examples/five/workload"
)

// onThreads limits the generated code to so many threads while it is measured.
func onThreads(threads int, measure contest.Measure) contest.Measure {
	return func() (float64, error) {
		runtime.GC() // so that none is under way
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return measure()
	}
}

// timed measures the nanoseconds of a call, in the way that the C peers and five_jax.py do.
func timed(threads int, run func() error) contest.Measure {
	return onThreads(threads, func() (float64, error) {
		ns, _, err := workload.Workload{Units: 1, Run: run}.Time()
		return ns, err
	})
}

// onCores holds this process, and any that it starts meanwhile, to the same few cores each time.
func onCores(cores int, measure contest.Measure) contest.Measure {
	return func() (float64, error) {
		release, err := pin(cores)
		if err != nil {
			return 0, err
		}
		value, err := measure()
		return value, errors.Join(err, release())
	}
}

// brief measures the nanoseconds of a call, in the way that brief_ns in peer.h and library_peer.py do:
// two calls warm it, and then the lowest mean of three batches counts.
func brief(cores int, run func() error) contest.Measure {
	const batches = 3
	return onCores(cores, onThreads(cores, func() (float64, error) {
		best, err := math.Inf(1), errors.Join(run(), run())
		for batch := 0; batch < batches && err == nil; batch++ {
			var ns float64
			ns, err = meanOfBatch(run)
			best = min(best, ns)
		}
		return best, err
	}))
}

func meanOfBatch(run func() error) (float64, error) {
	calls, start := 0, time.Now()
	for time.Since(start) < 100*time.Millisecond {
		for range 1 + calls/8 {
			if err := run(); err != nil {
				return 0, err
			}
			calls++
		}
	}
	return float64(time.Since(start)) / float64(calls), nil
}
