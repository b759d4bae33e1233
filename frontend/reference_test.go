// Package frontend_test checks the language and its libraries, interpreted and compiled.
package frontend_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

type (
	array = aot.Array
	op    = func(a, v array) array
)

func ofA(f func(array) array) op { return func(a, _ array) array { return f(a) } }
func ofV(f func(array) array) op { return func(_, v array) array { return f(v) } }

func timesA(f op) op { return func(a, v array) array { return a.Mul(f(a, v).As(aot.F64)) } }
func timesV(f op) op { return func(a, v array) array { return v.Mul(f(a, v).As(aot.F64)) } }

func method(f func(array, aot.Operand) array) op { return func(a, v array) array { return f(a, v) } }

func function(f func(x, y aot.Operand) array) op { return func(a, v array) array { return f(a, v) } }

func picks(v array) array { return v.Graph().Iota(aot.I64, v.Dim(0)).Add(1).Rem(2).Mul(2) }

func positive(a array) array { return a.Dot(a.Transpose()).Add(a.Graph().Eye(aot.F64, a.Dim(0))) }

func tall(a, v array) array { return aot.Concat(0, a, v.Unsqueeze(0)) }

func svd(a array) array {
	u, s, vt := linalg.SVD(a)
	return aot.Concat(0, u, s.Unsqueeze(0), vt.Transpose())
}

func signal(a, v array) fft.Complex { return fft.Complex{Re: a, Im: a.Mul(v)} }

func parts(z fft.Complex) array { return aot.Stack(0, z.Re, z.Im) }

// image returns a batch of one picture with two channels.
func image(a, v array) array { return aot.Stack(-1, tall(a, v), tall(a.Mul(a), v).Mul(v)).Unsqueeze(0) }

// convolved takes a kernel of 2 by 2 pixels from the first elements of the image.
func convolved(in, out int, w nn.Window) op {
	return func(a, v array) array {
		size := 4 * in * out
		return nn.Conv(image(a, v), image(a, v).Reshape(-1).Pad(0, 0, size).Slice(0, 0, size).Reshape(2, 2, in, out), w)
	}
}

func recurrence(opts ...aot.LoopOption) op {
	return func(a, v array) array {
		last, stacked := aot.Scan(v, a, func(h, x array) (array, array) { return h.Mul(x).Add(v).Tanh(), h.Mul(h) }, opts...)
		return stacked.Add(last)
	}
}

// ops matches the table in testdata/reference/ops.py.
var ops = map[string]op{
	"Add": method(array.Add), "Sub": method(array.Sub), "Mul": method(array.Mul), "Div": method(array.Div), "Rem": method(array.Rem),
	"Maximum": function(aot.Maximum), "Minimum": function(aot.Minimum), "Atan2": function(aot.Atan2), "LogAddExp": function(aot.LogAddExp),
	"Lt": timesA(method(array.Lt)), "Le": timesA(method(array.Le)), "Gt": timesA(method(array.Gt)), "Ge": timesA(method(array.Ge)),
	"Sign": timesA(ofA(array.Sign)), "Floor": timesA(ofA(array.Floor)), "Ceil": timesA(ofA(array.Ceil)), "Round": timesA(ofA(array.Round)),
	"Neg": ofA(array.Neg), "Abs": ofA(array.Abs), "Square": ofA(array.Square), "Sqrt": ofV(array.Sqrt),
	"Exp": ofA(array.Exp), "Expm1": ofA(array.Expm1), "Log": ofV(array.Log), "Log1p": ofV(array.Log1p),
	"Sin": ofA(array.Sin), "Cos": ofA(array.Cos), "Tan": ofA(array.Tan), "Asin": ofV(array.Asin), "Acos": ofV(array.Acos), "Atan": ofA(array.Atan),
	"Sinh": ofA(array.Sinh), "Cosh": ofA(array.Cosh), "Tanh": ofA(array.Tanh),
	"Sigmoid": ofA(array.Sigmoid), "Softplus": ofA(array.Softplus), "Erf": ofA(array.Erf),
	"Erfc": ofA(array.Erfc), "ErfInv": ofV(array.ErfInv), "NormalCDF": ofA(array.NormalCDF), "LogNormalCDF": ofA(array.LogNormalCDF),
	"Asinh": ofA(array.Asinh), "Atanh": ofV(array.Atanh), "Cbrt": ofA(array.Cbrt),
	"Scan": recurrence(), "Scan/reversed": recurrence(aot.Reversed(), aot.Checkpoint()),
	"SolveLower": linalg.SolveLower, "Solve": linalg.Solve, "Inverse": ofA(linalg.Inverse), "Det": ofA(linalg.Det),

	"Pow":          func(a, v array) array { return v.Pow(a) },
	"Pow/whole":    func(a, _ array) array { return a.Pow(3).Add(a.Pow(-2)) },
	"Clamp":        func(a, v array) array { return a.Clamp(v.Neg(), v) },
	"Where":        func(a, v array) array { return aot.Where(a.Gt(0.2), a.Mul(a), v.Mul(v).Mul(a)) },
	"Eq":           timesA(func(a, v array) array { return a.Round().Eq(v.Round()) }),
	"Ne":           timesA(func(a, v array) array { return a.Round().Ne(v.Round()) }),
	"And":          timesA(func(a, v array) array { return a.Gt(0).And(v.Gt(0.5)) }),
	"Or":           timesA(func(a, v array) array { return a.Gt(0).Or(v.Gt(0.6)) }),
	"Xor":          timesA(func(a, v array) array { return a.Gt(0).Xor(v.Gt(0.5)) }),
	"Not":          timesA(func(a, _ array) array { return a.Gt(0).Not() }),
	"Shl":          timesA(func(_, v array) array { return picks(v).Shl(3) }),
	"Shr":          timesA(func(_, v array) array { return picks(v).Mul(-5).Shr(2) }),
	"IsNaN":        timesA(func(a, _ array) array { return a.Log().IsNaN() }),
	"IsInf":        timesA(func(a, _ array) array { return aot.Div(1, a.Round()).IsInf() }),
	"As":           timesA(func(a, _ array) array { return a.Mul(3).As(aot.I32) }),
	"Lgamma":       func(a, v array) array { return v.Mul(9).Add(a).Lgamma() },
	"Digamma":      func(a, v array) array { return v.Mul(3).Add(a).Digamma() },
	"Acosh":        func(_, v array) array { return v.Add(1).Acosh() },
	"Sum":          func(a, v array) array { return a.Mul(v).Sum(0) },
	"Mean":         func(a, v array) array { return a.Mul(v).Mean(-1) },
	"Variance":     func(a, _ array) array { return a.Variance(1) },
	"Prod":         func(a, _ array) array { return a.Prod(1).Mul(a.Prod()) },
	"Max":          func(a, v array) array { return a.Mul(v).Max(0) },
	"Min":          func(a, v array) array { return a.Mul(v).Min() },
	"Any":          timesV(func(a, _ array) array { return a.Gt(1).Any(0) }),
	"All":          timesV(func(a, _ array) array { return a.Gt(-2).All(1) }),
	"LogSumExp":    func(a, _ array) array { return a.LogSumExp(1) },
	"Softmax":      func(a, _ array) array { return a.Softmax(0) },
	"Norm":         func(a, v array) array { return a.Norm(1).Mul(v.Norm()) },
	"CumSum":       func(a, v array) array { return a.Mul(v).CumSum(1) },
	"CumProd":      func(a, _ array) array { return a.CumProd(0) },
	"CumMax":       func(a, v array) array { return a.Mul(v).CumMax(1) },
	"CumMin":       func(a, v array) array { return a.Mul(v).CumMin(0) },
	"CumLogSumExp": func(a, v array) array { return a.Mul(v).CumLogSumExp(-1) },
	"ArgMax":       timesV(func(a, _ array) array { return a.ArgMax(1) }),
	"ArgMin":       timesV(func(a, _ array) array { return a.ArgMin(0) }),
	"Sort":         func(a, v array) array { return a.Mul(v).Sort(0) },
	"ArgSort":      timesA(func(a, _ array) array { return a.ArgSort(1) }),
	"SearchSorted": timesA(func(a, v array) array { return v.Sort(0).SearchSorted(a) }),
	"Reverse":      func(a, v array) array { return a.Reverse(1).Mul(v) },
	"Transpose":    func(a, v array) array { return a.Transpose().Mul(v) },
	"Reshape":      func(a, v array) array { return a.Transpose().Mul(v).Reshape(-1) },
	"Unsqueeze":    func(a, v array) array { return a.Mul(v.Unsqueeze(1)) },
	"Squeeze":      func(a, v array) array { return a.Slice(1, 0, 1).Squeeze(1).Mul(v) },
	"BroadcastTo":  func(a, v array) array { return a.Mul(v).BroadcastTo(2, a.Dim(0), a.Dim(1)) },
	"Slice":        func(a, v array) array { return a.Slice(1, 1, a.Dim(1)).Mul(v.Slice(0, 0, v.Dim(0).Sub(1))) },
	"SliceStep":    func(a, v array) array { return a.Mul(v).SliceStep(1, 0, a.Dim(1), 2) },
	"Pad":          func(a, v array) array { return a.Mul(v).Pad(1, 1, 2) },
	"Concat":       func(a, v array) array { return tall(a, v).Mul(v) },
	"Stack":        func(a, v array) array { return aot.Stack(-1, a, a.Mul(v)) },
	"At":           func(a, v array) array { return a.At(picks(v)).Mul(a.At(picks(v), 1)) },
	"Set":          func(a, v array) array { return a.Set(v, 1).Mul(a) },
	"AddAt":        func(a, v array) array { return a.AddAt(a.Mul(v), picks(v)).Mul(a) },
	"MaxAt":        func(a, v array) array { return a.MaxAt(a.Mul(v), picks(v)).Mul(a) },
	"MinAt":        func(a, v array) array { return a.MinAt(v.Mul(v).Sub(1), picks(v), 1).Mul(a) },
	"TakeAlong":    func(a, v array) array { return a.TakeAlong(1, picks(v).Unsqueeze(1)).Mul(v) },
	"OneHot":       func(a, v array) array { return picks(v).OneHot(aot.F64, v.Dim(0)).Mul(a) },
	"Tril":         func(a, v array) array { return a.Mul(v).Tril(-1) },
	"Triu":         func(a, v array) array { return a.Mul(v).Triu(0) },
	"Diagonal":     func(a, v array) array { return tall(a, v).Diagonal().Mul(v) },
	"Diag":         func(_, v array) array { return v.Mul(v).Diag() },
	"Trace":        func(a, v array) array { return a.Mul(v).Trace() },
	"Outer":        func(a, v array) array { return aot.Outer(a.At(0), v) },
	"Cross":        func(a, v array) array { return aot.Cross(a.Slice(1, 0, 3), v.Slice(0, 0, 3)) },
	"StopGradient": func(a, v array) array { return aot.StopGradient(a).Mul(a).Mul(v) },

	"Dot":             func(a, v array) array { return a.Dot(a).Mul(a.Dot(v)).Mul(v.Dot(a)).Mul(v.Dot(v)) },
	"Dot/batch":       func(a, v array) array { return aot.Stack(0, a, a.Transpose()).Dot(a.Mul(v).Unsqueeze(0)) },
	"Einsum":          func(a, v array) array { return aot.Einsum("ij,kj,k->ki", a, a, v) },
	"Einsum/implicit": func(a, v array) array { return aot.Einsum("...ii,j", aot.Stack(0, a, a.Mul(a)), v) },
	"Convolve":        func(a, v array) array { return aot.Convolve(a.Reshape(-1), v, aot.OverlapValid) },
	"Convolve/full":   func(a, v array) array { return aot.Convolve(a.Reshape(-1), v, aot.OverlapFull) },
	"Convolve/2-D":    func(a, v array) array { return aot.Convolve(tall(a, v), a.Slice(0, 0, 2), aot.OverlapSame) },

	"For": func(a, v array) array {
		return aot.For(a.Dim(0), v, func(i, h array) array { return a.At(i).Mul(h).Mul(h).Add(i.As(aot.F64)) })
	},
	"While": func(a, v array) array {
		return aot.While(v, func(h array) array { return h.Sum().Lt(10) }, func(h array) array { return h.Mul(a.At(0, 0)) }, aot.MaxSteps(9))
	},
	"Cond": func(a, v array) array {
		return aot.Vmap(a, func(r array) array {
			return aot.Cond(r.At(0).Gt(0), func() array { return r.Mul(v) }, func() array { return r.Mul(r) })
		})
	},
	"Jacobian": func(a, v array) array {
		return aot.Jacobian(v, func(v array) array { return tall(a, v).Dot(v).Tanh() })
	},
	"Nonzero": func(a, v array) array {
		places := a.Reshape(-1).Gt(0).Nonzero()
		return v.Mul(a.Reshape(-1).At(places).Log().Mul(places.As(aot.F64)).Sum())
	},
	"TopK": func(a, v array) array {
		values, index := a.Mul(v).TopK(1, 2)
		return values.Mul(index.Add(1).As(aot.F64))
	},
	"Expm":     func(a, v array) array { return linalg.Expm(a.Mul(v)) },
	"Cholesky": func(a, _ array) array { return linalg.Cholesky(positive(a)) },
	"LogDet": func(a, _ array) array {
		sign, logarithm := linalg.LogDet(a)
		return aot.Stack(0, sign, logarithm)
	},
	"QR": func(a, v array) array {
		q, r := linalg.QR(tall(a, v))
		return aot.Concat(0, q, r)
	},
	"SolveUpper": func(a, v array) array { return linalg.SolveUpper(a, a.Mul(v)) },
	"LeastSquares": func(a, v array) array {
		return linalg.LeastSquares(tall(a, v), aot.Concat(0, v, v.Graph().Ones(aot.F64, 1)))
	},
	"ConjugateGradients": func(a, v array) array { return linalg.ConjugateGradients(positive(a).Dot, v, linalg.CGSettings{}) },
	"RK4": func(a, v array) array {
		return ode.RK4(func(t, y array) array { return a.Dot(y).Mul(t) }, v, v.Graph().Const([]float64{0, 0.5, 1}), 2)
	},
	"Eigh": func(a, v array) array {
		values, vectors := linalg.Eigh(a.Mul(v))
		return tall(vectors, values)
	},
	"SVD":             func(a, v array) array { return svd(tall(a, v)) },
	"SVD/wide":        func(a, v array) array { return svd(tall(a, v).Transpose()) },
	"fft.Forward":     func(a, v array) array { return parts(fft.Forward(signal(a, v))) },
	"fft.Inverse":     func(a, v array) array { return parts(fft.Inverse(signal(a, v))) },
	"fft.Real":        func(a, v array) array { return parts(fft.Real(tall(a.Mul(v), v).Transpose())) },
	"fft.InverseReal": func(a, v array) array { return fft.InverseReal(signal(a, v), 4) },
	"nn.Conv":         convolved(2, 3, nn.Window{Stride: []int{2, 1}, Dilation: []int{1, 2}, Same: true}),
	"nn.Conv/groups":  convolved(1, 6, nn.Window{Groups: 2}),
	"nn.MaxPool": func(a, v array) array {
		return nn.MaxPool(image(a, v), []int{2, 2}, nn.Window{Stride: []int{1, 2}, Same: true})
	},
	"nn.MeanPool": func(a, v array) array {
		return nn.MeanPool(image(a, v), []int{3, 2}, nn.Window{Stride: []int{2, 1}, Same: true})
	},
}

// compiledSample has an operation of each family. The quick tests compile these, and only interpret the rest.
var compiledSample = []string{
	"Div", "Tanh", "Where", "Shl", "Sum", "Max", "CumSum", "Sort", "Transpose", "Pad", "Concat", "At", "Set", "AddAt",
	"Einsum", "Scan/reversed", "For", "While", "Cond", "SolveLower",
}

// forwardGrad is aot.Grad of a vector, in forward mode.
func forwardGrad(x array, f func(array) array) array {
	return aot.Vmap(x.Graph().Eye(x.DType(), x.Dim(0)), func(unit array) array {
		_, slope := aot.JVP(x, unit, f)
		return slope
	})
}

// reverseRows is aot.Jacobian of a function from a vector to one like it, in reverse mode.
func reverseRows(x array, f func(array) array) array {
	_, pullback := aot.VJP(x, f)
	return aot.Vmap(x.Graph().Eye(x.DType(), x.Dim(0)), pullback)
}

func TestOpsMatchJAX(t *testing.T) {
	data, err := os.ReadFile("../testdata/reference/ops.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) != len(ops) {
		t.Fatalf("there are %d references for %d operations; add the new one to testdata/reference/ops.py, and run make references", len(lines), len(ops))
	}
	for i, line := range lines {
		var c struct {
			Op                             string
			A, V, Value, Gradient, Hessian any
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Op, func(t *testing.T) {
			t.Parallel()
			trace := func(derivatives func(z array, f func(array) array) (gradient, hessian array)) *testkit.Program {
				return testkit.Trace(t, "a:f64[n,n] v:f64[n]", func(a, v array) (value, gradient, hessian array) {
					z, unravel := aot.Ravel([2]array{a, v})
					gradient, hessian = derivatives(z, func(z array) array {
						y := ops[c.Op](unravel(z)[0], unravel(z)[1]).Reshape(-1)
						return y.Dot(z.Graph().Iota(aot.F64, y.Dim(0)).Cos())
					})
					return ops[c.Op](a, v), gradient, hessian
				})
			}
			usual := trace(func(z array, f func(array) array) (array, array) { return aot.Grad(z, f), aot.Hessian(z, f) })
			other := trace(func(z array, f func(array) array) (array, array) {
				return forwardGrad(z, f), reverseRows(z, func(z array) array { return aot.Grad(z, f) })
			})
			ways := map[string]func() ([]testkit.Value, error){
				"interpreted":     func() ([]testkit.Value, error) { return usual.Interpret(passes.Expanded, c.A, c.V) },
				"the other modes": func() ([]testkit.Value, error) { return other.Interpret(passes.Scheduled, c.A, c.V) },
			}
			if testkit.IsLong() || slices.Contains(compiledSample, c.Op) {
				ways["compiled"] = func() ([]testkit.Value, error) { return usual.Native(i%testkit.Variants(), c.A, c.V) }
				ways["on a GPU"] = func() ([]testkit.Value, error) { return usual.OnGPU(c.A, c.V) }
				atOtherSizes(t, usual, i%testkit.Variants())
			}
			for how, run := range ways {
				got, err := run()
				if err != nil {
					t.Fatalf("%s: %v", how, err)
				}
				for j, want := range []any{c.Value, c.Gradient, c.Hessian} {
					if err := testkit.Compare(got[j], testkit.Array(ir.F64, want), 1e-12); err != nil {
						t.Errorf("%s, derivative %d: %v", how, j, err)
					}
				}
			}
			underVmap(t, ops[c.Op])
		})
	}
}

// expectSame checks that two ways of running a program both fail, or agree.
func expectSame(t *testing.T, what string, got []testkit.Value, err error, want []testkit.Value, wantErr error) {
	t.Helper()
	if (err == nil) != (wantErr == nil) {
		t.Fatalf("%s: got the error %v, want %v", what, err, wantErr)
	}
	for i := range got {
		if testkit.Compare(got[i], want[i], 1e-9) == nil {
			continue
		}
		if err := testkit.CompareWithin(got[i], want[i], 1e-12); err != nil {
			t.Errorf("%s, result %d: %v", what, i, err)
		}
	}
}

// arguments returns a matrix and a vector of positive numbers, each with the leading sizes given.
func arguments(n int, leading ...int) []any {
	v := testkit.Random(2, append(leading, n)...)
	v.Data = ir.Map(testkit.Floats(v), func(x float64) ir.Scalar { return ir.F64.FromFloat(0.5 + x/3) })
	return []any{testkit.Random(1, append(leading, n, n)...), v}
}

func atOtherSizes(t *testing.T, p *testkit.Program, variant int) {
	for _, n := range []int{0, 1, 4} {
		got, err := p.Native(variant, arguments(n)...)
		want, wantErr := p.Interpret(passes.Simplified, arguments(n)...)
		expectSame(t, fmt.Sprint("n = ", n), got, err, want, wantErr)
	}
}

func underVmap(t *testing.T, f op) {
	run := func(each func(xs [2]array, f func([2]array) array) array) ([]testkit.Value, error) {
		return testkit.Trace(t, "a:f64[b,n,n] v:f64[b,n]", func(a, v array) (array, [2]array) {
			return aot.ValueAndGrad([2]array{a, v}, func(xs [2]array) array {
				return each(xs, func(x [2]array) array { return f(x[0], x[1]) }).Sin().Sum()
			})
		}).Interpret(passes.Scheduled, arguments(3, 2)...)
	}
	got, err := run(aot.Vmap[[2]array, array])
	want, wantErr := run(func(xs [2]array, f func([2]array) array) array {
		_, ys := aot.Scan(aot.None{}, xs, func(c aot.None, x [2]array) (aot.None, array) { return c, f(x) })
		return ys
	})
	expectSame(t, "under Vmap", got, err, want, wantErr)
}

func TestEveryMethodHasAReference(t *testing.T) {
	notOperations := []string{"Graph", "DType", "Rank", "Dim", "Shape", "String", "ZerosLike", "OnesLike"}
	for m := range reflect.TypeFor[array]().Methods() {
		if ops[m.Name] == nil && !slices.Contains(notOperations, m.Name) {
			t.Errorf("%s has no reference values", m.Name)
		}
	}
}
