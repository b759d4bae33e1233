package profile

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/aotc/aotc/ir"
)

// Write writes p for go tool pprof. A derivative's functions have names of their own, and each sample has the label "part".
func (p *Profile) Write(w io.Writer) error {
	cpu := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}
	f := file{
		Profile: &pprof.Profile{
			SampleType: []*pprof.ValueType{cpu}, PeriodType: cpu, Period: int64(p.Period), DurationNanos: int64(p.Elapsed),
			// This says that there is no binary to look for.
			Mapping: []*pprof.Mapping{{ID: 1, File: p.Name, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
		},
		functions: map[function]*pprof.Function{}, locations: map[pprof.Line]*pprof.Location{},
	}
	for _, pos := range p.positions() {
		f.Sample = append(f.Sample, &pprof.Sample{
			Location: ir.Map(stack(pos), func(frame ir.Pos) *pprof.Location { return f.location(frame, pos.Derivative) }),
			Value:    []int64{int64(p.Samples[pos] * float64(p.Period))},
			Label:    map[string][]string{"part": {part(pos)}},
		})
	}
	return f.Write(w)
}

// A file is a profile in pprof's form that is being built.
type file struct {
	*pprof.Profile
	functions map[function]*pprof.Function
	locations map[pprof.Line]*pprof.Location
}

type function struct{ name, file string }

func (f file) location(pos ir.Pos, derivative bool) *pprof.Location {
	// A line of Python has no function, and goes by its file.
	key := function{cmp.Or(strings.ReplaceAll(pos.Func(), "[...]", ""), filepath.Base(pos.File)), pos.File}
	if derivative {
		key.name += " (derivative)"
	}
	if f.functions[key] == nil {
		f.functions[key] = &pprof.Function{ID: uint64(len(f.Function) + 1), Name: key.name, Filename: key.file}
		f.Function = append(f.Function, f.functions[key])
	}
	line := pprof.Line{Function: f.functions[key], Line: int64(pos.Line)}
	if f.locations[line] == nil {
		f.locations[line] = &pprof.Location{ID: uint64(len(f.Location) + 1), Mapping: f.Mapping[0], Line: []pprof.Line{line}}
		f.Location = append(f.Location, f.locations[line])
	}
	return f.locations[line]
}
