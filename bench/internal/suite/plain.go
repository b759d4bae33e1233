package suite

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/aotc/aotc/bench/gradbench/protocol"
	"github.com/aotc/aotc/bench/gradbench/tool"
	"github.com/aotc/aotc/bench/internal/agree"
	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/loops"
	"github.com/aotc/aotc/bench/loops/loopsgen"
)

// plainRows compare translated Go, on one thread, with the same Go as its own compiler builds it, and with GradBench's tools.
func (s *Suite) plainRows() []contest.Row {
	const steps = 100_000
	return slices.Concat(
		[]contest.Row{s.blackScholesRow()},
		s.recurrenceRows("pendulum", 0, []f64{1, 0, 9.8, 0.5}, steps),
		s.recurrenceRows("garch", 1, append([]f64{0.1, 0.1, 0.8}, uniform[f64](seeded(), -1, 1, steps)...), steps),
		s.recurrenceRows("kepler", 2, []f64{0.6, 0.01}, steps),
		[]contest.Row{s.plainProblem("lse", s.plainLSE), s.plainProblem("llsq", s.plainLLSQ), s.plainProblem("kmeans", s.plainKMeans)},
	)
}

// besideGo returns a match with a Go function that gives the same numbers.
func besideGo(ours program, inGo func() []f64) contest.Match {
	return contest.Match{Ours: brief(1, ours.run), Peers: []contest.Peer{{Name: "Go", Measure: func() (float64, error) {
		if err := agree.Numbers(ours.result(), inGo(), 1e-9); err != nil {
			return 0, err
		}
		return brief(1, func() error { inGo(); return nil })()
	}}}}
}

func (s *Suite) blackScholesRow() contest.Row {
	const n, rate = 1_000_000, 0.05
	return contest.Row{Name: "plain/blackscholes", Size: "1,000,000 options", Target: contest.Faster(4), SetUp: func() (contest.Match, error) {
		var c loopsgen.PricesCall
		rng, prices := seeded(), make([]f64, n)
		spot, strike, vol, expiry := uniform[f64](rng, 50, 150, n), uniform[f64](rng, 50, 150, n), uniform[f64](rng, 0.1, 0.5, n), uniform[f64](rng, 0.1, 3, n)
		ours := program{func() error { return c.Run(s.ctx, spot, strike, rate, vol, expiry) }, func() []f64 { return c.Prices }}
		return besideGo(ours, func() []f64 {
			for i := range prices {
				prices[i] = loops.BlackScholes(spot[i], strike[i], rate, vol[i], expiry[i])
			}
			return prices
		}), nil
	}}
}

func (s *Suite) recurrenceRows(name string, which int64, p []f64, n int) []contest.Row {
	var value loopsgen.RecurrenceCall
	var grad loopsgen.RecurrenceGradCall
	inGo := func(p []f64) f64 { return loops.Recurrences[which](p, n) }
	ours := program{func() error { return value.Run(s.ctx, which, p, n) }, func() []f64 { return []f64{value.Value} }}
	return []contest.Row{
		{Name: "plain/" + name, Size: "100,000 steps", Target: contest.Faster(1), SetUp: func() (contest.Match, error) {
			return besideGo(ours, func() []f64 { return []f64{inGo(p)} }), nil
		}},
		{Name: "plain/" + name + "/grad", Size: "100,000 steps", Target: contest.AtMost(4), SetUp: func() (contest.Match, error) {
			return contest.Match{Ours: brief(1, func() error { return grad.Run(s.ctx, which, p, n) }), Peers: []contest.Peer{{Name: "its value", Measure: func() (float64, error) {
				const h = 1e-6
				moved := func(by f64) f64 { return inGo(slices.Concat([]f64{p[0] + by}, p[1:])) }
				if err := agree.Numbers(grad.Grad[:1], []f64{(moved(h) - moved(-h)) / (2 * h)}, math.Sqrt(h)/10); err != nil {
					return 0, err
				}
				return brief(1, ours.run)()
			}}}}, nil
		}},
	}
}

// plainProblem returns the row for one of GradBench's problems as plain loops. Bind takes its input, and returns the call and its output.
func (s *Suite) plainProblem(module string, bind func(input any) tool.Job) contest.Row {
	p := averaged[slices.IndexFunc(averaged, func(p problem) bool { return p.module == module })]
	repeat := protocol.Repeat{MinRuns: 5, MinSeconds: 0.3}
	return contest.Row{Name: "plain/" + module, Size: p.size, Target: contest.Faster(1), SetUp: func() (match contest.Match, err error) {
		given := p.input()
		input, err := protocol.Encode(given, repeat)
		if err != nil {
			return match, err
		}
		job := bind(given)
		match.Ours = onThreads(1, p.fastest(func(string) ([]protocol.Timing, error) { return repeat.Time(job.Run) }))
		tools, err := s.toolsWith(module)
		for _, c := range tools {
			match.Peers = append(match.Peers, p.peer(c, input, map[string]tool.Job{p.variants[0]: job}))
		}
		return match, err
	}}
}

func (s *Suite) plainLSE(input any) tool.Job {
	c, in := new(loopsgen.LSEGradCall), input.(tool.LSE)
	return tool.Job{Run: func() error { return c.Run(s.ctx, in.X) }, Output: func() (json.RawMessage, error) { return json.Marshal(c.Grad) }}
}

func (s *Suite) plainLLSQ(input any) tool.Job {
	c, in := new(loopsgen.LLSQGradCall), input.(tool.LLSQ)
	return tool.Job{Run: func() error { return c.Run(s.ctx, in.X, in.N) }, Output: func() (json.RawMessage, error) { return json.Marshal(c.Grad) }}
}

func (s *Suite) plainKMeans(input any) tool.Job {
	c, in := new(loopsgen.KMeansDirCall), input.(tool.KMeans)
	d := len(in.Points[0])
	centroids, points := matrix(len(in.Centroids), d, slices.Concat(in.Centroids...)), matrix(len(in.Points), d, slices.Concat(in.Points...))
	return tool.Job{
		Run:    func() error { return c.Run(s.ctx, centroids, points) },
		Output: func() (json.RawMessage, error) { return json.Marshal(slices.Collect(slices.Chunk(c.Dir.Data, d))) },
	}
}
