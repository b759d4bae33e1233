package suite

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/aotc/aotc/bench/internal/agree"
	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/examples/five/fivegen"
	"github.com/aotc/aotc/runtime/tensor"
)

// The sizes here are also in five_jax.py.
const (
	fiveScript             = "bench/five_jax.py"
	fiveThreads            = 2
	callbacks              = 200
	steps, batch, features = 200, 300, 400
	scanSize               = "200×300×400"
)

func (p *patterns) scanInputs(t, b, h int) (fivegen.Params, tensor.Dense[float32]) {
	params := fivegen.Params{Gain: matrix(b, h, p.array(b*h)), H0: matrix(b, h, p.array(b*h))}
	return params, tensor.Dense[float32]{Shape: []int{t, b, h}, Data: p.array(t * b * h)}
}

func (s *Suite) fiveRows() []contest.Row {
	return []contest.Row{
		s.besideJAX("Hessian", "8×4", 30, 1, s.hessian),
		s.besideJAX("Fit", "one variable", 30, 1, s.fit),
		s.besideJAX("Pick", "100", 100, 1, s.pick),
		s.besideJAX("Refactor", "one callback", 300, callbacks, s.refactor),
		s.besideJAX("ScanGrad", scanSize, 15, 1, func(p *patterns) program { return s.scanGrad(p.scanInputs(steps, batch, features)) }),
		{Name: "five/ScanGrad/read", Size: scanSize, Target: contest.AtMost(3), SetUp: s.scanBesideRead},
		{Name: "five/ScanGrad/scratch", Size: scanSize, Unit: contest.Bytes, Target: contest.AtMost(1), SetUp: s.scanScratch},
	}
}

// besideJAX reports the time for one of the units of work that a call does.
func (s *Suite) besideJAX(name, size string, target, units float64, bind func(*patterns) program) contest.Row {
	perUnit := func(measure contest.Measure) contest.Measure {
		return func() (float64, error) {
			ns, err := measure()
			return ns / units, err
		}
	}
	return contest.Row{Name: "five/" + name, Size: size, Target: contest.Faster(target), SetUp: func() (contest.Match, error) {
		inputs := newPatterns()
		p := bind(inputs)
		theirs := func() (float64, error) { return s.timeInJAX(name, inputs, p.result()) }
		return s.against(perUnit(timed(fiveThreads, p.run)), contest.Peer{Name: "JAX", Measure: perUnit(theirs)})
	}}
}

func (s *Suite) timeInJAX(name string, inputs *patterns, ours []float64) (float64, error) {
	jax, err := s.client(s.command(s.Python, fiveScript, "serve"))
	if err != nil {
		return 0, err
	}
	input, err := json.Marshal(inputs)
	if err != nil {
		return 0, err
	}
	r, err := jax.Evaluate("five", name, input)
	if err != nil {
		return 0, err
	}
	var leaves [][]float64
	if err := json.Unmarshal(r.Output, &leaves); err != nil {
		return 0, err
	}
	ns, err := medianRun(r.Timings)
	return ns, errors.Join(err, eachAgrees(ours, leaves, elementwise(1e-4)))
}

func (s *Suite) hessian(p *patterns) program {
	var c fivegen.HessianCall
	x := matrix(8, 4, p.array(8*4))
	return program{func() error { return c.Run(s.ctx, x) }, func() []float64 { return widen(c.H.Data) }}
}

func (s *Suite) fit(*patterns) program {
	var c fivegen.FitCall
	start := []float64{0}
	return program{func() error { return c.Run(s.ctx, start, 3) }, func() []float64 { return c.X }}
}

func (s *Suite) pick(p *patterns) program {
	var c fivegen.PickCall
	x, y := p.array(100), p.array(100)
	return program{func() error { return c.Run(s.ctx, 1, x, y) }, func() []float64 { return widen(c.Picked) }}
}

// counter is a host that ends Refactor's loop by reporting its calls, once there have been enough.
type counter struct{ calls float64 }

func (h *counter) Factorize(_ context.Context, _ float64, out *float64) error {
	h.calls++
	if h.calls == callbacks {
		*out = h.calls
	}
	return nil
}

func (s *Suite) refactor(*patterns) program {
	var c fivegen.RefactorCall
	var host counter
	return program{func() error { host.calls = 0; return c.Run(s.ctx, &host) }, func() []float64 { return []float64{c.X} }}
}

func (s *Suite) scanGrad(params fivegen.Params, xs tensor.Dense[float32]) program {
	var c fivegen.ScanGradCall
	return program{
		func() error { return c.Run(s.ctx, params, xs) },
		func() []float64 { return widen([]float32{c.Loss}, c.Grad.Gain.Data, c.Grad.H0.Data) },
	}
}

func (s *Suite) scanBesideRead() (contest.Match, error) {
	params, xs := newPatterns().scanInputs(steps, batch, features)
	sum := 0.0
	for _, x := range xs.Data {
		sum += float64(x)
	}
	return s.against(timed(fiveThreads, s.scanGrad(params, xs).run), contest.Peer{Name: "reading xs in C", Measure: func() (float64, error) {
		ns, got, err := runC(s.cCommand("read", len(xs.Data), fiveThreads), xs.Data)
		if err != nil {
			return 0, err
		}
		return ns, agree.Numbers(got, []float64{sum}, 1e-6)
	}})
}

func (s *Suite) scanScratch() (contest.Match, error) {
	params, xs := newPatterns().scanInputs(steps, batch, features)
	ours := scratch(fiveThreads, 4, func() program { return s.scanGrad(params, xs) })
	return contest.Match{Ours: ours, Peers: []contest.Peer{known("allowed", allowance)}}, nil
}
