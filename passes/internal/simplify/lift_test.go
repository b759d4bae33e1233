package simplify_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func TestAComputedSizeLeavesItsLoop(t *testing.T) {
	t.Parallel()
	// The places fail a check if the mask is empty. A size that varies stays in the loop.
	step := func(mask, h aot.Array) aot.Array {
		places := mask.Nonzero()
		return h.At(places).Sum().Add(places.CumSum(0).Max().As(aot.F64)).Add(places.At(0).As(aot.F64)).Add(h.Gt(2).Nonzero().Sum().As(aot.F64)).BroadcastTo(3)
	}
	for name, loop := range map[string]func(steps aot.Dim, h aot.Array, f func(aot.Array) aot.Array) aot.Array{
		"Scan": func(steps aot.Dim, h aot.Array, f func(aot.Array) aot.Array) aot.Array {
			last, all := aot.Scan(h, h.Graph().Iota(aot.I64, steps), func(h, _ aot.Array) (aot.Array, aot.Array) { return f(h), h })
			return last.Add(all.Sum().Mul(0))
		},
		"While": func(steps aot.Dim, h aot.Array, f func(aot.Array) aot.Array) aot.Array {
			return aot.While(h, func(h aot.Array) aot.Array { return h.Sum().Gt(0) }, f, aot.MaxSteps(steps))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.Trace(t, "steps mask:bool[n] h:f64[3]", func(steps aot.Dim, mask, h aot.Array) aot.Array {
				return loop(steps, h, func(h aot.Array) aot.Array { return step(mask, h) })
			})
			p.Archs = nil
			h := []float64{1, 2, 3}
			testkit.Expect(t, p.Run(2, []bool{false, true, true}, h), []float64{29, 29, 29})
			testkit.Expect(t, p.Run(0, []bool{false}, h), h)
			if _, err := p.Try(1, []bool{false}, h); err == nil {
				t.Error("an index out of range did not fail")
			}
			work := func(steps int) int64 {
				if _, err := p.Interpret(passes.Simplified, steps, slices.Concat([]bool{true}, make([]bool, 1000)), h); err != nil {
					t.Fatal(err)
				}
				return p.Work
			}
			if one, ten := work(1), work(10); ten > 2*one {
				t.Errorf("one step takes %d of work, and ten take %d", one, ten)
			}
		})
	}
}
