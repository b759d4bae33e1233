package passes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/randloop"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/passes/internal/batch"
	"github.com/aotc/aotc/passes/internal/deriv"
)

var (
	growthPrograms = flag.Int("growth.programs", 0, "how many random programs TestGrowth draws, if not the usual number")
	growthSeed     = flag.Uint64("growth.seed", 1, "the seed of the first")
)

// Ten times the size should cost ten times as much. A quadratic program costs a hundred
// times as much, and one that keeps √n copies of its array needs 32 times the memory.
const (
	workGrowth   = 13 // leaves room for branches that go differently on other data
	memoryGrowth = 15 // leaves room for blocks of scratch that grow in steps of a quarter
)

// columns is the smaller size. At ten times this, even a copy of a row of bools at each step
// is as much work as the rest of a long program.
const columns = 3000

// withinReason is far more than a linear program of that size needs, and stops a quadratic one soon.
var withinReason = testkit.Cost{Work: 50_000, Memory: 256 << 20}

// oneThread makes the memory of a call the same on every machine.
func oneThread(t *testing.T) {
	before := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// expectLinear fails unless large, given arguments ten times the size, costs about ten times what small does.
func expectLinear(t *testing.T, small, large *testkit.Program, args func(scale int) []any) {
	t.Helper()
	cost, err := small.Measure(withinReason, args(1)...)
	if err != nil {
		t.Fatalf("at the smaller size: %v", err)
	}
	if _, err := large.Within(cost.Times(workGrowth, memoryGrowth), args(10)...); err != nil {
		t.Fatalf("the cost is %+v, but at ten times the size: %v", cost, err)
	}
}

// TestGrowth checks that random loops of indexed updates are right, and cost no more than
// they do as written, which is in proportion to their length.
func TestGrowth(t *testing.T) {
	oneThread(t)
	programs := *growthPrograms
	if programs == 0 {
		programs = testkit.Amount(12, 60)
	}
	for seed := *growthSeed; seed < *growthSeed+uint64(programs); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkGrowth(t, seed) })
	}
}

func checkGrowth(t *testing.T, seed uint64) {
	program, rng := randloop.Draw(seed), rand.New(rand.NewPCG(seed, 2))
	rows := []int{2, 3, 4, 9}[rng.IntN(4)]
	b := []string{"b", fmt.Sprint(rows)}[rng.IntN(2)]
	constantLength := rng.IntN(5) == 0
	t.Logf("%s, with b=%s and a constant length %t", program, b, constantLength)
	trace := func(n string, f func(array, aot.Dim) array) *testkit.Program {
		p := testkit.Trace(t, fmt.Sprintf("x:f64[%s,%s] few", b, n), f)
		p.KeepCalls = seed%2 == 0
		return p
	}
	const few = 4
	args := func(scale int) []any { return []any{repeated(testkit.Random(seed, rows, columns), scale), few} }

	p := trace("n", program.Apply)
	short := []any{testkit.Random(seed, map[bool]int{true: 2, false: rows}[b == "b"], 5), few}
	got, err := p.Native(0, short...)
	if err != nil {
		t.Fatal(err)
	}
	if rows < 4 || b == "b" || strings.Count(program.String(), "grad") < 2 {
		expectClose(t, "native code", got, asWritten(t, trace("n", program.Reference), short))
	}
	if rng.IntN(8) == 0 { // the executor is slow
		onGPU, err := p.OnGPU(short...)
		if err != nil {
			t.Fatal(err)
		}
		expectClose(t, "the PTX", onGPU, got)
		expectLinearOnGPU(t, p, func(scale int) []any { return []any{repeated(testkit.Random(seed, rows, gpuColumns), scale), few} })
	}
	if !constantLength {
		expectLinear(t, p, p, args)
		return
	}
	expectLinear(t, trace(fmt.Sprint(columns), program.Apply), trace(fmt.Sprint(10*columns), program.Apply), args)
}

// repeated makes each row of a matrix longer by repeating it, so that a program branches on it as it did before.
func repeated(x testkit.Value, times int) testkit.Value {
	longer := testkit.Value{DType: x.DType, Shape: []int{x.Shape[0], x.Shape[1] * times}}
	for row := range slices.Chunk(x.Data, x.Shape[1]) {
		longer.Data = append(longer.Data, slices.Repeat(row, times)...)
	}
	return longer
}

func expectClose(t *testing.T, what string, got, want []testkit.Value) {
	t.Helper()
	if err := testkit.Compare(got[0], want[0], 1e-9); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

// asWritten interprets a program with its transforms expanded, and no other pass run.
func asWritten(t *testing.T, p *testkit.Program, args []any) []testkit.Value {
	t.Helper()
	expansions := map[ir.Kind]ir.Rule{ir.JVP: deriv.JVP, ir.VJP: deriv.VJP, ir.Vmap: batch.Each}
	transforms := ir.Is(ir.JVP, ir.VJP, ir.Vmap)
	var innermost ir.Rule
	innermost = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if transforms(op) && !op.Regions[0].Contains(transforms) {
			return expansions[op.Kind](b, op, args)
		}
		return b.CopyWith(op, args, innermost)
	}
	f := deriv.SpellOutExtremes(p.At(passes.Traced))
	for f.Body.Contains(transforms) {
		f = f.Transform(innermost)
	}
	results, err := runner.Interpret(t.Context(), new(interp.Machine), p.Export, f, testkit.Arrays(p.Export, args))
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// gpuColumns is the smaller size in the PTX executor, which is slow. At ten times this, a copy of a
// row touches 250 sectors, which is several times what the rest of a step does.
const gpuColumns = 100

// expectLinearOnGPU is expectLinear for the memory traffic of the PTX, and the memory that it holds.
func expectLinearOnGPU(t *testing.T, p *testkit.Program, args func(scale int) []any) {
	t.Helper()
	driver := p.GPU().Driver
	cost := func(scale int) testkit.Cost {
		before := driver.Stats().Sectors
		if _, err := p.OnGPU(args(scale)...); err != nil {
			t.Fatal(err)
		}
		return testkit.Cost{Work: driver.Stats().Sectors - before, Memory: driver.Used()}
	}
	small := cost(1)
	large, limit := cost(10), small.Times(workGrowth, memoryGrowth)
	if large.Work > limit.Work {
		large = cost(10) // the first call of a size runs a kernel again each time that its tapes outgrow their memory
	}
	if large.Work > limit.Work || large.Memory > limit.Memory {
		t.Fatalf("on the GPU the cost is %+v, but at ten times the size %+v", small, large)
	}
}
