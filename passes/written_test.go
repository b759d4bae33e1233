package passes_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

func TestAProgramAsWrittenGivesTheSameResults(t *testing.T) {
	t.Parallel()
	for seed := range testkit.Amount(30, 300) {
		drawn := rapid.Custom(randprog.Draw).Example(seed)
		p := testkit.Trace(t, "in index:i64[n]", func(in randprog.Inputs, index aot.Array) (aot.Array, randprog.Inputs) {
			return aot.ValueAndGrad(in, func(in randprog.Inputs) aot.Array { return drawn.Apply(in, index, false).Sum() })
		})
		args := []any{testkit.Random(1), testkit.Random(2, 3), testkit.Random(3, 2), testkit.Random(4, 3, 2), []int{0, 2, 1}}
		want, failure := p.Interpret(passes.Simplified, args...)
		f, err := passes.AsWritten(p.Func)
		if err != nil {
			t.Fatalf("%s: %v", drawn, err)
		}
		got, err := runner.Interpret(t.Context(), &interp.Machine{TraceNaNs: true}, p.Export, f, testkit.Arrays(p.Export, args))
		if (err == nil) != (failure == nil) {
			t.Fatalf("%s: got the error %v, want %v", drawn, err, failure)
		}
		for i := range want {
			if err := testkit.Compare(got[i], want[i], 1e-9); err != nil {
				t.Errorf("%s: result %d: %v", drawn, i, err)
			}
		}
	}
}
