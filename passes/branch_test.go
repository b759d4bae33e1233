package passes_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

// The choice is the same at each step, and so is made outside the loop. A solver's Jacobian is such a branch.
func TestABranchThatTheSizesRuleOutTakesNoMemoryInALoop(t *testing.T) {
	t.Parallel()
	const n = 20_000
	p := testkit.Trace(t, "x:f64[n] steps:i64", func(x, steps array) array {
		few := x.Graph().Full(aot.I64, x.Dim(0)).Le(4)
		return aot.For(steps, x, func(_, x array) array {
			return aot.Cond(few, func() array { return aot.Outer(x, x).CumSum(0).CumSum(1).Diagonal() }, x.Sin)
		})
	})
	testkit.Expect(t, p.Run([]int{1, 2}, 2), []int{1, 100})
	p.Run(testkit.Random(1, 5), 2)
	call := p.Fresh(0)
	call.Program.MemoryLimit = 1000 * n
	if _, err := call.Run(t.Context(), nil, testkit.Arrays(p.Export, []any{testkit.Random(2, n), 2})); err != nil {
		t.Error(err)
	}
}
