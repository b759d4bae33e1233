package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/bench/internal/contest"
)

// summarize prints one table from saved runs.
func summarize(o options, paths []string) error {
	if len(paths) == 0 {
		return errors.New("-summary needs the files that -save wrote")
	}
	var all []contest.Result
	for _, path := range paths {
		run, err := contest.Load(path)
		if err != nil {
			return err
		}
		all = append(all, run...)
	}
	all = slices.DeleteFunc(all, func(r contest.Result) bool { return !o.only.MatchString(r.Name) })
	if len(all) == 0 {
		return fmt.Errorf("no saved row matches %s", o.only)
	}
	fmt.Printf("Medians and ranges over runs: %d.\n\n%s\n", len(paths), contest.SummaryHeader)
	var medians []contest.Result
	for _, summary := range contest.Summarize(all) {
		fmt.Println(summary.Line(len(paths)))
		medians = append(medians, summary.Median)
	}
	if o.chart == "" {
		return nil
	}
	return writeChart(o.chart, medians)
}
