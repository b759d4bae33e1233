package ode_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

type (
	array  = aot.Array
	vector = []float64
	swing  struct{ x, v array }
)

func TestAnOscillatorAndItsDerivatives(t *testing.T) {
	for name, solve := range map[string]func(func(array, swing) swing, swing, array) swing{
		"RK4": func(f func(array, swing) swing, y0 swing, times array) swing { return ode.RK4(f, y0, times, 400) },
		"DormandPrince": func(f func(array, swing) swing, y0 swing, times array) swing {
			return ode.DormandPrince(f, y0, times, ode.Settings{RelTol: 1e-10, AbsTol: 1e-10}).Y
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "rates:f64[b] times:f64[k]", func(rates, times array) [3]array {
				return aot.Vmap(rates, func(rate array) [3]array {
					last, xs, grad := aot.ValueAndGradAux([2]array{rate, times}, func(in [2]array) (array, array) {
						force := func(_ array, y swing) swing { return swing{y.v, y.x.Mul(in[0].Square()).Neg()} }
						xs := solve(force, swing{rate.OnesLike(), rate.ZerosLike()}, in[1]).x
						return xs.At(xs.Dim(0).Sub(1)), xs
					})
					return [3]array{aot.Concat(0, xs, last.Unsqueeze(0)), grad[0], grad[1]}
				})
			})
			const w = 1.5
			for _, times := range []vector{{0, 1, 3, 3}, {1, -2}, {2}} {
				got, err := p.Native(testkit.Variants()-1, vector{w}, times)
				if err != nil {
					t.Fatal(err)
				}
				last := len(times) - 1
				span, byTimes := times[last]-times[0], make(vector, len(times))
				byTimes[0] += w * math.Sin(w*span)
				byTimes[last] -= w * math.Sin(w*span)
				xs := ir.Map(append(times, times[last]), func(t float64) float64 { return math.Cos(w * (t - times[0])) })
				for i, want := range []any{[]vector{xs}, vector{-span * math.Sin(w*span)}, []vector{byTimes}} {
					if err := testkit.CompareWithin(got[i], testkit.Array(ir.F64, want), 1e-7); err != nil {
						t.Errorf("times %v, result %d: %v", times, i, err)
					}
				}
			}
		})
	}
}

func TestDormandPrinceSaysWhyItStopped(t *testing.T) {
	t.Parallel()
	// y = 1/(1-t), which blows up at 1.
	p := testkit.Trace(t, "times:f64[k] limit:i64", func(times, limit array) (array, array) {
		r := ode.DormandPrince(func(_, y array) array { return y.Square() }, times.Graph().Ones(aot.F64), times, ode.Settings{MaxSteps: limit})
		return r.Y.Mul(1e5).Round(), r.Status
	})
	nan := math.NaN()
	testkit.Expect(t, p.Run(vector{0, 0.5, 0.75}, 100), vector{1e5, 2e5, 4e5}, ode.Done)
	testkit.Expect(t, p.Run(vector{0, 0.5, 0.75}, 2), vector{1e5, nan, nan}, ode.StepLimit)
	testkit.Expect(t, p.Run(vector{0, 0.5, 2}, 100_000), vector{1e5, 2e5, nan}, ode.Stalled)
}
