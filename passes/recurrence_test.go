package passes_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// inSteps counts the uses of a function on scalars in the loops of a scheduled program.
func inSteps(p *testkit.Program, fn ir.Fn) (uses int) {
	p.At(passes.Scheduled).Body.Walk(func(op *ir.Op) {
		if op.Kind != ir.Scan {
			return
		}
		for _, inner := range op.Regions[0].Ops {
			if inner.Fn == fn && inner.Results[0].Rank() == 0 {
				uses++
			}
		}
	})
	return uses
}

// volatility is the likelihood of a series whose variance follows its last value. It also gives each step's term.
func volatility(weight, ys array, options ...aot.LoopOption) (total, terms array) {
	type state struct{ variance, total array }
	last, terms := aot.Scan(state{weight.OnesLike(), weight.ZerosLike()}, ys, func(s state, y array) (state, array) {
		term := s.variance.Log().Add(y.Square().Div(s.variance))
		return state{s.variance.Mul(weight).Add(y.Mul(weight).Exp()), s.total.Sub(term)}, term
	}, options...)
	return last.total, terms
}

func TestCostlyWorkLeavesARecurrenceAndKeepsItsBits(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "weight:f64 ys:f64[n]", func(weight, ys array) [5]array {
		total, terms, slope := aot.ValueAndGradAux(weight, func(w array) (array, array) { return volatility(w, ys) })
		lastFirst, itsTerms := volatility(weight, ys, aot.Reversed())
		return [5]array{total, terms, slope, lastFirst, itsTerms}
	})
	p.Archs = nil
	for _, fn := range []ir.Fn{ir.Log, ir.Exp, ir.Div} {
		if uses := inSteps(p, fn); uses > 0 {
			t.Errorf("%d uses of %s are left in loops", uses, fn)
		}
	}
	for _, n := range []int{0, 1, 21} {
		ys := testkit.Random(1, n)
		p.Run(0.6, ys)
		keepsBits(t, p, 0.6, ys)
	}
}

// keepsBits checks that scheduling changes no result at all.
func keepsBits(t *testing.T, p *testkit.Program, args ...any) {
	t.Helper()
	before, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	after, err := p.Interpret(passes.Scheduled, args...)
	if err != nil {
		t.Fatal(err)
	}
	for i := range before {
		if err := testkit.Compare(after[i], before[i], 0); err != nil {
			t.Errorf("result %d: %v", i, err)
		}
	}
}

// randomRecurrence returns a loop whose carries and row are each some formula of the others.
func randomRecurrence(seed uint64, w, ys array) (last [3]array, rows array) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var order aot.LoopOption
	if rng.IntN(2) == 0 {
		order = aot.Reversed()
	}
	steps := ys.Graph().Iota(aot.I64, ys.Dim(0))
	return aot.Scan([3]array{w, w.Neg(), w.Square()}, [2]array{steps, ys}, func(c [3]array, row [2]array) ([3]array, array) {
		pool := append(c[:], w, row[1], row[0].As(aot.F64), ys.At(row[0].Div(2)))
		one := func() array { return pool[rng.IntN(len(pool))] }
		for range 8 {
			x, y := one(), one()
			pool = append(pool, []array{x.Sub(y), x.Mul(y), aot.Where(x.Lt(y), x, w), x.Sin(), x.Tanh(), x.Div(y.Square().Add(1))}[rng.IntN(6)])
		}
		return [3]array{one(), c[1].Mul(0.5).Add(one()), c[2].Add(one())}, one()
	}, order)
}

func TestRandomRecurrencesKeepTheirBits(t *testing.T) {
	t.Parallel()
	programs, split := testkit.Amount(30, 600), 0
	for seed := range uint64(programs) {
		p := testkit.Trace(t, "w:f64 ys:f64[n]", func(w, ys array) ([3]array, array, array) {
			last, rows := randomRecurrence(seed, w, ys)
			return last, rows, aot.Grad(w, func(w array) array {
				last, rows := randomRecurrence(seed, w, ys)
				return last[2].Add(rows.Sum())
			})
		})
		if p.At(passes.Scheduled).Body.Contains(func(op *ir.Op) bool { return op.Fn.IsElementary() && op.Results[0].Rank() > 0 }) {
			split++
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			keepsBits(t, p, 0.6, testkit.Random(seed, 0))
			keepsBits(t, p, 0.6, testkit.Random(seed, 5))
		})
	}
	if split < programs/4 {
		t.Errorf("only %d of %d were split", split, programs)
	}
}

func TestASplitRecurrenceFailsAtItsFirstFault(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "table:f64[k] at:i64[n]", func(table, at array) array {
		type state struct{ level, total array }
		zero := table.Graph().Zeros(aot.F64)
		last, _ := aot.Scan(state{zero, zero}, at, func(s state, i array) (state, aot.None) {
			level := s.level.Mul(0.5).Add(table.At(i))
			aot.Assert(level.Log().Lt(2), "the level is too high")
			return state{level, s.total.Add(level.Log())}, aot.None{}
		})
		return last.total
	})
	if uses := inSteps(p, ir.Log); uses > 0 {
		t.Errorf("%d logarithms are left in loops", uses)
	}
	table := []int{2, 100}
	testkit.Expect(t, p.Run(table, []int{0, 0}), math.Log(2*3))
	for want, at := range map[string][]int{"too high": {0, 1, 5}, "out of range": {0, 5, 1}} {
		if _, err := p.Try(table, at); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave the error %v", at, err)
		}
	}
}

func TestARecurrenceWithNoRowsTakesNoMemory(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64 n", func(x array, n aot.Dim) array {
		return aot.For(n, [2]array{x, x}, func(_ array, c [2]array) [2]array { return [2]array{c[0].Add(1), c[1].Add(c[0].Log())} })[1]
	})
	if _, err := p.Measure(testkit.Cost{Work: math.MaxInt64, Memory: 1 << 16}, 1.0, 100_000); err != nil {
		t.Error(err)
	}
}

func TestTheSlopeOfALogarithmNeedsNone(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x array) [3]array {
		slope := func(f func(array) array) func(array) array {
			return func(x array) array { return aot.Grad(x, func(x array) array { return f(x).Sum() }) }
		}
		return [3]array{slope(array.Log)(x), slope(array.Log1p)(x), slope(slope(array.Log))(x)}
	})
	if p.At(passes.Scheduled).Body.Contains(func(op *ir.Op) bool { return op.Fn == ir.Log || op.Fn == ir.Log1p }) {
		t.Error("a logarithm is computed")
	}
	nan, inf := math.NaN(), math.Inf(1)
	testkit.Expect(t, p.Run([]float64{-2, -1, math.Copysign(0, -1), 0, 1, inf, nan}),
		[]float64{nan, nan, -inf, inf, 1, 0, nan}, []float64{nan, inf, 1, 1, 0.5, 0, nan}, []float64{nan, nan, -inf, -inf, -1, 0, nan})
}

// The density has a careful form for large counts, in a branch.
func TestASplitRecurrenceTakesAShortcutOnlyIfAllStepsCan(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "rate:f64 counts:f64[n]", func(rate, counts array) array {
		_, terms := aot.Scan(rate, counts, func(rate, count array) (array, array) {
			return rate.Add(count).Mul(0.5), dist.Poisson{Rate: rate}.LogProb(count)
		})
		return terms
	})
	if uses := inSteps(p, ir.Lgamma); uses > 0 {
		t.Errorf("%d uses of lgamma are left in loops", uses)
	}
	testkit.Expect(t, p.Run(1, []int{1, 0}), []float64{-1, -1})
	const huge = 1e15 // at which the quick form has no right digit
	testkit.Expect(t, p.Run(huge, []float64{huge}), []float64{-math.Log(2*math.Pi*huge) / 2})
	if last := testkit.Floats(p.Run(2*huge, []float64{0, huge})[0])[1]; !(math.Abs(last+math.Log(2*math.Pi*huge)/2) < 1e-12) {
		t.Errorf("after a step that can take the shortcut, got %g", last)
	}
	p.Run(1, []float64{})
}
