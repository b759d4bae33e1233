package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

// gradOf returns the gradient of the sum of the squares of f.
func gradOf(f func(array) array) func(array) array {
	return func(x array) array { return aot.Grad(x, func(x array) array { return f(x).Square().Sum() }) }
}

func vmapOf(f func(array) array) func(array) array {
	return func(x array) array { return aot.Vmap(x, f) }
}

// sweep runs a step for each element of the last axis but the last few, and carries the array.
func sweep(step func(i, c array) array, options ...aot.LoopOption) func(array) array {
	return func(x array) array { return aot.For(x.Dim(-1).Sub(5), x, step, options...) }
}

func count(like array, n aot.Size) array { return like.Graph().Iota(aot.I64, n) }

func shiftedSine(i, c array) array { return c.Set(c.At(i).Sin(), i.Add(1)) }

func conditionalSet(i, c array) array {
	return aot.Cond(c.At(i).Gt(0.5), func() array { return c.Set(0, i) }, func() array { return c })
}

// raiseWindow names each of two elements twice.
func raiseWindow(i, c array) array {
	return c.MaxAt(c.At(count(c, 4).Add(i)).Sin(), count(c, 4).Div(2).Add(i).Add(1))
}

func histogram(x array) array {
	return aot.For(x.Dim(0), x, func(i, c array) array { return c.AddAt(1, x.At(i).Abs().As(aot.I64)) })
}

func rowThenColumn(x array) array {
	return aot.Vmap(count(x, x.Dim(1)), func(i array) array { return x.At(i.Rem(2)).At(i) })
}

func layerNorm(x array) array {
	return x.Sub(x.Mean(-1).Unsqueeze(-1)).Div(x.Variance(-1).Add(1e-5).Sqrt().Unsqueeze(-1))
}

// insertionSort has an inner loop whose length is data. It moves an element at most three places.
func insertionSort(i, c array) array {
	return aot.While([2]array{i, c}, func(s [2]array) array {
		j := aot.Maximum(s[0], 1)
		return s[0].Gt(0).And(s[1].At(j.Sub(1)).Gt(s[1].At(j)))
	}, func(s [2]array) [2]array {
		j, c := s[0], s[1]
		return [2]array{j.Sub(1), c.Set(c.At(j.Sub(1)).Sin(), j).Set(c.At(j), j.Sub(1))}
	}, aot.MaxSteps(3))[1]
}

// tridiagonal solves a system by the Thomas algorithm: a sweep forward over two arrays, and one back.
func tridiagonal(x array) array {
	n := x.Dim(0).Sub(1)
	s := aot.For(n, [2]array{x.Square().Add(4), x}, func(i array, s [2]array) [2]array {
		m := x.At(i).Sin().Div(s[0].At(i)).Neg()
		return [2]array{s[0].AddAt(m, i.Add(1)), s[1].AddAt(m.Mul(s[1].At(i)), i.Add(1))}
	})
	return aot.For(n, s[1], func(i, d array) array { return d.Set(d.At(i).Sub(d.At(i.Add(1))).Div(s[0].At(i)), i) }, aot.Reversed())
}

func either(p, x, y array) array {
	return aot.Cond(p, func() array { return x }, func() array { return y })
}

// A linearProgram takes one array. Its type has a size n, along which its cost should be linear. Any other name is 4.
type linearProgram struct {
	name, of string
	f        func(array) array
}

var commonLinearPrograms = []linearProgram{
	{"layer norm", "f32[n,t,d]", func(x array) array { return layerNorm(x).Mul(x.At(0, 0)) }},
	{"grad of vmap", "f64[b,n]", gradOf(vmapOf(sweep(shiftedSine)))},
	{"conditional set", "f64[b,n]", vmapOf(sweep(conditionalSet))},
	{"constant batch", "f64[4,n]", vmapOf(histogram)},
	{"grad of swaps", "f64[n]", gradOf(sweep(func(i, c array) array { return c.Set(c.At(i.Add(1)), i).Set(c.At(i), i.Add(1)) }))},
	{"grad of windows", "f64[n]", gradOf(sweep(func(i, c array) array {
		window := count(c, 5).Add(i)
		return c.Set(c.At(window).Sin(), window)
	}))},
	{"grad of row then column", "f64[b,n]", gradOf(rowThenColumn)},
	{"row then column in a loop", "f64[b,n]", sweep(func(i, c array) array { return c.Set(c.At(i.Rem(2)).At(i).Sin(), i.Rem(2), i) })},
	{"checkpoint", "f64[n]", gradOf(sweep(shiftedSine, aot.Checkpoint()))},
	{"grad of maxima at repeated indices", "f64[n]", gradOf(sweep(raiseWindow))},
	{"grad of an insertion sort", "f64[n]", gradOf(sweep(insertionSort))},
}

var moreLinearPrograms = []linearProgram{
	{"grad of layer norm", "f32[n,t,d]", gradOf(func(x array) array { return layerNorm(x).Mul(x.At(0, 0)).Add(x.At(1, 1)) })},
	{"layer norm with a table of positions", "f32[n,t,d]", func(x array) array { return layerNorm(x.Add(x.At(0))).Mul(x.At(1)) }},
	{"layer norm with a gain for each sequence", "f32[n,t,d]", func(x array) array {
		return layerNorm(x).Mul(x.Slice(1, 0, 1))
	}},
	{"layer norm of long sequences", "f32[b,n,d]", func(x array) array { return layerNorm(x).Mul(x.Slice(0, 0, 1)) }},
	{"softmax with a causal mask", "f32[n,h,t,t]", func(x array) array {
		i := count(x, x.Dim(2))
		return aot.Where(i.Unsqueeze(1).Ge(i), x, -1e9).Softmax(-1).Mul(x.At(0, 0, 0))
	}},
	{"a layer with a bias", "f32[n,t,d]", func(x array) array {
		w := aot.Outer(x.At(0, 0), x.At(0, 1))
		return layerNorm(x.Dot(w).Add(x.At(1, 0)).Tanh()).Dot(w)
	}},
	{"grad of conditional set", "f64[b,n]", gradOf(vmapOf(sweep(conditionalSet)))},
	{"vmap in a loop", "f32[b,n]", gradOf(sweep(func(i, c array) array {
		return aot.Vmap(c, func(row array) array { return conditionalSet(i, shiftedSine(i, row)) })
	}))},
	{"branches that read the carry", "f32[n]", gradOf(sweep(func(i, c array) array {
		near := aot.Vmap(count(c, 3).Add(i), func(j array) array {
			return aot.Cond(c.At(j).Gt(0), func() array { return c.At(j.Add(1).Add(c.At(j).As(aot.I64))).Sin() }, c.At(j).Cos)
		})
		return c.Set(near.Mean(), i)
	}))},
	{"grad of a constant batch", "f64[2,n]", gradOf(vmapOf(histogram))},
	{"two vmaps", "f64[2,b,n]", gradOf(vmapOf(vmapOf(sweep(func(i, c array) array { return conditionalSet(i, shiftedSine(i, c)) }))))},
	{"points in space", "f64[3,n]", gradOf(func(x array) array {
		return aot.For(x.Dim(1).Sub(1), x.Transpose(), func(i, c array) array { return c.Set(aot.Cross(c.At(i), c.At(i.Add(1))).Tanh(), i) })
	})},
	{"swaps of rows", "f64[n,d]", gradOf(func(x array) array {
		return aot.For(x.Dim(0).Sub(1), x, func(i, c array) array { return c.Set(c.At(i.Add(1)).Sin(), i).Set(c.At(i), i.Add(1)) })
	})},
	{"three indices in turn", "f64[a,b,n]", gradOf(sweep(func(i, c array) array {
		return c.Set(c.At(i.Rem(2)).At(i.Rem(3)).At(i).Sin(), 0, 1, i)
	}))},
	{"rows then a column", "f64[b,n]", gradOf(func(x array) array {
		return aot.Vmap(count(x, x.Dim(1)), func(i array) array { return x.At(count(x, 2).Add(i.Rem(2))).Transpose().At(i) })
	})},
	{"a choice of versions", "f64[n]", gradOf(sweep(func(i, c array) array { return aot.Where(c.At(i).Gt(0), shiftedSine(i, c), c) }))},
	{"a padded read", "f64[n]", gradOf(sweep(func(i, c array) array { return c.Set(c.Pad(0, 1, 1).At(i).Sin(), i) }))},
	{"a reversed read", "f64[n]", gradOf(sweep(func(i, c array) array { return c.Set(c.Reverse(0).At(i).Sin(), i) }))},
	{"a read with no gradient", "f64[n]", gradOf(sweep(func(i, c array) array { return c.AddAt(aot.StopGradient(c).At(i).Sin(), i.Add(1)) }))},
	{"an update for each element of a vmap", "f64[n]", gradOf(func(x array) array {
		return aot.Vmap(count(x, x.Dim(0)), func(i array) array { return x.Set(0, i).At(i.Div(2)) })
	})},
	{"an inner loop that reads the old array", "f64[n]", gradOf(sweep(func(i, c array) array {
		return aot.For(3, c, func(j, next array) array { return next.Set(c.At(i.Add(j)).Sin(), i.Add(j).Add(1)) })
	}))},
	{"a branch that is tried", "f64[n]", gradOf(sweep(func(i, c array) array {
		tried := conditionalSet(i, c)
		return aot.Cond(tried.At(i.Div(2)).Gt(c.At(i)), func() array { return tried }, func() array { return c })
	}))},
	{"two buffers that change places", "f64[n]", gradOf(func(x array) array {
		return aot.For(x.Dim(0).Sub(1), [2]array{x, x.Neg()}, func(i array, c [2]array) [2]array {
			return [2]array{c[1].Set(c[0].At(i).Sin(), i.Add(1)), c[0]}
		})[0]
	})},
	{"three buffers that take turns", "f64[n]", gradOf(func(x array) array {
		return aot.For(x.Dim(0).Sub(1), [3]array{x, x.Neg(), x.Cos()}, func(i array, c [3]array) [3]array {
			return [3]array{c[2].Set(c[0].At(i).Mul(c[1].At(i)).Sin(), i.Add(1)), c[0], c[1]}
		}, aot.Reversed())[0]
	})},
	{"a reversed inner loop that reads the old array", "f64[n]", gradOf(sweep(func(i, c array) array {
		return aot.For(3, c, func(j, next array) array { return next.Set(c.At(i.Add(j)).Sin(), i.Add(j.Div(2)).Add(1)) }, aot.Reversed())
	}))},
	{"a rare step that changes every element, among updates of one", "f64[n]", gradOf(sweep(func(i, c array) array {
		return shiftedSine(i, aot.Cond(i.Eq(2), c.Sin, func() array { return c }))
	}))},
	{"a permutation that is carried", "f64[n]", gradOf(func(x array) array {
		return aot.For(x.Dim(0).Sub(1), [2]array{x, count(x, x.Dim(0))}, func(i array, s [2]array) [2]array {
			c, order, j := s[0], s[1], i.Add(1)
			return aot.Cond(c.At(order.At(i)).Gt(0), func() [2]array {
				return [2]array{c.Set(c.At(order.At(j)).Sin(), order.At(i)), order.Set(order.At(j), i).Set(order.At(i), j)}
			}, func() [2]array { return s })
		})[0]
	})},
	{"a custom rule in the step", "f64[n]", gradOf(sweep(func(i, c array) array {
		return c.Set(aot.CustomJVP(c.At(i), array.Sin, func(x, _, dx array) array { return dx.Mul(x.Cos()) }), i.Add(1))
	}))},
	{"tridiagonal systems", "f64[b,n]", gradOf(vmapOf(tridiagonal))},
	{"a row of what all elements work out alike", "f64[b,n]", gradOf(func(x array) array {
		return aot.Vmap(count(x, x.Dim(1)), func(i array) array { return x.Sin().Mul(2).At(i.Rem(3)).At(i) })
	})},
	{"a read of one of two arrays", "f64[n]", gradOf(func(x array) array {
		y := x.Cos()
		return aot.For(x.Dim(0), x.At(0), func(i, c array) array { return either(c.Gt(0), x, y).At(i).Add(c).Sin() })
	})},
	{"a row of one of three arrays", "f64[b,n]", gradOf(func(x array) array {
		y, z := x.Cos(), x.Square()
		return aot.Vmap(count(x, x.Dim(1)), func(i array) array {
			return aot.Cond(x.At(0, i).Gt(0), func() array { return x }, func() array { return aot.Where(x.At(1, i).Gt(0), y, z) }).At(i.Rem(2)).At(i)
		})
	})},
	{"a read of one of two carries", "f64[n]", gradOf(func(x array) array {
		return aot.For(x.Dim(0).Sub(1), [2]array{x, x.Cos()}, func(i array, c [2]array) [2]array {
			from := either(i.Rem(2).Eq(0), c[0], c[1])
			return [2]array{c[0].Set(from.At(i).Sin(), i.Add(1)), c[1].Set(from.At(i.Add(1)).Cos(), i)}
		})[0]
	})},
	{"an inner loop that tries an update of what a Vmap passes through", "f64[2,n]", gradOf(func(x array) array {
		return aot.For(x.Dim(1), [2]array{x, x.Sum()}, func(i array, s [2]array) [2]array {
			mapped := aot.Vmap(s[0], func(row array) [2]array { return [2]array{row, row.At(i).Sin()} })
			c := mapped[0]
			return [2]array{c, aot.For(i.Rem(3), s[1].Add(mapped[1].Sum()), func(j, total array) array {
				return total.Add(c.Set(c.Reshape(-1).At(i.Add(j).Div(2)), 0, i).At(j.Rem(2), i)).Sin()
			})}
		})[1]
	})},
	{"maxima in a vmap", "f64[b,n]", vmapOf(sweep(raiseWindow))},
	{"grad of minima in a vmap", "f32[b,n]", gradOf(vmapOf(sweep(func(i, c array) array { return raiseWindow(i, c.MinAt(c.At(i).Sin(), i.Add(1))) })))},
	{"second derivative of maxima", "f64[n]", gradOf(gradOf(sweep(raiseWindow)))},
	{"grad of running extremes", "f64[n]", gradOf(func(x array) array { return x.CumMax(0).Mul(x.CumLogSumExp(0)) })},
	{"hessian times a vector", "f64[n]", func(x array) array {
		return aot.HVP(x, x.Cos(), func(x array) array { return sweep(insertionSort)(x).Square().Sum() })
	}},
	{"a jacobian by a few parameters", "f64[n]", func(x array) array {
		return aot.Jacobian(x.Slice(0, 0, 3), func(p array) array {
			return sweep(func(i, c array) array { return conditionalSet(i, c.Set(c.At(i).Mul(p.At(i.Rem(3))), i.Add(1))) })(x)
		})
	}},
}

// argument returns a random one for a size of n.
func (l linearProgram) argument(n int) []any {
	var shape []int
	for size := range strings.SplitSeq(l.of[len("f64["):len(l.of)-1], ",") {
		length := map[bool]int{true: n, false: 4}[size == "n"]
		_, _ = fmt.Sscan(size, &length) // a name leaves it as it is
		shape = append(shape, length)
	}
	return []any{testkit.Random(1, shape...)}
}

func TestLoopsOfUpdatesAndTilesAreLinear(t *testing.T) {
	oneThread(t)
	for i, l := range append(commonLinearPrograms, moreLinearPrograms...) {
		t.Run(l.name, func(t *testing.T) {
			if i >= len(commonLinearPrograms) {
				testkit.Long(t)
			}
			p := testkit.Trace(t, "x:"+l.of, l.f)
			short := l.argument(11)
			if got, want := p.Run(short...), asWritten(t, p, short); testkit.Compare(got[0], want[0], 100*testkit.Rounding(got[0].DType)) != nil {
				t.Errorf("got %v, but as written the program gives %v", testkit.Floats(got[0]), testkit.Floats(want[0]))
			}
			expectLinear(t, p, p, func(scale int) []any { return l.argument(columns * scale) })
			expectLinearOnGPU(t, p, func(scale int) []any { return l.argument(gpuColumns * scale) })
		})
	}
}
