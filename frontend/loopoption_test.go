package frontend_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestAReversedForThatIsCutShortStartsAtItsLastStep(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "n:i64 most:i32", func(n, most array) (_, _ array) {
		digits := func(i, c array) array { return c.Mul(10).Add(i).Add(1) }
		return aot.For(n, n.ZerosLike(), digits, aot.Reversed(), aot.MaxSteps(most)),
			aot.For(4, n.ZerosLike(), digits, aot.Reversed(), aot.MaxSteps(2))
	})
	testkit.Expect(t, p.Run(5, 2), 54, 43)
	testkit.Expect(t, p.Run(3, 9), 321, 43)
	testkit.Expect(t, p.Run(3, -1), 0, 43)
	testkit.Expect(t, p.Run(math.MinInt64, 2), 0, 43)
}

func TestForCountsWithAnyInteger(t *testing.T) {
	t.Parallel()
	doubled := func(n aot.Operand) func(array) array {
		return func(x array) array { return aot.For(n, x, func(_, c array) array { return c.Mul(2) }) }
	}
	testkit.Expect(t, testkit.Trace(t, "x:f64", doubled(uint(3))).Run(1), 8)
	expectBuildError(t, testkit.BuildError("x:f64", doubled(3.0)), "loopoption_test.go:", "For: cannot use the Go float64 3 as i64")
}
