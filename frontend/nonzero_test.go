package frontend_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func positives(x array) array { return x.At(x.Gt(0).Nonzero()) }

// padded returns the places of x's elements that are not 0, and then -1 for each of the others.
func padded(x array) array {
	places, g := x.Nonzero(), x.Graph()
	return g.Full(aot.I64, -1, x.Dim(0)).Set(places, g.Iota(aot.I64, places.Dim(0)))
}

func TestNonzeroOfEachType(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) (places [5]array) {
		for i, dtype := range []aot.DType{aot.F64, aot.F32, aot.Bool, aot.I32, aot.U64} {
			places[i] = padded(x.As(dtype))
		}
		return places
	})
	floats := []int{1, 3, 4, 5, -1, -1}
	testkit.Expect(t, p.Run(vector{0, nan, math.Copysign(0, -1), -2, 0.5, inf}), floats, floats, floats, []int{3, 5, -1, -1, -1, -1}, []int{5, -1, -1, -1, -1, -1})
	for _, x := range []vector{{}, {0}, {0, 0, 0}} {
		want := []int{-1, -1, -1}[:len(x)]
		testkit.Expect(t, p.Run(x), want, want, want, want, want)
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
		if _, err := p.Try(x); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "nonzero_test.go:4") {
			t.Errorf("at %v: got the error %v, want %q", x, err, want)
		}
	}
}
