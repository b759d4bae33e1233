// Package gpucheck tries the GPU back end on a real card. It compares every form of instruction
// with the executor and whole programs with the interpreter, and then times programs beside JAX.
// It compiles as it goes, and needs neither Go nor LLVM.
package gpucheck

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

// Check is one run.
type Check struct {
	Device *cuda.Device
	Out    io.Writer
	// Assembler, if set, makes cubins of the timed programs. The driver compiles all other PTX.
	Assembler *ptxas.Tool
	// Peer is the command that runs peer.py.
	Peer []string
	// Random is the number of random programs.
	Random int
	// Tiny shrinks the arrays until the executor can stand in for the card.
	Tiny bool

	passed, failed int
}

// Run does every check, even after one fails, and returns an error if any did.
func (c *Check) Run(ctx context.Context) error {
	c.say("device: %s", c.Device)
	c.passed, c.failed = 0, 0
	for _, part := range []func(context.Context){c.forms, c.programs, c.timings, c.cancellation} {
		part(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if c.failed > 0 {
		return fmt.Errorf("%d of %d checks failed", c.failed, c.passed+c.failed)
	}
	c.say("all %d checks passed", c.passed)
	return nil
}

func (c *Check) say(format string, args ...any) { _, _ = fmt.Fprintf(c.Out, format+"\n", args...) }

func (c *Check) record(name string, err error) {
	if err != nil {
		c.failed++
		c.say("FAIL  %s: %v", name, err)
	} else {
		c.passed++
		c.say("ok    %s", name)
	}
}

// closing is deferred, and adds the error of a Close to a function's own.
func closing(c io.Closer, err *error) { *err = errors.Join(*err, c.Close()) }
