package aotbeam

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// These tests need no runner. Those that do, or that need generated code, are in examples/cluster.

func identity(_ context.Context, _ *struct{}, x float64) (float64, error) { return x, nil }

var (
	same   = NewStep("same", identity)
	scaled = NewStepWith("scaled", func(_ context.Context, _ *struct{}, k int, x float64) (float64, error) { return float64(k) * x, nil })
)

func TestMistakesInAPipeline(t *testing.T) {
	panics(t, `two steps are named "same"`, func() { NewStep("same", identity) })
	panics(t, "has no name", func() { NewStep("", identity) })
	_, s := beam.NewPipelineWithRoot()
	numbers, words := beam.Create(s, 1.0), beam.Create(s, "one")
	panics(t, `"same" takes records of type float64, but is given a collection of string`, func() { same.Apply(s, words) })
	panics(t, `"scaled" takes parameters of type int, but is given a collection of float64`, func() { scaled.Apply(s, numbers, numbers) })
	pairs := beam.AddFixedKey(s, numbers)
	panics(t, "make the key a field", func() { same.Apply(s, pairs) })
	panics(t, "make the key a field", func() { same.Apply(s, beam.GroupByKey(s, pairs)) })

	if err := (&stepFn{Name: "other"}).Setup(); err == nil || !strings.Contains(err.Error(), `this worker has no step "other"`) {
		t.Errorf("got %v", err)
	}
}

var _ = NewStep("waits", func(ctx context.Context, _ *struct{}, patient bool) (int, error) {
	if !patient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 0)
		defer cancel()
	}
	<-ctx.Done()
	return 0, ctx.Err()
})

func TestWhoseContextEnded(t *testing.T) {
	fn := &stepFn{Name: "waits"}
	if err := fn.Setup(); err != nil {
		t.Fatal(err)
	}
	var outputs []beam.T
	emit, fail := func(x beam.U) { outputs = append(outputs, x) }, func(x beam.V) { outputs = append(outputs, x) }

	// A deadline of the function's own is the record's failure.
	if err := fn.ProcessElement(t.Context(), false, emit, fail); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := fn.ProcessElement(ctx, true, emit, fail); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled bundle gave %v", err)
	}
	equal(t, outputs, []beam.T{Failure[bool]{false, context.DeadlineExceeded.Error()}})
}

// BenchmarkStep measures what a step adds to a function that does nothing.
func BenchmarkStep(b *testing.B) {
	fn := &stepFn{Name: "same"}
	if err := fn.Setup(); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := fn.ProcessElement(b.Context(), 1.5, func(beam.U) {}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
