package passes_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

func TestASolversInnerLoopRunsShortNestsInPlace(t *testing.T) {
	t.Parallel()
	type state struct{ steps, x, sum array }
	step := func(s state) state {
		x := s.x.Mul(s.x).Sub(s.sum.Mul(1e-3))
		return state{s.steps.Add(1), x, x.Sum().Add(x.Max().Sigmoid())}
	}
	until := func(steps int, s state, f func(state) state) state {
		return aot.While(s, func(s state) array { return s.steps.Lt(steps) }, f)
	}
	trace := func(f func(state) state) *testkit.Program {
		p := testkit.Trace(t, "x:f32[n]", func(x array) (array, array) {
			end := until(2, state{x.Graph().Zeros(aot.I64), x, x.Graph().Zeros(aot.F32)}, f)
			return end.x, end.sum
		})
		p.Archs = nil
		return p
	}
	outer, inner := trace(step), trace(func(s state) state { return until(2, s, step) })
	inPlace := func(p *testkit.Program) (found bool) {
		p.Lowered(codegen.Variants(codegen.AMD64)[0]).Body.Walk(func(in *loop.Instr) { found = found || in.Type.Lanes > 1 })
		return found
	}
	if inPlace(outer) || !inPlace(inner) {
		t.Errorf("is the nest in place? In one loop %v, and in two %v", inPlace(outer), inPlace(inner))
	}
	for _, n := range []int{0, 1, 21, tuning.ShortNest, tuning.ShortNest + 1} {
		got, want := inner.Run(testkit.Random(1, n)), outer.Run(testkit.Random(1, n))
		if !slices.Equal(got[0].Data, want[0].Data) || !slices.Equal(got[1].Data, want[1].Data) {
			t.Errorf("for %d elements got %v, want %v", n, got, want)
		}
	}
}
