// Command bench runs aotc and its peers in turn, checks that their results agree, and
// prints how they compare as a Markdown table. Run it in the repository's root, after
// make bin/bench peers.
//
//	bench [flags] [TOOL ...]
//	bench -summary [-only REGEXP] [-chart FILE] RUN ...
//
// The second form runs nothing. It prints one table from files that -save wrote.
//
// Each TOOL is a shell command that speaks GradBench's protocol. The exit status is 1
// if something fails or disagrees, but not if a target is missed.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/internal/suite"
)

type options struct {
	suite.Config
	only                 *regexp.Regexp
	rounds               int
	list, summary        bool
	chart, profile, save string
}

func main() {
	log.SetFlags(0)
	o := options{only: regexp.MustCompile("")}
	flag.TextVar(o.only, "only", regexp.MustCompile(""), "run the rows whose names match this `regexp`")
	flag.BoolVar(&o.list, "list", false, "print the rows' names, and run nothing")
	flag.IntVar(&o.rounds, "rounds", 5, "how often to measure each row")
	flag.BoolVar(&o.Alone, "alone", false, "time aotc without other programs")
	flag.BoolVar(&o.Det, "det", false, "include GradBench's det, which is slow")
	flag.StringVar(&o.chart, "chart", "", "write an SVG chart of the ratios to this `file`")
	flag.StringVar(&o.save, "save", "", "write the results to this `file`, for -summary")
	flag.BoolVar(&o.summary, "summary", false, "print the median and range of the saved runs that the arguments name")
	flag.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flag.StringVar(&o.Python, "python", ".tools/python/bin/python", "the `path` of a Python that has JAX")
	flag.StringVar(&o.Compiler, "aotc", "bin/aotc", "the `path` of the compiler to time")
	flag.StringVar(&o.Release, "release", ".tools/release", "the `folder` of the release whose builds are the peer")
	flag.StringVar(&o.Outside, "outside", "../shared", "the `folder` of outside data")
	flag.Parse()
	var err error
	if o.summary {
		err = summarize(o, flag.Args())
	} else {
		o.Tools = flag.Args()
		err = run(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(o options) (err error) {
	if o.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s, err := suite.New(ctx, o.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	rows := slices.DeleteFunc(s.Rows(), func(row contest.Row) bool { return !o.only.MatchString(row.Name) })
	if len(rows) == 0 {
		return fmt.Errorf("no row matches %s; -list names them all", o.only)
	}
	if o.list {
		for _, row := range rows {
			fmt.Println(row.Name)
		}
		return nil
	}
	if o.profile != "" {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			return err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, os.WriteFile(o.profile, profile.Bytes(), 0o666))
		}()
	}
	results, err := report(ctx, rows, o.rounds)
	if o.save != "" {
		err = errors.Join(err, contest.Save(o.save, results))
	}
	if o.chart != "" {
		err = errors.Join(err, writeChart(o.chart, results))
	}
	return err
}

// report prints each row as it finishes. One that fails does not stop the rest.
func report(ctx context.Context, rows []contest.Row, rounds int) (results []contest.Result, failures error) {
	fmt.Printf("Medians over interleaved rounds: %d.\n\n%s\n", rounds, contest.Header)
	for _, row := range rows {
		debug.FreeOSMemory() // the last row may have left gigabytes
		result, err := row.Run(rounds)
		if ctx.Err() != nil {
			return results, errors.Join(failures, ctx.Err())
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", row.Name, err))
			continue
		}
		fmt.Println(result.Line())
		results = append(results, result)
	}
	for _, mean := range suite.Means(results) {
		fmt.Println(mean.Line())
		results = append(results, mean)
	}
	return results, failures
}

func writeChart(path string, results []contest.Result) error {
	var svg bytes.Buffer
	if err := contest.Chart(&svg, results); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o666)
}
