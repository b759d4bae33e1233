package gpucheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/runtime/cuda"
)

// cancelLoop cancels a loop that has no end, while the freeing of an array keeps the driver waiting for it.
func (w *Worker) cancelLoop(ctx context.Context, device *cuda.Device) (done outcome, err error) {
	w.stage("compiling")
	loaded, err := loadCounter(device)
	if err != nil {
		return done, err
	}
	vector := func(xs ...float64) []interp.Array { return []interp.Array{testkit.Array(ir.F64, xs)} }
	count := func(stage string) error {
		w.stage(stage)
		got, err := loaded.Run(ctx, nil, vector(1, 2.5))
		if err != nil {
			return err
		}
		return sameBits(got, vector(1, 3))
	}
	if err := count("making a first call"); err != nil {
		return done, err
	}
	array, err := cuda.Upload(device, []float64{1})
	if err != nil {
		return done, err
	}

	w.stage("cancelling a loop that has no end")
	const limit = 200 * time.Millisecond
	start, freed := time.Now(), make(chan error, 1)
	time.AfterFunc(limit/2, func() { freed <- array.Close() })
	brief, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if _, err := loaded.Run(brief, nil, vector(1, math.Inf(1))); !errors.Is(err, context.DeadlineExceeded) {
		return done, errors.Join(errors.New("the call did not end with its deadline"), err)
	}
	done.Detail = fmt.Sprintf("a call ended %v after its deadline", (time.Since(start) - limit).Round(time.Microsecond))
	return done, errors.Join(<-freed, count("making a call after that"))
}

// loadCounter loads a program that counts up to each of some limits.
func loadCounter(device *cuda.Device) (*runner.CUDA, error) {
	e, err := testkit.TryTrace("limits:f64[n]", func(limits aot.Array) aot.Array {
		return aot.Vmap(limits, func(limit aot.Array) aot.Array {
			return aot.While(limit.ZerosLike(), func(x aot.Array) aot.Array { return x.Lt(limit) }, func(x aot.Array) aot.Array { return x.Add(1) })
		})
	})
	if err != nil {
		return nil, err
	}
	module, err := compile.PTX(e)
	if err != nil {
		return nil, err
	}
	return runner.LoadCUDA(e, module, device)
}
