package suite

import (
	"context"
	"fmt"
	"slices"

	gen "github.com/aotc/aotc/bench/workloads/workloadsgen"
)

type (
	f32 = float32
	f64 = float64
)

// An everyday program draws its inputs, and lists its results, in the same order as its twin in workloads_jax.py.
type everyday struct {
	name, size string
	results    resultKind
	bind       func(context.Context, *stream) program
}

// A resultKind is the bytes in each number of a program's results, and how they are compared.
type resultKind struct {
	width int
	check check
}

var (
	single = resultKind{4, inSingle}
	double = resultKind{8, inDouble}
	sorted = resultKind{8, exactly}
	order  = resultKind{8, exactly}
	// The two sides draw different normals, so these differ by a standard error of up to 1%.
	sampled = resultKind{8, elementwise(0.03)}
)

var everydayPrograms = []everyday{
	{"mlp", "784-512-512-10, batch 128", single, func(ctx context.Context, s *stream) program {
		c, sizes := new(gen.MLPCall), []int{784, 512, 512, 512, 512, 10}
		p, momentum, x, labels := s.layers(sizes...), s.layers(sizes...), drawMatrix[f32](s, 1, 128, 784), s.indices(10, 128)
		return program{
			func() error { return c.Run(ctx, p, momentum, x, labels) },
			func() []f64 {
				return slices.Concat(widen([]f32{c.Loss}), parameters(c.Next), parameters(c.NextMomentum))
			},
		}
	}},
	{"perexample", "128-128-10, batch 256", single, func(ctx context.Context, s *stream) program {
		c, p, x, labels := new(gen.PerExampleCall), s.layers(128, 128, 128, 10), drawMatrix[f32](s, 1, 256, 128), s.indices(10, 256)
		return program{
			func() error { return c.Run(ctx, p, x, labels) },
			func() []f64 { return widen(c.Grads[0].W.Data, c.Grads[0].B.Data, c.Grads[1].W.Data, c.Grads[1].B.Data) },
		}
	}},
	{"cnn", "32 images of 32×32", single, func(ctx context.Context, s *stream) program {
		c, p, x, labels := new(gen.CNNCall), s.layers(9*3, 16, 9*16, 32, 8*8*32, 10), s.dense(1, 32, 32, 32, 3), s.indices(10, 32)
		return program{
			func() error { return c.Run(ctx, p, x, labels, 8) },
			func() []f64 { return append(widen([]f32{c.Loss}), parameters(c.Grad)...) },
		}
	}},
	{"transformer", "8×128 tokens, width 256", single, func(ctx context.Context, s *stream) program {
		c, p, x := new(gen.TransformerCall), gen.Block{
			Q: s.dense(0.2, 256, 8, 32), K: s.dense(0.2, 256, 8, 32), V: s.dense(0.2, 256, 8, 32), Out: s.dense(0.1, 8, 32, 256),
			Up: drawMatrix[f32](s, 0.1, 256, 1024), Down: drawMatrix[f32](s, 0.1, 1024, 256), Gain1: draw[f32](s, 1, 256), Gain2: draw[f32](s, 1, 256),
		}, s.dense(1, 8, 128, 256)
		return program{
			func() error { return c.Run(ctx, p, x) },
			func() []f64 {
				g := c.Grad
				return widen([]f32{c.Loss}, g.Q.Data, g.K.Data, g.V.Data, g.Out.Data, g.Up.Data, g.Down.Data, g.Gain1, g.Gain2)
			},
		}
	}},
	{"gnn", "10,000 nodes, 100,000 edges", single, func(ctx context.Context, s *stream) program {
		c, p := new(gen.GNNCall), gen.Net{Table: drawMatrix[f32](s, 1, 20_000, 64), W1: drawMatrix[f32](s, 0.1, 64, 64), W2: drawMatrix[f32](s, 0.1, 64, 64)}
		tokens, from, to, weight := s.indices(20_000, 10_000), s.indices(10_000, 100_000), s.indices(10_000, 100_000), draw[f32](s, 1, 100_000)
		return program{
			func() error { return c.Run(ctx, p, tokens, from, to, weight) },
			func() []f64 { return widen([]f32{c.Loss}, c.Grad.Table.Data, c.Grad.W1.Data, c.Grad.W2.Data) },
		}
	}},
	{"pinn", "2048 points, width 64", single, func(ctx context.Context, s *stream) program {
		c, p, x := new(gen.PINNCall), s.layers(2, 64, 64, 64, 64, 64, 64, 1), drawMatrix[f32](s, 1, 2048, 2)
		return program{func() error { return c.Run(ctx, p, x) }, func() []f64 { return append(widen([]f32{c.Loss}), parameters(c.Grad)...) }}
	}},
	gp(500),
	gp(1500),
	{"logistic", "100,000×50", double, func(ctx context.Context, s *stream) program {
		c, w, x, y := new(gen.LogisticCall), draw[f64](s, 0.3, 50), drawMatrix[f64](s, 1, 100_000, 50), draw[f64](s, 1, 100_000)
		return program{func() error { return c.Run(ctx, w, x, y) }, func() []f64 { return widen([]f64{c.Loss}, c.Grad) }}
	}},
	{"logistic_hessian", "100,000×50", double, func(ctx context.Context, s *stream) program {
		c, w, x, y := new(gen.LogisticHessianCall), draw[f64](s, 0.3, 50), drawMatrix[f64](s, 1, 100_000, 50), draw[f64](s, 1, 100_000)
		return program{func() error { return c.Run(ctx, w, x, y) }, func() []f64 { return c.Hessian.Data }}
	}},
	{"hierarchical", "100,000 observations", double, func(ctx context.Context, s *stream) program {
		c, p := new(gen.HierarchicalCall), gen.Effects{
			Intercept: draw[f64](s, 1, 1000), Slope: draw[f64](s, 1, 1000), Item: draw[f64](s, 1, 200), LogScale: draw[f64](s, 1, 4),
		}
		group, item, x, y := s.indices(1000, 100_000), s.indices(200, 100_000), draw[f64](s, 1, 100_000), draw[f64](s, 1, 100_000)
		return program{
			func() error { return c.Run(ctx, p, group, item, x, y) },
			func() []f64 {
				return widen([]f64{c.Density}, c.Grad.Intercept, c.Grad.Slope, c.Grad.Item, c.Grad.LogScale)
			},
		}
	}},
	{"hmm", "16 states, 5000 steps", double, func(ctx context.Context, s *stream) program {
		c, p, symbols := new(gen.HMMCall), gen.Chain{Move: drawMatrix[f64](s, 2, 16, 16), Emit: drawMatrix[f64](s, 2, 16, 50)}, s.indices(50, 5000)
		return program{
			func() error { return c.Run(ctx, p, symbols) },
			func() []f64 { return widen([]f64{c.Likelihood}, c.Grad.Move.Data, c.Grad.Emit.Data) },
		}
	}},
	{"kalman", "6 states, 1000 steps", double, func(ctx context.Context, s *stream) program {
		c, p, ys := new(gen.KalmanCall), gen.System{
			A: drawMatrix[f64](s, 0.5, 6, 6), H: drawMatrix[f64](s, 1, 3, 6), LogQ: draw[f64](s, 1, 6), LogR: draw[f64](s, 1, 3),
		}, drawMatrix[f64](s, 1, 1000, 3)
		return program{
			func() error { return c.Run(ctx, p, ys) },
			func() []f64 { return widen([]f64{c.Loss}, c.Grad.A.Data, c.Grad.H.Data, c.Grad.LogQ, c.Grad.LogR) },
		}
	}},
	{"sinkhorn", "500×500, 50 steps", single, func(ctx context.Context, s *stream) program {
		c, x, y := new(gen.SinkhornCall), drawMatrix[f32](s, 1, 500, 3), drawMatrix[f32](s, 1, 500, 3)
		return program{func() error { return c.Run(ctx, x, y, 50) }, func() []f64 { return widen([]f32{c.Cost}, c.Grad.Data) }}
	}},
	{"lennardjones", "1000 particles", double, func(ctx context.Context, s *stream) program {
		c, x := new(gen.LennardJonesCall), s.lattice(10)
		return program{func() error { return c.Run(ctx, x) }, func() []f64 { return widen([]f64{c.Energy}, c.Grad.Data) }}
	}},
	{"wave", "256×256, 100 steps", single, func(ctx context.Context, s *stream) program {
		c, speed, start := new(gen.WaveCall), drawMatrix[f32](s, 0.6, 256, 256), drawMatrix[f32](s, 1, 256, 256)
		return program{func() error { return c.Run(ctx, speed, start, 100) }, func() []f64 { return widen([]f32{c.Loss}, c.Grad.Data) }}
	}},
	{"greeks", "100,000 paths, 50 steps", sampled, func(ctx context.Context, _ *stream) program {
		c, market := new(gen.GreeksCall), []f64{100, 0.2, 0.05}
		return program{func() error { return c.Run(ctx, market, 100_000, 50) }, func() []f64 { return widen([]f64{c.Price}, c.Greeks) }}
	}},
	{"solve", "1000×1000", double, func(ctx context.Context, s *stream) program {
		c, a, b := new(gen.SolveCall), drawMatrix[f64](s, 1, 1000, 1000), draw[f64](s, 1, 1000)
		return program{func() error { return c.Run(ctx, a, b) }, func() []f64 { return c.X }}
	}},
	{"sort", "1,000,000", sorted, func(ctx context.Context, s *stream) program {
		c, x := new(gen.SortCall), draw[f64](s, 1, 1_000_000)
		return program{func() error { return c.Run(ctx, x) }, func() []f64 { return c.Sorted }}
	}},
	{"argsort", "1,000,000", order, func(ctx context.Context, s *stream) program {
		c, x := new(gen.ArgSortCall), draw[f64](s, 1, 1_000_000)
		return program{func() error { return c.Run(ctx, x) }, func() []f64 { return widen(c.Order) }}
	}},
	{"cumsum", "1,000,000", double, func(ctx context.Context, s *stream) program {
		c, x := new(gen.CumSumCall), draw[f64](s, 1, 1_000_000)
		return program{func() error { return c.Run(ctx, x) }, func() []f64 { return c.Sums }}
	}},
	{"hessian", "200 variables", double, func(ctx context.Context, s *stream) program {
		c, x, a := new(gen.HessianCall), draw[f64](s, 1, 200), drawMatrix[f64](s, 0.3, 400, 200)
		return program{func() error { return c.Run(ctx, x, a) }, func() []f64 { return c.Hessian.Data }}
	}},
}

func gp(n int) everyday {
	return everyday{fmt.Sprint("gp", n), fmt.Sprint(n, " points"), double, func(ctx context.Context, s *stream) program {
		c, theta, x, y := new(gen.GPCall), []f64{0, 0, -2}, drawMatrix[f64](s, 2, n, 4), draw[f64](s, 1, n)
		return program{func() error { return c.Run(ctx, theta, x, y) }, func() []f64 { return widen([]f64{c.Loss}, c.Grad) }}
	}}
}

func parameters(layers []layer) (all []f64) {
	for _, l := range layers {
		all = append(all, widen(l.W.Data, l.B)...)
	}
	return all
}
