// Package profile turns samples of native code into time by source line: a table, and a file for go tool pprof.
package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A Profile is where the time went in some calls of one export.
type Profile struct {
	Name    string
	Calls   int
	Elapsed time.Duration
	// Inside counts the samples of compiled code, and Outside those of Go's runtime and aotc's.
	Inside, Outside int64
	// Samples divides those inside among the positions.
	Samples map[ir.Pos]float64
	// Period is the time of one thread that a sample stands for.
	Period time.Duration
}

// New finds the position of each sample of some code. What has none is put at the export's declaration.
func New(e *export.Export, code *codegen.Located, samples *runner.Samples) (*Profile, error) {
	raw, err := pprof.ParseData(samples.Profile)
	if err != nil {
		return nil, fmt.Errorf("reading the samples of Go's profiler: %w", err)
	}
	p := &Profile{Name: e.Name, Calls: samples.Calls, Elapsed: samples.Elapsed, Samples: map[ir.Pos]float64{}}
	for _, s := range raw.Sample {
		count := s.Value[0]
		if len(s.Location) == 0 || s.Location[0].Address-samples.Entry >= uint64(code.Size()) {
			p.Outside += count
			continue
		}
		p.Inside += count
		for _, share := range code.Shares(int(s.Location[0].Address - samples.Entry)) {
			pos := share.Pos
			if pos.Of = (ir.Operation{}); pos.File == "" {
				pos = e.Pos.InFunc(e.Package + "." + e.Name)
			}
			p.Samples[pos] += float64(count) * share.Fraction
		}
	}
	// The profiler's own period is the one that it asked for, which the system may not have given it.
	p.Period = samples.Processor / time.Duration(max(p.Inside+p.Outside, 1))
	return p, nil
}

// stack returns pos and then its callers.
func stack(pos ir.Pos) []ir.Pos { return append([]ir.Pos{pos}, pos.Callers()...) }

// positions returns those that have samples, in an order that depends on nothing else.
func (p *Profile) positions() []ir.Pos {
	return slices.SortedFunc(maps.Keys(p.Samples), func(a, b ir.Pos) int {
		return cmp.Or(slices.CompareFunc(stack(a), stack(b), compareLines), cmp.Compare(part(a), part(b)))
	})
}

func compareLines(a, b ir.Pos) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }

func part(pos ir.Pos) string {
	if pos.Derivative {
		return "derivative"
	}
	return "value"
}
