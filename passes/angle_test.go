package passes_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

func TestASineAndACosineShareTheirWork(t *testing.T) {
	t.Parallel()
	program := func(f func(x array) array) *testkit.Program {
		return testkit.Trace(t, "x:f64[n]", func(x array) (array, array) { return x.Sin(), f(x) })
	}
	p := program(array.Cos)
	_, one := functions(t, program(array.Neg))
	if _, both := functions(t, p); 10*both > 11*one {
		t.Errorf("a sine takes %d lines, and %d with a cosine", one, both)
	}
	xs := []float64{0, -0.5, 2, -4, 5.5, 1e10, -1e22, math.Inf(1), 1}
	testkit.Expect(t, p.Run(xs), ir.Map(xs, math.Sin), ir.Map(xs, math.Cos))
}

func TestHugeAnglesAreReducedByOneFunction(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] y:f64[m]", func(x, y array) (_, _, _ array) { return x.Sin(), x.Mul(2).Cos(), y.Tan() })
	gathers := func(p *testkit.Program) (n int) {
		m := p.Module(codegen.Variants(codegen.AMD64)[0])
		return strings.Count(m.String(), "call <8 x i64> @llvm.masked.gather")
	}
	if one, three := gathers(testkit.Trace(t, "x:f64[n]", array.Sin)), gathers(p); one == 0 || three != one {
		t.Errorf("three angles read the digits of 2/π in %d places, and one angle in %d", three, one)
	}
	xs := []float64{3, 1e10, -0.5, 2, -4, 5.5, 7, -1e22, 1, 3e15, 0}
	twice := func(x float64) float64 { return math.Cos(2 * x) }
	testkit.Expect(t, p.Run(xs, xs[6:]), ir.Map(xs, math.Sin), ir.Map(xs, twice), ir.Map(xs[6:], math.Tan))
}
