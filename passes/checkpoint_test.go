package passes_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestCheckpointNeverNeedsMoreMemory(t *testing.T) {
	oneThread(t)
	for _, c := range []struct {
		name  string
		long  bool
		loop  func(x array, steps aot.Dim, option aot.LoopOption) array
		saves bool // where the steps are many and the array is short
	}{
		{"a step for each element", false, func(x array, _ aot.Dim, option aot.LoopOption) array { return sweep(shiftedSine, option)(x) }, false},
		{"one element a step", false, func(x array, steps aot.Dim, option aot.LoopOption) array {
			return aot.For(steps, x, func(i, c array) array { return shiftedSine(i.Rem(c.Dim(0).Sub(1)), c) }, option)
		}, true},
		{"one element in a branch of a While", true, func(x array, steps aot.Dim, option aot.LoopOption) array {
			return aot.While([2]array{x.Graph().Zeros(aot.I64), x}, func(s [2]array) array { return s[0].Lt(steps) }, func(s [2]array) [2]array {
				i, c := s[0].Rem(x.Dim(0).Sub(1)), s[1]
				return [2]array{s[0].Add(1), aot.Cond(c.At(i).Gt(-0.9), func() array { return shiftedSine(i, c) }, func() array { return c })}
			}, option)[1]
		}, true},
		{"a sum of the carry", true, func(x array, steps aot.Dim, option aot.LoopOption) array {
			return aot.For(steps, x, func(_, c array) array { return c.Sub(c.Mean().Sin()) }, option)
		}, true},
		{"all of the carry", true, func(x array, steps aot.Dim, option aot.LoopOption) array {
			return aot.For(steps, x, func(_, c array) array { return c.Sin() }, option)
		}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.long {
				testkit.Long(t)
			}
			gradient := func(option aot.LoopOption) *testkit.Program {
				return testkit.Trace(t, "x:f64[n] steps", func(x array, steps aot.Dim) array {
					return gradOf(func(x array) array { return c.loop(x, steps, option) })(x)
				})
			}
			plain, saving := gradient(aot.LoopOption{}), gradient(aot.Checkpoint())
			for _, size := range []struct{ n, steps int }{{20_000, 3}, {20_000, 13}, {2000, 40}, {300, 4000}, {10, 100_000}} {
				args := []any{testkit.Random(1, size.n), size.steps}
				without, err := plain.Measure(withinReason, args...)
				if err != nil {
					t.Fatal(err)
				}
				limit := testkit.Cost{Work: withinReason.Work, Memory: without.Memory + 1024} // a frame is padded
				if c.saves && size.n == 10 {
					limit.Memory /= 20
				}
				if _, err := saving.Within(limit, args...); err != nil {
					t.Errorf("%+v: without Checkpoint the call needs %d bytes, but with it: %v", size, without.Memory, err)
				}
			}
			for _, steps := range []int{0, 3, 200} {
				args := []any{testkit.Random(1, 7), steps}
				testkit.Expect(t, saving.Run(args...), plain.Run(args...)[0])
			}
		})
	}
}
