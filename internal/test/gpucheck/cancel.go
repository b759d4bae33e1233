package gpucheck

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

// cancellation comes last, because a kernel that misses it never ends.
func (c *Check) cancellation(ctx context.Context) {
	c.say("      cancelling a loop that has no end; if nothing follows, that has failed")
	c.record("cancellation, and a call after it", c.cancelLoop(ctx))
}

func (c *Check) cancelLoop(ctx context.Context) (err error) {
	e, err := testkit.TryTrace("limits:f64[n]", func(limits aot.Array) aot.Array {
		return aot.Vmap(limits, func(limit aot.Array) aot.Array {
			return aot.While(limit.ZerosLike(), func(x aot.Array) aot.Array { return x.Lt(limit) }, func(x aot.Array) aot.Array { return x.Add(1) })
		})
	})
	if err != nil {
		return err
	}
	loaded, err := c.load(e)
	if err != nil {
		return err
	}
	defer closing(loaded, &err)
	vector := func(xs ...float64) []interp.Array { return []interp.Array{testkit.Array(ir.F64, xs)} }
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if _, err := loaded.Run(brief, nil, vector(1, math.Inf(1))); !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(errors.New("the call did not end with its deadline"), err)
	}
	got, err := loaded.Run(ctx, nil, vector(1, 2.5))
	if err != nil {
		return err
	}
	return compare(got, vector(1, 3))
}
