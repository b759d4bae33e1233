package aottest_test

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
)

// complaints holds what a check has said.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.text += fmt.Sprintf(format, args...) + "\n"
}

var place = regexp.MustCompile(`\S*nan_test\.go:(\d+)`)

// labelled puts the comment that ends each line of this file, such as "@log", in the place of its number.
func (c *complaints) labelled() string {
	source, err := os.ReadFile("nan_test.go")
	if err != nil {
		c.Fatal(err)
	}
	lines := strings.Split(string(source), "\n")
	return place.ReplaceAllStringFunc(c.text, func(at string) string {
		n, _ := strconv.Atoi(place.FindStringSubmatch(at)[1])
		_, label, _ := strings.Cut(lines[n-1], "// @")
		return "@" + label
	})
}

type (
	graph   = *aot.Graph
	numbers = []float64
)

func length(x aot.Array) aot.Array {
	squares := x.Square().Sum() // @square
	return squares.Sqrt()       // @root
}

func logarithm(x aot.Array) aot.Array {
	return aot.Call(x, func(x aot.Array) aot.Array { // @call
		return x.Log() // @callee
	})
}

// zeroAt is 0 where i is n, and positive elsewhere.
func zeroAt(i aot.Array, n int) aot.Array { return i.Sub(n).Abs().As(aot.F64) }

// Each case gives pieces of its explanation, in order.
var nanCases = map[string]struct {
	f    func(g graph) aot.Array
	want []string
}{
	"a value": {func(g graph) aot.Array {
		return g.Const([][]float32{{1, 2}, {-3, 4}}).Log().Sum(1) // @log
	}, []string{"@log: log made a NaN\n\tin the value, at index [1,0]: log(-3)\n\tit reached leaf 0 at [1]\n"}},

	"not one that is discarded, though it is equal": {func(g graph) aot.Array {
		x := g.Const(numbers{-1, 1})
		safe := aot.Where(x.Gt(0), x.Sqrt(), 0)
		return safe.Add(x.Sqrt()) // @kept
	}, []string{"@kept: sqrt made a NaN"}},

	"an op on a broadcast": {func(g graph) aot.Array {
		x := g.Const(numbers{1, -1}).Mul(g.Ones(aot.F64, 3, 2))
		return x.Log().At(2) // @log
	}, []string{"@log: log made a NaN\n\tin the value, at index [2,1]"}},

	"a gradient under Vmap": {func(g graph) aot.Array {
		return aot.Grad(g.Const([][]float64{{3, 4}, {0, 0}, {0, 0}}), func(x aot.Array) aot.Array {
			return aot.Vmap(x, func(row aot.Array) aot.Array { // @vmap
				return length(row.Mul(2)) // @length
			}).Sum()
		})
	}, []string{
		"@square: the derivative of mul made a NaN\n\tin a derivative, at index [0]: +Inf * 0\n\tin length, called from @length\n\tin element 1 of the Vmap at @vmap\n",
		"it reached leaf 0 at [1,0]\n@root: the derivative of sqrt made the infinity\n\tin a derivative: 0.5 / 0\n",
	}},

	"forward mode": {func(g graph) aot.Array {
		_, slope := aot.JVP(g.Const(numbers{0, 0}), g.Const(numbers{1, 1}), length)
		return slope
	}, []string{"@root: the derivative of sqrt made a NaN\n\tin a derivative: 0 * +Inf"}},

	"nested, reversed and checkpointed loops": {func(g graph) aot.Array {
		return aot.Grad(g.Const(numbers{1, 2}), func(x aot.Array) aot.Array {
			return aot.For(100, x, func(i, x aot.Array) aot.Array { // @outer
				return aot.For(4, x, func(j, x aot.Array) aot.Array { // @inner
					return x.Add(x.Mul(zeroAt(i, 37).Add(zeroAt(j, 1))).Sqrt().Mul(1e-3)) // @step
				}, aot.Reversed())
			}, aot.Checkpoint()).Sum()
		})
	}, []string{"@step: the derivative of mul made a NaN", "\tin step 1 of the loop at @inner\n\tin step 37 of the loop at @outer\n"}},

	"a reversed loop that stops early": {func(g graph) aot.Array {
		return aot.For(10, g.Zeros(aot.F64), func(i, sum aot.Array) aot.Array { // @loop
			return sum.Add(i.As(aot.F64).Sub(7.5).Log())
		}, aot.Reversed(), aot.MaxSteps(4))
	}, []string{"log(-0.5)\n\tin step 7 of the loop at @loop\n"}},

	"a value that only the backward run of a While computes": {func(g graph) aot.Array {
		return aot.Grad(g.Const(1.0), func(w aot.Array) aot.Array {
			more := func(c [2]aot.Array) aot.Array { return c[0].Gt(-1) }
			return aot.While([2]aot.Array{g.Const(2.5), w}, more, func(c [2]aot.Array) [2]aot.Array { // @loop
				return [2]aot.Array{c[0].Sub(1), c[1].Add(w.Mul(c[0].Sqrt()))} // @step
			})[1]
		})
	}, []string{"@step: sqrt made a NaN\n\tin the value: sqrt(-0.5)\n\tin step 3 of the loop at @loop\n"}},

	"a value behind the gradient of a maximum": {func(g graph) aot.Array {
		return aot.Grad(g.Const(numbers{1, 2}), func(x aot.Array) aot.Array {
			y := x.Add(g.Const(numbers{1, -2}).Sqrt()) // @root
			return y.Max()
		})
	}, []string{"@root: sqrt made a NaN\n\tin the value, at index [1]"}},

	"the terms of a sum": {func(g graph) aot.Array {
		x := g.Const([][]float64{{1, 2, 3}, {1e10, 2, -1e20}}).Mul(1e300) // @scale
		return x.Sum(1)                                                   // @sum
	}, []string{
		"@sum: sum made a NaN\n\tin the value, at index [1]: +Inf + -Inf, the operand's elements [1,0] and [1,2]\n",
		"@scale: mul made the first infinity\n\tin the value, at index [1,0]: 1e+10 * 1e+300\n@scale: mul made the second infinity\n\tin the value, at index [1,2]",
	}},

	"a term of a short Dot": {func(g graph) aot.Array {
		logs := g.Const(numbers{2, 0}).Log()                  // @log
		return g.Const([][]float64{{1, 2}, {1, 0}}).Dot(logs) // @dot
	}, []string{"@dot: dot made a NaN\n\tin the value, at index [1]: 0 * -Inf, term 1 of the sum\n", "@log: log made the infinity\n\tin the value, at index [1]: log(0)"}},

	"the second call of a callee": {func(g graph) aot.Array {
		once := logarithm(g.Const(numbers{3, 0.5}))
		return logarithm(once) // @second
	}, []string{"@callee: log made a NaN", "given to Call at @call\n\tin logarithm, called from @second\n"}},

	"a custom rule": {func(g graph) aot.Array {
		return aot.Grad(g.Const(-1.0), func(x aot.Array) aot.Array {
			return aot.CustomVJP(x, aot.Array.Exp, func(x, _, dy aot.Array) aot.Array {
				return dy.Mul(x.Log()) // @rule
			})
		})
	}, []string{"@rule: log made a NaN\n\tin a derivative: log(-1)"}},

	"a routine": {func(g graph) aot.Array {
		linalg.Cholesky(g.Const([][]float64{{2, 0}, {0, 2}}))
		return linalg.Cholesky(g.Const([][]float64{{1, 2}, {2, 1}})) // @second
	}, []string{"@second: cholesky made a NaN\n\tin the value", "not positive definite"}},

	"a solver's function": {func(g graph) aot.Array {
		return aot.Grad(g.Const(-1.0), func(k aot.Array) aot.Array {
			return ode.RK4(func(_, y aot.Array) aot.Array {
				return y.Mul(k.Sqrt()) // @slope
			}, g.Const(1.0), g.Const(numbers{0, 1}), 2).Sum()
		})
	}, []string{"@slope: sqrt made a NaN\n\tin the value: sqrt(-1)"}},

	"a choice": {func(g graph) aot.Array {
		x := g.Const(numbers{1, -1})
		return aot.Where(x.Gt(0), x, math.NaN()) // @where
	}, []string{"@where: where made a NaN\n\tin the value, at index [1]: it chose a constant NaN"}},

	"a constant": {func(g graph) aot.Array {
		x := g.Const(numbers{1, math.NaN()}) // @given
		return x.Exp()
	}, []string{"@given: a constant holds a NaN\n\tin the value, at index [1]"}},

	"a call that then fails": {func(g graph) aot.Array {
		y := g.Const(-1.0).Log() // @log
		aot.Assert(y.Lt(1), "too large")
		return y
	}, []string{"@log: log made a NaN", "before it failed", "too large"}},
}

func TestCheckNaNsSaysWhere(t *testing.T) {
	for name, c := range nanCases {
		t.Run(name, func(t *testing.T) {
			said := &complaints{TB: t}
			aottest.CheckNaNs(said, c.f)
			rest := said.labelled()
			for _, piece := range c.want {
				var found bool
				if _, rest, found = strings.Cut(rest, piece); !found {
					t.Fatalf("got\n%s\nwhich lacks\n%s", said.labelled(), piece)
				}
			}
			if strings.Contains(said.text, "optimised") {
				t.Errorf("the program was not run as written:\n%s", said.text)
			}
		})
	}
}

func TestCheckNaNsPassesInfinitiesAndWhatIsDiscarded(t *testing.T) {
	aottest.CheckNaNs(t, func(g graph) aot.Array {
		x := g.Const(numbers{-1, 0})
		return aot.Where(x.Ge(0), x.Log(), 0)
	})
}

// The record of NaNs has a limit, past which only the op is known.
func TestCheckNaNsAfterMillionsThatAreDiscarded(t *testing.T) {
	testkit.Long(t)
	said := &complaints{TB: t}
	aottest.CheckNaNs(said, func(g graph) aot.Array {
		x := g.Iota(aot.F32, 2_200_000).Neg()
		sum := aot.Where(x.Ge(0), x.Sqrt(), 0).Sum()
		return sum.Sub(1).Log() // @log
	})
	if got := said.labelled(); !strings.Contains(got, "@log: log made a NaN\n\tin the value; after so many") {
		t.Errorf("got\n%s", got)
	}
}

func TestCheckGradExplainsANaN(t *testing.T) {
	said := &complaints{TB: t}
	aottest.CheckGrad(said, func(g graph) aot.Array { return g.Const(numbers{0, 0}) }, length)
	if got := said.labelled(); strings.Count(got, "@root: the derivative of sqrt made the infinity") != 1 || strings.Count(got, "has the derivative NaN") != 2 {
		t.Errorf("want two elements and one explanation, and got\n%s", got)
	}
}
