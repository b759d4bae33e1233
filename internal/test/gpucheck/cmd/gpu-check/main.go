// Command gpu-check tries aotc's GPU back end on a real card. It uses the files that make gpu-check puts beside it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/test/gpucheck"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

func main() {
	self, err := os.Executable()
	if err == nil {
		err = run(context.Background(), self, filepath.Dir(self), os.Args[1:], os.Stdout)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "gpu-check:", err)
		os.Exit(1)
	}
}

// No launch here should take a tenth of a second on a card. Compiling, by ptxas, the driver or JAX, can take many seconds.
const launchPatience, otherPatience = 20 * time.Second, 90 * time.Second

// run takes the path of this program, and the folder that has its files.
func run(ctx context.Context, self, folder string, args []string, out io.Writer) (err error) {
	check := &gpucheck.Check{Out: out, Worker: slices.Concat([]string{self, "-worker"}, args)}
	flags := flag.NewFlagSet("gpu-check", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.BoolVar(&check.Tiny, "sim", false, "run everything at tiny sizes on the PTX executor, with no GPU")
	card := flags.Int("card", 0, "the `number` of the card")
	python := flags.String("python", "python3", "a Python `program`, 3.12 or later, that has JAX")
	flags.IntVar(&check.Random, "random", 40, "the `number` of random programs")
	flags.IntVar(&check.Workers, "workers", min(8, max(2, runtime.NumCPU()/2)), "the `number` of programs that are checked at once")
	flags.DurationVar(&check.Limit, "limit", 8*time.Minute, "the `time` within which it ends")
	flags.StringVar(&check.Report, "report", filepath.Join(cmp.Or(os.Getenv("OUT"), folder), "report.txt"), "the `file` to write")
	flags.Func("only", "a regular `expression` for the names of the checks to do", func(text string) (err error) {
		check.Only, err = regexp.Compile(text)
		return err
	})
	flags.Func("sizes", "a `list` such as 1000,64, in place of the sizes of the programs that -only names", func(text string) (err error) {
		check.Sizes, err = parseSizes(text)
		return err
	})
	worker := flags.Bool("worker", false, "do the jobs of another gpu-check")
	switch err := flags.Parse(args); {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case check.Workers < 1 || check.Limit <= 0:
		return errors.New("-workers and -limit must be positive")
	}
	if check.Pack, err = gpucheck.ReadPack(filepath.Join(folder, gpucheck.PackFile)); err != nil {
		return err
	}
	if *worker {
		w := gpucheck.Worker{Settings: check.Settings, Open: opener(check.Tiny, *card), Peer: []string{*python, "-B", filepath.Join(folder, "peer.py")}}
		if w.Assembler, err = assembler(folder); err == nil {
			w.Serve(ctx, os.Stdin, out)
		}
		return err
	}
	if !check.Tiny {
		check.Patience.Launch, check.Patience.Other = launchPatience, otherPatience
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // what has been found is still reported
	defer stop()
	if err = check.Run(ctx); errors.Is(err, gpucheck.ErrNoCard) {
		err = fmt.Errorf("%w\n\t-sim runs the checks on the PTX executor instead", err)
	}
	return err
}

func parseSizes(text string) (sizes []int, err error) {
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(word)
		if err != nil || n < 0 {
			return nil, fmt.Errorf("%q is not a size", word)
		}
		sizes = append(sizes, n)
	}
	return sizes, nil
}

func opener(simulated bool, card int) func() (driver.Driver, error) {
	return func() (driver.Driver, error) {
		if simulated {
			executor := cudasim.New()
			executor.Memory = 80 << 30 // a replay may be at real sizes
			return executor, nil
		}
		device, err := cuda.Open(cuda.Options{Card: card})
		if err != nil {
			return nil, err
		}
		return device.Driver(), nil
	}
}

// assembler returns the ptxas in a folder, or else the machine's, or else nil.
func assembler(folder string) (*ptxas.Tool, error) {
	if path, err := exec.LookPath(filepath.Join(folder, "ptxas")); err == nil {
		return &ptxas.Tool{Path: path}, nil
	}
	tool, err := ptxas.Find()
	if _, absent := errors.AsType[*ptxas.NotFoundError](err); absent {
		return nil, nil
	}
	return tool, err
}
