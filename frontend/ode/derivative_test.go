package ode_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// solve returns the state at the time to.
func solve(y0 array, from, to aot.Operand, f func(t, y array) array) array {
	g := y0.Graph()
	return ode.DormandPrince(f, y0, aot.Stack(0, g.Full(y0.DType(), from), g.Full(y0.DType(), to)), ode.Settings{}).Y.At(1)
}

// interpret runs p in the interpreter alone, which is far quicker than compiling it.
func interpret(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	results, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// near checks each result against its right value, to a tolerance relative to that one's largest element.
func near(t *testing.T, tolerance float64, got []testkit.Value, want ...any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d results, want %d", len(got), len(want))
	}
	for i, a := range got {
		if err := testkit.Compare(a, testkit.Array(a.DType, want[i]), tolerance); err != nil {
			t.Errorf("result %d: %v", i, err)
		}
	}
}

func forward(f func(array) array) func(array) array {
	return func(x array) array {
		_, slope := aot.JVP(x, x.OnesLike(), f)
		return slope
	}
}

func reverse(f func(array) array) func(array) array {
	return func(x array) array { return aot.Grad(x, f) }
}

// bothModes returns the slope of f at the scalar x, by forward mode and by reverse.
func bothModes(x array, f func(array) array) []array { return []array{forward(f)(x), reverse(f)(x)} }

// allNestings returns the second derivative of f at the scalar x in each of the four ways.
func allNestings(x array, f func(array) array) []array {
	return append(bothModes(x, forward(f)), bothModes(x, reverse(f))...)
}

func same(n int, x float64) []any { return ir.Map(ir.Range(0, n), func(int) any { return x }) }

// baseline is a response that is at rest at 10 if the effect e is 0. It ends at 10 + 10e, to ten digits.
func baseline(e array) array {
	return solve(e.Graph().Full(e.DType(), 10), 0, 48, func(_, r array) array { return e.Add(1).Mul(5).Sub(r.Mul(0.5)) })
}

func TestSlopesAtRestOnEveryTarget(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "e:f64", func(e array) []array { return bothModes(e, baseline) })
	near(t, 1e-8, p.Run(0), 10, 10)
}

func TestSecondDerivativesAtRest(t *testing.T) {
	t.Parallel()
	// y' = 1 - y e^p stays at 1 if p is 0. Then y = e^-p + (1 - e^-p) exp(-t e^p).
	const end = 30
	p := testkit.Trace(t, "p:f64", func(p array) []array {
		return allNestings(p, func(p array) array {
			return solve(p.Graph().Const(1.0), 0, end, func(_, y array) array { return aot.Sub(1, y.Mul(p.Exp())) })
		})
	})
	near(t, 1e-7, interpret(t, p, 0), same(4, 1-(1+2*end)*math.Exp(-end))...)
}
