package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A solve holds its times still, since steps that slid along with them would slide over a jump in the slope. Their
// derivatives come from a step of no length at each: from the first time to where it stands, and from where each
// later one stands to itself. That changes no value, and its derivatives are exact up to the fourth.

// betweenTimes gives derivatives by the times to a solve that has none. That returns the later states, the steps and the status.
func (e equation) betweenTimes(start, times aot.Array, solve func(start, times aot.Array) []aot.Array) (later, steps, status aot.Array) {
	still := aot.StopGradient(times)
	if adaptive.Fixed(times) {
		out := solve(start, still)
		return out[0], out[1], out[2]
	}
	start = e.stepInPlace(start.Unsqueeze(0), times.Slice(0, 0, 1), func(e equation, t, y aot.Array) aot.Array {
		return rk4(e.slope, t, y, aot.StopGradient(t).Sub(t))
	})
	out := solve(start.Squeeze(0), still)
	later = e.stepInPlace(out[0], times.Slice(0, 1, times.Dim(0)), func(e equation, t, y aot.Array) aot.Array {
		return rk4(e.slope, aot.StopGradient(t), y, t.Sub(aot.StopGradient(t)))
	})
	return later, out[1], out[2]
}

// stepInPlace applies a step of no length to each state at its time, but only for a derivative by the times.
func (e equation) stepInPlace(states, times aot.Array, step func(e equation, t, y aot.Array) aot.Array) aot.Array {
	// Each function here takes the states, the times and then the parameters.
	stepped := func(x []aot.Array) aot.Array {
		_, ys := aot.Scan(aot.None{}, x[:2], func(none aot.None, row []aot.Array) (aot.None, aot.Array) {
			return none, step(e.with(x[2:]), row[1], row[0])
		})
		return ys
	}
	timesMove := func(x []aot.Array) aot.Array {
		return adaptive.Worst(func(d ...aot.Array) aot.Array { return common.Largest(d[0]) }, x[1]).Ne(0)
	}
	return adaptive.Solve(slices.Concat([]aot.Array{states, times}, e.params), adaptive.Method{
		Value: func(x []aot.Array) []aot.Array { return x[:1] },
		Forward: func(x []aot.Array) []aot.Array {
			return []aot.Array{aot.Cond(timesMove(x), func() aot.Array { return stepped(x) }, func() aot.Array { return x[0] })}
		},
		Adjoint: func(x, _, dy, wanted []aot.Array) []aot.Array {
			return aot.Cond(wanted[1].Or(timesMove(x)),
				func() []aot.Array {
					dx, _ := pullBack(x, wanted, dy[0], func(x []aot.Array) (aot.Array, aot.None) { return stepped(x), aot.None{} })
					return dx
				},
				func() []aot.Array { return slices.Concat(dy, zerosLike(x[1:])) })
		},
	})[0]
}
