//go:build constrained

package suite

import (
	"context"
	"slices"

	gen "github.com/aotc/aotc/bench/_constrained/constrainedgen"
)

var constrainedCalls = map[string]constrainedCode{
	"cartpole": {
		solver: func(ctx context.Context, n int) (func() error, func() solution) {
			var c gen.CartPoleCall
			return bindSolve(ctx, n, c.Run, &c.Best)
		},
		derivatives: func(ctx context.Context, n int, s *stream) (_, _ program, _ error) {
			var j gen.CartPoleJacobianCall
			var h gen.CartPoleHessianCall
			x, multipliers := draw[float64](s, 1, 5*n+5), draw[float64](s, 1, 4*n+8)
			jacobian, hessian, err := gen.CartPolePatterns(n, x, multipliers)
			return bindEntries(jacobian, &j.Values, func() error { return j.Run(ctx, n, jacobian, x) }),
				bindEntries(hessian, &h.Values, func() error { return h.Run(ctx, n, hessian, x, multipliers) }), err
		},
	},
	"plate": {
		solver: func(ctx context.Context, n int) (func() error, func() solution) {
			var c gen.PlateCall
			return bindSolve(ctx, n, c.Run, &c.Best)
		},
		derivatives: func(ctx context.Context, n int, s *stream) (_, _ program, _ error) {
			var j gen.PlateJacobianCall
			var h gen.PlateHessianCall
			x, multipliers := draw[float64](s, 1, 2*n*n), draw[float64](s, 1, n*n)
			jacobian, hessian, err := gen.PlatePatterns(n, x, multipliers)
			return bindEntries(jacobian, &j.Values, func() error { return j.Run(ctx, n, jacobian, x) }),
				bindEntries(hessian, &h.Values, func() error { return h.Run(ctx, n, hessian, x, multipliers) }), err
		},
	},
	"chain": {
		solver: func(ctx context.Context, n int) (func() error, func() solution) {
			var c gen.ChainCall
			return bindSolve(ctx, n, c.Run, &c.Best)
		},
	},
	"quadrotor": {
		solver: func(ctx context.Context, n int) (func() error, func() solution) {
			var c gen.QuadrotorCall
			return bindSolve(ctx, n, c.Run, &c.Best)
		},
	},
}

func bindSolve(ctx context.Context, size int, run func(context.Context, int) error, best *solution) (func() error, func() solution) {
	return func() error { return run(ctx, size) }, func() solution { return *best }
}

func bindEntries(p struct{ Row, Col, Plan []int64 }, values *[]float64, run func() error) program {
	return program{run, func() (joined []float64) {
		for _, place := range slices.Concat(p.Row, p.Col) {
			joined = append(joined, float64(place))
		}
		return append(joined, *values...)
	}}
}
