package codegen_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

var dtypes = []ir.DType{ir.Bool, ir.I32, ir.I64, ir.U32, ir.U64, ir.F32, ir.F64}

func edges(t ir.DType) []ir.Scalar {
	if t.IsFloat() {
		return ir.Map([]float64{
			0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), -1, math.Inf(1), 0.5, 2.5, -3.5, 1e-40, 5e-324,
			1 << 31, -1<<31 - 1, 1 << 32, 1 << 63, 1 << 64, 1e300,
		}, t.FromFloat)
	}
	return append([]ir.Scalar{t.Lowest(), t.Highest()}, ir.Map([]int64{0, -1, 65, 1, -7, 31, 32, 1<<24 + 1, 1<<60 + 1<<36 + 1, -(1<<60 + 1<<36 + 1), 1<<53 + 1<<29 + 1}, t.FromInt)...)
}

// everyFunction returns an export that applies each exact function to x and y of each type, and
// to some constants in place of either. Its arguments hold every pair of edge values.
func everyFunction() (e *export.Export, args []any) {
	b := ir.NewBuilder()
	e = &export.Export{Name: "F", Func: new(ir.Func)}
	var results []*ir.Value
	result := func(v *ir.Value, name ...any) {
		results, e.Results = append(results, v), append(e.Results, export.Tree{Name: fmt.Sprintln(name...), Type: v.Type})
	}
	for _, t := range dtypes {
		n, values := "n"+t.String(), edges(t)
		vector := ir.Type{DType: t, Shape: ir.Shape{ir.Name(n)}}
		xy := b.Params(vector, vector)
		x, y := xy[0], xy[1]
		e.Func.Sizes, e.Params = append(e.Func.Sizes, n), append(e.Params, export.Tree{Type: vector}, export.Tree{Type: vector})
		var xs []ir.Scalar
		for _, v := range values {
			xs = append(xs, slices.Repeat([]ir.Scalar{v}, len(values))...)
		}
		args = append(args, interp.Array{DType: t, Shape: []int{len(xs)}, Data: xs}, interp.Array{DType: t, Shape: []int{len(xs)}, Data: slices.Repeat(values, len(values))})

		for _, to := range dtypes {
			result(b.Convert(x, to), t, "to", to)
			if to != t && to.Bytes() == t.Bytes() {
				result(b.Emit(ir.Attrs{Kind: ir.Elementwise, Fn: ir.Bitcast}, []*ir.Value{x}, []ir.Type{{DType: to, Shape: vector.Shape}})[0], t, "as", to)
			}
		}
		for _, fn := range ir.Fns() {
			switch {
			case fn.IsElementary() || !fn.Domain().Has(t) || fn == ir.Convert || fn == ir.Bitcast:
			case fn == ir.Select:
				result(b.Apply(fn, b.Apply(ir.Eq, x, x), y, x), fn, t)
				for _, bits := range values[:2] { // for floats, the two zeros
					if c := b.Repeat(b.Const(ir.Type{DType: t}, bits), ir.Name(n)); t.IsFloat() {
						for _, less := range []ir.Fn{ir.Lt, ir.Le} {
							result(b.Apply(fn, b.Apply(less, x, c), c, x), fn, t, less, t.Format(bits))
							result(b.Apply(fn, b.Apply(less, c, x), c, x), fn, t, t.Format(bits), less)
						}
					}
				}
			case fn.Arity() != 2:
				result(b.Apply(fn, []*ir.Value{x, y, x}[:fn.Arity()]...), fn, t)
			default:
				result(b.Apply(fn, x, y), fn, t)
				for _, bits := range values[:5] {
					c := b.Repeat(b.Const(ir.Type{DType: t}, bits), ir.Name(n))
					result(b.Apply(fn, x, c), fn, t, "by", t.Format(bits))
					result(b.Apply(fn, c, y), fn, t, "of", t.Format(bits))
				}
			}
		}
	}
	e.Func.Body = b.Return(results...)
	return e, args
}

func TestEveryFunctionOnEdgeValues(t *testing.T) {
	t.Parallel()
	e, args := everyFunction()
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
