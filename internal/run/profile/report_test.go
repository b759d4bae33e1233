package profile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/aotc/aotc/internal/run/profile"
	"github.com/aotc/aotc/ir"
)

// sampled returns a profile of a helper that is called from two lines, and the folder of its source.
func sampled(t *testing.T) (p *profile.Profile, dir string) {
	dir = t.TempDir()
	file := filepath.Join(dir, "m.go")
	if err := os.WriteFile(file, []byte("\treturn x.Exp() \x1b[2J\n\ta := helper(x)\n\tb := helper(a)\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	at := func(line int, function string) ir.Pos { return ir.Pos{File: file, Line: line}.InFunc(function) }
	first, second := at(1, "m.helper").CalledFrom(at(2, "m.F")), at(1, "m.helper").CalledFrom(at(3, "m.F"))
	slope := second
	slope.Derivative = true
	return &profile.Profile{
		Name: "F", Calls: 2000, Elapsed: 2469 * time.Millisecond, Period: time.Millisecond, Inside: 200, Outside: 50,
		Samples: map[ir.Pos]float64{first: 20, second: 40, slope: 120, {File: "gone.py", Line: 7}: 20},
	}, dir
}

func TestTable(t *testing.T) {
	p, dir := sampled(t)
	const want = `F: 2,000 calls of 1.23ms, 200 samples in compiled code

 total   value  derivative  line
 90.0%   30.0%       60.0%  m.go:1     return x.Exp()  [2J
 10.0%   10.0%           -  gone.py:7
100.0%   40.0%       60.0%  all lines

 total   value  derivative  within the call at
 80.0%   20.0%       60.0%  m.go:3  b := helper(a)
 10.0%   10.0%           -  m.go:2  a := helper(x)

note: this leaves out 20% of the processors' time, in which the runtime started calls, printed, or kept threads waiting
`
	if got := p.Table(dir); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	empty := &profile.Profile{Name: "F", Calls: 1}
	if got := empty.Table(dir); !strings.Contains(got, "too few samples") || strings.Contains(got, "%") {
		t.Errorf("with no samples, got\n%s", got)
	}
}

func TestFileForPprof(t *testing.T) {
	p, _ := sampled(t)
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		t.Fatal(err)
	}
	read, err := pprof.Parse(&file)
	if err != nil {
		t.Fatal(err)
	}
	got := ir.Map(read.Sample, func(s *pprof.Sample) string {
		stack := ir.Map(s.Location, func(l *pprof.Location) string { return fmt.Sprint(l.Line[0].Function.Name, ":", l.Line[0].Line) })
		return fmt.Sprint(time.Duration(s.Value[0]), s.Label["part"], stack)
	})
	want := []string{
		"120ms [derivative] [m.helper (derivative):1 m.F (derivative):3]",
		"20ms [value] [gone.py:7]",
		"20ms [value] [m.helper:1 m.F:2]",
		"40ms [value] [m.helper:1 m.F:3]",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
