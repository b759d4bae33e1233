package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/bench/internal/agree"
	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/runtime/tensor"
)

// A stiffTask is the value or the gradient of one equation.
type stiffTask struct {
	equation, result string
	// method and tolerance are CVODES's. Of its methods, this one takes the least time for a given error.
	method     string
	tolerance  float64
	parameters []float64
	// known is the result for those parameters, to 1e-8. It is from SciPy's Radau, and for van der Pol's gradient from a Taylor method.
	known []float64
}

func stiffTasks() []stiffTask {
	robertson, hires, vanDerPol := []float64{0.04, 3e7, 1e4}, []float64{1.71, 280, 0.0007}, []float64{1000}
	return []stiffTask{
		{"robertson", "value", "value", 1e-6, robertson, []float64{1.78659211e-2, 7.27475147e-8, 0.982134006}},
		{"robertson", "grad", "adjoint", 1e-6, robertson, []float64{-3.17218851e-2, -1.58454101e-2, 3.16907583e-2}},
		{"hires", "value", "value", 1e-6, hires, []float64{
			7.37131257e-4, 1.44248573e-4, 5.88872974e-5, 1.17565134e-3, 2.38635620e-3, 6.23896825e-3, 2.84999840e-3, 2.85000160e-3,
		}},
		{"hires", "grad", "forward", 1e-6, hires, []float64{0.139136056, -1.29995447e-4, 1.27228456e-3}},
		{"vanderpol", "value", "value", 1e-6, vanDerPol, []float64{1.70616773, -8.92809701e-4}},
		// This is the loosest power of ten at which CVODES has two right digits. At 1e-6 it has none.
		{"vanderpol", "grad", "forward", 1e-10, vanDerPol, []float64{1.7847936}},
	}
}

// A stiffCall is generated code that solves for each row of parameters, to a relative tolerance.
type stiffCall func(ctx context.Context, p tensor.Matrix[float64], tolerance float64) ([]float64, error)

// absoluteShare is each side's absolute tolerance over its relative one.
const absoluteShare = 1e-4

// stiffLadder has the tolerances from which aotc's is chosen, tightest first.
var stiffLadder = []float64{1e-10, 3e-10, 1e-9, 3e-9, 1e-8, 3e-8, 1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3}

func (s *Suite) stiffRows() (rows []contest.Row) {
	for _, t := range stiffTasks() {
		add := func(suffix, size string, solves int, times float64) {
			name := "stiff/" + t.equation + "/" + t.result + suffix
			rows = append(rows, contest.Row{Name: name, Size: size, Target: contest.Faster(times), SetUp: func() (contest.Match, error) {
				return s.besideCVODES(t, t.members(solves), stiffCalls()[name])
			}})
		}
		add("", "one solve", 1, 2)
		add("/batch", "1,000 solves", 1000, 5)
	}
	return rows
}

// members returns the task's own parameters, and then others that each differ from them by up to a tenth. With a fifth,
// some of van der Pol's solves would end during a jump, where neither side has a right digit.
func (t stiffTask) members(n int) tensor.Matrix[float64] {
	p := slices.Repeat(t.parameters, n)
	others := p[len(t.parameters):]
	for i, factor := range uniform[float64](seeded(), 0.9, 1.1, len(others)) {
		others[i] *= factor
	}
	return matrix(n, len(t.parameters), p)
}

// besideCVODES measures the peer's errors, and times aotc at a tolerance that gives no more.
func (s *Suite) besideCVODES(t stiffTask, p tensor.Matrix[float64], call stiffCall) (contest.Match, error) {
	if call == nil {
		return contest.Match{}, errors.New("this binary lacks the stiff equations; build it with make bin/bench")
	}
	timedAt := func(tolerance float64) contest.Measure {
		return brief(1, func() error {
			_, err := call(s.ctx, p, tolerance)
			return err
		})
	}
	if s.Alone {
		return contest.Match{Ours: timedAt(t.tolerance), Note: fmt.Sprintf("tolerance %.0e", t.tolerance)}, nil
	}
	right, theirs, err := s.judgeCVODES(t, p)
	if err != nil {
		return contest.Match{}, err
	}
	tolerance, ours, err := agree.Loosest(stiffLadder, theirs, func(tolerance float64) (agree.Errors, error) {
		got, err := call(s.ctx, p, tolerance)
		return agree.ErrorsOf(got, right, len(t.known)), err
	})
	if err != nil {
		return contest.Match{}, fmt.Errorf("aotc is not as accurate as CVODES: %w", err)
	}
	return contest.Match{Ours: timedAt(tolerance), Note: fmt.Sprintf("tolerance %.0e, %v", tolerance, ours), Peers: []contest.Peer{{
		Name: fmt.Sprintf("CVODES, tolerance %.0e, %v", t.tolerance, theirs),
		Measure: onCores(1, func() (float64, error) {
			ns, _, err := s.runCVODES(t, p, t.tolerance, t.method)
			return ns, err
		}),
	}}}, nil
}

// judgeCVODES returns the right results, which are from a far tighter solve, and the peer's errors.
func (s *Suite) judgeCVODES(t stiffTask, p tensor.Matrix[float64]) (right []float64, theirs agree.Errors, err error) {
	method, width := t.method, len(t.known)
	if method == "adjoint" { // which is very slow at a tight tolerance
		method = "forward"
	}
	if _, right, err = s.runCVODES(t, p, 1e-13, method, "once"); err != nil {
		return nil, theirs, err
	}
	_, got, err := s.runCVODES(t, p, t.tolerance, t.method, "once")
	if err != nil {
		return nil, theirs, err
	}
	theirs = agree.ErrorsOf(got, right, width)
	const margin = 50 // so that the reference's own error moves a side's by about 2% at most
	if off := agree.ErrorsOf(right[:width], t.known, width); !(off.Worst*margin <= theirs.Median) {
		return nil, theirs, fmt.Errorf("the tight solve has the %v, so it cannot judge the %v", off, theirs)
	}
	return right, theirs, nil
}

func (s *Suite) runCVODES(t stiffTask, p tensor.Matrix[float64], tolerance float64, args ...string) (ns float64, results []float64, err error) {
	cmd := s.cCommand("cvodes", p.Rows)
	cmd.Args = slices.Concat(cmd.Args, []string{t.equation}, args)
	return runC(cmd, []float64{tolerance, absoluteShare * tolerance}, p.Data)
}
