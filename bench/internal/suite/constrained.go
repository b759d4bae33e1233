package suite

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/aotc/aotc/bench/internal/contest"
)

var (
	casADi = library{"CasADi's compiled MX", "bench/constrained_casadi.py", ".tools/casadi/bin/python"}
	ipopt  = library{"IPOPT", casADi.script, casADi.python}
	fatrop = library{"Fatrop", casADi.script, casADi.python}
)

// sameOptimum allows for the peers' barrier, and for their loosening each bound by 1e-8.
var sameOptimum = elementwise(1e-6)

// A solution is what a solve of bench/_constrained gives.
type solution = struct {
	X      []float64
	Cost   float64
	Iters  int64
	Status int32
}

// constrainedCode is the generated code of one problem. Each function binds a new Call.
type constrainedCode struct {
	solver func(ctx context.Context, size int) (run func() error, best func() solution)
	// derivatives finds the patterns, at a point and multipliers from the stream. The results are rows, columns and values.
	derivatives func(ctx context.Context, size int, s *stream) (jacobian, hessian program, err error)
}

func constrainedProblem(name string) (constrainedCode, error) {
	code, ok := constrainedCalls[name]
	if !ok {
		return code, errors.New("this binary lacks the constrained problems; build it with make bin/bench")
	}
	return code, nil
}

// A constrainedTask is a problem at one size.
type constrainedTask struct {
	problem string
	size    int
}

func (t constrainedTask) name() string { return fmt.Sprint(t.problem, "/", t.size) }

func (t constrainedTask) String() string {
	switch t.problem {
	case "plate":
		return fmt.Sprintf("%d×%[1]d points", t.size)
	case "chain":
		return fmt.Sprint(t.size, " links")
	}
	return humanize.Comma(int64(t.size)) + " intervals"
}

func (s *Suite) constrainedRows() (rows []contest.Row) {
	short, long, plate := constrainedTask{"cartpole", 100}, constrainedTask{"cartpole", 1000}, constrainedTask{"plate", 50}
	for _, t := range []constrainedTask{short, long, plate} {
		rows = append(rows, s.derivativeRow(t, "jacobian"), s.derivativeRow(t, "hessian"))
	}
	for _, t := range []constrainedTask{short, long, plate, {"quadrotor", 200}, {"chain", 200}} {
		rows = append(rows, s.solveRow(t, ipopt, "ipopt", 2))
	}
	for _, t := range []constrainedTask{short, long} {
		rows = append(rows, s.solveRow(t, fatrop, "fatrop", 1))
	}
	return slices.Concat(rows, s.tenfoldRows(short), s.tenfoldRows(long))
}

func (s *Suite) derivativeRow(t constrainedTask, matrix string) contest.Row {
	return contest.Row{Name: "sparse/" + t.name() + "/" + matrix, Size: t.String(), Target: contest.Faster(2), SetUp: func() (contest.Match, error) {
		code, err := constrainedProblem(t.problem)
		if err != nil {
			return contest.Match{}, err
		}
		p, hessian, err := code.derivatives(s.ctx, t.size, new(stream))
		if err != nil {
			return contest.Match{}, err
		}
		if matrix == "hessian" {
			p = hessian
		}
		return s.against(brief(1, p.run), s.twinPeer(twin{casADi, t.problem + "/" + matrix, []int{t.size}, 1, inDouble}, p))
	}}
}

// solver binds a solve, which fails unless it converges. Its results are the cost and the status.
func (s *Suite) solver(t constrainedTask, code constrainedCode) (p program, best func() solution) {
	run, best := code.solver(s.ctx, t.size)
	return program{
		run: func() error {
			if err := run(); err != nil || best().Status == 0 {
				return err
			}
			return fmt.Errorf("the solve of %v has the status %d after %d iterations", t, best().Status, best().Iters)
		},
		result: func() []float64 { return []float64{best().Cost, float64(best().Status)} },
	}, best
}

// A solved task has been run once, and is ready to be timed.
type solved struct {
	program
	constrainedCode
	best solution
}

func (s *Suite) solveOnce(t constrainedTask) (solved, error) {
	code, err := constrainedProblem(t.problem)
	if err != nil {
		return solved{}, err
	}
	p, best := s.solver(t, code)
	err = p.run()
	return solved{p, code, best()}, err
}

func (s solved) note() string { return fmt.Sprint(s.best.Iters, " iterations") }

// checkedBy runs a peer once on a task, and returns it with its iterations in its name.
func (s *Suite) checkedBy(peer library, job string, t constrainedTask, ours program) (contest.Peer, error) {
	theirs := twin{peer, t.problem + "/" + job, []int{t.size}, 1, sameOptimum}
	iterations, err := onCores(1, func() (float64, error) {
		answer, err := s.runTwin(theirs, false, ours.result())
		return answer.Iterations, err
	})()
	theirs.name = fmt.Sprintf("%s, %v iterations", peer.name, iterations)
	return s.twinPeer(theirs, ours), err
}

func (s *Suite) solveRow(t constrainedTask, peer library, job string, target float64) contest.Row {
	return contest.Row{Name: "constrained/" + t.name() + "/" + job, Size: t.String(), Target: contest.Faster(target), SetUp: func() (contest.Match, error) {
		ours, err := s.solveOnce(t)
		match := contest.Match{Ours: brief(1, ours.run), Note: ours.note()}
		if err != nil || s.Alone {
			return match, err
		}
		theirs, err := s.checkedBy(peer, job, t, ours.program)
		match.Peers = []contest.Peer{theirs}
		return match, err
	}}
}

// tenfoldRows compare a solve of ten times the size with that of small. The two must find nearly the same cost, since
// they cut up the same problem. No peer checks the larger, as it takes minutes to be set up for 10,000 intervals.
func (s *Suite) tenfoldRows(small constrainedTask) []contest.Row {
	large := constrainedTask{small.problem, 10 * small.size}
	row := func(what string, unit contest.Unit, rounds int, measure func(constrainedTask, solved) contest.Measure) contest.Row {
		return contest.Row{
			Name: "constrained/" + large.name() + "/" + what, Size: large.String(), Unit: unit, Target: contest.AtMost(13), Rounds: rounds,
			SetUp: func() (contest.Match, error) {
				ours, err := s.solveOnce(large)
				smaller, smallerErr := s.solveOnce(small)
				const trapezoidError = 2e-3 // at 100 intervals
				if err == nil && !(math.Abs(ours.best.Cost/smaller.best.Cost-1) < trapezoidError) {
					err = fmt.Errorf("the least cost of %v is %v, and that of %v is %v", large, ours.best.Cost, small, smaller.best.Cost)
				}
				peer := contest.Peer{Name: fmt.Sprint(small, ", ", smaller.note()), Measure: measure(small, smaller)}
				return contest.Match{Ours: measure(large, ours), Note: ours.note(), Peers: []contest.Peer{peer}}, errors.Join(err, smallerErr)
			},
		}
	}
	return []contest.Row{
		row("time", contest.Nanoseconds, 0, func(_ constrainedTask, p solved) contest.Measure { return brief(1, p.run) }),
		row("memory", contest.Bytes, 1, func(t constrainedTask, p solved) contest.Measure {
			const width = 0 // so that the results count too
			return scratch(1, width, func() program {
				fresh, _ := s.solver(t, p.constrainedCode)
				return fresh
			})
		}),
	}
}
