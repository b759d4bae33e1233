package frontend_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func positives(x array) array { return x.At(x.Gt(0).Nonzero()) }

func TestNonzeroOfEachType(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (places [5]array) {
		for i, dtype := range []aot.DType{aot.F64, aot.F32, aot.Bool, aot.I32, aot.U64} {
			places[i] = x.As(dtype).Nonzero()
		}
		return places
	})
	floats, none := []int{1, 3, 4, 5}, []int{}
	testkit.Expect(t, p.Run(vector{0, nan, math.Copysign(0, -1), -2, 0.5, inf}), floats, floats, floats, []int{3, 5}, []int{5})
	for _, x := range []vector{{}, {0}, {0, 0, 0}} {
		testkit.Expect(t, p.Run(x), none, none, none, none, none)
	}
}

func TestNonzeroOfLongMasks(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "mask:bool[n] pairs:bool[n,2]", func(mask, pairs array) []array {
		return []array{mask.Nonzero(), pairs.Transpose().At(1).Nonzero(), pairs.Slice(1, 1, 2).Squeeze(1).Nonzero()}
	})
	p.Archs = nil
	for _, n := range []int{63, 64, 65, 256, 1000} {
		for _, density := range []float64{0.01, 0.5, 1} {
			mask, pairs, want := make([]bool, n), make([][]bool, n), []int{}
			for i, x := range testkit.Floats(testkit.Random(uint64(n), n)) {
				if mask[i] = math.Abs(x) <= density; mask[i] {
					want = append(want, i)
				}
				pairs[i] = []bool{!mask[i], mask[i]}
			}
			testkit.Expect(t, p.Run(mask, pairs), want, want, want)
		}
	}
}

func TestAnInequalityOnAComputedSizeFailsWhereItIsNeeded(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (array, array) {
		return aot.ValueAndGrad(x, func(x array) array {
			kept := positives(x)
			aot.Assert(x.Sum().Lt(100), "too large")
			return kept.Slice(0, 2, kept.Dim(0)).Sum().Add(kept.Slice(0, 0, 1).Square().Sum())
		})
	})
	testkit.Expect(t, p.Run(vector{3, -1, 1, 5}), 14, vector{6, 0, 0, 1})
	for want, x := range map[string]vector{"needs 2 <= Nonzero@nonzero_test.go:12, but here those are 2 and 1": {1, -1}, "2 and 0": {}, "too large": {200}} {
		if _, err := p.Try(x); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "nonzero_test.go:5") {
			t.Errorf("at %v: got the error %v, want %q", x, err, want)
		}
	}
}
