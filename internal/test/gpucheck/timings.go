package gpucheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/runtime/cuda"
)

// warmUps are not timed. The first finds out how much memory a call needs.
const warmUps = 2

// A timing is the median of some calls, and their results.
type timing struct {
	median  time.Duration
	how     string // the sort of code, or of device
	results []interp.Array
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (c *Check) runs() int {
	if c.Tiny {
		return 1
	}
	return 21
}

func (c *Check) timings(ctx context.Context) {
	c.say("      times are medians of %d calls, each waited for, with the arrays on the device", c.runs())
	if c.Tiny {
		c.say("      the sizes are tiny, so the times say nothing of speed")
	}
	withPeer := true
	if err := c.findPeer(ctx); err != nil {
		withPeer = false
		c.say("      JAX is absent, so nothing is timed beside it and the timed results are not compared: %v", err)
	}
	for _, w := range gpuwork.Loops() {
		if c.Tiny {
			w.Real = w.Tiny
		}
		name := fmt.Sprintf("%s at sizes %v", w.Name, w.Real)
		if withPeer {
			name += ", against JAX"
		}
		c.record(name, c.race(ctx, w, withPeer))
		if ctx.Err() != nil {
			return
		}
	}
}

// race prints the times of one program, and checks that they are times for the same results.
func (c *Check) race(ctx context.Context, w gpuwork.Work, withPeer bool) error {
	e, err := w.Trace()
	if err != nil {
		return err
	}
	args := gpufit.Values(e, w.Args(w.Real...))
	ours, err := c.timeOurs(ctx, w, args)
	if err != nil {
		return err
	}
	c.say("time  %s: aotc %v (%s)", w.Name, ours.median, ours.how)
	if !withPeer {
		return nil
	}
	theirs, err := c.timePeer(ctx, w.Name, args, ours.results)
	if err != nil {
		return err
	}
	c.say("time  %s: JAX %v (%s), which is %.2f times aotc's", w.Name, theirs.median, theirs.how, theirs.median.Seconds()/ours.median.Seconds())
	return compareGradients(ours.results, theirs.results, w.TwinError)
}

func (c *Check) timeOurs(ctx context.Context, w gpuwork.Work, args []interp.Array) (_ timing, err error) {
	e, err := w.Trace()
	if err != nil {
		return timing{}, err
	}
	code, err := compile.PTX(e)
	if err != nil {
		return timing{}, err
	}
	program := &cuda.Program{Interface: codegen.DescribeWithData(e), Plan: code.Plan, PTX: code.Text}
	if c.Assembler != nil {
		if program.Cubins, err = compile.Cubins(ctx, c.Assembler, code); err != nil {
			return timing{}, err
		}
	}
	module, err := cuda.Load(c.Device, program)
	if err != nil {
		return timing{}, err
	}
	defer closing(module, &err)
	switch t := args[0].DType; {
	case slices.ContainsFunc(args, func(a interp.Array) bool { return a.DType != t || !t.IsFloat() }):
		return timing{}, errors.New("the arguments are not all floats of one type")
	case t == ir.F32:
		return timeResident(ctx, c, &resident[float32]{program: program, module: module}, args)
	}
	return timeResident(ctx, c, &resident[float64]{program: program, module: module}, args)
}

func timeResident[T float](ctx context.Context, c *Check, r *resident[T], args []interp.Array) (_ timing, err error) {
	defer closing(r, &err)
	if err := r.upload(c.Device, args); err != nil {
		return timing{}, err
	}
	times := make([]time.Duration, warmUps+c.runs())
	for i := range times {
		start := time.Now()
		if err := r.run(ctx); err != nil {
			return timing{}, err
		}
		times[i] = time.Since(start)
	}
	results, err := r.download(args[0].DType)
	return timing{median(times[warmUps:]), r.module.Code(), results}, err
}
