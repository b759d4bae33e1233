package native_test

import (
	"errors"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/runtime/native"
)

// twoKindsOfScratch takes one kind for n and another for the steps. Its result grows with n.
func twoKindsOfScratch(n aot.Dim, steps, x aot.Array) (slope, ramp aot.Array) {
	slope = aot.Grad(x, func(x aot.Array) aot.Array {
		return aot.For(steps, x, func(_, x aot.Array) aot.Array { return x.Sin() })
	})
	return slope, x.Graph().Full(aot.F64, x, n).CumSum(0).CumSum(0)
}

// limited returns calls of one Call, whose limit has room for a large n or for many steps, but not for both.
func limited(t *testing.T, host func() error) func(n, steps int) error {
	p := testkit.Trace(t, "n steps:i64 x:f64", func(n aot.Dim, steps, x aot.Array) (slope, ramp aot.Array) {
		if host != nil {
			aot.Callback("Note", x, aot.None{})
		}
		return twoKindsOfScratch(n, steps, x)
	})
	call := p.Fresh(0)
	call.Program.MemoryLimit = scratchLimit
	return func(n, steps int) error {
		results, err := call.Run(t.Context(), func(int, []testkit.Value, []testkit.Value) error { return host() },
			testkit.Arrays(p.Export, []any{n, steps, 0}))
		if err == nil {
			testkit.Expect(t, results, 1, make([]float64, n))
		}
		return err
	}
}

const largeN, manySteps, scratchLimit = 30_000, 100_000, 1 << 20

func TestMemoryKeptFromEarlierCallsDoesNotFailALaterOne(t *testing.T) {
	run := limited(t, nil)
	for range 2 {
		if err := errors.Join(run(largeN, 1), run(1, manySteps)); err != nil {
			t.Fatal(err)
		}
	}
	if err := run(largeN, manySteps); !errors.Is(err, native.ErrMemoryLimit) {
		t.Errorf("a call beyond the limit gave %v", err)
	}
	if err := run(1, manySteps); err != nil {
		t.Error(err)
	}
}

func TestACallThatHasCalledBackIsNotStartedAgain(t *testing.T) {
	notes := 0
	run := limited(t, func() error { notes++; return nil })
	if err := run(largeN, 1); err != nil {
		t.Fatal(err)
	}
	if err := run(1, manySteps); !errors.Is(err, native.ErrMemoryLimit) || notes != 2 {
		t.Errorf("two calls made %d callbacks, and gave %v", notes, err)
	}
	if err := run(1, manySteps); err != nil {
		t.Errorf("the memory was not given up: %v", err)
	}
}
