package gpucheck

import (
	"fmt"
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// samples returns programs for what the timed ones lack, and so many random ones. Each has one size.
func samples(random int, tiny bool) []program {
	edges := [][]int{{0}, {1}, {33}}
	if !tiny {
		edges = append(edges, []int{31}, []int{257})
	}
	all := []program{
		ofVector("elementary functions", func(x aot.Array) [2][8]aot.Array {
			return [2][8]aot.Array{elementary(x), elementary(x.As(aot.F32))}
		}),
		ofVector("reductions", func(x aot.Array) [6]aot.Array {
			return [6]aot.Array{x.Sum(), x.Max(), x.Gt(0.99).Any(), x.Gt(0).As(aot.I32).Sum(), x.CumSum(0), x.Lt(0)}
		}),
		ofVector("gather and scatter", func(x aot.Array) [2]aot.Array {
			bins, index := x.Graph().Zeros(aot.F64, 8), x.Add(1).Mul(4).As(aot.I64)
			sums := bins.AddAt(x, index)
			return [2]aot.Array{sums, sums.At(index)}
		}),
		ofVector("scatters that sort", func(x aot.Array) [2]aot.Array {
			rows, index := x.Graph().Zeros(aot.F64, 6000), x.Add(1).Mul(40).As(aot.I64)
			return [2]aot.Array{rows.AddAt(x, index), rows.Set(x, index)}
		}),
		ofVector("a check that fails", func(x aot.Array) aot.Array {
			return aot.Vmap(x, func(x aot.Array) aot.Array {
				aot.Assert(x.Lt(0.5), "an element is too large")
				return x.Neg()
			})
		}),
		withCallbacks(),
	}
	for i := range all {
		if all[i].small = edges; !tiny {
			all[i].small = append(slices.Clip(edges), []int{300_001}) // more elements than a launch has threads
		}
	}
	// The interpreter is too slow to sort so many.
	sorting := ofVector("sorting", func(x aot.Array) [2]aot.Array { return [2]aot.Array{x.Sort(0), x.ArgSort(0)} })
	sorting.small = edges
	all = append(all, sorting)
	for seed := range random {
		all = append(all, randomSample(seed, edges))
	}
	return all
}

func elementary(x aot.Array) [8]aot.Array {
	return [8]aot.Array{x.Mul(20).Exp(), x.Abs().Log(), x.Mul(100).Sin(), x.Tanh(), x.Erf(), x.Acos(), x.Abs().Pow(x), x.Add(2).Lgamma()}
}

func ofVector[Y any](name string, f func(x aot.Array) Y) program {
	return program{
		name:  name,
		trace: func() (*export.Export, error) { return testkit.TryTrace("x:f64[n]", f) },
		args:  func(sizes ...int) []gpufit.Array { return []gpufit.Array{gpufit.Random(1, sizes[0])} },
	}
}

func withCallbacks() program {
	s := ofVector("callbacks in a loop", func(x aot.Array) aot.Array {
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
func randomSample(seed int, sizes [][]int) program {
	gradient := func(in randprog.Inputs, index aot.Array) (aot.Array, randprog.Inputs) {
		drawn := rapid.Custom(randprog.Draw).Example(seed)
		return aot.ValueAndGrad(in, func(in randprog.Inputs) aot.Array { return drawn.Apply(in, index, false).Square().Sum() })
	}
	return program{
		name: fmt.Sprint("random program ", seed), small: sizes,
		trace: func() (*export.Export, error) { return testkit.TryTrace("in index:i64[n]", gradient) },
		args: func(size ...int) []gpufit.Array {
			sizes := [2]int{3, 3}
			sizes[seed%2] = size[0]
			n, m := sizes[0], sizes[1]
			index := gpufit.Array{Shape: []int{n}, At: func(i int) float64 { return float64(7 * i % (m + 1)) }}
			return []gpufit.Array{gpufit.Random(1), gpufit.Random(2, n), gpufit.Random(3, m), gpufit.Random(4, n, m), index}
		},
	}
}
