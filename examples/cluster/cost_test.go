//go:build unix

package main

import (
	"context"
	"io"
	"runtime"
	"syscall"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/aotc/aotc/aotbeam"
	"github.com/aotc/aotc/examples/cluster/model/modelgen"
)

var someCurve = modelgen.Params{Height: 10, Rate: 0.5}

var parsedLossGrad = aotbeam.NewStep("parsed", func(ctx context.Context, c *modelgen.LossGradCall, s series) (share, error) {
	err := c.Run(ctx, someCurve, s.T, s.Y)
	return share{Loss: c.Loss, Grad: c.Grad, Records: 1}, err
})

// wide stands for a model with many parameters, but does no work.
var wide = aotbeam.NewStep("wide", func(_ context.Context, grad *[10_000]float32, _ series) ([]float32, error) {
	return grad[:], nil
})

func repeat(n int, emit func(series)) {
	s, _, _ := simulated(0)
	for range n {
		emit(s)
	}
}

func init() {
	register.Function2x0(repeat)
	register.Emitter1[series]()
}

// BenchmarkRecord gives the processor time of one record, with Prism's and the collector's. An op is a record.
func BenchmarkRecord(b *testing.B) {
	s, _, _ := simulated(0)
	b.Run("gradient/call", func(b *testing.B) {
		var c modelgen.LossGradCall
		loop(b, func() error { return c.Run(b.Context(), someCurve, s.T, s.Y) })
	})
	b.Run("gradient/step", func(b *testing.B) { summed(b, parsedLossGrad, "parsed", false) })
	b.Run("gradient/shuffled", func(b *testing.B) { summed(b, parsedLossGrad, "parsed", true) })
	b.Run("gradient/wide", func(b *testing.B) { summed(b, wide, "wide", false) })
	b.Run("gradient/files", func(b *testing.B) { fromFiles(b, "gradient") })
	b.Run("fits/call", func(b *testing.B) {
		var c modelgen.FitCall
		all := make([]series, b.N)
		for i := range all {
			all[i], _, _ = simulated(i)
		}
		loop(b, func() error {
			s, all = all[0], all[1:]
			return c.Run(b.Context(), seed(s.ID), s.T, s.Y)
		})
	})
	b.Run("fits/files", func(b *testing.B) { fromFiles(b, "fits") })
}

// loop runs on one thread, as a call does when other bundles keep the rest busy.
func loop(b *testing.B, record func() error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	measure(b, func() {
		for range b.N {
			if err := record(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// summed makes the records in memory, sends them through the step of that name, and sums the results.
func summed(b *testing.B, step *aotbeam.Step, name string, shuffle bool) {
	measure(b, func() {
		result, err := runOnPrism(b, func(s beam.Scope) {
			records := beam.ParDo(s, repeat, beam.Create(s, b.N))
			if shuffle {
				records = beam.Reshuffle(s, records)
			}
			results, _ := step.Apply(s, records)
			aotbeam.Sum(s, results)
		})
		check(b, err)
		if done := counter(result, name, "results"); done != int64(b.N) {
			b.Fatalf("%d of %d records were done", done, b.N)
		}
	})
}

func fromFiles(b *testing.B, job string) {
	o := options{runner: "prism", job: job, out: b.TempDir(), records: b.N, branches: 4, curve: someCurve}
	o.shards = must(simulate(b.TempDir(), b.N))
	measure(b, func() { check(b, run(b.Context(), io.Discard, o, nil)) })
}

func measure(b *testing.B, work func()) {
	used := func() int64 {
		var usage syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	b.ReportAllocs()
	b.ResetTimer()
	start := used()
	work()
	b.ReportMetric(float64(used()-start)/float64(b.N), "cpu-ns/op")
}
