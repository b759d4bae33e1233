package suite

import (
	"errors"
	"runtime"

	"github.com/dustin/go-humanize"

	"github.com/aotc/aotc/bench/internal/contest"
)

const (
	// allowance is the bytes of scratch that any program may hold.
	allowance = 8e6
	// memoryCores is more than one, because each thread has scratch of its own.
	memoryCores = 2
)

func (s *Suite) memoryRows() (rows []contest.Row) {
	for _, e := range everydayPrograms {
		rows = append(rows, contest.Row{
			Name: "memory/" + e.name, Size: e.size, Unit: contest.Bytes, Target: contest.AtMost(1), Rounds: 1,
			SetUp: func() (contest.Match, error) { return s.scratchBesideJAX(e) },
		})
	}
	return rows
}

func (s *Suite) scratchBesideJAX(e everyday) (contest.Match, error) {
	bind := func() program { return e.bind(s.ctx, new(stream)) }
	ours := scratch(memoryCores, e.results.width, bind)
	if s.Alone {
		return s.against(ours)
	}
	theirs, err := onCores(memoryCores, func() (float64, error) {
		p := bind()
		if err := p.run(); err != nil {
			return 0, err
		}
		answer, err := s.runTwin(e.twin(memoryCores), false, p.result())
		return answer.Scratch, err
	})()
	peer := known(jax.name, theirs)
	if theirs < allowance {
		peer = known("allowed (JAX has "+humanize.SIWithDigits(theirs, 1, "B")+")", allowance)
	}
	return contest.Match{Ours: ours, Peers: []contest.Peer{peer}}, err
}

// known returns a peer whose value needs no more measuring.
func known(name string, value float64) contest.Peer {
	return contest.Peer{Name: name, Measure: func() (float64, error) { return value, nil }}
}

// scratch measures what a warm Call keeps on Go's heap, other than its two sets of results, whose numbers are width bytes each.
func scratch(threads, width int, bind func() program) contest.Measure {
	return onThreads(threads, func() (float64, error) {
		p := bind()
		defer runtime.KeepAlive(p)
		before := liveHeap()
		if err := errors.Join(p.run(), p.run(), p.run()); err != nil {
			return 0, err
		}
		held := liveHeap() - before
		return held - float64(2*width*len(p.result())), nil
	})
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the first only sets aside what pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
