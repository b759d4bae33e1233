package kept_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/testdata/format4/kept/keptcudagen"
)

func load(t *testing.T, d driver.Driver) *cuda.Module {
	t.Helper()
	device := cuda.OpenDriver(d, cuda.Options{})
	t.Cleanup(func() {
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	})
	module, err := keptcudagen.Load(device)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func TestASplitSum(t *testing.T) {
	for _, multiprocessors := range []int{1, 132} {
		d := cudasim.New()
		d.Multiprocessors = multiprocessors
		module, x := load(t, d), slices.Repeat([]float64{0.5}, 40_000)
		var c keptcudagen.TotalCall
		if err := c.Run(t.Context(), module, x, 7); err != nil || c.Total != 20_000.5 {
			t.Errorf("got %v, %v", c.Total, err)
		}
		if err := c.Run(t.Context(), module, x, 40_000); err == nil || !strings.Contains(err.Error(), "out of range") {
			t.Errorf("got the error %v", err)
		}
	}
}

func TestATapeThatGrowsInAWarmCall(t *testing.T) {
	module := load(t, cudasim.New())
	var c keptcudagen.HalveCall
	for _, steps := range []int{1, 2, 300} {
		x := math.Ldexp(0.75, steps)
		if err := c.Run(t.Context(), module, []float64{x}); err != nil || c.Slopes[0] != 0.75/x {
			t.Errorf("%d steps: got %v, %v", steps, c.Slopes, err)
		}
	}
}

func TestALoopOnTheHost(t *testing.T) {
	var c keptcudagen.ShrinkCall
	if err := c.Run(t.Context(), load(t, cudasim.New()), slices.Repeat([]float64{1.0 / 512}, 2048)); err != nil || c.Small[2047] != 1.0/4096 {
		t.Errorf("got %v, %v", c.Small, err)
	}
}

func TestCancellingAnEndlessKernel(t *testing.T) {
	for name, d := range map[string]driver.Driver{"with a mailbox": cudasim.New(), "without": struct{ driver.Driver }{cudasim.New()}} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		var c keptcudagen.HalveCall
		if err := c.Run(ctx, load(t, d), []float64{math.Inf(1)}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got the error %v", name, err)
		}
		cancel()
	}
}
