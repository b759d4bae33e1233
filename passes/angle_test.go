package passes_test

import (
	"math"
	"testing"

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
