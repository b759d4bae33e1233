package suite

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/aotc/aotc/bench/internal/contest"
)

// A source is a package to compile. Only the layers package reads the depth, and whether to use aot.Call.
type source struct {
	dir   string
	depth int
	calls bool
}

const layersDir = "bench/internal/suite/testdata/layers"

var fiveSource = source{dir: "examples/five"}

func (s *Suite) compileRows() []contest.Row {
	besideJAX := func(ours contest.Measure) func() (contest.Match, error) {
		return func() (contest.Match, error) {
			return s.against(ours, contest.Peer{Name: "JAX, start and compile", Measure: func() (float64, error) {
				return wallTime(s.command(s.Python, fiveScript, "compile"))
			}})
		}
	}
	growth := func(calls bool, measure func(source) contest.Measure) func() (contest.Match, error) {
		return func() (contest.Match, error) {
			short := contest.Peer{Name: "10 layers", Measure: measure(source{layersDir, 10, calls})}
			return contest.Match{Ours: measure(source{layersDir, 100, calls}), Peers: []contest.Peer{short}}, nil
		}
	}
	return []contest.Row{
		{Name: "compile/five/cold", Size: "empty cache", Target: contest.Faster(1), SetUp: besideJAX(s.coldBuild(wallTime)(fiveSource))},
		{Name: "compile/five/unchanged", Size: "full cache", Target: contest.Faster(6), SetUp: besideJAX(s.unchangedBuild(fiveSource))},
		{Name: "compile/long/time", Size: "100 layers", Target: contest.AtMost(10), SetUp: growth(false, s.coldBuild(processorTime))},
		{Name: "compile/long/code", Size: "100 layers", Unit: contest.Bytes, Target: contest.AtMost(10), SetUp: growth(false, s.codeSize)},
		{Name: "compile/calls/time", Size: "100 layers", Target: contest.AtMost(2), SetUp: growth(true, s.coldBuild(processorTime))},
		{Name: "compile/calls/code", Size: "100 layers", Unit: contest.Bytes, Target: contest.AtMost(2), SetUp: growth(true, s.codeSize)},
	}
}

// A clock runs a command, and returns nanoseconds.
type clock func(*exec.Cmd) (float64, error)

// processorTime counts that of all that the command starts, too.
func processorTime(cmd *exec.Cmd) (float64, error) {
	if _, err := wallTime(cmd); err != nil {
		return 0, err
	}
	return float64(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()), nil
}

func wallTime(cmd *exec.Cmd) (float64, error) {
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w", cmd, err)
	}
	return float64(time.Since(start)), nil
}

// build times the compiler, with its cache and its output under work.
func (s *Suite) build(src source, work string, timed clock) (float64, error) {
	compiler, err := filepath.Abs(s.Compiler)
	if err != nil {
		return 0, err
	}
	cmd := s.command(compiler, "build", "--target", "amd64", "-o", filepath.Join(work, "gen"), ".")
	cmd.Dir = src.dir
	cmd.Env = append(cmd.Environ(), "AOTC_CACHE="+filepath.Join(work, "cache"), "AOTC_CACHEPROG=off", "LAYERS="+strconv.Itoa(src.depth), "CALLS="+strconv.FormatBool(src.calls))
	return timed(cmd)
}

// warm returns a folder in which src has been built. That also fills Go's cache.
func (s *Suite) warm(src source) (work string, err error) {
	work = filepath.Join(s.scratch, fmt.Sprint(filepath.Base(src.dir), src.depth, src.calls))
	_, err = s.build(src, work, wallTime)
	return work, err
}

func (s *Suite) coldBuild(timed clock) func(source) contest.Measure {
	return func(src source) contest.Measure {
		return func() (float64, error) {
			if _, err := s.warm(src); err != nil {
				return 0, err
			}
			work, err := os.MkdirTemp(s.scratch, "cold")
			if err != nil {
				return 0, err
			}
			return s.build(src, work, timed)
		}
	}
}

func (s *Suite) unchangedBuild(src source) contest.Measure {
	return func() (float64, error) {
		work, err := s.warm(src)
		if err != nil {
			return 0, err
		}
		return s.build(src, work, wallTime)
	}
}

// codeSize counts the bytes of machine code, which the assembly file spells out in rows of 64.
func (s *Suite) codeSize(src source) contest.Measure {
	return func() (float64, error) {
		work, err := s.warm(src)
		if err != nil {
			return 0, err
		}
		text, err := os.ReadFile(filepath.Join(work, "gen", "code_amd64.s"))
		rows := bytes.Count(text, []byte("\nW("))
		if err == nil && rows == 0 {
			err = fmt.Errorf("found no machine code for %s", src.dir)
		}
		return float64(64 * rows), err
	}
}
