// Package gpuwork holds the programs by which the GPU back end's speed is judged: by
// stand-ins such as launches in the tests, and by the clock where there is a GPU.
package gpuwork

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Work is one program.
type Work struct {
	Name  string
	Trace func() (*export.Export, error)
	// Args returns arguments of some width, such as a batch's, and length, such as a number of steps.
	Args func(width, length int) []interp.Array
	// Width and Length are the sizes at which it is timed.
	Width, Length int
	// GradientError is how far the results after the first may be from a peer's, if that is more than rounding.
	GradientError float64
}

// All returns the programs.
func All() []Work { return append(Loops(), singleOps()...) }

// Loops returns those that are loops, each of which should be one kernel.
func Loops() []Work {
	return []Work{
		{"ScanGrad", tracer("p:f32[b,h] xs:f32[t,b,h]", scanGrad), func(width, length int) []interp.Array {
			b, h := max(width/400, 1), min(width, 400)
			return []interp.Array{near(ir.F32, 1, 1, b, h), near(ir.F32, 2, 1, b, h), near(ir.F32, 3, 1, length, b, h)}
		}, 300 * 400, 200, 0},
		{"Ensemble", tracer("damping:f64[n] start:f64[n] end:f64", ensemble), func(width, length int) []interp.Array {
			return []interp.Array{near(ir.F64, 1, 1, width), near(ir.F64, 2, 2, width), testkit.Array(ir.F64, length)}
		}, 10_000, 10, 1e-4}, // the peer's gradient takes other steps, and the errors of each add up to 3e-5
		{"Kalman", tracer("drift:f64[n] noise:f64[n] ys:f64[t,n]", kalman), func(width, length int) []interp.Array {
			return []interp.Array{near(ir.F64, 1, 0.2, width), near(ir.F64, 2, 1, width), near(ir.F64, 3, 0, length, width)}
		}, 10_000, 200, 0},
	}
}

func singleOps() []Work {
	return []Work{
		{"Sum", tracer("x:f32[m,n]", func(x aot.Array) aot.Array { return x.Sum() }), func(width, length int) []interp.Array {
			return []interp.Array{near(ir.F32, 1, 1, length, width)}
		}, 8192, 8192, 0},
		{"Dot", tracer("x:f32[m,k] y:f32[k,m]", aot.Array.Dot), func(width, length int) []interp.Array {
			return []interp.Array{near(ir.F32, 1, 0, width, length), near(ir.F32, 2, 0, length, width)}
		}, 4096, 4096, 0},
	}
}

func tracer[F any](signature string, f F) func() (*export.Export, error) {
	return func() (*export.Export, error) { return testkit.TryTrace(signature, f) }
}

// near returns random numbers within 0.1 of a centre.
func near(t ir.DType, seed uint64, centre float64, shape ...int) interp.Array {
	a := testkit.Random(seed, shape...)
	for i, x := range a.Data {
		a.Data[i] = t.FromFloat(centre + ir.F64.Float(x)/10)
	}
	a.DType = t
	return a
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
