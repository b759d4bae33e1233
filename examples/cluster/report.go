package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/aotc/aotc/aotbeam"
)

// shown is how many fits and failures are printed.
const shown = 3

// report says what became of a job's records.
func report(ctx context.Context, w *strings.Builder, j job, folder string, result beam.PipelineResult) error {
	done, failed := counter(result, j.name, "results"), counter(result, j.name, "failures")
	fmt.Fprintf(w, "\n%s: %d records done, and %d failed\n", j.name, done, failed)
	failures, err := head[aotbeam.Failure[line]](ctx, failuresOf(folder, j.name))
	if err != nil {
		return err
	}
	for _, f := range failures {
		fmt.Fprintf(w, "  %s:%d: %s\n", f.Record.File, f.Record.Line, f.Error)
	}
	if len(failures) > 0 {
		fmt.Fprintf(w, "  All failures are in %s\n", failuresOf(folder, j.name).pattern())
	}
	if err := j.report(ctx, w, resultsOf(folder, j.name)); err != nil {
		return err
	}
	fmt.Fprintf(w, "  All results are in %s\n", resultsOf(folder, j.name).pattern())
	return nil
}

// counter adds up one of a step's counters, over all the places where it is applied.
func counter(result beam.PipelineResult, step, name string) (n int64) {
	for _, c := range result.Metrics().AllMetrics().Counters() {
		if c.Namespace() == "aotbeam."+step && c.Name() == name {
			n += c.Result()
		}
	}
	return n
}

var errNoResults = errors.New("no record gave a result")

func reportFits(ctx context.Context, w *strings.Builder, results output) error {
	estimates, err := head[estimate](ctx, results)
	if err != nil {
		return err
	}
	if len(estimates) == 0 {
		return errNoResults
	}
	for _, e := range estimates {
		fmt.Fprintf(w, "  %s: height %#.4g ± %#.2g, rate %#.4g ± %#.2g\n", e.ID, e.Best.Height, e.StdErr.Height, e.Best.Rate, e.StdErr.Rate)
	}
	return nil
}

func reportGradient(ctx context.Context, w *strings.Builder, results output) error {
	sums, err := head[share](ctx, results)
	if err != nil {
		return err
	}
	if len(sums) == 0 || sums[0].Records == 0 {
		return errNoResults
	}
	sum := sums[0]
	fmt.Fprintf(w, "  loss %.10g, gradient %+.10v, over %d records, with %d left out\n", sum.Loss, sum.Grad, sum.Records, sum.LeftOut)
	return nil
}

// head reads the first few elements of an output.
func head[T any](ctx context.Context, o output) (elements []T, _ error) {
	files, err := list(ctx, o.pattern())
	if err != nil {
		return nil, err
	}
	var lines []line
	for i := 0; i < len(files) && len(lines) < shown; i++ {
		err := scan(ctx, files[i], func(l line) bool {
			lines = append(lines, l)
			return len(lines) < shown
		})
		if err != nil {
			return nil, err
		}
	}
	elements = make([]T, len(lines))
	for i, l := range lines {
		if err := json.Unmarshal([]byte(l.Text), &elements[i]); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", l.File, l.Line, err)
		}
	}
	return elements, nil
}
