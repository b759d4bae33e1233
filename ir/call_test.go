package ir_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aotc/aotc/ir"
)

const calls = `callee 0 p0
{ %0:f64[p0]
	%1 = elementwise fn=exp %0 : f64[p0]
} %1
callee 1 p0
{ %2:f64[p0] %3:i64
	%4 = sized names=[$0] %3 | %2 : f64[p0]
	{ %5:f64[p0]
		%6 = call sizes=[p0] callee=0 %5 : f64[p0]
	} %6
} %4
func n m
{ %7:f64[n] %8:f64[m] %9:i64
	%10 = call sizes=[n] callee=1 %7 %9 : f64[n]
	%11 = call sizes=[m] callee=1 %8 %9 : f64[m]
} %10 %11
`

func TestCalleesArePrintedOnceAndReadBack(t *testing.T) {
	f, err := ir.Parse(calls)
	if err != nil || f.String() != calls {
		t.Fatalf("got %v, %v", f, err)
	}
	if renamed := f.Rename([]string{"add", "p0"}); renamed.Verify() != nil || len(renamed.Callees()) != 2 {
		t.Errorf("renamed, it is %s", renamed)
	}
	special := f.Specialize(ir.Case{"n": 3})
	if err := special.Verify(); err != nil || len(special.Callees()) != 4 || !strings.Contains(special.String(), "fn=exp %0 : f64[3]") {
		t.Errorf("with n=3 it is %s: %v", special, err)
	}
	if inlined := f.Transform(ir.InlineCalls); inlined.Verify() != nil || inlined.Holds(ir.Call) || strings.Count(inlined.String(), "fn=exp") != 2 {
		t.Errorf("inlined, it is %s", inlined)
	}
}

func TestMalformedCallsAreRefused(t *testing.T) {
	for _, c := range []struct{ old, bad, want string }{
		{"sizes=[n] callee=1", "sizes=[m] callee=1", "cannot take"},
		{"sizes=[n] callee=1", "callee=1", "cannot take"},
		{"sizes=[n] callee=1", "sizes=[n]", "cannot take"},
		{"sizes=[n] callee=1", "sizes=[n] callee=2", "no callee numbered 2"},
		{"callee=0", "callee=1", "no callee numbered 1"},
		{"callee 0 p0", "callee 0", "p0 is not bound"},
		{"elementwise fn=exp", "callback", "cannot hold a callback"},
		{"names=[$0]", "names=[p0]", "bound twice"},
		{"fn=exp %0", "fn=exp axes=[0] %0", "cannot have 1 axes"},
	} {
		if _, err := ir.Parse(strings.Replace(calls, c.old, c.bad, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.bad, err, c.want)
		}
	}
}

func TestACrashNamesItsPassAndWhereToReportIt(t *testing.T) {
	var values []*ir.Value
	err := ir.Guard("tile", func() error { return errors.New(values[0].String()) })
	if _, ok := errors.AsType[*ir.Crash](err); !ok {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{`the pass "tile"`, "index out of range", "ir/call_test.go:", "/aotc/issues"} {
		if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "goroutine") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	own := &ir.Error{Message: "the user's fault"}
	if err := ir.Guard("tile", func() error { panic(own) }); !errors.Is(err, own) {
		t.Errorf("got %v", err)
	}
}
