// Package nans finds where a NaN in a program's results came from, for aotc run and for aottest.
//
// The program runs twice. The first run is the usual one, and shows which results are NaNs. But simplifying has
// merged its lines and moved work out of its loops, so the second, which says why, is of the program as it was written.
package nans

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

// A Runner runs f, which is an export's function once it has been expanded, on m. Each call gives it the same arguments.
type Runner func(ctx context.Context, m *interp.Machine, f *ir.Func) ([]interp.Array, error)

// An Outcome is what Run has found.
type Outcome struct {
	Results []interp.Array
	// Reached explains a NaN that is among the results. Discarded is a line about one that is not, if there is no other.
	Reached, Discarded error
}

// Run runs an export. If the call fails after it has made a NaN, the error explains that too.
func Run(ctx context.Context, e *export.Export, run Runner) (Outcome, error) {
	f, err := passes.CPU.Run(e.Func, passes.Simplified)
	if err != nil {
		return Outcome{}, err
	}
	start, m := time.Now(), machineFor(e)
	results, failure := run(ctx, m, f)
	o := Outcome{Results: results}
	if ctx.Err() != nil {
		return o, ctx.Err()
	}
	reached, found := m.FirstNaN(results)
	nan, made := errors.AsType[*interp.NaN](found)
	switch {
	case !made:
	case reached:
		nan = asWritten(ctx, e, run, results, time.Since(start), nan)
		nan.Details += "\n\tit reached " + export.Leaves(e.Results...)[nan.Result].Name
		if len(nan.Index) > 0 {
			nan.Details += " at " + interp.Subscript(nan.Index)
		}
		o.Reached = nan
	case failure != nil:
		nan = asWritten(ctx, e, run, nil, time.Since(start), nan)
		nan.Details += "\n\tit is the first that the call made before it failed"
		failure = errors.Join(nan, failure)
	default:
		o.Discarded = fmt.Errorf("%s, which reached no result", nan.Summary)
	}
	return o, failure
}

func machineFor(e *export.Export) *interp.Machine {
	m := &interp.Machine{TraceNaNs: true}
	for _, leaf := range export.Leaves(e.Params...) {
		if leaf.Form == export.Leaf {
			m.Names = append(m.Names, leaf.Name)
		}
	}
	return m
}

// The second run is most often two or three times as long as the first. It can be far
// longer, as when each element of a Vmap repeats work that they could share, and is then given up.
const (
	leastPatience = 10 * time.Second
	patienceRatio = 30
)

// asWritten returns a better explanation than rough, that of the first run, if it can. The results are nil if that run failed.
func asWritten(ctx context.Context, e *export.Export, run Runner, results []interp.Array, took time.Duration, rough *interp.NaN) *interp.NaN {
	if f, err := passes.AsWritten(e.Func); err == nil {
		ctx, cancel := context.WithTimeout(ctx, max(leastPatience, patienceRatio*took))
		defer cancel()
		m := machineFor(e)
		m.Silent = true
		_, _ = run(ctx, m, f) // a run that fails leaves no results for a NaN to reach
		reached, found := m.FirstNaN(results)
		if nan, made := errors.AsType[*interp.NaN](found); made && (reached || results == nil && ctx.Err() == nil) {
			return nan
		}
	}
	if rough.Details != "" {
		rough.Details += "\n\tthe index and steps are those of the optimised program, and may not be the source's"
	}
	return rough
}
