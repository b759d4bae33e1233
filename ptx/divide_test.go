package ptx_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestShortcutsInIntegerArithmeticAreExact(t *testing.T) {
	t.Parallel()
	edges := []int{1, -1, 2, 7, -7, 8, -8, -9, math.MaxInt32, math.MinInt32, 1<<32 - 1, 1<<32 + 8, 1<<40 + 3, math.MaxInt64, math.MinInt64 + 1}
	for _, dtype := range []string{"i32", "u32", "i64", "u64"} {
		p := testkit.Trace(t, "x:"+dtype+"[n] y:"+dtype+"[m]", func(x, y aot.Array) []aot.Array {
			results := []aot.Array{x.Unsqueeze(1).Div(y), x.Unsqueeze(1).Rem(y)}
			for _, n := range []int{2, 7, 8, 1 << 30} {
				results = append(results, x.Div(n), x.Rem(n), x.Mul(n))
			}
			return results
		})
		expectInterpreted(t, p, 0, append(edges, 0, 1<<32, math.MinInt64), edges)
	}
}
