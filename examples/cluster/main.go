// Cluster runs two jobs on Apache Beam, over series of measurements in sharded files. The job "fits" fits an
// exponential decay to each series, with standard errors from a bootstrap. The job "gradient" sums the loss of
// one curve over them all, and its gradient.
//
//	make example NAME=cluster
//	cd examples/cluster && go run . -shards 'data/*.jsonl' -out results
//
// Each line of a shard is a record, as in {"id": "a", "t": [0, 1, 2], "y": [9.8, 6.1, 3.6]}. Without -shards,
// the data is simulated. Results are written as lines of JSON, and so is each record that failed, with its
// file, line and error. A file that ends in .draft is what a failed try left, and can be deleted.
//
// It runs on Prism, in this process and on loopback. docs/cluster.md has the flags for other runners.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"

	"github.com/aotc/aotc/examples/cluster/model/modelgen"
)

type options struct {
	runner, job, shards, out string
	records, branches        int
	curve                    modelgen.Params
}

func main() {
	var o options
	flag.StringVar(&o.runner, "runner", "prism", "prism, flink, spark, or another that runners.go imports")
	flag.StringVar(&o.job, "job", "both", "fits, gradient or both")
	flag.StringVar(&o.shards, "shards", "", "a `pattern` that matches the files to read (default: simulated ones)")
	flag.StringVar(&o.out, "out", "", "the `folder` to write to (default: a new temporary one)")
	flag.IntVar(&o.records, "records", 10_000, "how many series to simulate")
	flag.IntVar(&o.branches, "branches", 4, "how many bundles Prism runs at once; 1 will do for other runners")
	flag.Float64Var(&o.curve.Height, "height", 10, "of the curve whose gradient is found")
	flag.Float64Var(&o.curve.Rate, "rate", 0.5, "of the curve whose gradient is found")
	verbose := flag.Bool("verbose", false, "show Beam's log")
	flag.Parse()

	beam.Init() // on a worker, this does not return
	if !*verbose && o.runner == "prism" {
		quiet()
	}
	if err := run(context.Background(), os.Stdout, o, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// quiet drops Beam's log. If a job fails, beam.Run returns the cause.
func quiet() { slog.SetDefault(slog.New(slog.DiscardHandler)) }

func (o options) check(args []string) error {
	switch {
	case len(args) > 0:
		return fmt.Errorf("%s is not a flag\n\tgive files as -shards 'data/*.jsonl', with the quotes", args[0])
	case o.job != "fits" && o.job != "gradient" && o.job != "both":
		return fmt.Errorf("-job is %q, but must be fits, gradient or both", o.job)
	case strings.Contains(o.shards, "**") && !strings.Contains(o.shards, "://"):
		return errors.New("-shards has **, which would match one level of local folders and miss the rest\n\tuse a * for each level")
	case o.records < 1 || o.branches < 1:
		return errors.New("-records and -branches must be at least 1")
	case !finite(o.curve.Height) || !finite(o.curve.Rate):
		return errors.New("-height and -rate must be finite")
	case *jobopts.Async:
		return errors.New("-async cannot be used, since this program reports each job's results")
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// A job is a pipeline, and what to say of its results.
type job struct {
	name   string
	add    func(s beam.Scope, branches []beam.PCollection)
	report func(context.Context, *strings.Builder, output) error
}

func run(ctx context.Context, w io.Writer, o options, args []string) (err error) {
	if err := o.check(args); err != nil {
		return err
	}
	var jobs []job
	if o.job != "gradient" {
		jobs = append(jobs, job{"fits", func(s beam.Scope, branches []beam.PCollection) { addFits(s, branches, o.out) }, reportFits})
	}
	if o.job != "fits" {
		jobs = append(jobs, job{"gradient", func(s beam.Scope, branches []beam.PCollection) { addGradient(s, branches, o.curve, o.out) }, reportGradient})
	}
	if o.out, err = chooseFolder(ctx, o.out, jobs); err != nil {
		return err
	}
	shards, err := findShards(ctx, w, o)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		p, s := beam.NewPipelineWithRoot()
		j.add(s, read(s, shards, o.branches))
		result, err := beam.Run(ctx, o.runner, p)
		if err != nil {
			return fmt.Errorf("%s: the job failed: %s", j.name, cause(err))
		}
		var text strings.Builder
		err = report(ctx, &text, j, o.out, result)
		_, _ = io.WriteString(w, text.String()) // the failures may say why there is no result
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
	}
	return nil
}

// cause leaves out the listing of the stage that a worker puts before its error.
func cause(err error) string {
	causes := strings.Split(err.Error(), "\tcaused by:\n")
	return causes[len(causes)-1]
}

// chooseFolder refuses one that has an earlier run's files, since they would be mixed up with this one's.
func chooseFolder(ctx context.Context, folder string, jobs []job) (string, error) {
	if folder == "" {
		return os.MkdirTemp("", "cluster-")
	}
	// The results are found by a pattern that starts with the folder.
	if strings.ContainsAny(filepath.ToSlash(folder), `*?[\`) {
		return "", fmt.Errorf(`-out is %s, but no folder's name may have any of * ? [ \ in it`, folder)
	}
	folder = strings.TrimSuffix(folder, "/")
	for _, j := range jobs {
		for _, o := range []output{resultsOf(folder, j.name), failuresOf(folder, j.name)} {
			if files, err := list(ctx, o.pattern()); err != nil {
				return "", err
			} else if len(files) > 0 {
				return "", fmt.Errorf("%s is from an earlier run\n\tdelete that run's files, or choose another folder with -out", files[0])
			}
		}
	}
	return folder, nil
}

func findShards(ctx context.Context, w io.Writer, o options) (shards []string, err error) {
	if o.shards == "" {
		if o.shards, err = simulate(o.out, o.records); err != nil {
			return nil, err
		}
		_, _ = fmt.Fprintf(w, "Simulated %d series in %s\n", o.records, o.shards)
	}
	if shards, err = list(ctx, o.shards); err == nil && len(shards) == 0 {
		return nil, fmt.Errorf("no file matches %s", o.shards)
	}
	return shards, err
}
