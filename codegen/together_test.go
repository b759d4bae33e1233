package codegen_test

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// manyWays has a switch for which LLVM makes a jump table, constants of every width, and a table of its own.
func manyWays(t *testing.T, scale float64) *testkit.Program {
	return testkit.Trace(t, "i:i32 x:f32[n] y:f64", func(i, x, y aot.Array) (a, b aot.Array) {
		branches := ir.Map(ir.Range(0, 9), func(k int) func() aot.Array {
			return func() aot.Array { return x.Mul(scale + float64(k)).Sum().Add(float64(k)) }
		})
		return aot.Switch(i, branches...), y.Abs().Exp().Mul(y.Graph().Const([]float64{scale, 2, 7, 1, 8}).At(i))
	})
}

// Which functions share a run of LLVM depends on what the cache holds, and a package's bytes must not.
func TestCodeDoesNotDependOnWhatIsCompiledWithIt(t *testing.T) {
	t.Parallel()
	llvm, err := codegen.FindLLVM(t.Context(), os.Getenv("AOTC_LLVM"))
	if err != nil {
		t.Fatal(err)
	}
	programs := map[string]*testkit.Program{"a switch": manyWays(t, 0.1), "another switch": manyWays(t, 0.7)}
	programs["an interleaved loop"] = testkit.Trace(t, "x:f32[n]", func(x aot.Array) aot.Array { return x.Softplus().Tanh() })
	for seed := range testkit.Amount(1, 4) {
		drawn := rapid.Custom(randprog.Draw).Example(seed)
		programs[drawn.String()] = testkit.Trace(t, "in index:i64[n]", func(in randprog.Inputs, index aot.Array) aot.Array {
			return drawn.Apply(in, index, false)
		})
	}
	names := slices.Sorted(maps.Keys(programs))
	for _, variant := range slices.Concat(codegen.Variants(codegen.AMD64), codegen.Variants(codegen.ARM64)) {
		alone := ir.Map(names, func(name string) []*codegen.Unit { return programs[name].Module(variant).Functions() })
		all := slices.Concat(alone...)
		slices.Reverse(all)
		together, err := llvm.Compile(t.Context(), variant.Arch, all)
		if err != nil {
			t.Fatal(err)
		}
		for i, units := range alone {
			objects, err := llvm.Compile(t.Context(), variant.Arch, units)
			if err != nil {
				t.Fatal(err)
			}
			for j, object := range objects {
				if other := together[slices.Index(all, units[j])]; !reflect.DeepEqual(object, other) {
					t.Errorf("on %s, function %d of %s has other code in company: %d bytes and a frame of %d, and alone %d and %d",
						variant.CPU, j, names[i], len(other.Bytes), other.Frame, len(object.Bytes), object.Frame)
				}
			}
		}
	}
}

// The entry of a long program works out sizes and calls kernels, and is its longest function.
func TestBothVariantsOfAMD64ShareTheEntryOfALongProgram(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[a,b] y:f32[b,c] z:f32[c,d] scale:f32", func(x, y, z, scale aot.Array) aot.Array {
		return aot.Grad(y, func(y aot.Array) aot.Array {
			return x.Dot(y).Mul(aot.Maximum(scale, 1)).Softmax(0).Dot(z).Softmax(1).Square().Sum()
		})
	})
	entries := ir.Map(codegen.Variants(codegen.AMD64), func(v codegen.Variant) *codegen.Unit {
		units := p.Module(v).Units
		return units[len(units)-1]
	})
	if entries[0].Digest != entries[1].Digest {
		t.Errorf("the entry is compiled twice, with %d and %d instructions", entries[0].Length, entries[1].Length)
	}
}
