package gpucheck

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

func (c *Check) programs(ctx context.Context) {
	for _, s := range samples(c.Random) {
		sizes := []int{0, 1, 31, 33, 257}
		if c.Tiny {
			sizes = []int{0, 1, 33}
		} else if s.wide {
			sizes = append(sizes, 300_001) // more elements than a launch has threads
		}
		c.record(fmt.Sprintf("%s at sizes %v, against the interpreter", s.name, sizes), c.compareSample(ctx, s, sizes))
		if ctx.Err() != nil {
			return
		}
	}
}

func (c *Check) load(e *export.Export) (*runner.CUDA, error) {
	module, err := compile.PTX(e)
	if err != nil {
		return nil, err
	}
	return runner.LoadCUDA(e, module, c.Device)
}

func (c *Check) compareSample(ctx context.Context, s sample, sizes []int) (err error) {
	e, err := s.trace()
	if err != nil {
		return err
	}
	expanded, err := passes.CPU.Run(e.Func, passes.Expanded)
	if err != nil {
		return err
	}
	loaded, err := c.load(e)
	if err != nil {
		return err
	}
	defer closing(loaded, &err)
	for _, n := range sizes {
		args := s.args(n)
		want, wantErr := runner.Interpret(ctx, &interp.Machine{Host: s.host}, e, expanded, args)
		got, err := loaded.Run(ctx, s.host, args)
		if (err == nil) != (wantErr == nil) || err != nil && !strings.HasPrefix(err.Error(), wantErr.Error()) {
			return fmt.Errorf("size %d: the error is %q, but the interpreter's is %q", n, fmt.Sprint(err), fmt.Sprint(wantErr))
		}
		if err := compare(got, want); err != nil {
			return fmt.Errorf("size %d: %w", n, err)
		}
	}
	return nil
}

// compare allows for sums that are taken in another order, and for the cancellation in a gradient that should be 0.
func compare(got, want []interp.Array) error { return compareGradients(got, want, 0) }

// compareGradients is compare that allows the given error in the results after the first.
func compareGradients(got, want []interp.Array, allowed float64) error {
	for i := range want {
		scale := 1.0
		for _, x := range testkit.Floats(want[i]) {
			if math.Abs(x) < math.Inf(1) {
				scale = max(scale, math.Abs(x))
			}
		}
		tolerance := 1e-8
		if want[i].DType == ir.F32 {
			tolerance = 2e-4
		}
		if i > 0 {
			tolerance = max(tolerance, allowed)
		}
		if err := testkit.CompareWithin(got[i], want[i], tolerance*scale); err != nil {
			return fmt.Errorf("result %d: %w", i, err)
		}
	}
	return nil
}
