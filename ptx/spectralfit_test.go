package ptx_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
)

// One large square matrix takes minutes to judge, so those are left to TestTheLibrary.
func TestQREighAndSVDAreFit(t *testing.T) {
	testkit.Long(t)
	// Each shape grows along its longest axis.
	for name, c := range map[string]struct {
		signature string
		f         any
		shapes    []batchShape
	}{
		"QR":           {"a:f32[b,m,n]", eachQR, []batchShape{{1_000_000, 3, 3}, {2000, 48, 32}, {1, 1_000_000, 10}, {3, 100_000, 40}}},
		"LeastSquares": {"a:f64[b,m,n]", func(a aot.Array) aot.Array { return eachFit(a, a.Slice(2, 0, 1).Square()) }, []batchShape{{100_000, 8, 4}, {1, 1_000_000, 10}}},
		"Eigh":         {"a:f32[b,n,n]", eachEigh, []batchShape{{1_000_000, 3, 3}, {4000, 24, 24}, {500, 80, 80}}},
		"SVD":          {"a:f32[b,m,n]", eachSVD, []batchShape{{1_000_000, 3, 3}, {10_000, 8, 12}, {1, 10, 1_000_000}, {500, 80, 80}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, c.signature, c.f)
			for _, shape := range c.shapes {
				t.Run(fmt.Sprint(shape), func(t *testing.T) {
					size := slices.Max(shape[:])
					gpufit.Check(t, p, gpufit.Case{Size: size, Args: func(n int) []gpufit.Array {
						grown := shape
						grown[slices.Index(shape[:], size)] = n
						return []gpufit.Array{gpufit.Random(1, grown[:]...)}
					}})
				})
			}
		})
	}
}
