package frontend_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func TestOverwritingTheDiagonalOfDistances(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n,d]", func(g *aot.Graph, x aot.Array) aot.Array {
		i := g.Iota(aot.I64, x.Dim(0))
		return aot.Grad(x, func(x aot.Array) aot.Array {
			return x.Unsqueeze(0).Sub(x.Unsqueeze(1)).Square().Sum(2).Sqrt().Set(0, i, i).Sum()
		})
	})
	testkit.Expect(t, p.Run([][]float64{{0, 0}, {3, 4}}), [][]float64{{-1.2, -1.6}, {1.2, 1.6}})
}

// unusedArguments has x = [0, 1, 4], and sizes and counts that are all 0.
type unusedArguments struct {
	X     aot.Array `aot:"f64[n]"`
	Empty aot.Array `aot:"f64[e]"`
	Zero  aot.Array `aot:"i64"`
}

// Each case is given the square roots of x, whose slope is infinite at 0. It must not use that
// first one. If it uses the others, its result is their sum, and otherwise it does not depend on them.
var unusedCases = []struct {
	name       string
	usesOthers bool
	f          func(a unusedArguments, roots aot.Array) aot.Array
}{
	{"Set", true, func(_ unusedArguments, r aot.Array) aot.Array { return r.Set(7, 0).Sum() }},
	{"Set by data", true, func(a unusedArguments, r aot.Array) aot.Array { return r.Set(7, a.Zero).Sum() }},
	{"Set twice over", true, func(a unusedArguments, r aot.Array) aot.Array { return r.Set(7, aot.Stack(0, a.Zero, a.Zero)).Sum() }},
	{"Set of a row", true, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.Stack(1, r, r).Set(7, a.Zero).Sum().Mul(0.5)
	}},
	{"Set after a read of another", true, func(_ unusedArguments, r aot.Array) aot.Array { return r.Set(r.At(1), 0).Sum().Sub(r.At(1)) }},
	{"Set before a product", true, func(_ unusedArguments, r aot.Array) aot.Array { return r.Set(7, 0).Dot(r.OnesLike()) }},
	{"Set in a loop", true, func(_ unusedArguments, r aot.Array) aot.Array {
		return aot.For(r.Dim(0).Sub(2), r, func(i, c aot.Array) aot.Array { return c.Set(7, i) }).Sum()
	}},
	{"Set in a While", true, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.While(r, func(c aot.Array) aot.Array { return c.At(0).Lt(7) }, func(c aot.Array) aot.Array { return c.Set(7, a.Zero) }).Sum()
	}},
	{"Set in a branch", true, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.Cond(a.Zero.Eq(0), func() aot.Array { return r.Set(7, 0) }, func() aot.Array { return r }).Sum()
	}},
	{"Set under Vmap", true, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.Vmap(aot.Stack(0, r, r), func(row aot.Array) aot.Array { return row.Set(7, a.Zero) }).Sum().Mul(0.5)
	}},
	{"an update that is overwritten", true, func(a unusedArguments, r aot.Array) aot.Array {
		return r.ZerosLike().AddAt(r, r.Graph().Iota(aot.I64, r.Dim(0))).Set(r.At(0), a.Zero).Set(7, 0).Sum()
	}},
	{"a For of a count of 0", false, func(a unusedArguments, r aot.Array) aot.Array { return noSteps(a.Zero, r) }},
	{"a For of a size of 0", false, func(a unusedArguments, r aot.Array) aot.Array { return noSteps(a.Empty.Dim(0), r) }},
	{"a For of the constant 0", false, func(_ unusedArguments, r aot.Array) aot.Array { return noSteps(0, r) }},
	{"a checkpointed For", false, func(a unusedArguments, r aot.Array) aot.Array { return noSteps(a.Zero, r, aot.Checkpoint()) }},
	{"a For within another", false, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.For(r.Dim(0), a.X.Sum().Mul(0), func(i, c aot.Array) aot.Array { return c.Add(noSteps(a.Zero.Mul(i), r.Add(c))) })
	}},
	{"a For beside a Where", true, func(a unusedArguments, r aot.Array) aot.Array {
		return noSteps(a.Zero, r).Add(aot.Where(a.X.Gt(0), r, 0).Sum())
	}},
	{"a For that takes another's result", false, func(a unusedArguments, _ aot.Array) aot.Array {
		return noSteps(a.Zero, aot.For(a.X.Dim(0), a.X, func(_, c aot.Array) aot.Array { return c.Sqrt() }))
	}},
	{"a For that multiplies", false, func(a unusedArguments, r aot.Array) aot.Array {
		w := aot.Outer(r, r)
		return aot.For(a.Zero, r.OnesLike(), func(_, h aot.Array) aot.Array { return w.Dot(h).Tanh() }).Sum()
	}},
	{"a While of no steps", false, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.While(a.Zero.As(aot.F64), func(c aot.Array) aot.Array { return c.Gt(1) }, func(c aot.Array) aot.Array { return r.Mul(c).Sum() })
	}},
	{"the start of a Scan of no rows", false, func(a unusedArguments, r aot.Array) aot.Array {
		_, ys := aot.Scan(r, a.Empty, func(c, x aot.Array) (aot.Array, aot.Array) { return c.Mul(x), c.Sum() })
		return ys.Sum()
	}},
	{"a Vmap of no rows", false, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.Vmap(a.Empty, func(x aot.Array) aot.Array { return r.Mul(x) }).Sum()
	}},
	{"a Vmap of no rows that branches", false, func(a unusedArguments, r aot.Array) aot.Array {
		first := r.At(0)
		return aot.Vmap(a.Empty, func(x aot.Array) aot.Array { return aot.Cond(x.Gt(0), first.Sin, first.Cos) }).Sum()
	}},
	{"a broadcast to no elements", false, func(a unusedArguments, r aot.Array) aot.Array { return a.Empty.Mul(r.Sum()).Sum() }},
	{"a product with no rows", false, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.Outer(a.Empty, r.OnesLike()).Dot(aot.Outer(r, r)).Sum()
	}},
	{"a product with no columns", false, func(a unusedArguments, r aot.Array) aot.Array {
		return aot.Outer(r, r).Dot(aot.Outer(r.OnesLike(), a.Empty)).Sum()
	}},
}

func noSteps(n aot.Operand, r aot.Array, options ...aot.LoopOption) aot.Array {
	return aot.For(n, r.Graph().Ones(aot.F64), func(_, c aot.Array) aot.Array { return c.Add(r.Mul(c).Sum()) }, options...)
}

func TestWhatIsOverwrittenOrNeverUsedHasNoDerivative(t *testing.T) {
	for i, c := range unusedCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "a", func(a unusedArguments) (grad, forwardOverReverse, reverseTwice, reverseOverForward aot.Array) {
				loss := func(x aot.Array) aot.Array { return c.f(unusedArguments{x, a.Empty, a.Zero}, x.Sqrt()).Add(x.Sum()) }
				ones := a.X.OnesLike()
				return aot.Grad(a.X, loss), aot.HVP(a.X, ones, loss),
					aot.Grad(a.X, func(x aot.Array) aot.Array { return aot.Grad(x, loss).Sum() }),
					aot.Grad(a.X, func(x aot.Array) aot.Array {
						_, slope := aot.JVP(x, ones, loss)
						return slope
					})
			})
			first, second := []float64{1, 1, 1}, []float64{0, 0, 0}
			if c.usesOthers {
				first, second = []float64{1, 1.5, 1.25}, []float64{0, -0.25, -1.0 / 32}
			}
			args := []any{[]float64{0, 1, 4}, []float64{}, 0}
			got, err := p.Interpret(passes.Scheduled, args...)
			if err != nil {
				t.Fatal(err)
			}
			testkit.Expect(t, got, first, second, second, second)
			if testkit.IsLong() || i%6 == 0 {
				testkit.Expect(t, p.Run(args...), first, second, second, second)
			}
		})
	}
}

// The slope of √y is infinite at 0, and the rule multiplies it by the tangent of a y that does not move.
func TestARulesTermForAStillOperandIsLeftOut(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] y:f64[]", func(x, y aot.Array) (value, slope aot.Array) {
		return aot.JVP(x, x.OnesLike(), func(x aot.Array) aot.Array {
			return aot.CustomJVP([2]aot.Array{x, y},
				func(v [2]aot.Array) aot.Array { return v[0].Mul(3).Add(v[1].Sqrt()) },
				func(v [2]aot.Array, _ aot.Array, dv [2]aot.Array) aot.Array {
					return dv[0].Mul(3).Add(dv[1].Mul(0.5).Div(v[1].Sqrt()))
				})
		})
	})
	testkit.Expect(t, p.Run([]float64{1, 2}, 0), []float64{3, 6}, []float64{3, 3})
}
