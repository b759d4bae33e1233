package posterior

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aotc/aotc/bench/posteriors"
)

// Stan runs a posterior's CmdStan program, with its default sampler.
type Stan struct {
	*Posterior
	program, dataFile, drawsFile string
}

// Stan finds the program in one folder, and will keep its files in another.
func (p *Posterior) Stan(programs, scratch string) (Stan, error) {
	s := Stan{p, filepath.Join(programs, p.Name), filepath.Join(scratch, p.Name+".json"), filepath.Join(scratch, p.Name+".csv")}
	return s, os.WriteFile(s.dataFile, p.stanData, 0o666)
}

// Sample returns a run and its processor time. Each chain is a process, which writes its draws with 6 digits and its warm-up not at all.
// So the warm-up is run again, untimed, to count its gradients.
func (s Stan) Sample(ctx context.Context, seed int) (run Run, spent time.Duration, err error) {
	const steps = "n_leapfrog__"
	columns := []string{steps}
	for _, name := range s.Names {
		columns = append(columns, strings.NewReplacer("[", ".", "]", "").Replace(name))
	}
	for chain := range posteriors.ChainCount {
		seed := seed*posteriors.ChainCount + chain
		draws, own, err := s.chain(ctx, seed, columns)
		if err != nil {
			return Run{}, 0, err
		}
		warmup, _, err := s.chain(ctx, seed, columns[:1], "save_warmup=1", "num_samples=0")
		if err != nil {
			return Run{}, 0, err
		}
		for _, row := range slices.Concat(warmup, draws) {
			run.Gradients += int64(row[0])
			run.Quantities.Data = append(run.Quantities.Data, row[1:]...)
		}
		run.Quantities.Shape = []int{chain + 1, len(draws), len(s.Names)}
		spent += own
	}
	return run, spent, nil
}

// Overhead returns the processor time of a run whose chains only start, and write as many draws.
func (s Stan) Overhead(ctx context.Context) (spent time.Duration, err error) {
	for chain := range posteriors.ChainCount {
		_, own, err := s.chain(ctx, chain+1, nil, "num_warmup=0", "algorithm=fixed_param")
		if err != nil {
			return 0, err
		}
		spent += own
	}
	return spent, nil
}

// chain runs the program once, and returns some columns of what it writes.
func (s Stan) chain(ctx context.Context, seed int, columns []string, settings ...string) ([][]float64, time.Duration, error) {
	cmd := exec.CommandContext(ctx, s.program, slices.Concat([]string{"sample"}, settings, []string{
		"data", "file=" + s.dataFile, "random", "seed=" + strconv.Itoa(seed), "output", "file=" + s.drawsFile, "refresh=0", "sig_figs=6",
	})...)
	if said, err := cmd.CombinedOutput(); err != nil {
		return nil, 0, fmt.Errorf("%s: %w\n%s", cmd, err, said)
	}
	rows, err := readColumns(s.drawsFile, columns)
	return rows, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
}

func readColumns(path string, names []string) (_ [][]float64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	reader := csv.NewReader(file)
	reader.Comment = '#'
	header, err := reader.Read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	records, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	rows := make([][]float64, len(records))
	for _, name := range names {
		column := slices.Index(header, name)
		if column < 0 {
			return nil, fmt.Errorf("%s has no column %s", path, name)
		}
		for i, record := range records {
			x, err := strconv.ParseFloat(record[column], 64)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			rows[i] = append(rows[i], x)
		}
	}
	return rows, nil
}
