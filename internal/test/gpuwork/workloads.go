package gpuwork

import (
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/ir/export"
)

// Workloads returns the 22 everyday programs, with the sizes and the kinds of input that bench/internal/suite gives them.
// They are in another module, so it takes the traced exports of bench/workloads.
func Workloads(exports []*export.Export) []Work {
	named := func(name string) func() (*export.Export, error) {
		return func() (*export.Export, error) {
			if i := slices.IndexFunc(exports, func(e *export.Export) bool { return e.Name == name }); i >= 0 {
				return exports[i], nil
			}
			return nil, fmt.Errorf("bench/workloads has no export %s", name)
		}
	}
	return slices.Concat(networks(named), statistics(named), numerics(named))
}

type finder = func(name string) func() (*export.Export, error)

func networks(named finder) []Work {
	return []Work{{
		Name: "mlp", Trace: named("MLP"), Real: []int{128, 784, 512}, Tiny: []int{5, 35, 33},
		args: func(d *draw, s []int) arrays {
			n, in, h := s[0], s[1], s[2]
			return slices.Concat(d.layers(in, h, h, h, h, 10), d.layers(in, h, h, h, h, 10), arrays{d.within(1, n, in), d.indices(10, n)})
		},
	}, {
		Name: "perexample", Trace: named("PerExample"), Real: []int{256, 128}, Tiny: []int{5, 33},
		args: func(d *draw, s []int) arrays {
			return append(d.layers(s[1], s[1], s[1], 10), d.within(1, s[0], s[1]), d.indices(10, s[0]))
		},
	}, {
		Name: "cnn", Trace: named("CNN"), Real: []int{32, 8, 16}, Tiny: []int{2, 2, 3},
		args: func(d *draw, s []int) arrays {
			n, side, c := s[0], s[1], s[2] // the side is that after pooling
			return append(d.layers(9*3, c, 9*c, 2*c, side*side*2*c, 10), d.within(1, n, 4*side, 4*side, 3), d.indices(10, n), gpufit.Size(side))
		},
	}, {
		Name: "transformer", Trace: named("Transformer"), Real: []int{8, 128, 8, 32}, Tiny: []int{2, 5, 2, 3},
		args: func(d *draw, s []int) arrays {
			h, e, width := s[2], s[3], s[2]*s[3]
			return arrays{
				d.within(0.2, width, h, e), d.within(0.2, width, h, e), d.within(0.2, width, h, e), d.within(0.1, h, e, width),
				d.within(0.1, width, 4*width), d.within(0.1, 4*width, width), d.within(1, width), d.within(1, width), d.within(1, s[0], s[1], width),
			}
		},
	}, {
		Name: "gnn", Trace: named("GNN"), Real: []int{10_000, 64}, Tiny: []int{7, 5},
		args: func(d *draw, s []int) arrays {
			n, width := s[0], s[1]
			return arrays{
				d.within(1, 2*n, width), d.within(0.1, width, width), d.within(0.1, width, width),
				d.indices(2*n, n), d.indices(n, 10*n), d.indices(n, 10*n), d.within(1, 10*n),
			}
		},
	}, {
		Name: "pinn", Trace: named("PINN"), Real: []int{2048, 64}, Tiny: []int{35, 5},
		args: func(d *draw, s []int) arrays {
			h := s[1]
			return append(d.layers(2, h, h, h, h, h, h, 1), d.within(1, s[0], 2))
		},
	}}
}

func statistics(named finder) []Work {
	gp := func(d *draw, s []int) arrays {
		return arrays{vector(0, 0, -2), d.within(2, s[0], 4), d.within(1, s[0])}
	}
	logistic := func(d *draw, s []int) arrays {
		return arrays{d.within(0.3, s[1]), d.within(1, s...), d.within(1, s[0])}
	}
	const recurrence = "each step needs the one before, and is too small to share"
	sequential := gpufit.Case{Growth: gpufit.PerStep, Waive: map[gpufit.Rule]string{gpufit.Wide: recurrence, gpufit.Parallel: recurrence}}
	return []Work{
		{Name: "gp500", Trace: named("GP"), Real: []int{500}, Tiny: []int{7}, args: gp, fit: fewColumns},
		{Name: "gp1500", Trace: named("GP"), Real: []int{1500}, Tiny: []int{35}, args: gp, fit: blocked},
		{Name: "logistic", Trace: named("Logistic"), Real: []int{100_000, 50}, Tiny: []int{130, 5}, args: logistic},
		{Name: "logistic_hessian", Trace: named("LogisticHessian"), Real: []int{100_000, 50}, Tiny: []int{130, 5}, args: logistic},
		{
			Name: "hierarchical", Trace: named("Hierarchical"), Real: []int{100_000, 1000, 200}, Tiny: []int{130, 7, 3},
			args: func(d *draw, s []int) arrays {
				n, groups, items := s[0], s[1], s[2]
				return arrays{
					d.within(1, groups), d.within(1, groups), d.within(1, items), d.within(1, 4),
					d.indices(groups, n), d.indices(items, n), d.within(1, n), d.within(1, n),
				}
			},
			fit: scattered(9), // for each of three effects, a load, and a load and a store of its gradient
		}, {
			Name: "hmm", Trace: named("HMM"), Real: []int{5000, 16}, Tiny: []int{6, 4}, fit: sequential,
			args: func(d *draw, s []int) arrays {
				return arrays{d.within(2, s[1], s[1]), d.within(2, s[1], 50), d.indices(50, s[0])}
			},
		}, {
			Name: "kalman", Trace: named("Kalman"), Real: []int{1000}, Tiny: []int{3}, fit: sequential,
			args: func(d *draw, s []int) arrays {
				return arrays{d.within(0.5, 6, 6), d.within(1, 3, 6), d.within(1, 6), d.within(1, 3), d.within(1, s[0], 3)}
			},
		}, {
			Name: "sinkhorn", Trace: named("Sinkhorn"), Real: []int{500, 50}, Tiny: []int{35, 2}, fit: gpufit.Case{Larger: 1000},
			args: func(d *draw, s []int) arrays {
				return arrays{d.within(1, s[0], 3), d.within(1, s[0], 3), gpufit.Size(s[1])}
			},
		},
	}
}

func numerics(named finder) []Work {
	return []Work{
		{
			Name: "lennardjones", Trace: named("LennardJones"), Real: []int{1000}, Tiny: []int{35}, fit: gpufit.Case{Larger: 2000},
			args: func(d *draw, s []int) arrays { return arrays{d.lattice(s[0])} },
		}, {
			Name: "wave", Trace: named("Wave"), Real: []int{256, 100}, Tiny: []int{9, 3}, fit: gpufit.Case{Larger: 512},
			args: func(d *draw, s []int) arrays {
				return arrays{d.within(0.6, s[0], s[0]), d.within(1, s[0], s[0]), gpufit.Size(s[1])}
			},
		}, {
			Name: "greeks", Trace: named("Greeks"), Real: []int{100_000, 50}, Tiny: []int{40, 5},
			args: func(_ *draw, s []int) arrays {
				return arrays{vector(100, 0.2, 0.05), gpufit.Size(s[0]), gpufit.Size(s[1])}
			},
			// The twin draws other normals, so the two differ by a few standard errors.
			TwinError: func(s []int) float64 { return 10 / math.Sqrt(float64(s[0])) },
		}, {
			Name: "solve", Trace: named("Solve"), Real: []int{1000}, Tiny: []int{35}, fit: fewColumns,
			args: func(d *draw, s []int) arrays { return arrays{d.within(1, s[0], s[0]), d.within(1, s[0])} },
		},
		{Name: "sort", Trace: named("Sort"), Real: []int{1_000_000}, Tiny: []int{130}, args: one},
		{Name: "argsort", Trace: named("ArgSort"), Real: []int{1_000_000}, Tiny: []int{130}, args: one},
		{Name: "cumsum", Trace: named("CumSum"), Real: []int{1_000_000}, Tiny: []int{130}, args: one},
		{
			Name: "hessian", Trace: named("Hessian"), Real: []int{200}, Tiny: []int{9}, fit: gpufit.Case{Larger: 400},
			args: func(d *draw, s []int) arrays { return arrays{d.within(1, s[0]), d.within(0.3, 2*s[0], s[0])} },
		},
	}
}
