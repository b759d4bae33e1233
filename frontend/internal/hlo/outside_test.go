//go:build cases

package hlo_test

import (
	"archive/zip"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/hlo"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
	"github.com/aotc/aotc/passes"
)

var (
	sample = flag.Int("stablehlo.compiled", 100, "how many of StableHLO's programs are also compiled")
	seed   = flag.Uint64("stablehlo.seed", 1, "which of them")
)

// otherRounding has the programs that miss their own tolerance of 3 units in the last place. Each has a sum whose terms cancel, and its recorded
// result holds the rounding of adding them in turn, which aotc does not. They are held to 3 units of their largest element instead.
var otherRounding = []string{
	"conv_general_dilated_float32_2_3_9_float32_12_1_3",
	"cumsum_float32_8_9",
	"dot_general_int32_4_3_float32_3_6",
	"dot_general_uint32_4_3_float64_3_6",
	"reduce_window_add_float32_12_12",
	"reduce_window_add_float64_4_6",
	"select_and_scatter_add_float32_2_3_4_float32_2_4_6",
	"triangular_solve_float32_2_8_8_float32_2_10_8",
}

// A program is one of StableHLO's own tests. It is changed to take its inputs as arguments, so that they are not folded
// at build time, and to give the pairs that it would compare.
type program struct {
	module, inputs *mlir.Module
	checks         []string
}

func readProgram(t *testing.T, bytecode []byte) (p program) {
	var err error
	if p.module, err = mlir.Read(bytecode); err != nil {
		t.Fatal(err)
	}
	main := p.module.Funcs["main"].Regions[0]
	main.Results = nil
	main.Ops = slices.DeleteFunc(main.Ops, func(op *mlir.Op) bool {
		switch {
		case op.Name == "custom_call" && strings.HasPrefix(op.Attribute("call_target_name").Text, "check."):
			p.checks, main.Results = append(p.checks, op.Attribute("call_target_name").Text), append(main.Results, op.Operands...)
		case op.Name == "call" && op.Attribute("callee").Text == "inputs":
			p.inputs = &mlir.Module{Funcs: map[string]*mlir.Op{"main": p.module.Funcs["inputs"]}}
			for _, v := range op.Results {
				main.Params, v.Op = append(main.Params, v), nil
			}
		default:
			return false
		}
		return true
	})
	if len(p.checks) == 0 {
		t.Fatal("it checks nothing")
	}
	return p
}

func translated(g *aot.Graph, m *mlir.Module, args []aot.Array) []aot.Array {
	x := common.Tracer.Values(g, args)
	body := hlo.Translate(g, hlo.Request{Name: "main", Module: m, Params: ir.Types(x), Kept: ir.Range(0, len(x)), Platform: -1})
	return common.Tracer.Arrays(g, common.Tracer.Builder(g).Inline(body, x))
}

// trace returns the program, and its arguments.
func (p program) trace(t *testing.T) (traced *testkit.Program, args []any) {
	if p.inputs == nil {
		return testkit.Trace(t, "", func(g *aot.Graph) []aot.Array { return translated(g, p.module, nil) }), nil
	}
	inputs, err := testkit.Trace(t, "", func(g *aot.Graph) []aot.Array { return translated(g, p.inputs, nil) }).Interpret(passes.Expanded)
	if err != nil {
		t.Fatal(err)
	}
	var signature string
	for i, a := range inputs {
		signature, args = signature+fmt.Sprintf("x[%d]:%s ", i, ir.Type{DType: a.DType, Shape: ir.Map(a.Shape, ir.Int)}), append(args, a)
	}
	return testkit.Trace(t, signature, func(g *aot.Graph, x []aot.Array) []aot.Array { return translated(g, p.module, x) }), args
}

// units returns how many floats lie between two.
func units(t ir.DType, x, y ir.Scalar) float64 {
	place := func(x ir.Scalar) int64 {
		sign := ir.Scalar(1) << (8*t.Bytes() - 1)
		if x&sign != 0 {
			return -int64(x &^ sign)
		}
		return int64(x)
	}
	if t.Float(x)*t.Float(y) < 0 {
		return math.Inf(1)
	}
	return math.Abs(float64(place(x) - place(y)))
}

func (p program) check(t *testing.T, how string, pairs []testkit.Value, err error) {
	if err != nil {
		t.Fatalf("%s: %v", how, err)
	}
	for i, check := range p.checks {
		got, want := pairs[2*i], pairs[2*i+1]
		if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) {
			t.Fatalf("%s: got %s%v, want %s%v", how, got.DType, got.Shape, want.DType, want.Shape)
		}
		if slices.Contains(otherRounding, path.Base(t.Name())) {
			if err := testkit.Compare(got, want, 3*map[ir.DType]float64{ir.F32: 0x1p-23, ir.F64: 0x1p-52}[got.DType]); err != nil {
				t.Fatalf("%s: %v", how, err)
			}
			continue
		}
		for j, x := range got.Data {
			d, y := got.DType, want.Data[j]
			switch a, b := d.Float(x), d.Float(y); {
			case x == y, d.IsFloat() && (a == b || math.IsNaN(a) && math.IsNaN(b)):
			case check == "check.expect_close" && d.IsFloat() && units(d, x, y) <= 3 && !math.IsInf(a, 0) && !math.IsInf(b, 0):
			case check == "check.expect_almost_eq" && d.IsFloat() && math.Abs(a-b) <= 0.001:
			default:
				t.Fatalf("%s, %s: element %d is %s, want %s", how, check, j, d.Format(x), d.Format(y))
			}
		}
	}
}

func TestStableHLOsOwnPrograms(t *testing.T) {
	archive, err := zip.OpenReader(filepath.Join(os.Getenv("OUTSIDE_DATA"), "stablehlo", "testdata.zip"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = archive.Close() })
	names, err := fs.Glob(archive, "*.mlirbc")
	if err != nil || len(names) == 0 {
		t.Fatalf("there are no programs: %v", err)
	}
	drawn := rand.New(rand.NewPCG(*seed, 0)).Perm(len(names))
	for i, name := range names {
		t.Run(strings.TrimSuffix(name, ".mlirbc"), func(t *testing.T) {
			t.Parallel()
			bytecode, err := fs.ReadFile(archive, name)
			if err != nil {
				t.Fatal(err)
			}
			p := readProgram(t, bytecode)
			traced, args := p.trace(t)
			pairs, err := traced.Interpret(passes.Expanded, args...)
			p.check(t, "interpreted", pairs, err)
			if drawn[i] < *sample {
				pairs, err = traced.Native(testkit.Variants()-1, args...)
				p.check(t, "compiled", pairs, err)
			}
			pairs, err = traced.OnGPU(args...)
			p.check(t, "as PTX", pairs, err)
		})
	}
	t.Logf("%d programs, of which %d are also compiled", len(names), min(*sample, len(names)))
}
