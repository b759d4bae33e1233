package native_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
)

// Long formulas have loops of their own, so these tests run them between guard pages.

var bothFloats = []ir.DType{ir.F32, ir.F64}

func (k kernelTest) expectAsInterpreted(args ...any) {
	k.Helper()
	want, err := k.program.Interpret(passes.Expanded, args...)
	if err != nil {
		k.Fatal(err)
	}
	for i, got := range k.run(args...) {
		if err := testkit.Compare(got, want[i], testkit.Rounding(got.DType)); err != nil {
			k.Errorf("result %d, of shape %v: %v", i, got.Shape, err)
		}
	}
}

// expectInWideCode fails unless a function of the code for AVX-512 has such an instruction.
func (k kernelTest) expectInWideCode(what string, is func(*loop.Instr) bool) {
	k.Helper()
	p, found := k.program.Lowered(codegen.Variants(codegen.AMD64)[1]), false
	for _, f := range p.Funcs {
		f.Body.Walk(func(in *loop.Instr) { found = found || is(in) })
	}
	if !found {
		k.Errorf("the code has no %s", what)
	}
}

func isInterleaved(in *loop.Instr) bool { return in.Interleaved }

func longFormula(x aot.Array) aot.Array { return x.Mul(1e9).Sin().Mul(1e-7).Add(x).Softplus().Tanh() }

func TestAnInterleavedLoopIsRightAtEveryLength(t *testing.T) {
	f := func(x, row aot.Array) (byRows, inPlace, throughScratch aot.Array) {
		// Rounding keeps the huge angles the same however the last step was rounded.
		inPlace = aot.For(3, x, func(_, x aot.Array) aot.Array { return longFormula(x.Mul(64).Round().Div(64)) })
		a, b := longFormula(row), longFormula(row.Neg())
		return x.Add(row).Softplus().Tanh(), inPlace, aot.Concat(0, a.Mul(b.Reverse(0)), b.Mul(a.Reverse(0)))
	}
	forTypes(t, bothFloats, "x:T[m,n] row:T[n]", f, func(k kernelTest) {
		k.expectInWideCode("interleaved loop", isInterleaved)
		const twoWideIterations = 128
		for n := range twoWideIterations + 2 {
			k.expectAsInterpreted(testkit.Random(1, 1+n%2, n), testkit.Random(2, n))
		}
		k.expectAsInterpreted(testkit.Random(1, 1, 50_001), testkit.Random(2, 50_001)) // in several tasks
	})
}

func TestAnInterleavedLoopIsRightAtConstantLengths(t *testing.T) {
	// An iteration takes 32 elements. These fill two, stop in the middle of one, and are just long enough and just too short.
	p := testkit.Trace(t, "a:f64[64] b:f64[48] c:f64[17] d:f64[16]", func(a, b, c, d aot.Array) (_, _, _, _ aot.Array) {
		return longFormula(a), longFormula(b), longFormula(c), longFormula(d)
	})
	guard(t, p, true)
	k := kernelTest{t, p, ir.F64}
	k.expectInWideCode("interleaved loop", isInterleaved)
	k.expectAsInterpreted(testkit.Random(1, 64), testkit.Random(2, 48), testkit.Random(3, 17), testkit.Random(4, 16))
}

// piecewise is a polynomial with other coefficients from 1 up, and again from 2 up.
func piecewise(x aot.Array) aot.Array {
	y := x
	for i := range 10 {
		c := float64(i)
		y = y.Mul(x).Add(aot.Where(x.Lt(2), aot.Where(x.Lt(1), x.Add(c), -c), 1/(c+1)))
	}
	return y
}

func TestOneElementOutsideTheFirstPieceIsNoticed(t *testing.T) {
	f := func(x, y aot.Array) (each, total aot.Array) { return piecewise(x), piecewise(y).Sum() }
	forTypes(t, bothFloats, "x:T[n] y:T[n]", f, func(k kernelTest) {
		k.expectInWideCode("test of a whole vector", func(in *loop.Instr) bool {
			return in.Kind == loop.Switch && in.Args[0].Kind == loop.Any
		})
		const n = 37
		usual := testkit.Floats(testkit.Random(1, n))
		k.expectAsInterpreted(usual, usual)
		for place := range n {
			for _, outside := range []float64{1, 2.5, math.NaN()} {
				x := slices.Clone(usual)
				x[place] = outside
				k.expectAsInterpreted(x, x)
			}
		}
	})
}
