// Package nist fits the models of NIST's Statistical Reference Datasets for nonlinear regression.
package nist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
)

//go:generate go tool aotc build

// A model gives y at each x. b(1) is its first parameter.
type model = func(b func(int) aot.Array, x aot.Array) aot.Array

// Names lists the problems, in the order that Fit numbers them.
var Names = []string{
	"Bennett5", "BoxBOD", "Chwirut2", "ENSO", "Eckerle4", "Gauss1", "Hahn1",
	"Kirby2", "Lanczos3", "MGH09", "MGH17", "Misra1a", "Rat43", "Thurber",
}

func decay(height, rate, x aot.Array) aot.Array { return x.Mul(rate).Neg().Exp().Mul(height) }

func peak(height, centre, width, x aot.Array) aot.Array {
	return x.Sub(centre).Div(width).Square().Neg().Exp().Mul(height)
}

func cycle(a, b aot.Array, period aot.Operand, x aot.Array) aot.Array {
	angle := x.Mul(2 * math.Pi).Div(period)
	return angle.Cos().Mul(a).Add(angle.Sin().Mul(b))
}

func saturation(b func(int) aot.Array, x aot.Array) aot.Array { return b(1).Sub(decay(b(1), b(2), x)) }

func rational(degree int) model {
	return func(b func(int) aot.Array, x aot.Array) aot.Array {
		above, below := x.ZerosLike(), x.ZerosLike()
		for i := degree; i > 0; i-- {
			above, below = above.Add(b(1+i)).Mul(x), below.Add(b(1+degree+i)).Mul(x)
		}
		return above.Add(b(1)).Div(below.Add(1))
	}
}

var models = map[string]model{
	"BoxBOD": saturation, "Misra1a": saturation, "Kirby2": rational(2), "Hahn1": rational(3), "Thurber": rational(3),
	"Bennett5": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return x.Add(b(2)).Pow(aot.Div(-1, b(3))).Mul(b(1))
	},
	"Chwirut2": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return decay(aot.Div(1, x.Mul(b(3)).Add(b(2))), b(1), x)
	},
	"ENSO": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return cycle(b(2), b(3), 12, x).Add(cycle(b(5), b(6), b(4), x)).Add(cycle(b(8), b(9), b(7), x)).Add(b(1))
	},
	"Eckerle4": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return peak(b(1).Div(b(2)), b(3), b(2).Mul(math.Sqrt2), x)
	},
	"Gauss1": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return decay(b(1), b(2), x).Add(peak(b(3), b(4), b(5), x)).Add(peak(b(6), b(7), b(8), x))
	},
	"Lanczos3": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return decay(b(1), b(2), x).Add(decay(b(3), b(4), x)).Add(decay(b(5), b(6), x))
	},
	"MGH09": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return x.Add(b(2)).Mul(x).Mul(b(1)).Div(x.Add(b(3)).Mul(x).Add(b(4)))
	},
	"MGH17": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return decay(b(2), b(4), x).Add(decay(b(3), b(5), x)).Add(b(1))
	},
	"Rat43": func(b func(int) aot.Array, x aot.Array) aot.Array {
		return b(1).Div(b(2).Sub(x.Mul(b(3))).Exp().Add(1).Pow(aot.Div(1, b(4))))
	},
}

// Fit fits the model of one problem to its data, with the same settings for all.
//
//aotc:export problem:i32 start:f64[p] x:f64[n] y:f64[n]
func Fit(problem, start, x, y aot.Array) (fit opt.Result[aot.Array]) {
	return opt.LeastSquares(start, opt.Settings{MaxIter: 2000, Tol: 1e-15}, func(b aot.Array) aot.Array {
		var cases []func() aot.Array
		for _, name := range Names {
			cases = append(cases, func() aot.Array { return models[name](func(i int) aot.Array { return b.At(i - 1) }, x) })
		}
		return aot.Switch(problem, cases...).Sub(y)
	})
}
