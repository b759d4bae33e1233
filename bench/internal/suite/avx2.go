package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/cpu"

	"github.com/aotc/aotc/bench/internal/contest"
)

const (
	// withoutAVX512 is a setting of GODEBUG, which a process reads only when it starts.
	withoutAVX512 = "cpu.avx512f=off"
	avx2Kernel    = "Haswell"
)

// avx2Rows are the square products with AVX2 alone on both sides.
func (s *Suite) avx2Rows() []contest.Row {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	rows := s.productRows("dot/avx2", avx2Kernel, squareProducts())
	if cpu.X86.HasAVX512F {
		for i, row := range rows {
			rows[i].SetUp = func() (contest.Match, error) { return s.inChild(row.Name) }
		}
	}
	return rows
}

// inChild has another process run each round of a row, and so measure and check both sides.
func (s *Suite) inChild(name string) (contest.Match, error) {
	var round contest.Result
	ours := func() (_ float64, err error) {
		round, err = s.runWithoutAVX512(name)
		return round.Ours, err
	}
	return s.againstBLAS(blasCall{program: "gemm", kernel: avx2Kernel}, ours, func() (float64, error) { return round.Peers[0].Value, nil })
}

func (s *Suite) runWithoutAVX512(name string) (r contest.Result, err error) {
	if os.Getenv("GODEBUG") == withoutAVX512 {
		return r, errors.New("GODEBUG did not turn AVX-512 off")
	}
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	file := filepath.Join(s.scratch, "child.json")
	cmd := s.command(self, "-only", "^"+regexp.QuoteMeta(name)+"$", "-rounds", "1", fmt.Sprint("-alone=", s.Alone), "-save", file)
	cmd.Env = append(cmd.Environ(), "GODEBUG="+withoutAVX512)
	if err := cmd.Run(); err != nil {
		return r, fmt.Errorf("%s: %w", cmd, err)
	}
	results, err := contest.Load(file)
	if err != nil {
		return r, err
	}
	return results[0], nil
}
