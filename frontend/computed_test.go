package frontend_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

// weighted returns a scalar that tells y's elements and their places apart.
func weighted(y array) array {
	y = y.Reshape(-1)
	return y.Sin().Dot(y.Graph().Iota(aot.F64, y.Dim(0)).Add(1).Sqrt())
}

func positiveDefinite(y array) array { return aot.Outer(y, y).Add(y.Graph().Eye(aot.F64, y.Dim(0))) }

func afterFirst(y array) array { return y.Slice(0, 1, y.Dim(0)) }

// usesOfASize are functions of an array x, and of an array y that has another size.
var usesOfASize = map[string]func(x, y array) array{
	"arithmetic": func(x, y array) array {
		k := y.Dim(0)
		return x.Graph().Iota(aot.F64, k.Mul(k).Add(x.Dim(0)).Div(2)).Mul(y.Mean())
	},
	"division":      func(x, y array) array { return x.Slice(0, 0, x.Dim(0).Div(y.Dim(0))).Mul(y.Sum()) },
	"a narrow type": func(_, y array) array { return y.Mul(y.Graph().Full(aot.I32, y.Dim(0)).As(aot.F64)) },
	"Reshape":       func(x, y array) array { return aot.Outer(x, y).Reshape(y.Dim(0), x.Dim(0)).Dot(x) },
	"Slice": func(x, y array) array {
		return afterFirst(y).Sub(y.Slice(0, 0, y.Dim(0).Sub(1))).Mul(x.Slice(0, 1, y.Dim(0)))
	},
	"SliceStep":      func(_, y array) array { return y.SliceStep(0, 1, y.Dim(0), 2).Reverse(0) },
	"Concat and Pad": func(x, y array) array { return aot.Concat(0, y, x, y.Pad(0, 1, x.Dim(0).Sub(y.Dim(0)))) },
	"Sort and TopK": func(x, y array) array {
		top, _ := x.TopK(0, y.Dim(0))
		two, _ := y.TopK(0, 2)
		return y.Sort(0).Mul(top).Add(two.Sum())
	},
	"running totals":  func(_, y array) array { return y.CumSum(0).Add(y.CumMax(0)).Add(y.CumLogSumExp(0)) },
	"Convolve":        func(x, y array) array { return aot.Convolve(x, y, aot.OverlapValid) },
	"StopGradient":    func(_, y array) array { return aot.StopGradient(y).Mul(y) },
	"a gradient by y": func(_, y array) array { return aot.Grad(y, weighted).Add(aot.Hessian(y, weighted).Sum(0)) },
	"a Jacobian":      func(x, y array) array { return aot.Jacobian(y, func(y array) array { return x.Mul(weighted(y)) }) },
	"Vmap":            func(x, y array) array { return aot.Vmap(y, func(v array) array { return x.Mul(v).Cos() }) },
	"a Slice in a Vmap": func(x, y array) array {
		return aot.Vmap(x, func(v array) array { return afterFirst(y.Mul(v)) })
	},
	"a Slice in a loop": func(x, y array) array {
		return aot.For(2, y, func(i, y array) array { return y.AddAt(y.Slice(0, 1, 3).Sin().Sum().Mul(x.At(i)), 0) })
	},
	"For and Scan": func(x, y array) array {
		_, ys := aot.Scan(x, y, func(x, v array) (array, array) { return x.Mul(v).Sin(), x })
		return aot.For(y.Dim(0), ys, func(i, ys array) array { return ys.Mul(y.At(i)).Cos() }, aot.Checkpoint())
	},
	"While and Cond": func(_, y array) array {
		return aot.While(y, func(y array) array { return y.Sum().Gt(1) }, func(y array) array {
			return aot.Cond(y.Sum().Gt(2), y.Sin, func() array { return y.Mul(0.5) }).Mul(0.9)
		})
	},
	"Call": func(x, y array) array {
		differences := func(v array) array { return afterFirst(v).Sub(v.Mean()) }
		return aot.Concat(0, aot.Call(x, differences), aot.Call(y, differences), aot.Call(y.Exp(), differences))
	},
	"random": func(x, y array) array {
		key := random.NewKey(x.Graph(), 1)
		return y.At(random.Permutation(key, y.Dim(0))).Mul(random.Normal(key, aot.F64, y.Dim(0)))
	},
}

// libraryUsesOfASize are slow to compile.
var libraryUsesOfASize = map[string]func(x, y array) array{
	"Solve":        func(_, y array) array { return linalg.Solve(positiveDefinite(y), y.Cos()) },
	"Cholesky":     func(_, y array) array { return linalg.Cholesky(positiveDefinite(y)) },
	"LeastSquares": func(_, y array) array { return linalg.LeastSquares(aot.Stack(1, y, y.Cos()), y.Sin()) },
	"Eigh":         func(_, y array) array { values, _ := linalg.Eigh(positiveDefinite(y).Add(y.Diag())); return values },
	"fft":          func(_, y array) array { return fft.InverseReal(fft.Real(y.Square()), y.Dim(0)) },
	"MeanPool": func(_, y array) array {
		return nn.MeanPool(y.Reshape(1, -1, 1), []int{2}, nn.Window{Stride: []int{2}})
	},
	"LBFGS": func(_, y array) array {
		return opt.LBFGS(y.ZerosLike(), opt.Settings{}, func(z array) array { return z.Sub(y).Cosh().Sum() }).X
	},
	"DormandPrince": func(x, y array) array {
		return ode.DormandPrince(func(_, z array) array { return z.Mul(y).Neg() }, y, x.Graph().Const(vector{0, 1}), ode.Settings{}).Y
	},
	"times of an ODE": func(x, y array) array {
		return ode.DormandPrince(func(_, z array) array { return z.Neg() }, x, y.Sort(0), ode.Settings{}).Y
	},
}

// withDerivatives returns f(x), its gradient, and its second derivative along x by forward over reverse mode and by reverse twice.
func withDerivatives(x array, f func(array) array) []array {
	value, gradient := aot.ValueAndGrad(x, f)
	twice := aot.Grad(x, func(z array) array { return aot.Grad(z, f).Dot(x) })
	return []array{value, gradient, aot.HVP(x, x, f), twice}
}

// tryPlaces compares a program that computes the places of x's positive elements with one that is given them. The quick tests only interpret it.
func tryPlaces(t *testing.T, program func(x array, places func(x array) array) []array, compiled bool) {
	t.Helper()
	computed := testkit.Trace(t, "x:f64[n]", func(x array) []array { return program(x, func(x array) array { return x.Gt(0).Nonzero() }) })
	given := testkit.Trace(t, "x:f64[n] places:i64[k]", func(x, places array) []array { return program(x, func(array) array { return places }) })
	computed.Archs = nil
	for _, x := range []vector{{0.7, -1, 0.2, 1.1, 0, 0.4}, {-1, 0.3}, {-2}, {}} {
		places := []int{}
		for i, v := range x {
			if v > 0 {
				places = append(places, i)
			}
		}
		want, wantErr := given.Interpret(passes.Expanded, x, places)
		got, err := computed.Interpret(passes.Simplified, x)
		if compiled {
			got, err = computed.Try(x)
		}
		if (err == nil) != (wantErr == nil) {
			t.Errorf("at %v: got the error %v, want %v", x, err, wantErr)
		} else if err == nil {
			testkit.Expect(t, got, testkit.Args(want)...)
		}
	}
}

func TestAComputedSizeIsLikeAnyOther(t *testing.T) {
	t.Parallel()
	for name, use := range usesOfASize {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tryPlaces(t, func(x array, places func(array) array) []array {
				return withDerivatives(x, func(x array) array { return weighted(use(x, x.At(places(x)))) })
			}, testkit.IsLong())
		})
	}
	for name, use := range libraryUsesOfASize {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tryPlaces(t, func(x array, places func(array) array) []array {
				value, gradient := aot.ValueAndGrad(x, func(x array) array { return weighted(use(x, x.At(places(x)))) })
				return []array{value, gradient}
			}, testkit.IsLong())
		})
	}
}

// waysOut take a function whose result has a computed size.
var waysOut = map[string]func(x array, f func(array) array) array{
	"JVP": func(x array, f func(array) array) array {
		y, dy := aot.JVP(x, x.Cos(), f)
		return y.Mul(dy).Add(f(x))
	},
	"VJP": func(x array, f func(array) array) array {
		y, pullback := aot.VJP(x, f)
		return pullback(y.Mul(f(x)))
	},
	"Jacobian": func(x array, f func(array) array) array { return f(x).Dot(aot.Jacobian(x, f)) },
	"aux": func(x array, f func(array) array) array {
		_, aux, gradient := aot.ValueAndGradAux(x, func(x array) (array, array) { return f(x).Sum(), afterFirst(f(x)) })
		return aot.Concat(0, aux, gradient)
	},
	"Call": func(x array, f func(array) array) array {
		return aot.Call(x, f).Mul(aot.Call(x, func(x array) array { return aot.Call(x, f) }))
	},
	"CustomJVP": func(x array, f func(array) array) array {
		return aot.CustomJVP(x, f, func(x, y, dx array) array { _, dy := aot.JVP(x, dx, f); return dy.Mul(y) })
	},
	"CustomVJP": func(x array, f func(array) array) array {
		return aot.CustomVJP(x, f, func(x, _, dy array) array { _, pullback := aot.VJP(x, f); return pullback(dy.Mul(2)) })
	},
}

func TestAComputedSizeLeavesADerivativeOrACall(t *testing.T) {
	t.Parallel()
	for name, way := range waysOut {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tryPlaces(t, func(x array, places func(array) array) []array {
				return withDerivatives(x, func(x array) array {
					return weighted(way(x, func(x array) array { return x.Log().At(places(x)) }))
				})
			}, testkit.IsLong())
		})
	}
}
