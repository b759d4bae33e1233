package ptx_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// The sum is one kernel, which takes the address of each constant, and after those a scalar.
func TestAKernelWithMoreValuesThanParameters(t *testing.T) {
	t.Parallel()
	const constants, length = 520, 300
	p := testkit.Trace(t, "x:f32[300] scale:f32", func(x, scale aot.Array) aot.Array {
		for i := range constants {
			x = x.Add(x.Graph().Const(slices.Repeat([]float32{float32(i + 1)}, length)))
		}
		return x.Mul(scale)
	})
	if words := p.GPU().Code.Plan.Globals; words < constants+plan.FixedParams-512 {
		t.Fatalf("there are only %d global words, so no kernel ran out of parameters", words)
	}
	for _, scale := range []float32{2, -1} {
		got, err := p.OnGPU(make([]float32, length), scale)
		if err != nil {
			t.Fatal(err)
		}
		if err := testkit.Compare(got[0], testkit.Array(got[0].DType, slices.Repeat([]float32{scale * constants * (constants + 1) / 2}, length)), 0); err != nil {
			t.Error(err)
		}
	}
}
