package random_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

type array = aot.Array

// These are the known-answer vectors for Threefry-2x32 with 20 rounds, from the Random123 library.
func TestKnownAnswers(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "key:u32[2] counter:u64", func(key, counter array) array { return random.Fold(key, counter) })
	testkit.Expect(t, p.Run([]uint32{0, 0}, 0), []uint32{0x6b200159, 0x99ba4efe})
	testkit.Expect(t, p.Run([]uint32{0xffffffff, 0xffffffff}, uint64(math.MaxUint64)), []uint32{0x1cb996fc, 0xbb002be7})
	testkit.Expect(t, p.Run([]uint32{0x13198a2e, 0x03707344}, uint64(0x243f6a88_85a308d3)), []uint32{0xc4923a9c, 0x483df7a0})
}

// The values are JAX 0.10.2's for PRNGKey(42).
func TestStreamsMatchJAX(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "", func(g *aot.Graph) (_, _, _ array) {
		key := random.NewKey(g, 42)
		return random.Split(key, 2), random.Uniform(key, aot.F32, 3), random.Uniform(key, aot.F64, 2)
	})
	testkit.Expect(t, p.Run(), [][]uint32{{1832780943, 270669613}, {64467757, 2916123636}},
		[]float64{0.48870956897735596, 0.6797971725463867, 0.6162714958190918}, []float64{0.4267275666499091, 0.015010069515314584})
}

func TestDistributions(t *testing.T) {
	t.Parallel()
	const n = 200_000
	p := testkit.Trace(t, "seed:i32 n", func(seed array, n aot.Dim) (_, _, _, _, _ array) {
		keys := random.Split(random.NewKey(seed.Graph(), seed), 5)
		// A third of the 64-bit values would be lost from the wide range if none were drawn again.
		return random.Normal(keys.At(0), aot.F32, n), random.Normal(keys.At(1), aot.F64, n), random.Integers(keys.At(2), -2, 3, n),
			random.Integers(keys.At(3), math.MinInt64, 1<<62, n).As(aot.F64).Mul(0x1p-62), random.Permutation(keys.At(4), n)
	})
	p.Run(1, 37)
	got, err := p.Native(testkit.Variants()-1, 7, n)
	if err != nil {
		t.Fatal(err)
	}
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for i, cdf := range []func(float64) float64{normal, normal, func(x float64) float64 { return (x + 2) / 5 }, func(x float64) float64 { return (x + 2) / 3 }} {
		sorted := slices.Sorted(slices.Values(testkit.Floats(got[i])))
		for _, x := range []float64{-2, -1, 0, 1} {
			below, _ := slices.BinarySearch(sorted, x)
			if share := float64(below) / n; math.Abs(share-cdf(x)) > 2/math.Sqrt(n) {
				t.Errorf("result %d: %v of the values are below %v, want %v", i, share, x, cdf(x))
			}
		}
	}
	order := testkit.Floats(got[4])
	rises := 0
	for i := range order[1:] {
		if order[i] < order[i+1] {
			rises++
		}
	}
	slices.Sort(order)
	if len(slices.Compact(order)) != n || order[0] != 0 || order[n-1] != n-1 || math.Abs(float64(rises)-n/2) > 2*math.Sqrt(n) {
		t.Errorf("the permutation runs from %v to %v, with %d rises", order[0], order[n-1], rises)
	}
}

// The generator looks for the user's line once for all its ops.
func TestEachOpHasTheLineThatMadeIt(t *testing.T) {
	t.Parallel()
	var before int
	p := testkit.Trace(t, "key:u32[2] counters:u64[n]", func(key, counters array) array {
		_, _, before, _ = runtime.Caller(0)
		keys := random.Fold(key, counters)
		return keys.As(aot.F64).Sqrt()
	})
	for _, op := range p.At(passes.Traced).Body.Ops {
		want := before + 1
		if op.Results != nil && op.Results[0].DType == ir.F64 {
			want = before + 2
		}
		if op.Pos.Line != want {
			t.Errorf("a %s is at line %d, not %d", op.Kind, op.Pos.Line, want)
		}
	}
}
