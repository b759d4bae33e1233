package aottest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
)

func TestRunReturnsErrors(t *testing.T) {
	for want, f := range map[string]func(*aot.Graph) aot.Array{
		"Exp: needs floats":       func(g *aot.Graph) aot.Array { return g.Const(1).Exp() },
		"index 5 is out of range": func(g *aot.Graph) aot.Array { return g.Iota(aot.F64, 2).At(g.Const(-5).Abs()) },
		"callback Ask\n\ttest":    func(g *aot.Graph) aot.Array { return aot.Callback("Ask", g.Const(1), g.Const(1)) },
	} {
		values, err := aottest.Run(f)
		if values != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "run_test.go:") {
			t.Errorf("got %v and the error %v, want %q and its line", values, err, want)
		}
	}
}

// A logger keeps what a test logs.
type logger struct {
	testing.TB
	lines []string
}

func (l *logger) Logf(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func TestEvalLogsWarnings(t *testing.T) {
	l := &logger{TB: t}
	aottest.Eval(l, func(g *aot.Graph) aot.Array {
		return aot.For(0, g.Iota(aot.F64, 2), func(_, x aot.Array) aot.Array { return x.Set(1, -1) })
	})
	if len(l.lines) != 1 || !strings.Contains(l.lines[0], ": warning: Set: index -1 is out of range") {
		t.Errorf("got the log %q, want one warning", l.lines)
	}
}

func TestValueString(t *testing.T) {
	for want, v := range map[string]aottest.Value{
		"0.1":                        {Data: []float64{0.1}},
		"[4294967295 1e+300]":        {Shape: []int{2}, Data: []float64{1<<32 - 1, 1e300}},
		"[]":                         {Shape: []int{0, 2}},
		"[[] []]":                    {Shape: []int{2, 0}},
		"[[[1 2 3]] [[4 5 6]]]":      {Shape: []int{2, 1, 3}, Data: []float64{1, 2, 3, 4, 5, 6}},
		"{Shape:[] Data:[]}":         {},
		"{Shape:[2] Data:[1]}":       {Shape: []int{2}, Data: []float64{1}},
		"{Shape:[-1 -1] Data:[0.5]}": {Shape: []int{-1, -1}, Data: []float64{0.5}},
	} {
		if got := v.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
