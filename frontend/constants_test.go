package frontend_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

// largeMatrix returns one of 17 by 17, which is the least square that is kept as data.
func largeMatrix(seed float64) matrix {
	return ir.Map(ir.Range(0, 17), func(i int) []float64 {
		return ir.Map(ir.Range(0, 17), func(j int) float64 { return math.Sin(seed+float64(i*i+3*j)) / 4 })
	})
}

// Each function asks for its weights wherever it needs them, so the constant is made deep within its bodies.
func TestALargeConstantGivesWhatAnArgumentDoes(t *testing.T) {
	t.Parallel()
	type weights = func() array
	layer := func(x array, w weights) array { return w().Dot(x).Tanh() }
	for name, f := range map[string]func(x array, w weights) array{
		"in a branch in a loop, differentiated": func(x array, w weights) array {
			return aot.Grad(x, func(x array) array {
				return aot.For(3, x, func(i, x array) array {
					return aot.Cond(i.Eq(1), x.Sin, func() array { return layer(x, w) })
				}).Sum()
			})
		},
		"in calls under Vmap": func(x array, w weights) array {
			return aot.Vmap(aot.Stack(0, x, x.Neg()), func(x array) array {
				call := func(x array) array { return aot.Call(x, func(x array) array { return layer(x, w) }) }
				return call(call(x))
			})
		},
		"in a custom rule": func(x array, w weights) array {
			return aot.Grad(x, func(x array) array {
				return aot.CustomVJP(x, array.Sin, func(_, _, dy array) array { return layer(dy, w) }).Sum()
			})
		},
		"differentiated itself": func(x array, w weights) array {
			return aot.Grad(w(), func(v array) array { return v.Dot(layer(x, w)).Square().Sum() })
		},
		"updated in a loop": func(x array, w weights) array {
			return aot.For(3, w(), func(i, v array) array { return v.AddAt(x, i) }).Add(w())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, w := largeMatrix(1)[0], largeMatrix(2)
			constant := testkit.Trace(t, "x:f64[17]", func(x array) array { return f(x, func() array { return x.Graph().Const(w) }) })
			argument := testkit.Trace(t, "x:f64[17] w:f64[17,17]", func(x, w array) array { return f(x, func() array { return w }) })
			if len(constant.Constants) != 1 {
				t.Errorf("there are %d large constants, want 1", len(constant.Constants))
			}
			want, err := argument.Interpret(passes.Expanded, x, w)
			if err != nil {
				t.Fatal(err)
			}
			for range 2 { // the first call must leave the constant as it was
				testkit.Expect(t, constant.Run(x), want[0])
			}
		})
	}
}

// An adaptive solve keeps its rules apart from the program, and they too must reach the constant.
func TestALargeConstantInASolve(t *testing.T) {
	t.Parallel()
	rates := slices.Repeat(vector{-1.0 / 300}, 300)
	got := aottest.Eval(t, func(g *aot.Graph) array {
		slope := func(_, y array) array { return y.Mul(g.Const(rates).Sum()) }
		return aot.Grad(g.Const(2.0), func(y array) array { return ode.DormandPrince(slope, y, g.Const(vector{0, 1}), ode.Settings{}).Y.At(1) })
	})
	if want := math.Exp(-1); math.Abs(got[0].Data[0]-want) > 1e-5 {
		t.Errorf("got %v, want %v", got[0], want)
	}
}

// Equal text is equal code, so these products are as quick as an argument's, and copy no more.
func TestAProductWithALargeConstantIsThatWithAnArgument(t *testing.T) {
	t.Parallel()
	products := func(x, w array) []array {
		return []array{x.Dot(w), x.Dot(w.Transpose()), x.Dot(w.Slice(1, 2, 9)), x.Slice(1, 0, 1).Dot(w.Reshape(1, 17*17))}
	}
	constant := testkit.Trace(t, "x:f64[n,17]", func(x array) []array { return products(x, x.Graph().Const(largeMatrix(0))) })
	argument := testkit.Trace(t, "x:f64[n,17] w:f64[17,17]", products)
	if got, want := constant.Func.String(), argument.Func.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWhichConstantsAreData(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "", func(g *aot.Graph) []array {
		g.Const(largeMatrix(1)) // never read
		changing := make(vector, 257)
		zeros := g.Const(changing)
		changing[256] = 1
		return []array{g.Const(make(vector, 256)), zeros, g.Const(changing), g.Const(make(vector, 257)), g.Const([257]int64{})}
	})
	var types []string
	for _, c := range p.Constants {
		types = append(types, c.Type.String())
	}
	if want := []string{"f64[257]", "f64[257]", "i64[257]"}; !slices.Equal(types, want) {
		t.Errorf("the large constants are %v, want %v", types, want)
	}
	got, err := p.Interpret(passes.Simplified)
	if err != nil {
		t.Fatal(err)
	}
	zeros := make(vector, 257)
	testkit.Expect(t, got, zeros[1:], zeros, append(make(vector, 256), 1), zeros, zeros)
}

func TestANaNInALargeConstantIsBlamedOnIt(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "", func(g *aot.Graph) array {
		return g.Const(append(make(vector, 300), math.NaN())).Sum()
	})
	m := interp.Machine{TraceNaNs: true}
	results, err := runner.Interpret(t.Context(), &m, p.Export, p.At(passes.Simplified), nil)
	if _, nan := m.FirstNaN(results); err != nil || nan == nil || !strings.Contains(nan.Error(), "constants_test.go") {
		t.Errorf("got %v, %v; want the constant's line", nan, err)
	}
}
