package ode_test

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// solve returns the state at the time to.
func solve(y0 array, from, to aot.Operand, f func(t, y array) array) array {
	g := y0.Graph()
	return ode.DormandPrince(f, y0, aot.Stack(0, g.Full(y0.DType(), from), g.Full(y0.DType(), to)), ode.Settings{}).Y.At(1)
}

func interpret(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	results, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// run interprets p. Among the long tests it runs p on every target too.
func run(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	want := interpret(t, p, args...)
	if !testkit.IsLong() {
		return want
	}
	// Rounding can change a step, and so a result by about the tolerance.
	agree := func(got []testkit.Value, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		for i, a := range got {
			if err := testkit.Compare(a, want[i], map[ir.DType]float64{ir.F32: 2e-3, ir.F64: 2e-6}[a.DType]); err != nil {
				t.Errorf("compiled, result %d: %v", i, err)
			}
		}
	}
	agree(p.Native(testkit.Variants()-1, args...))
	agree(p.OnGPU(args...))
	for _, platform := range testkit.ExtraPlatforms() {
		agree(p.On(platform, args...))
	}
	return want
}

// native runs p as native code alone, for a solve that is too long to interpret.
func native(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	results, err := p.Native(testkit.Variants()-1, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// eachNear checks each element against its right value, to a tolerance relative to that.
func eachNear(t *testing.T, name string, tolerance float64, got testkit.Value, want vector) {
	t.Helper()
	if !slices.EqualFunc(testkit.Floats(got), want, func(x, right float64) bool { return math.Abs(x-right) <= tolerance*math.Abs(right) }) {
		t.Errorf("%s: got %v, want %v to within %g of each", name, testkit.Floats(got), want, tolerance)
	}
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

func same(n int, x float64) []any { return ir.Map(ir.Range(0, n), func(int) any { return x }) }

// forward returns the derivative of f as all of x moves together.
func forward(f func(array) array) func(array) array {
	return func(x array) array {
		_, slope := aot.JVP(x, x.OnesLike(), f)
		return slope
	}
}

func reverse(f func(array) array) func(array) array {
	return func(x array) array { return aot.Grad(x, f) }
}

var modes = []func(func(array) array) func(array) array{forward, reverse}

// bothModes returns the slope of f at the scalar x, by forward mode and by reverse.
func bothModes(x array, f func(array) array) []array { return []array{forward(f)(x), reverse(f)(x)} }

// allNestings returns the second derivative of f at the scalar x in each of the four ways.
func allNestings(x array, f func(array) array) []array {
	return append(bothModes(x, forward(f)), bothModes(x, reverse(f))...)
}

// byEach returns the gradient of f at the vector x, by forward mode.
func byEach(x array, f func(array) array) array {
	return aot.Vmap(x.Graph().Eye(x.DType(), x.Dim(0)), func(dx array) array {
		_, slope := aot.JVP(x, dx, f)
		return slope
	})
}

func evenTimes(g *aot.Graph, intervals aot.Size) array {
	return g.Iota(aot.F64, intervals).Add(1).Pad(0, 1, 0)
}

func lotkaVolterra(p array) ode.Result[array] {
	return ode.DormandPrince(func(_, y array) array {
		prey, predators := y.At(0), y.At(1)
		return aot.Stack(0, p.At(0).Sub(p.At(1).Mul(predators)).Mul(prey), p.At(3).Mul(prey).Sub(p.At(2)).Mul(predators))
	}, p.Graph().Ones(aot.F64, 2), evenTimes(p.Graph(), 10), ode.Settings{})
}

// fisher is growth and diffusion along a line of cells, each with its own rate.
func fisher(p array) ode.Result[array] {
	g, n := p.Graph(), p.Dim(0)
	return ode.DormandPrince(func(_, y array) array {
		padded := y.Pad(0, 1, 1)
		return padded.Slice(0, 0, n).Add(padded.Slice(0, 2, n.Add(2))).Sub(y.Mul(2)).Add(aot.Sub(1, y).Mul(y).Mul(p))
	}, g.Iota(aot.F64, n).Sin().Square(), evenTimes(g, 10), ode.Settings{})
}

// network has a matrix of rates.
func network(p array) ode.Result[array] {
	g := p.Graph()
	return ode.DormandPrince(func(_, y array) array { return p.Dot(y).Mul(0.2).Tanh().Sub(y.Mul(0.1)) },
		g.Iota(aot.F64, p.Dim(0)).Sin(), evenTimes(g, 10), ode.Settings{})
}

// steered is a pendulum whose force runs straight from each rate to the next.
func steered(p array) ode.Result[array] {
	g, last := p.Graph(), p.Dim(0).Sub(1)
	return ode.DormandPrince(func(t, y array) array {
		i := aot.Minimum(t.As(aot.I64), last.Sub(1))
		force := p.At(i).Add(p.At(i.Add(1)).Sub(p.At(i)).Mul(t.Sub(i.As(aot.F64))))
		return aot.Stack(0, y.At(1), force.Mul(0.1).Sub(y.At(0).Sin()).Sub(y.At(1)))
	}, g.Ones(aot.F64, 2), evenTimes(g, last), ode.Settings{})
}
