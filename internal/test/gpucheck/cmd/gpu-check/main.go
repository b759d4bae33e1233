// Command gpu-check tries aotc's GPU back end on a real card. It uses the peer.py and the
// ptxas that make gpu-check puts beside it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/test/gpucheck"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout, cuda.Open); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "gpu-check:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer, open func(cuda.Options) (*cuda.Device, error)) error {
	check := &gpucheck.Check{Out: out}
	flags := flag.NewFlagSet("gpu-check", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.BoolVar(&check.Tiny, "sim", false, "run everything at tiny sizes on the PTX executor, with no GPU")
	card := flags.Int("card", 0, "the `number` of the card")
	python := flags.String("python", "python3", "a Python `program`, 3.12 or later, that has JAX")
	flags.IntVar(&check.Random, "random", 40, "the `number` of random programs")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	folder := filepath.Dir(self)
	check.Peer = []string{*python, filepath.Join(folder, "peer.py")}
	if check.Assembler, err = assembler(folder); err != nil {
		return err
	}
	if check.Tiny {
		check.Device, _ = cudasim.Open()
	} else if check.Device, err = open(cuda.Options{Card: *card}); err != nil {
		return fmt.Errorf("nothing was checked, because there is no GPU to use: %w\n\t-sim runs the checks on the PTX executor instead", err)
	}
	return errors.Join(check.Run(ctx), check.Device.Close())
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
