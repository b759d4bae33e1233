package ptx_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// If the card had to work one of these out, the host would wait for it.
func TestTheHostNegatesIntegers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		f    func(aot.Array) aot.Array
		want func(int64) int64
	}{
		"Neg": {aot.Array.Neg, func(k int64) int64 { return -k }},
		"Abs": {aot.Array.Abs, func(k int64) int64 { return max(k, -k) }},
		"Not": {aot.Array.Not, func(k int64) int64 { return ^k }},
	} {
		p := testkit.Trace(t, "x:i64[n] k:i64", func(x, k aot.Array) aot.Array {
			return aot.Cond(c.f(k).Eq(3), func() aot.Array { return x.Mul(x) }, func() aot.Array { return x.Add(c.f(k)) })
		})
		if slices.ContainsFunc(p.GPU().Code.Plan.Steps, func(s plan.Step) bool { return s.Op == plan.Fetch }) {
			t.Errorf("the host waits for a %s", name)
		}
		for _, k := range []int64{0, 5, -5, math.MinInt64} {
			got, err := p.OnGPU([]int{0}, k)
			if err != nil || got[0].Data[0] != ir.Scalar(c.want(k)) {
				t.Errorf("%s of %d gave %v, %v", name, k, got, err)
			}
		}
	}
}

func TestACheckOfTheSizesIsLaunchedOnlyIfItFails(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n,d] i:i64 j:i64", func(x, i, j aot.Array) aot.Array { return x.At(i).Add(x.At(j)) })
	x := testkit.Random(1, 3, 40)
	if _, err := p.OnGPU(x, 0, 2); err != nil || p.GPU().Driver.Stats().Launches != 1 {
		t.Errorf("there were %d launches, and the error %v", p.GPU().Driver.Stats().Launches, err)
	}
	for want, args := range map[string][]any{"index 3 ": {x, 3, 0}, "index 4 ": {x, 0, 4}, "index 5 ": {x, 5, 6}} {
		if _, err := p.OnGPU(args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
