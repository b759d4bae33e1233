package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"

	"github.com/aotc/aotc/bench/gradbench/protocol"
	"github.com/aotc/aotc/bench/gradbench/sample"
	"github.com/aotc/aotc/bench/gradbench/tool"
	"github.com/aotc/aotc/bench/internal/agree"
	"github.com/aotc/aotc/bench/internal/contest"
)

// A problem is one of GradBench's derivatives. A tool counts with the fastest of its variants.
type problem struct {
	module, size string
	variants     []string
	input        func() any
}

var (
	gradient = []string{"gradient"}
	jacobian = []string{"jacobian"}
	modes    = []string{"ff", "fr", "rf", "rr"}

	averaged = []problem{
		{"lse", "n = 1,280,000", gradient, func() any { return sample.LSE(1_280_000) }},
		{"llsq", "n = 16,392", gradient, func() any { return sample.LLSQ(128, 16392) }},
		// The last element shrinks as 1/n!, so with many more equations it and its gradient underflow.
		{"ode", "n = 100, s = 100", gradient, func() any { return sample.ODE(100, 100) }},
		{"kmeans", "k = 1000, n = 10,000, d = 16", []string{"dir"}, func() any { return sample.KMeans(1000, 10_000, 16) }},
		{"gmm", "d = 64, k = 100", jacobian, func() any { return sample.GMM(100, 1000, 64) }},
		{"lstm", "L = 6, c = 8192", jacobian, func() any { return sample.LSTM(6, 8192) }},
		{"ba", "p = 1,255,268", jacobian, func() any { return sample.BA(356, 226_730, 1_255_268) }},
		{"ht", "N = 51,200", jacobian, func() any { return sample.HT(10_000, 1084, 51_200) }},
		{"particle", "fastest variant", modes, func() any { return tool.Particle{} }},
		{"saddle", "fastest variant", modes, func() any { return tool.Saddle{Start: []float64{1, 1}} }},
	}
	// Tools differ in their algorithms for det, so it has no target and is in no average.
	det = problem{"det", "ell = 11", gradient, func() any { return sample.Det(11) }}
)

const gradbenchPrefix = "gradbench/"

func (s *Suite) gradbenchRows() (rows []contest.Row) {
	for _, p := range averaged {
		rows = append(rows, s.gradbenchRow(p, contest.Faster(1), protocol.Repeat{MinRuns: 5, MinSeconds: 0.3}))
	}
	if s.Det {
		rows = append(rows, s.gradbenchRow(det, contest.Target{}, protocol.Repeat{MinRuns: 1}))
	}
	return rows
}

func (s *Suite) gradbenchRow(p problem, target contest.Target, repeat protocol.Repeat) contest.Row {
	return contest.Row{Name: gradbenchPrefix + p.module, Size: p.size, Target: target, SetUp: func() (match contest.Match, err error) {
		input, err := protocol.Encode(p.input(), repeat)
		if err != nil {
			return match, err
		}
		jobs := map[string]tool.Job{}
		for _, variant := range p.variants {
			if jobs[variant], err = tool.Prepare(s.ctx, p.module, variant, input); err != nil {
				return match, err
			}
		}
		if p.module == "ode" {
			if err := needNonzero(jobs["gradient"]); err != nil {
				return match, err
			}
		}
		match.Ours = onThreads(1, p.fastest(func(variant string) ([]protocol.Timing, error) { return repeat.Time(jobs[variant].Run) }))
		tools, err := s.toolsWith(p.module, s.command(s.Python, "bench/gradbench_jax.py"))
		for _, c := range tools {
			match.Peers = append(match.Peers, p.peer(c, input, jobs))
		}
		return match, err
	}}
}

// needNonzero refuses a gradient of zeros, on which any two tools would agree.
func needNonzero(job tool.Job) error {
	if err := job.Run(); err != nil {
		return err
	}
	output, err := job.Output()
	if err != nil {
		return err
	}
	var grad []float64
	if err := json.Unmarshal(output, &grad); err != nil {
		return err
	}
	if !slices.ContainsFunc(grad, func(x float64) bool { return x != 0 }) {
		return errors.New("the gradient is all zeros")
	}
	return nil
}

func (p problem) fastest(run func(variant string) ([]protocol.Timing, error)) contest.Measure {
	return func() (float64, error) {
		best := math.Inf(1)
		for _, variant := range p.variants {
			timings, err := run(variant)
			if err != nil {
				return 0, err
			}
			ns, err := medianRun(timings)
			if err != nil {
				return 0, err
			}
			best = min(best, ns)
		}
		return best, nil
	}
}

func (p problem) peer(c *protocol.Client, input json.RawMessage, jobs map[string]tool.Job) contest.Peer {
	checked := map[string]bool{} // once is enough, and an output can take seconds to read
	return contest.Peer{Name: c.Name, Measure: p.fastest(func(variant string) ([]protocol.Timing, error) {
		r, err := c.Evaluate(p.module, variant, input)
		if err != nil || checked[variant] {
			return r.Timings, err
		}
		checked[variant] = true
		ours, err := jobs[variant].Output()
		if err != nil {
			return nil, err
		}
		return r.Timings, agree.JSON(ours, r.Output, 1e-8)
	})}
}

// toolsWith returns the peers that have a module, among some commands and those that the user has given.
func (s *Suite) toolsWith(module string, commands ...*exec.Cmd) (tools []*protocol.Client, err error) {
	if s.Alone {
		return nil, nil
	}
	if module != "ode" { // there, a tool may differentiate the exact solution and take no steps
		for _, line := range s.Tools {
			commands = append(commands, s.command("sh", "-c", line))
		}
	}
	for _, cmd := range commands {
		c, err := s.client(cmd)
		if err != nil {
			return nil, err
		}
		has, err := c.Define(module)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		if has {
			tools = append(tools, c)
		}
	}
	return tools, nil
}
