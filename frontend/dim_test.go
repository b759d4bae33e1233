package frontend_test

import (
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
)

func TestASizeMustFitTheTypeThatItTakes(t *testing.T) {
	t.Parallel()
	for _, dtype := range []string{"u32", "u64"} {
		below := func(x array) array { return x.Lt(x.Dim(0).Sub(2)) }
		expectBuildError(t, testkit.BuildError("x:"+dtype+"[1]", below), "dim_test.go:", "using a size as "+dtype+" needs 0 <= -1")
		p := testkit.Trace(t, "x:"+dtype+"[n]", below)
		testkit.Expect(t, p.Run([]int{0, 1, 2}), []bool{true, false, false})
		expectFailure(t, p, "needs 0 <= n-2", []int{0})
	}
	err := testkit.BuildError("x:i32[1]", func(x array) array { return x.Add(x.Dim(0).Sub(1 << 32)) })
	expectBuildError(t, err, "dim_test.go:", "using a size as i32 needs -2147483648 <= -4294967295")
}
