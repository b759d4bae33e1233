package gpucheck

import (
	"fmt"
	"math"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// A sample is a program to compare with the interpreter, at several values of a size n.
type sample struct {
	name  string
	trace func() (*export.Export, error)
	args  func(n int) []interp.Array
	host  runner.Host
	// wide says that the interpreter is quick enough for a size that fills a card.
	wide bool
}

// samples returns the timed programs, some for what those lack, and so many random ones.
func samples(random int) (all []sample) {
	for _, w := range gpuwork.Loops() {
		args := func(n int) []interp.Array {
			e, _ := w.Trace() // compareSample has reported any fault
			return gpufit.Values(e, w.Args(n, 1+n%3))
		}
		all = append(all, sample{name: w.Name, trace: w.Trace, args: args, wide: w.Name == "ScanGrad" || w.Name == "Sum"})
	}
	all = append(all,
		ofVector("elementary functions", true, func(x aot.Array) [2][8]aot.Array {
			return [2][8]aot.Array{elementary(x), elementary(x.As(aot.F32))}
		}),
		ofVector("reductions", true, func(x aot.Array) [6]aot.Array {
			return [6]aot.Array{x.Sum(), x.Max(), x.Gt(0.99).Any(), x.Gt(0).As(aot.I32).Sum(), x.CumSum(0), x.Lt(0)}
		}),
		ofVector("gather and scatter", true, func(x aot.Array) [2]aot.Array {
			bins, index := x.Graph().Zeros(aot.F64, 8), x.Add(1).Mul(4).As(aot.I64)
			sums := bins.AddAt(x, index)
			return [2]aot.Array{sums, sums.At(index)}
		}),
		ofVector("scatters that sort", false, func(x aot.Array) [2]aot.Array {
			rows, index := x.Graph().Zeros(aot.F64, 6000), x.Add(1).Mul(40).As(aot.I64)
			return [2]aot.Array{rows.AddAt(x, index), rows.Set(x, index)}
		}),
		ofVector("sorting", false, func(x aot.Array) [2]aot.Array { return [2]aot.Array{x.Sort(0), x.ArgSort(0)} }),
		ofVector("a check that fails", true, func(x aot.Array) aot.Array {
			return aot.Vmap(x, func(x aot.Array) aot.Array {
				aot.Assert(x.Lt(0.5), "an element is too large")
				return x.Neg()
			})
		}),
		withCallbacks())
	for seed := range random {
		all = append(all, randomSample(seed))
	}
	return all
}

func elementary(x aot.Array) [8]aot.Array {
	return [8]aot.Array{x.Mul(20).Exp(), x.Abs().Log(), x.Mul(100).Sin(), x.Tanh(), x.Erf(), x.Acos(), x.Abs().Pow(x), x.Add(2).Lgamma()}
}

func ofVector[Y any](name string, wide bool, f func(x aot.Array) Y) sample {
	return sample{
		name: name, wide: wide,
		trace: func() (*export.Export, error) { return testkit.TryTrace("x:f64[n]", f) },
		args:  func(n int) []interp.Array { return []interp.Array{testkit.Random(1, n)} },
	}
}

func withCallbacks() sample {
	s := ofVector("callbacks in a loop", true, func(x aot.Array) aot.Array {
		return aot.For(3, x, func(_, x aot.Array) aot.Array { return aot.Callback("Root", x.Abs(), x).Sub(x) })
	})
	s.host = func(_ int, in, out []interp.Array) error {
		for i, x := range testkit.Floats(in[0]) {
			out[0].Data[i] = ir.F64.FromFloat(math.Sqrt(x))
		}
		return nil
	}
	return s
}

// randomSample is the value and gradient of one of the property test's programs.
func randomSample(seed int) sample {
	program := rapid.Custom(randprog.Draw).Example(seed)
	gradient := func(in randprog.Inputs, index aot.Array) (aot.Array, randprog.Inputs) {
		return aot.ValueAndGrad(in, func(in randprog.Inputs) aot.Array { return program.Apply(in, index, false).Square().Sum() })
	}
	return sample{
		name:  fmt.Sprint("random program ", seed),
		trace: func() (*export.Export, error) { return testkit.TryTrace("in index:i64[n]", gradient) },
		args: func(size int) []interp.Array {
			sizes := [2]int{3, 3}
			sizes[seed%2] = size
			n, m := sizes[0], sizes[1]
			index := testkit.Array(ir.I64, ir.Map(ir.Range(0, n), func(i int) int { return 7 * i % (m + 1) }))
			return []interp.Array{testkit.Random(1), testkit.Random(2, n), testkit.Random(3, m), testkit.Random(4, n, m), index}
		},
	}
}
