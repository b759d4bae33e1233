package mcmc_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

func diagnostics(draws array) [2]array { return [2]array{mcmc.RHat(draws), mcmc.ESS(draws)} }

// A reference is a line that testdata/reference/diagnostics.py wrote.
type reference struct {
	Name      string
	RHat, ESS float64
	Draws     []vector
}

func references(t *testing.T) (all []reference) {
	text, err := os.ReadFile("../../testdata/reference/diagnostics.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var r reference
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func interpret(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	results, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestDiagnosticsAreStans(t *testing.T) {
	t.Parallel()
	double, single := testkit.Trace(t, "draws:f64[c,n]", diagnostics), testkit.Trace(t, "draws:f32[c,n]", diagnostics)
	for _, r := range references(t) {
		t.Run(r.Name, func(t *testing.T) {
			testkit.Expect(t, run(t, double, r.Draws), r.RHat, r.ESS)
			if len(r.Draws[0]) < 50 {
				testkit.Expect(t, interpret(t, single, r.Draws), r.RHat, r.ESS)
			}
		})
	}
}

func TestDiagnosticsOfEachQuantity(t *testing.T) {
	t.Parallel()
	all := references(t)
	r := all[slices.IndexFunc(all, func(r reference) bool { return r.Name == "short" })]
	// Neither depends on a quantity's units, and one that is spoilt does not affect the others.
	draws := ir.Map(r.Draws, func(chain vector) [][]vector {
		return ir.Map(chain, func(x float64) []vector { return []vector{{x, 7, -0x1p600 * x}, {x + 0x1p30, 0x1p-600 * x, x}} })
	})
	draws[1][6][1][2] = nan // the middle draw, which neither half has
	p := testkit.Trace(t, "draws:f64[c,n,2,k]", diagnostics)
	p.Archs = nil
	got := interpret(t, p, draws)
	if testkit.IsLong() {
		got = p.Run(draws)
	}
	each := func(x float64) []vector { return []vector{{x, nan, x}, {x, x, nan}} }
	testkit.Expect(t, got, each(r.RHat), each(r.ESS))
}

func TestDiagnosticsAreNaNWhereTheyMeanNothing(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "draws:f64[c,n]", diagnostics)
	for _, c := range []struct {
		name      string
		draws     any
		rHat, ess bool // whether there is one
	}{
		{"no chains", testkit.Random(1, 0, 10), false, false},
		{"no draws", testkit.Random(1, 2, 0), false, false},
		{"3 draws", testkit.Random(1, 2, 3), false, false},
		{"4 draws", testkit.Random(1, 2, 4), true, false},
		{"7 draws", testkit.Random(1, 2, 7), true, false},
		{"constant", []vector{{2, 2, 2, 2, 2, 2, 2, 2}}, false, false},
		{"infinite", []vector{{1, 5, 2, inf, 3, 8, 4, 0}}, false, false},
		{"NaN", []vector{{1, 5, 2, nan, 3, 8, 4, 0}}, false, false},
		{"one chain stuck", []vector{{1, 5, 2, 7, 3, 8, 4, 0}, {9, 9, 9, 9, 9, 9, 9, 9}}, true, true},
	} {
		call := interpret
		if testkit.IsLong() {
			call = run
		}
		for i, got := range call(t, p, c.draws) {
			if value := testkit.Floats(got)[0]; math.IsNaN(value) == []bool{c.rHat, c.ess}[i] {
				t.Errorf("%s: %s is %v", c.name, []string{"RHat", "ESS"}[i], value)
			}
		}
	}
}

func TestDiagnosticsOfDrawsWithTwoValues(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "draws:i32[c,n]", func(draws array) [4]array {
		return [4]array{mcmc.RHat(draws), mcmc.RHat(draws.Gt(1)), mcmc.RHat(draws.As(aot.F64)), mcmc.ESS(draws).Sub(mcmc.ESS(draws.As(aot.F64)))}
	})
	// The halves have equal means, so the pooled variance lacks only Bessel's correction.
	even := math.Sqrt(3.0 / 4)
	testkit.Expect(t, interpret(t, p, [][]int{{1, 2, 2, 1, 2, 1, 1, 2}, {2, 2, 1, 1, 1, 2, 1, 2}}), even, even, even, 0)
	testkit.Expect(t, interpret(t, p, [][]int{slices.Repeat([]int{1}, 8), slices.Repeat([]int{2}, 8)}), inf, inf, inf, 0)
}

func TestDiagnosticsTakeNearlyLinearTime(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "draws:f64[c,n]", diagnostics)
	// Ties and a drift are what would be slow, were ranks or lags taken one by one.
	drifting := func(n int) []vector {
		return []vector{ir.Map(ir.Range(0, n), func(i int) float64 { return float64(5 * i / n) })}
	}
	small, err := p.Measure(testkit.Cost{Work: 1000, Memory: 1 << 30}, drifting(20_000))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Within(small.Times(32, 20), drifting(16*20_000)); err != nil {
		t.Error(err)
	}
}
