package suite

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aotc/aotc/bench/gradbench/protocol"
	"github.com/aotc/aotc/bench/internal/contest"
)

// A library is a script that follows bench/library_peer.py.
type library struct {
	name, script string
	python       string // if it needs another than the suite's
}

var (
	jax         = library{name: "JAX", script: "bench/library_jax.py"}
	numPy       = library{name: "NumPy", script: jax.script}
	onnxRuntime = library{name: "ONNX Runtime", script: "bench/conv_onnx.py"}
)

// A twin is a library's version of a program. It draws the same inputs from a stream of its own.
type twin struct {
	library
	job   string
	sizes []int
	cores int
	check check
}

type twinRequest struct {
	Sizes []int  `json:"sizes,omitempty"`
	Timed bool   `json:"timed"`
	File  string `json:"file"` // for the results, as raw doubles
}

type twinAnswer struct {
	Lengths    []int   `json:"lengths"`
	Scratch    float64 `json:"scratch"`
	Iterations float64 `json:"iterations"`
	timings    []protocol.Timing
}

// besideTwin returns a row that times a program and its twin on the same cores.
func (s *Suite) besideTwin(name, size string, target float64, t twin, bind func(*stream) program) contest.Row {
	return contest.Row{Name: name, Size: size, Target: contest.Faster(target), SetUp: func() (contest.Match, error) {
		p := bind(new(stream))
		return s.against(brief(t.cores, p.run), s.twinPeer(t, p))
	}}
}

// twinPeer times t, and checks the results of p against it.
func (s *Suite) twinPeer(t twin, p program) contest.Peer {
	return contest.Peer{Name: t.name, Measure: onCores(t.cores, func() (float64, error) {
		answer, err := s.runTwin(t, true, p.result())
		if err != nil {
			return 0, err
		}
		return medianRun(answer.timings)
	})}
}

// runTwin runs t, and checks ours against its results. Call it under onCores: a script keeps the cores that it starts with.
func (s *Suite) runTwin(t twin, timed bool, ours []float64) (answer twinAnswer, err error) {
	script, err := s.startLibrary(t.library, t.cores)
	if err != nil {
		return answer, err
	}
	file := filepath.Join(s.scratch, "results")
	request, err := json.Marshal(twinRequest{t.sizes, timed, file})
	if err != nil {
		return answer, err
	}
	response, err := script.Evaluate("library", t.job, request)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(response.Output, &answer); err != nil {
		return answer, err
	}
	answer.timings = response.Timings
	theirs, err := readResults(file, answer.Lengths)
	if err != nil {
		return answer, err
	}
	return answer, eachAgrees(ours, theirs, t.check)
}

func (s *Suite) startLibrary(l library, cores int) (*protocol.Client, error) {
	cmd := s.command(cmp.Or(l.python, s.Python), l.script)
	flags := ""
	if cores == 1 {
		flags = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
	}
	cmd.Env = append(blasEnvironment(cores), "XLA_FLAGS="+flags, fmt.Sprint("OMP_NUM_THREADS=", cores))
	return s.client(cmd)
}

func readResults(file string, lengths []int) ([][]float64, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	joined := make([]float64, len(data)/8)
	if _, err := binary.Decode(data, binary.NativeEndian, joined); err != nil {
		return nil, err
	}
	return split(joined, lengths...)
}
