package passes_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

func TestALoopThatReplaysCallbacksIsNotTiled(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		return aot.Grad(x, func(x array) array {
			return aot.For(3, x, func(_, y array) array {
				return y.Square().Mul(aot.Callback("Host", aot.None{}, x.Graph().Zeros(aot.F64)))
			}).Sum()
		})
	})
	p.Host = func(_ int, _, out []testkit.Value) error {
		out[0].Data[0] = ir.F64.FromFloat(2)
		return nil
	}
	p.At(passes.Scheduled).Body.Walk(func(op *ir.Op) {
		if op.Kind == ir.Tile && op.Contains(ir.Is(ir.Replay)) {
			t.Error("a tile reads the log")
		}
	})
	// The loop makes 128 x^8.
	testkit.Expect(t, p.Run(slices.Repeat([]int{1}, 3000)), slices.Repeat([]int{1024}, 3000))
}
