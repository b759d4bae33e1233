package ode_test

import (
	"fmt"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
)

type problem = ode.Problem[array]

// A reference is a problem whose last state is known, as is p times the derivative of that state's first element by each p.
type reference struct {
	name       string
	problem    func(p array) (problem, array)
	p          vector
	end        float64
	y, slopes  vector
	stiff      bool    // whether it needs the implicit method
	amplifying float64 // how many times the tolerance the error of its slopes may be
}

func robertson(p array) (problem, array) {
	return problem{Slope: func(_, y array) array {
		a, b, c := p.At(0).Mul(y.At(0)), p.At(1).Mul(y.At(1).Square()), p.At(2).Mul(y.At(1)).Mul(y.At(2))
		return aot.Stack(0, c.Sub(a), a.Sub(b).Sub(c), b)
	}}, p.Graph().Const(vector{1, 0, 0}).As(p.DType())
}

func hires(p array) (problem, array) {
	return problem{Slope: func(_, state array) array {
		y := func(i int) array { return state.At(i - 1) }
		r := p.At(1).Mul(y(6)).Mul(y(8))
		return aot.Stack(0,
			y(2).Mul(0.43).Sub(p.At(0).Mul(y(1))).Add(y(3).Mul(8.32)).Add(p.At(2)),
			p.At(0).Mul(y(1)).Sub(y(2).Mul(8.75)),
			y(4).Mul(0.43).Sub(y(3).Mul(10.03)).Add(y(5).Mul(0.035)),
			y(2).Mul(8.32).Add(p.At(0).Mul(y(3))).Sub(y(4).Mul(1.12)),
			y(6).Add(y(7)).Mul(0.43).Sub(y(5).Mul(1.745)),
			y(4).Add(y(7)).Mul(0.69).Sub(r).Add(p.At(0).Mul(y(5))).Sub(y(6).Mul(0.43)),
			r.Sub(y(7).Mul(1.81)), y(7).Mul(1.81).Sub(r))
	}}, p.Graph().Const(vector{1, 0, 0, 0, 0, 0, 0, 0.0057}).As(p.DType())
}

func vanDerPol(p array) (problem, array) {
	return problem{Slope: func(_, y array) array {
		return aot.Stack(0, y.At(1), p.At(0).Mul(aot.Sub(1, y.At(0).Square())).Mul(y.At(1)).Sub(y.At(0)))
	}}, p.Graph().Const(vector{2, 0})
}

func atRest(p array) (problem, array) {
	return problem{Slope: func(_, y array) array { return aot.Stack(0, y.At(1), p.At(0).Sub(1).Sub(y.At(0).Mul(25))) }}, p.Graph().Zeros(aot.F64, 2)
}

// ball falls from the height p[0] under the gravity p[1], and keeps p[2] of its speed at each bounce.
func ball(p array) (problem, array) {
	return problem{
		Slope: func(_, y array) array { return aot.Stack(0, y.At(1), p.At(1).Neg()) },
		Event: func(_, y array) array { return y.At(0) },
		Jump:  func(_, y array) array { return y.Set(y.At(1).Mul(p.At(2)).Neg(), 1) },
	}, aot.Stack(0, p.At(0), p.At(0).ZerosLike())
}

// drug is free, bound, or still in the gut.
func drug(p array) func(_, y array) array {
	return func(_, y array) array {
		free, bound, absorbed := y.At(0), y.At(1), y.At(2).Mul(p.At(0))
		binding := free.Mul(1000).Mul(aot.Sub(2, bound)).Sub(bound.Mul(100))
		return aot.Stack(0, absorbed.Sub(p.At(1).Mul(free).Div(free.Add(2))).Sub(binding), binding, absorbed.Neg())
	}
}

func timedDoses(p array) (problem, array) {
	g := p.Graph()
	return problem{Slope: drug(p), Stops: g.Iota(aot.F64, 4).Mul(p.At(3)), AtStop: func(_, y array) array { return y.AddAt(p.At(2), 2) }}, g.Zeros(aot.F64, 3)
}

func triggeredDoses(p array) (problem, array) {
	dose := func(_, y array) array { return y.AddAt(p.At(2), 2) }
	return problem{Slope: drug(p), Event: func(_, y array) array { return y.At(0).Sub(p.At(3)) }, Jump: dose}, dose(p, p.Graph().Zeros(aot.F64, 3))
}

// The values are from SciPy's Radau and CVODES, which agree to 1e-9, or from closed forms. Van der Pol's slope is from a Taylor method.
var references = []reference{
	{"Robertson", robertson, vector{0.04, 3e7, 1e4}, 1e5, vector{1.78659211e-2, 7.27475147e-8, 0.982134006}, vector{-3.17218851e-2, -1.58454101e-2, 3.16907583e-2}, true, 10},
	{
		"HIRES", hires, vector{1.71, 280, 0.0007}, 321.8122,
		vector{0.737131257e-3, 0.144248573e-3, 0.0588872974e-3, 1.17565134e-3, 2.38635620e-3, 6.23896825e-3, 2.84999840e-3, 2.85000160e-3},
		vector{0.139136056, -1.29995447e-4, 1.27228456e-3}, true, 10,
	},
	{"VanDerPol", vanDerPol, vector{1000}, 2000, vector{1.70616773, -8.92809701e-4}, vector{1.7847936}, true, 2e4},
	{"AtRest", atRest, vector{1}, 9, vector{0, 0}, vector{0.0189871204}, false, 100},
	{"Ball", ball, vector{10, 9.81, 0.8}, 8, vector{0.841028867, -4.05165539}, vector{17.0476504, -16.2066216, 64.7381748}, false, 10},
	{"TimedDoses", timedDoses, vector{1.2, 1, 10, 12}, 48, vector{3.80292158, 1.94875851, 5.5739068e-6}, vector{-0.323344426, -17.2184532, 16.9601312, 13.5069530}, true, 10},
	{"TriggeredDoses", triggeredDoses, vector{1.2, 1, 10, 1.5}, 48, vector{4.69706521, 1.95830910, 2.87070092e-4}, vector{-0.885853716, -32.4735952, 32.7193186, -4.07757825}, true, 1000},
}

func (r reference) solve(p array, stiff bool, s ode.Settings) ode.Result[array] {
	problem, y0 := r.problem(p)
	problem.Stiff = stiff
	return ode.Solve(problem, y0, p.Graph().Const(vector{0, r.end}).As(p.DType()), s)
}

// Each element is compared with itself, as the small ones are the hard ones.
func TestReferenceProblems(t *testing.T) {
	t.Parallel()
	for _, r := range references {
		for _, stiff := range []bool{true, false} {
			if r.stiff && !stiff {
				continue
			}
			t.Run(fmt.Sprintf("%s/stiff=%v", r.name, stiff), func(t *testing.T) {
				if r.name != "Robertson" && (r.name != "Ball" || stiff) {
					testkit.Long(t)
				}
				t.Parallel()
				p := testkit.Trace(t, fmt.Sprintf("p:f64[%d]", len(r.p)), func(p array) []array {
					solve := func(p array) ode.Result[array] { return r.solve(p, stiff, ode.Settings{RelTol: 1e-9, AbsTol: 1e-13}) }
					first := func(p array) array { return solve(p).Y.At(1, 0) }
					return []array{solve(p).Y.At(1), byEach(p, first).Mul(p), aot.Grad(p, first).Mul(p)}
				})
				got := native(t, p, r.p)
				eachNear(t, "state", 1e-8, got[0], r.y)
				eachNear(t, "forward", 1e-9*r.amplifying, got[1], r.slopes)
				eachNear(t, "reverse", 1e-9*r.amplifying, got[2], r.slopes)
			})
		}
	}
}
