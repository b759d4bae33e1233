package ptx_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

func TestTheWorkloads(t *testing.T) {
	checkWorks(t, func() []gpuwork.Work {
		programs := slices.Collect(maps.Values(testkit.Package(t, "../bench/workloads")))
		return gpuwork.Workloads(ir.Map(programs, func(p *testkit.Program) *export.Export { return p.Export }))
	})
}

func TestAwkwardShapes(t *testing.T) { checkWorks(t, gpuwork.Shapes) }

func TestBatchesOfLoops(t *testing.T) { checkWorks(t, gpuwork.Loops) }

func TestTheLibrary(t *testing.T) { checkWorks(t, gpuwork.Library) }

// checkWorks compares programs with the interpreter at tiny sizes, and judges their launches at real ones.
func checkWorks(t *testing.T, works func() []gpuwork.Work) {
	testkit.Long(t)
	t.Parallel()
	for _, w := range works() {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			e, err := w.Trace()
			if err != nil {
				t.Fatal(err)
			}
			p := testkit.Of(t, e)
			args := gpufit.Values(e, w.Args(w.Tiny...))
			expectInterpreted(t, p, 10*testkit.Rounding(args[0].DType), ir.Map(args, func(a testkit.Value) any { return a })...)
			gpufit.Check(t, p, w.Case())
		})
	}
}
