package structure_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/internal/structure"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

type array = aot.Array

// A model is a function of x. The floats in p are arguments that may change while its pattern is kept, and the indices stay as they are.
type model func(x, p, index array) array

func count(x array) array { return x.Graph().Iota(aot.I64, x.Dim(0)) }

func head(x array, n int) array { return x.Slice(0, 0, n) }

func shifted(x array) array { return aot.Concat(0, x.Slice(0, 1, x.Dim(0)), head(x, 1)) }

func pairs(x array) array { return head(x, 6).Reshape(3, 2) }

// bucket returns an index below n that depends on x.
func bucket(x array, n int) array { return x.Abs().Mul(1000).As(aot.I64).Rem(n) }

func upwind(x, p []float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		switch {
		case i == 0:
			y[i] = x[0] * x[len(x)-1]
		case x[i] > 0:
			y[i] = math.Sin(x[i] * x[i-1])
		case p[i] > 0 && i+1 < len(x):
			y[i] = math.Exp(x[i+1])
		}
	}
	return y
}

// reusesScratch overwrites one element in both sides of a branch, so what was there before must be forgotten.
func reusesScratch(x []float64) []float64 {
	y, scratch := make([]float64, len(x)), make([]float64, len(x))
	for i := 1; i < len(x); i++ {
		if x[i] > 0 {
			scratch[0], scratch[1] = math.Sin(x[i]), 1
			scratch[1] += scratch[0]
		} else {
			scratch[1] = math.Exp(x[i-1])
		}
		y[i] = scratch[1]
	}
	return y
}

// compressedRows has rows of data-dependent length, and finds its columns by a search.
func compressedRows(x []float64, index []int) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		for k := i; k < min(i+index[i]%3, len(x)); k++ {
			j := 0
			for index[j] != index[k] {
				j++
			}
			y[i] += math.Sin(x[j])
		}
	}
	return y
}

// searchesInABranch has a loop with no count, that runs only if x says so.
func searchesInABranch(x []float64, index []int) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		if x[i] > 0 {
			j := 0
			for index[j] != index[i] {
				j++
			}
			y[i] = math.Sin(x[j])
		}
	}
	return y
}

// updatesInABranch reads there the array that it writes, so a gradient logs those reads.
func updatesInABranch(x []float64) []float64 {
	y := make([]float64, len(x))
	copy(y, x)
	for i := 1; i < len(x); i += 2 {
		if x[i] > 0 {
			y[i] = math.Sin(y[i] * y[i-1])
			y[i-1] = math.Exp(y[i-1])
		}
	}
	return y
}

// addsInABranch replaces an element there, and adds to others in a loop.
func addsInABranch(x []float64) []float64 {
	y := make([]float64, len(x))
	copy(y, x)
	for i := range x {
		if x[i] > 0 {
			y[i] = 0
			for k := i + 1; k < min(i+i%4, len(x)); k++ {
				y[k] += math.Sin(x[i])
			}
		}
	}
	return y
}

func choosesAnUpdate(x, p, _ array) array {
	return aot.For(x.Dim(0), x, func(i, y array) array { return aot.Where(p.At(i).Gt(0), y.Set(x.At(i.Div(2)).Sin(), i), y) })
}

// models are those whose patterns are exactly the entries that are not 0 at some x and p.
var models = map[string]model{
	"elementwise":   func(x, p, _ array) array { return x.Sin().Mul(p) },
	"linear":        func(x, _, _ array) array { return x.Sub(x.Slice(0, 1, x.Dim(0)).Pad(0, 0, 1)) },
	"constant":      func(_, p, _ array) array { return p },
	"slice of more": func(x, _, _ array) array { return head(x.Mul(shifted(x)), 3) },
	"concat":        func(x, _, _ array) array { return aot.Concat(0, head(x, 2).Exp(), x.Sum().Unsqueeze(0), x.Reverse(0)) },
	"transpose":     func(x, _, _ array) array { return pairs(x).Transpose().Reshape(-1).Mul(head(x, 6)) },
	"sum of rows":   func(x, _, _ array) array { return pairs(x).Sum(1).Sin() },
	"max of rows":   func(x, _, _ array) array { return pairs(x.Exp()).Max(1) },
	"product":       func(x, p, _ array) array { return pairs(x).Dot(head(p, 4).Reshape(2, 2)).Tanh().Reshape(-1) },
	"triangle":      func(x, p, _ array) array { return aot.Outer(p, x.Sin()).Tril(0).Sum(1) },
	"diagonal":      func(x, _, _ array) array { return x.Exp().Diag().Sum(0) },
	"running sum":   func(x, _, _ array) array { return x.Sin().CumSum(0) },
	"convolution": func(x, p, _ array) array {
		return nn.Conv(x.Reshape(1, -1, 1), head(p, 2).Reshape(2, 1, 1), nn.Window{Stride: []int{2}}).Reshape(-1).Sin()
	},
	"gather":         func(x, _, index array) array { return x.Exp().At(index) },
	"scatter":        func(x, _, index array) array { return x.ZerosLike().AddAt(x.Exp(), index) },
	"overwrite":      func(x, _, index array) array { return x.Exp().Set(x.Mul(shifted(x)), index) },
	"where on x":     func(x, _, _ array) array { return aot.Where(x.Gt(0), x.Exp(), shifted(x).Sin()) },
	"where on p":     func(x, p, _ array) array { return aot.Where(p.Gt(0), x.Exp(), shifted(x).Sin()) },
	"part of where":  func(x, p, _ array) array { return head(aot.Where(x.Gt(p), x.Exp(), shifted(x).Sin()), 3) },
	"power":          func(x, p, _ array) array { return x.Exp().Pow(p.Floor().Mul(3)) },
	"no derivative":  func(x, _, _ array) array { return x.Exp().Mul(aot.StopGradient(shifted(x))).Add(x.Sum().Floor()) },
	"index by x":     func(x, _, _ array) array { return x.Exp().At(bucket(head(x, 2), 7)) },
	"index in a row": func(x, _, _ array) array { return aot.Vmap(pairs(x), func(r array) array { return r.At(r.ArgMax(0)) }) },
	"index of two": func(x, _, _ array) array {
		return x.Exp().At(aot.Maximum(count(x).Sub(x.Gt(0).As(aot.I64)), 0))
	},
	"index in a part": func(x, _, _ array) array {
		return x.Slice(0, 1, 3).At(bucket(x.Slice(0, 3, 7), 2)).Mul(x.Slice(0, 3, 7))
	},
	"index in a loop": func(x, _, _ array) array {
		return aot.For(3, x, func(i, y array) array {
			return y.Set(y.Slice(0, 0, 2).At(bucket(y.At(i.Add(4)), 2)).Mul(y.At(3)), i.Add(4))
		})
	},
	"index in a loop's row": func(x, _, _ array) array {
		return aot.For(3, head(x, 6), func(i, y array) array {
			return y.Set(y.Reshape(3, 2).At(i).At(bucket(y.At(i.Mul(2)), 2)).Mul(x.At(6)), i.Mul(2))
		})
	},
	"write by x":  func(x, _, _ array) array { return x.Slice(0, 4, 7).AddAt(head(x, 2).Exp(), bucket(head(x, 2), 3)) },
	"running max": func(x, _, _ array) array { return head(x, 4).Exp().CumMax(0) },
	"max at":      func(x, _, index array) array { return x.Exp().MaxAt(shifted(x).Exp(), index) },
	"top in rows": func(x, _, _ array) array {
		top, _ := head(x, 6).Reshape(2, 3).Exp().TopK(1, 2)
		return top.Reshape(-1)
	},
	"softmax":       func(x, _, _ array) array { return pairs(x).Softmax(1).Reshape(-1) },
	"norms":         func(x, _, _ array) array { return aot.Vmap(pairs(x), func(r array) array { return r.Norm() }) },
	"products":      func(x, _, _ array) array { return pairs(x).Prod(1) },
	"whole powers":  func(x, _, _ array) array { return x.Pow(2).Add(shifted(x).Pow(1)).Add(x.Pow(4)) },
	"strides":       func(x, _, _ array) array { return x.Mul(shifted(x)).SliceStep(0, 0, 7, 3) },
	"one element":   func(x, _, _ array) array { return x.Mul(shifted(x)).At(2).Reshape(1) },
	"part of a dot": func(x, _, _ array) array { return pairs(x).Dot(pairs(x).Transpose()).At(0) },
	"checkpoint": func(x, _, _ array) array {
		_, ys := aot.Scan(x.At(0), x, func(last, v array) (_, _ array) { return v, v.Mul(last) }, aot.Checkpoint())
		return ys
	},
	"counted while": func(x, _, _ array) array {
		return aot.While([2]array{x.Graph().Zeros(aot.I64), x}, func(s [2]array) array { return s[0].Lt(2) },
			func(s [2]array) [2]array { return [2]array{s[0].Add(1), s[1].Mul(shifted(s[1]))} })[1]
	},
	"sort in rows": func(x, _, _ array) array { return pairs(x.Exp()).Sort(1).Reshape(-1) },
	"cond on x": func(x, _, _ array) array {
		return aot.Vmap(pairs(x), func(r array) array { return aot.Cond(r.Sum().Gt(0), r.At(0).Exp, r.At(1).Sin) })
	},
	"switch on p": func(x, p, _ array) array {
		y := x.Exp()
		return aot.Switch(p.At(0).Gt(0).As(aot.I64), func() array { return head(y, 2) }, func() array { return y.Slice(0, 2, 4) })
	},
	"cond on a step": func(x, _, _ array) array {
		return aot.For(x.Dim(0), x, func(i, y array) array {
			return aot.Cond(i.Eq(0), func() array { return y.Set(x.At(3).Exp(), i) }, func() array { return y.Set(x.At(i).Sin(), i) })
		})
	},
	"cond on windows": func(x, _, _ array) array {
		return aot.For(3, x, func(i, y array) array {
			window := x.Graph().Iota(aot.I64, 2).Add(i.Mul(2))
			return aot.Cond(x.At(i).Gt(0), func() array { return y.Set(x.At(window.Add(1)).Exp(), window) }, func() array { return y })
		})
	},
	"steps": func(x, _, _ array) array {
		return aot.For(2, x, func(_, y array) array { return y.Add(shifted(y).Sin()) })
	},
	"iteration in each": func(x, _, _ array) array {
		return aot.Vmap(x, func(v array) array {
			return aot.While(v.Add(3), func(y array) array { return y.Gt(0.5) }, func(y array) array { return y.Tanh().Mul(0.9) })
		})
	},
	"count by x": func(x, _, _ array) array {
		steps := x.At(0).Add(1).Mul(x.Dim(0)).As(aot.I64)
		return aot.For(steps, x, func(_, y array) array { return y.Add(shifted(y)) })
	},
	"size by x": func(x, _, _ array) array {
		return aot.Vmap(pairs(x), func(r array) array { return r.At(r.Gt(0).Nonzero()).Sum().Exp() })
	},
	"size by indices": func(x, _, index array) array {
		chosen := index.Gt(2).Nonzero()
		return x.ZerosLike().Set(x.At(chosen).Exp(), chosen)
	},
	"custom rule": func(x, _, _ array) array {
		return aot.CustomJVP(x, array.Floor, func(x, _, dx array) array { return shifted(dx.Mul(x)) })
	},
	"reverse only": func(x, _, _ array) array {
		return aot.CustomVJP(x, array.Floor, func(x, _, dy array) array { return shifted(dy).Mul(x) })
	},
	"root": func(x, _, _ array) array {
		divide := func(y, b array) array { return b.Div(y.Exp()) }
		return aot.CustomRoot(x.Add(2).Log(), func(y array) array { return y.Exp().Sub(x.Add(2)) }, divide, nil)
	},
	"solves": func(x, p, _ array) array {
		a := head(p, 4).Reshape(2, 2).Add(x.Graph().Eye(aot.F64, 2).Mul(3))
		return aot.Vmap(pairs(x), func(b array) array { return linalg.Solve(a, b).Sin() }).Reshape(-1)
	},
	"transforms": func(x, _, _ array) array { return fft.Real(pairs(x)).Re.Exp().Reshape(-1) },
	"shooting": func(x, _, _ array) array {
		times := x.Graph().Const([]float64{0, 0.1})
		return aot.Vmap(pairs(x), func(y array) array {
			return ode.DormandPrince(func(_, y array) array { return y.Reverse(0).Mul(y) }, y, times, ode.Settings{}).Y.At(1)
		}).Reshape(-1)
	},
	"call":            func(x, _, _ array) array { return aot.Call(aot.Call(x, shifted), shifted).Exp() },
	"upwind in Go":    func(x, p, _ array) array { return plain.Call(upwind, x, p)[0] },
	"scratch in Go":   func(x, _, _ array) array { return plain.Call(reusesScratch, x)[0] },
	"compressed rows": func(x, _, index array) array { return plain.Call(compressedRows, x, index)[0] },

	"search in a branch":  func(x, _, index array) array { return plain.Call(searchesInABranch, x, index)[0] },
	"update in a branch":  func(x, _, _ array) array { return plain.Call(updatesInABranch, x)[0] },
	"loop in a branch":    func(x, _, _ array) array { return plain.Call(addsInABranch, x)[0] },
	"choice of an update": choosesAnUpdate,
}

// signature leaves the sizes to the call in the long tests. A search that is known to be of a few columns is far quicker to compile.
func signature() string {
	return strings.ReplaceAll("x:f64[#] p:f64[#] index:i64[#]", "#", map[bool]string{true: "n", false: "7"}[testkit.IsLong()])
}

var indices = []int{4, 0, 4, 6, 2, 1, 0}

// picture draws the entries for which has is true.
func picture(rows, columns int, has func(i, j int) bool) string {
	var text strings.Builder
	for i := range rows {
		for j := range columns {
			text.WriteString(map[bool]string{true: "#", false: "."}[has(i, j)])
		}
		text.WriteString("\n")
	}
	return text.String()
}

// listed returns the entries of a pattern, which must be by column and then by row.
func listed(t testkit.T, row, col interp.Array) map[[2]int]bool {
	t.Helper()
	entries, last := map[[2]int]bool{}, []int{-1}
	for e := range row.Data {
		i, j := int(row.Data[e]), int(col.Data[e])
		if slices.Compare([]int{j, i}, last) <= 0 {
			t.Fatalf("the entry in row %d and column %d is out of order", i, j)
		}
		entries[[2]int{i, j}], last = true, []int{j, i}
	}
	return entries
}

func interpret(t *testing.T, p *testkit.Program, args ...any) []interp.Array {
	t.Helper()
	results, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// expectPattern compares a pattern with the entries of a dense matrix that are not 0 at one of many points.
func expectPattern(t *testing.T, pattern func(x, p, index array) (_, _ array), dense model) {
	t.Helper()
	const points = 60
	n := len(indices)
	matrix, seen, rows := testkit.Trace(t, signature(), dense), map[[2]int]bool{}, 0
	for seed := range uint64(points) {
		values := interpret(t, matrix, testkit.Random(2*seed, n), testkit.Random(2*seed+1, n), indices)[0]
		rows = values.Shape[0]
		for k, v := range testkit.Floats(values) {
			seen[[2]int{k / n, k % n}] = seen[[2]int{k / n, k % n}] || v != 0
		}
	}
	found := interpret(t, testkit.Trace(t, signature(), pattern), make([]float64, n), make([]float64, n), indices)
	entries := listed(t, found[0], found[1])
	got := picture(rows, n, func(i, j int) bool { return entries[[2]int{i, j}] })
	want := picture(rows, n, func(i, j int) bool { return seen[[2]int{i, j}] })
	if got != want {
		t.Errorf("the pattern is\n%swant\n%s", got, want)
	}
}

func TestAPatternHasTheEntriesThatMayNotBeZero(t *testing.T) {
	for name, f := range models {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			vector := func(p, index array) func(array) array { return func(x array) array { return f(x, p, index) } }
			expectPattern(t, func(x, p, index array) (_, _ array) { return structure.Jacobian(x, vector(p, index)) },
				func(x, p, index array) array { return aot.Jacobian(x, vector(p, index)) })
			scalar := func(p, index array) func(array) array {
				return func(x array) array {
					y := f(x, p, index)
					return y.Mul(count(y).As(aot.F64).Cos()).Sum()
				}
			}
			expectPattern(t, func(x, p, index array) (_, _ array) { return structure.Hessian(x, scalar(p, index)) },
				func(x, p, index array) array { return aot.Hessian(x, scalar(p, index)).Tril(0) })
		})
	}
}

// strides would never end with a stride of 0, but for its condition.
func strides(x []float64, stride int) []float64 {
	y := make([]float64, 2)
	for i := range y {
		if stride > 0 {
			for k := i; k < len(x); k += stride {
				y[i] += x[k]
			}
		}
	}
	return y
}

func TestALoopInABranchThatWouldNotEndReachesEverything(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[3] stride:i64[]", func(x, stride array) (_, _ array) {
		return structure.Jacobian(x, func(x array) array { return plain.Call(strides, x, stride)[0] })
	})
	testkit.Expect(t, interpret(t, p, make([]float64, 3), 2), []int{0, 1, 0}, []int{0, 1, 2})
	testkit.Expect(t, interpret(t, p, make([]float64, 3), 0), []int{0, 1, 0, 1, 0, 1}, []int{0, 0, 1, 1, 2, 2})
}
