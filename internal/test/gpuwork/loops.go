package gpuwork

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/gpufit"
)

// Loops returns batches of loops, each of which should be one kernel. Their sizes are a width and a number of steps.
func Loops() []Work {
	return []Work{{
		Name: "ScanGrad", Trace: tracer("p:f32[b,h] xs:f32[t,b,h]", scanGrad), Real: []int{300 * 400, 200}, Tiny: []int{40, 3},
		args: func(d *draw, s []int) arrays {
			b, h := max(s[0]/400, 1), min(s[0], 400)
			return arrays{d.near(1, b, h), d.near(1, b, h), d.near(1, s[1], b, h)}
		},
	}, {
		Name: "Ensemble", Trace: tracer("damping:f64[n] start:f64[n] end:f64", ensemble), Real: []int{40_000, 10}, Tiny: []int{40, 3},
		args: func(d *draw, s []int) arrays { return arrays{d.near(1, s[0]), d.near(2, s[0]), gpufit.Size(s[1])} },
		// The twin's gradient takes other steps, and the errors of each add up to 3e-5.
		TwinError: func([]int) float64 { return 1e-4 },
	}, {
		Name: "Kalman", Trace: tracer("drift:f64[n] noise:f64[n] ys:f64[t,n]", kalman), Real: []int{40_000, 200}, Tiny: []int{40, 3},
		args: func(d *draw, s []int) arrays {
			return arrays{d.near(0.2, s[0]), d.near(1, s[0]), d.near(0, s[1], s[0])}
		},
	}}
}

// scanGrad is the program of that name in examples/five. Its parameters are the gain and the first state.
func scanGrad(p [2]aot.Array, xs aot.Array) (aot.Array, [2]aot.Array) {
	return aot.ValueAndGrad(p, func(p [2]aot.Array) aot.Array {
		_, hs := aot.Scan(p[1], xs, func(h, x aot.Array) (aot.Array, aot.Array) {
			h = x.Mul(p[0]).Mul(h)
			return h, h
		})
		return hs.Sum().Add(1)
	})
}

// eachGradient maps the value and gradient of f over pairs of parameters and rows of data.
func eachGradient[D any](first, second aot.Array, data D, f func(p [2]aot.Array, data D) aot.Array) [3]aot.Array {
	type instance struct {
		p    [2]aot.Array
		data D
	}
	return aot.Vmap(instance{[2]aot.Array{first, second}, data}, func(in instance) [3]aot.Array {
		value, grad := aot.ValueAndGrad(in.p, func(p [2]aot.Array) aot.Array { return f(p, in.data) })
		return [3]aot.Array{value, grad[0], grad[1]}
	})
}

// ensemble returns where each of some Van der Pol oscillators is at the end, and the
// derivatives of that by its damping and its start.
func ensemble(damping, start, end aot.Array) [3]aot.Array {
	times := aot.Stack(0, end.ZerosLike(), end)
	return eachGradient(damping, start, aot.None{}, func(p [2]aot.Array, _ aot.None) aot.Array {
		return ode.DormandPrince(func(_ aot.Array, y [2]aot.Array) [2]aot.Array {
			return [2]aot.Array{y[1], aot.Sub(1, y[0].Square()).Mul(y[1]).Mul(p[0]).Sub(y[0])}
		}, [2]aot.Array{p[1], p[1].ZerosLike()}, times, ode.Settings{RelTol: 1e-6, AbsTol: 1e-6}).Y[0].At(1)
	})
}

// kalman returns the log likelihood, less a constant, of each column of ys under a model of
// a position whose velocity drifts, and its derivatives by the variances of the drift and the noise.
func kalman(drift, noise, ys aot.Array) [3]aot.Array {
	type belief struct{ mean, covariance aot.Array }
	g := ys.Graph()
	step, stirred := g.Const([][]float64{{1, 1}, {0, 1}}), g.Const([][]float64{{0, 0}, {0, 1}})
	return eachGradient(drift, noise, ys.Transpose(), func(p [2]aot.Array, ys aot.Array) aot.Array {
		_, terms := aot.Scan(belief{g.Zeros(aot.F64, 2), g.Eye(aot.F64, 2)}, ys, func(b belief, y aot.Array) (belief, aot.Array) {
			mean, covariance := step.Dot(b.mean), step.Dot(b.covariance).Dot(step.Transpose()).Add(stirred.Mul(p[0]))
			miss, spread := y.Sub(mean.At(0)), covariance.At(0, 0).Add(p[1])
			gain := covariance.At(0).Div(spread)
			return belief{mean.Add(gain.Mul(miss)), covariance.Sub(aot.Outer(gain, covariance.At(0)))}, spread.Log().Add(miss.Square().Div(spread))
		})
		return terms.Sum().Mul(-0.5)
	})
}
