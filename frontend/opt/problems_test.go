package opt_test

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
)

// A standard is a least-squares problem with a known answer. Most are from Moré, Garbow and
// Hillstrom, "Testing unconstrained optimization software" (1981).
type standard struct {
	name      string
	start     vector
	minima    vector // the sums of squares at its local minima, the least first
	residuals func(x [4]array) array
}

func list(xs ...array) array { return aot.Stack(0, xs...) }

// counting returns 1, 2, ... n, and given returns the values, in x's type.
func counting(x array, n int) array          { return x.Graph().Iota(x.DType(), n).Add(1) }
func given(x array, values ...float64) array { return x.Graph().Const(values).As(x.DType()) }

var standards = []standard{
	{"Rosenbrock", vector{-1.2, 1}, vector{0}, func(x [4]array) array {
		return list(x[1].Sub(x[0].Square()).Mul(10), aot.Sub(1, x[0]))
	}},
	{"Freudenstein", vector{0.5, -2}, vector{0, 48.98425367924002}, func(x [4]array) array {
		y := x[1]
		return list(aot.Sub(5, y).Mul(y).Sub(2).Mul(y).Sub(13), y.Add(1).Mul(y).Sub(14).Mul(y).Sub(29)).Add(x[0])
	}},
	{"PowellBadlyScaled", vector{0, 1}, vector{0}, func(x [4]array) array {
		return list(x[0].Mul(x[1]).Mul(1e4).Sub(1), x[0].Neg().Exp().Add(x[1].Neg().Exp()).Sub(1.0001))
	}},
	{"BrownBadlyScaled", vector{1, 1}, vector{0}, func(x [4]array) array {
		return list(x[0].Sub(1e6), x[1].Sub(2e-6), x[0].Mul(x[1]).Sub(2))
	}},
	{"Jennrich", vector{0.3, 0.4}, vector{124.36218235561485}, func(x [4]array) array {
		i := counting(x[0], 10)
		return i.Mul(2).Add(2).Sub(i.Mul(x[0]).Exp()).Sub(i.Mul(x[1]).Exp())
	}},
	{"Bard", vector{1, 1, 1}, vector{8.214877306578975e-3}, func(x [4]array) array {
		u := counting(x[0], 15)
		v := aot.Sub(16, u)
		y := given(u, .14, .18, .22, .25, .29, .32, .35, .39, .37, .58, .73, .96, 1.34, 2.10, 4.39)
		return y.Sub(x[0]).Sub(u.Div(v.Mul(x[1]).Add(aot.Minimum(u, v).Mul(x[2]))))
	}},
	{"Meyer", vector{0.02, 4000, 250}, vector{87.94585517}, func(x [4]array) array {
		return meyer(x[0], x[1], x[2]).Sub(given(x[0], 34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872))
	}},
	{"ExactMeyer", vector{0.02, 4000, 250}, vector{0}, func(x [4]array) array {
		best := given(x[0], 0.0056, 6181, 345)
		return meyer(x[0], x[1], x[2]).Sub(meyer(best.At(0), best.At(1), best.At(2)))
	}},
	{"Box", vector{0, 10, 20}, vector{0}, func(x [4]array) array {
		t := counting(x[0], 10).Mul(-0.1)
		return t.Mul(x[0]).Exp().Sub(t.Mul(x[1]).Exp()).Sub(t.Exp().Sub(t.Mul(10).Exp()).Mul(x[2]))
	}},
	{"PowellSingular", vector{3, -1, 0, 1}, vector{0}, func(x [4]array) array {
		return list(x[0].Add(x[1].Mul(10)), x[2].Sub(x[3]).Mul(math.Sqrt(5)), x[1].Sub(x[2].Mul(2)).Square(), x[0].Sub(x[3]).Square().Mul(math.Sqrt(10)))
	}},
	{"Wood", vector{-3, -1, -3, -1}, vector{0}, func(x [4]array) array {
		return list(x[1].Sub(x[0].Square()).Mul(10), aot.Sub(1, x[0]), x[3].Sub(x[2].Square()).Mul(math.Sqrt(90)), aot.Sub(1, x[2]),
			x[1].Add(x[3]).Sub(2).Mul(math.Sqrt(10)), x[1].Sub(x[3]).Div(math.Sqrt(10)))
	}},
	{"BrownDennis", vector{25, 5, -5, -1}, vector{85822.20162635634}, func(x [4]array) array {
		t := counting(x[0], 20).Div(5)
		return t.Mul(x[1]).Add(x[0]).Sub(t.Exp()).Square().Add(t.Sin().Mul(x[3]).Add(x[2]).Sub(t.Cos()).Square())
	}},
	{"Bell", vector{1, 3, 7.5}, vector{0}, func(x [4]array) array {
		t := counting(x[0], 20).Mul(2).Sub(20)
		return t.Sub(x[1]).Div(x[2]).Square().Neg().Exp().Mul(x[0]).Sub(t.Div(5).Square().Neg().Exp().Mul(2))
	}},
	{"Line", vector{0, 0}, vector{4}, func(x [4]array) array {
		return counting(x[0], 4).Mul(x[1]).Add(x[0]).Sub(given(x[0], 4, 4, 6, 10))
	}},
	{"RankOne", vector{1, 1, 1}, vector{15.0 / 7}, func(x [4]array) array {
		return counting(x[0], 10).Mul(x[0].Add(x[1].Mul(2)).Add(x[2].Mul(3))).Sub(1)
	}},
	{"UnusedUnknown", vector{1, 1}, vector{2}, func(x [4]array) array { return x[0].Exp().Sub(given(x[0], 4, 6)) }},
	{"CentredMean", vector{0}, vector{0.14}, func(x [4]array) array { return x[0].Sub(given(x[0], 0.1, 0.2, -0.3)) }},
	{"Origin", vector{1, -2}, vector{0}, func(x [4]array) array { return list(x[0].Add(x[1].Mul(0.3)), x[1].Mul(3)) }},
	{"DoubleZero", vector{1}, vector{0}, func(x [4]array) array { return list(x[0].Square()) }},
	{"NoZero", vector{1.3}, vector{1}, func(x [4]array) array { return list(x[0].Square().Add(1)) }},
	{"Maximum", vector{0}, vector{0}, func(x [4]array) array { return list(x[0].Square().Sub(2)) }},
	{"Saddle", vector{1, 0}, vector{0}, func(x [4]array) array { return list(x[0], x[1].Square().Sub(2)) }},
	{"Product", vector{0, 0}, vector{0}, func(x [4]array) array { return list(x[0].Mul(x[1]).Add(2)) }},
	{"Plateau", vector{-40}, vector{0}, func(x [4]array) array { return list(x[0].Exp().Sub(2)) }},
	{"Well", vector{-7}, vector{1}, func(x [4]array) array { return list(aot.Sub(2, x[0].Square().Neg().Exp())) }},
	{"Asymptote", vector{1, 3}, vector{1}, func(x [4]array) array { return list(x[0].Exp().Add(1), x[1].Sub(2)) }},
	{"Cancellation", vector{1, 1}, vector{0}, func(x [4]array) array {
		t := counting(x[0], 10).Sqrt()
		return t.Mul(x[0]).Add(1000).Add(x[1]).Sub(t.Mul(0.3).Add(1000.1))
	}},
}

func meyer(a, b, c array) array { return b.Div(counting(a, 16).Mul(5).Add(45).Add(c)).Exp().Mul(a) }

// residualsOf returns those of the problem with the given index, padded to one length.
func residualsOf(problems []standard, index, x array) array {
	const most = 20
	x = x.Pad(0, 0, 4)
	unknowns := [4]array{x.At(0), x.At(1), x.At(2), x.At(3)}
	return aot.Switch(index, ir.Map(problems, func(s standard) func() array {
		return func() array {
			r := s.residuals(unknowns)
			return r.Pad(0, 0, r.Dim(0).Mul(-1).Add(most))
		}
	})...)
}
