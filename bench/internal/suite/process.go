package suite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/aotc/aotc/bench/gradbench/protocol"
	"github.com/aotc/aotc/bench/internal/contest"
)

func (s *Suite) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, name, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// client returns the tool that cmd runs. It is started once, and lives until the suite is closed.
func (s *Suite) client(cmd *exec.Cmd) (*protocol.Client, error) {
	key := fmt.Sprint(cmd, cmd.Env)
	if c, ok := s.clients[key]; ok {
		return c, nil
	}
	c, err := protocol.Launch(cmd)
	if err == nil {
		s.clients[key] = c
	}
	return c, err
}

// medianRun returns nanoseconds. A median leaves out the first runs, which touch new memory.
func medianRun(timings []protocol.Timing) (float64, error) {
	var ns []float64
	for _, t := range timings {
		if t.Name == protocol.Evaluate {
			ns = append(ns, float64(t.Duration))
		}
	}
	if len(ns) == 0 {
		return 0, errors.New("no run was timed")
	}
	return contest.Median(ns), nil
}

// cCommand runs a program of bench/c, which the Makefile builds.
func (s *Suite) cCommand(name string, sizes ...int) *exec.Cmd {
	var args []string
	for _, size := range sizes {
		args = append(args, strconv.Itoa(size))
	}
	return s.command(filepath.Join("bin", "c", name), args...)
}

// runC follows the convention in bench/c/peer.h.
func runC[T float](cmd *exec.Cmd, inputs ...[]T) (ns float64, results []float64, err error) {
	var in bytes.Buffer
	for _, input := range inputs {
		if err := binary.Write(&in, binary.NativeEndian, input); err != nil {
			return 0, nil, err
		}
	}
	cmd.Stdin = &in
	out, err := cmd.Output()
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", cmd, err)
	}
	numbers := make([]float64, max(len(out)/8, 1))
	if _, err := binary.Decode(out, binary.NativeEndian, numbers); err != nil {
		return 0, nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return numbers[0], numbers[1:], nil
}
