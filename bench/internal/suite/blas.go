package suite

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/aotc/aotc/bench/internal/contest"
)

// blasEnvironment leaves out the user's settings of OpenBLAS, which may hold it to an older kernel or a smaller cache.
func blasEnvironment(threads int) []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	return append(env, fmt.Sprint("OPENBLAS_NUM_THREADS=", threads))
}

// A blasCall is a run of a program that includes bench/c/blas.h.
type blasCall struct {
	program string
	sizes   []int
	form    string
	// kernel, if set, is used in place of the best.
	kernel string
}

func (s *Suite) blasCommand(call blasCall, sizes ...int) *exec.Cmd {
	cmd := s.cCommand(call.program, sizes...)
	cmd.Env = blasEnvironment(1)
	if call.kernel != "" {
		cmd.Env = append(cmd.Env, "OPENBLAS_CORETYPE="+call.kernel)
	}
	return cmd
}

// againstBLAS returns a match with a peer that is named for the version and the kernel that call would use.
func (s *Suite) againstBLAS(call blasCall, ours, theirs contest.Measure) (contest.Match, error) {
	if s.Alone {
		return s.against(ours)
	}
	name, err := s.blasCommand(call).Output()
	if err != nil {
		return contest.Match{}, fmt.Errorf("OpenBLAS: %w", err)
	}
	return s.against(ours, contest.Peer{Name: string(name), Measure: theirs})
}

// besideBLAS times p and a call of OpenBLAS on the same core.
func besideBLAS[T float](s *Suite, p program, call blasCall, agrees check, inputs ...[]T) (contest.Match, error) {
	return s.againstBLAS(call, brief(1, p.run), onCores(1, func() (float64, error) {
		cmd := s.blasCommand(call, call.sizes...)
		cmd.Args = append(cmd.Args, call.form)
		ns, results, err := runC(cmd, inputs...)
		if err != nil {
			return 0, err
		}
		return ns, agrees(p.result(), results)
	}))
}
