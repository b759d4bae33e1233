package opt_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestConstrainedSolvesProblem71(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f64[4]", func(x0 array) opt.ConstrainedResult[array] {
		return opt.Constrained(x0, opt.Settings{Lower: 1, Upper: 5}, opt.Constraints[array]{
			Zero:        func(x array) array { return x.Square().Sum().Sub(40) },
			NonNegative: func(x array) array { return x.Prod().Sub(25) },
		}, func(x array) array { return x.At(0).Mul(x.At(3)).Mul(x.Slice(0, 0, 3).Sum()).Add(x.At(2)) })
	})
	got, err := p.Native(testkit.Variants()-1, vector{1, 5, 5, 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(testkit.CPUTime(t), testkit.Floats(got[2]), testkit.Floats(got[5]), testkit.Floats(got[6]))
	if value, status := testkit.Floats(got[1])[0], testkit.Floats(got[4])[0]; status != 0 || math.Abs(value-17.01401729) > 1e-7 {
		t.Errorf("got %v with status %v", value, status)
	}
}
