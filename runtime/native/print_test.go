package native_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestACallThatStartsAgainPrintsEachLineOnce(t *testing.T) {
	p := testkit.Trace(t, "n steps:i64 x:f64", func(n aot.Dim, steps, x aot.Array) (slope, ramp aot.Array) {
		aot.Print("before", n)
		slope, ramp = twoKindsOfScratch(n, steps, x)
		aot.Print("after", slope)
		return slope, ramp
	})
	call := p.Fresh(0)
	call.Program.MemoryLimit = scratchLimit
	got := testkit.Stderr(t, func() {
		for _, args := range [][]any{{largeN, 1, 0}, {1, manySteps, 0}} {
			if _, err := call.Run(t.Context(), nil, testkit.Arrays(p.Export, args)); err != nil {
				t.Error(err)
			}
		}
	})
	if want := fmt.Sprintf("before: %d\nafter: 1\nbefore: 1\nafter: 1\n", largeN); got != want {
		t.Errorf("printed %q, want %q", got, want)
	}
}

func TestConcurrentCallsPrintWholeLines(t *testing.T) {
	const callers, lines, length = 4, 50, 3000
	p := testkit.Trace(t, "x:i32", func(x aot.Array) aot.Array {
		return aot.For(lines, x, func(_, x aot.Array) aot.Array {
			aot.Print("pair", []aot.Array{x, x.BroadcastTo(length)})
			return x
		})
	})
	got := testkit.Stderr(t, func() {
		var wg sync.WaitGroup
		for i := range callers {
			call := p.Fresh(0)
			wg.Go(func() {
				if _, err := call.Run(t.Context(), nil, testkit.Arrays(p.Export, []any{i})); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	})
	for i := range callers {
		if n := strings.Count(got, fmt.Sprintf("pair: [%d, [%[1]d%s]]\n", i, strings.Repeat(fmt.Sprint(" ", i), length-1))); n != lines {
			t.Errorf("caller %d has %d whole lines, want %d", i, n, lines)
		}
	}
}
