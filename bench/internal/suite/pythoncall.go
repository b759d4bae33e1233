package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/aotc/aotc/bench/internal/agree"
	"github.com/aotc/aotc/bench/internal/contest"
)

// pythonCallRows time calls from Python that do next to no work. The arguments are in bench/call_python.py.
func (s *Suite) pythonCallRows() []contest.Row {
	return []contest.Row{
		s.pythonCall("array", "one array in and out", "Hessian"),
		s.pythonCall("struct", "a dict of three arrays in", "PickEach"),
		s.pythonCall("structs", "a dict in, a scalar and a struct out", "ScanGrad"),
	}
}

func (s *Suite) pythonCall(name, size, export string) contest.Row {
	return contest.Row{Name: "python/" + name, Size: size, Target: contest.Faster(1), SetUp: func() (contest.Match, error) {
		site, err := s.emitFive()
		if err != nil {
			return contest.Match{}, err
		}
		var ours, theirs []float64
		timeOurs := func() (float64, error) { return s.timeCall(site, "aotc", export, &ours) }
		return s.against(timeOurs, contest.Peer{Name: "JAX", Measure: func() (float64, error) {
			ns, err := s.timeCall(site, "jax", export, &theirs)
			return ns, errors.Join(err, agree.Numbers(ours, theirs, 1e-5))
		}})
	}}
}

// emitFive makes the Python package of examples/five, and returns the folder that holds it.
func (s *Suite) emitFive() (string, error) {
	compiler, err := filepath.Abs(s.Compiler)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(s.scratch, "fivegen")
	cmd := s.command(compiler, "build", "--target", runtime.GOARCH, "--emit", "python", "-o", dir, "./five")
	cmd.Dir = "examples"
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return filepath.Join(dir, "python"), nil
}

// timeCall returns nanoseconds, and sets the results. Both sides run in one process.
func (s *Suite) timeCall(site, side, export string, results *[]float64) (float64, error) {
	cmd := s.command(s.Python, "bench/call_python.py")
	cmd.Env = append(os.Environ(), "PYTHONPATH="+site)
	python, err := s.client(cmd)
	if err != nil {
		return 0, err
	}
	response, err := python.Evaluate(side, export, []byte("{}"))
	if err != nil {
		return 0, err
	}
	ns, err := medianRun(response.Timings)
	return ns, errors.Join(err, json.Unmarshal(response.Output, results))
}
