package sparse_test

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/randloop"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

var (
	firstSeed = flag.Int("sparse.seed", 1, "the seed of the first random program")
	programs  = flag.Int("sparse.programs", 0, "how many random programs of each sort to draw")
)

func eachSeed(t *testing.T, check func(t *testing.T, seed int)) {
	count := *programs
	if count == 0 {
		count = testkit.Amount(1, 5)
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			check(t, seed)
		})
	}
}

// sparseAndDense returns the sparse derivatives of f in full, and then the dense ones.
func sparseAndDense(x aot.Array, f func(aot.Array) aot.Array) []aot.Array {
	scalar := func(x aot.Array) aot.Array { return f(x).Mul(0.25).Sin().Sum() }
	jacobian, hessian := aot.Jacobian(x, f), aot.Hessian(x, scalar).Tril(0)
	return []aot.Array{spread(sparse.Jacobian(x, f), jacobian), spread(sparse.Hessian(x, scalar), hessian), jacobian, hessian}
}

// expectSameAsDense also fails for an entry that is missing and too small to show beside the largest.
func expectSameAsDense(t *testing.T, p *testkit.Program, args ...any) {
	t.Helper()
	out, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"Jacobian", "Hessian"} {
		got, want := testkit.Floats(out[i]), testkit.Floats(out[i+2])
		for k := range want {
			if got[k] == 0 && math.Abs(want[k]) > 1e-13 || math.Abs(got[k]-want[k]) > 1e-9*max(1, math.Abs(want[k])) || math.IsNaN(got[k]) && !math.IsNaN(want[k]) {
				t.Fatalf("element %d of the %s of shape %v is %v, want %v", k, name, out[i].Shape, got[k], want[k])
			}
		}
	}
}

func TestRandomProgramsMatchDense(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, seed int) {
		program := rapid.Custom(randprog.Draw).Example(seed)
		t.Log(program)
		p := testkit.Trace(t, "in index:i64[n]", func(in randprog.Inputs, index aot.Array) []aot.Array {
			x, unravel := aot.Ravel(in)
			return sparseAndDense(x, func(x aot.Array) aot.Array { return program.Apply(unravel(x), index, false).Reshape(-1) })
		})
		for _, size := range [][2]int{{3, 4}, {1, 2}} {
			n, m := size[0], size[1]
			random := func(k int, shape ...int) interp.Array { return testkit.Random(uint64(4*seed+k), shape...) }
			expectSameAsDense(t, p, random(0), random(1, n), random(2, m), random(3, n, m), []int{m, 0, m}[:n])
		}
	})
}

func TestRandomLoopsMatchDense(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, seed int) {
		program := randloop.Draw(uint64(seed))
		t.Log(program)
		p := testkit.Trace(t, []string{"x:f64[b,n] few", "x:f64[2,6] few"}[seed%2], func(x aot.Array, few aot.Dim) []aot.Array {
			return sparseAndDense(x.Reshape(-1), func(flat aot.Array) aot.Array { return program.Apply(flat.Reshape(x.Shape()...), few).Reshape(-1) })
		})
		expectSameAsDense(t, p, testkit.Random(uint64(seed), 2, 6), 2)
	})
}
