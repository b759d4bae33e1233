// Package suite lists the benchmarks: what each runs, against what, and with what target.
package suite

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/aotc/aotc/bench/gradbench/protocol"
	"github.com/aotc/aotc/bench/internal/contest"
)

// Config says what to compare with. Paths are relative to the repository's root, which must be the working folder.
type Config struct {
	Python, Compiler string
	// Release is a checkout of the release that builds are compared with, which has its own bin/aotc.
	Release string
	// Outside is the folder of data that is not ours. A row whose data is not there says so.
	Outside string
	// Tools are shell commands that speak GradBench's protocol.
	Tools []string
	// Alone leaves out every peer but aotc itself.
	Alone bool
	// Det adds GradBench's det, which takes minutes.
	Det bool
}

// Suite holds what the rows share.
type Suite struct {
	Config
	ctx       context.Context
	scratch   string
	clients   map[string]*protocol.Client // by command and environment
	checkouts map[string]*checkout
}

// New returns a suite, which must be closed.
func New(ctx context.Context, config Config) (*Suite, error) {
	scratch, err := os.MkdirTemp("", "aotc-bench-")
	if err != nil {
		return nil, err
	}
	return &Suite{config, ctx, scratch, map[string]*protocol.Client{}, map[string]*checkout{}}, nil
}

// Rows returns every benchmark.
func (s *Suite) Rows() []contest.Row {
	return slices.Concat(
		s.workloadRows(), s.memoryRows(), s.importedRows(), s.fiveRows(), s.pythonCallRows(), s.rosenbrockRows(), s.gradbenchRows(), s.plainRows(),
		s.stiffRows(), s.constrainedRows(),
		s.dotRows(), s.avx2Rows(), s.lapackRows(), s.batchedSolveRows(), s.gradientRows(), s.fftRows(), s.sortRows(), s.convRows(),
		s.posteriorRows(),
		s.threadRows(), s.sizeRows(), s.compileRows(), s.rebuildRows(),
	)
}

// Close ends the peers' processes, and removes what the rows wrote.
func (s *Suite) Close() error {
	err := os.RemoveAll(s.scratch)
	for _, c := range s.clients {
		err = errors.Join(err, c.Close())
	}
	return err
}

// A program is generated code bound to its arguments.
type program struct {
	run    func() error
	result func() []float64
}

// against returns a match with peers that are other programs than aotc.
func (s *Suite) against(ours contest.Measure, peers ...contest.Peer) (contest.Match, error) {
	if s.Alone {
		peers = nil
	}
	return contest.Match{Ours: ours, Peers: peers}, nil
}
