package jax_test

import (
	_ "embed"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

//go:embed testdata/closure.jax
var closureFile []byte

// The file has the weights twice: in the function, and in its VJP.
func TestWeightsThatAFunctionClosesOverAreDataOnce(t *testing.T) {
	t.Parallel()
	valueAndGrad := func(f func(x aot.Array) aot.Array) *testkit.Program {
		return testkit.Trace(t, "x:f32[20]", func(x aot.Array) (aot.Array, aot.Array) {
			return aot.ValueAndGrad(x, func(x aot.Array) aot.Array { return f(x).Sum() })
		})
	}
	imported := valueAndGrad(func(x aot.Array) aot.Array { return jax.Call(x.Graph(), closureFile, x)[0] })
	twin := valueAndGrad(func(x aot.Array) aot.Array {
		w := x.Graph().Const(ir.Map(ir.Range(0, 400), func(i int) float32 { return float32(i % 7) })).Reshape(20, 20)
		return x.Dot(w).Dot(w)
	})
	if len(imported.Constants) != 1 {
		t.Errorf("there are %d large constants, want 1", len(imported.Constants))
	}
	x := ir.Range(0, 20)
	want, err := twin.Interpret(passes.Expanded, x)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, imported.Run(x), want[0], want[1])
}
