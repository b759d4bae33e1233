package suite

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/bench/internal/agree"
	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/routines/routinesgen"
	"github.com/aotc/aotc/runtime/tensor"
)

// gradientRows give the cost of differentiating a weighted sum of a factorisation's results, as a multiple of their own.
func (s *Suite) gradientRows() []contest.Row {
	const n = 500
	row := func(name string, results int, value func(tensor.Matrix[f64]) program, bind func(a tensor.Matrix[f64], weights []f64) program) contest.Row {
		return contest.Row{Name: "linalg/grad/" + name, Size: fmt.Sprintf("%d×%[1]d", n), Target: contest.Cost(), SetUp: func() (contest.Match, error) {
			src := new(stream)
			a, weights := matrix(n, n, src.definite(1, n)), draw[f64](src, 1, results)
			grad := bind(a, weights)
			return contest.Match{Ours: brief(1, grad.run), Peers: []contest.Peer{{Name: "its value", Measure: func() (float64, error) {
				if err := checkSlope(grad.result(), a, weights, value); err != nil {
					return 0, err
				}
				return brief(1, value(a).run)()
			}}}}, nil
		}}
	}
	return []contest.Row{
		row("cholesky", n*n, s.cholesky, func(a tensor.Matrix[f64], weights []f64) program {
			var c routinesgen.CholeskyGradCall
			return bound(s, c.Run, a, matrix(n, n, weights), &c.Grad.Data)
		}),
		row("solve", n, s.solve, func(a tensor.Matrix[f64], weights []f64) program {
			c, b := new(routinesgen.SolveGradCall), rightSide(n)
			return program{func() error { return c.Run(s.ctx, a, b, weights) }, func() []f64 { return c.Grad.Data }}
		}),
		row("qr", 2*n*n, s.qr, func(a tensor.Matrix[f64], weights []f64) program {
			c, ofQ, ofR := new(routinesgen.QRGradCall), matrix(n, n, weights[:n*n]), matrix(n, n, weights[n*n:])
			return program{func() error { return c.Run(s.ctx, a, ofQ, ofR) }, func() []f64 { return c.Grad.Data }}
		}),
	}
}

// checkSlope compares grad with a central difference of the weighted sum of value's results, in a random direction from a.
func checkSlope(grad []f64, a tensor.Matrix[f64], weights []f64, value func(tensor.Matrix[f64]) program) error {
	const step = 1e-3
	direction := uniform[f64](seeded(), -1, 1, len(a.Data))
	slope := 0.0
	for _, h := range []f64{step, -step} {
		moved := matrix(a.Rows, a.Cols, slices.Clone(a.Data))
		for i, d := range direction {
			moved.Data[i] += h * d
		}
		p := value(moved)
		if err := p.run(); err != nil {
			return err
		}
		slope += inner(p.result(), weights) / (2 * h)
	}
	return agree.Numbers([]f64{inner(grad, direction)}, []f64{slope}, 1e-6)
}

func inner(x, y []f64) (sum f64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}
