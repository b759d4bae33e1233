package codegen_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

func TestEveryFunctionOnEdgeValues(t *testing.T) {
	t.Parallel()
	e, args := testkit.EveryFunction()
	p := testkit.Of(t, e)
	want, err := p.Interpret(passes.Scheduled, args...)
	if err != nil {
		t.Fatal(err)
	}
	runs := map[string]func() ([]interp.Array, error){
		"this machine": func() ([]interp.Array, error) { return p.Native(0, args...) },
	}
	for _, platform := range append(testkit.Available(testkit.Go, testkit.NEON), testkit.ExtraPlatforms()...) {
		runs[string(platform)] = func() ([]interp.Array, error) { return p.On(platform, args...) }
	}
	for platform, run := range runs {
		got, err := run()
		if err != nil {
			t.Fatalf("%s: %v", platform, err)
		}
		for i, a := range got {
			for j, x := range a.Data {
				if y := want[i].Data[j]; x != y && !(math.IsNaN(a.DType.Float(x)) && math.IsNaN(a.DType.Float(y))) {
					t.Errorf("%s, pair %d: got %s, want %s, for %s", platform, j, a.DType.Format(x), a.DType.Format(y), e.Results[i].Name)
					break
				}
			}
		}
	}
}

// On arm64 an address more than 1 MiB away takes a detour.
func TestConstantsFarFromTheCode(t *testing.T) {
	t.Parallel()
	const n = 150_000
	table := func(g *aot.Graph, scale float64) aot.Array {
		return g.Const(ir.Map(ir.Range(0, n), func(i int) float64 { return scale * float64(i) }))
	}
	p := testkit.Trace(t, "i:i64[n]", func(i aot.Array) (a, b, c aot.Array) {
		return table(i.Graph(), 1).At(i), table(i.Graph(), 2).At(i), table(i.Graph(), -3).At(i)
	})
	p.Func, p.Constants = p.WithConstants(p.Func), nil // in the code, as thousands of small tables would be
	image, err := p.CompileForARM64().Image()
	if err != nil {
		t.Fatal(err)
	}
	if size := len(image.Bytes); size < 3*8*n {
		t.Errorf("the code has %d bytes, too few to hold the tables", size)
	}
	for _, platform := range testkit.Available(testkit.NEON) {
		got, err := p.On(platform, []int{0, 7, n - 1})
		if err != nil {
			t.Fatal(err)
		}
		testkit.Expect(t, got, []int{0, 7, n - 1}, []int{0, 14, 2*n - 2}, []int{0, -21, 3 - 3*n})
	}
}

// The sizes leave parts of vectors over, and the larger ScanGrad takes several threads.
func TestTheFiveProgramsGiveTheSameBitsEverywhere(t *testing.T) {
	t.Parallel()
	five, random, calls := testkit.Package(t, "../examples/five"), testkit.Random, 0
	five["Refactor"].Host = func(_ int, _, out []interp.Array) error {
		calls++
		out[0].Data[0] = ir.F64.FromFloat(float64(calls%3/2) * math.Pi)
		return nil
	}
	for name, cases := range map[string][][]any{
		"Hessian":  {{random(1, 8, 4)}, {random(1, 3, 7)}},
		"ScanGrad": {{random(1, 3, 5), random(2, 3, 5), random(3, 4, 3, 5)}, {random(1, 67, 131), random(2, 67, 131), random(3, 50, 67, 131)}},
		"Refactor": {{}},
		"Pick":     {{1, random(1, 100), random(2, 100)}},
		"PickEach": {{[]int{0, 1, 1}, random(1, 3, 19), random(2, 3, 19)}},
		"Fit":      {{random(1, 1), 2.5}, {random(1, 77), math.Pi}},
	} {
		for i, args := range cases {
			want, err := five[name].Interpret(passes.Simplified, args...)
			expect := func(where string, got []interp.Array, gotErr error, exact bool) {
				if err != nil || gotErr != nil {
					t.Fatalf("%s %d on %s: %v, %v", name, i, where, err, gotErr)
				}
				for j, a := range got {
					if exact && !slices.Equal(a.Data, want[j].Data) {
						t.Errorf("%s %d on %s: result %d has other bits", name, i, where, j)
					}
					scale := slices.Max(append(ir.Map(testkit.Floats(a), math.Abs), 1))
					if err := testkit.CompareWithin(a, want[j], testkit.Rounding(a.DType)*scale); err != nil {
						t.Errorf("%s %d on %s: result %d: %v", name, i, where, j, err)
					}
				}
			}
			for v, variant := range runner.Variants() {
				got, err := five[name].Native(v, args...)
				expect(variant.CPU, got, err, v > 0)
				want = got
			}
			for _, platform := range append(testkit.Available(testkit.Go, testkit.NEON), testkit.ExtraPlatforms()...) {
				got, err := five[name].On(platform, args...)
				expect(string(platform), got, err, platform.Native())
			}
		}
	}
	t.Logf("ran on %v and %v", runner.Variants(), testkit.Available(testkit.Go, testkit.NEON))
}
