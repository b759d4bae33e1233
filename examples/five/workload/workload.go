// Package workload sets up each of the five programs at the size at which its leak
// under JAX was reported.
package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/aotc/aotc/examples/five/fivegen"
	"github.com/aotc/aotc/runtime/tensor"
)

// Workload is one program with its arguments.
type Workload struct {
	Name, Size string
	// Units is the number of things timed in one call: callbacks for Refactor, and otherwise 1.
	Units  int
	Run    func() error
	Result func() string
}

// callbacks is the number that one call of Refactor makes.
const callbacks = 200

// countdown is a host that reports zero until it has been called often enough.
type countdown struct{ left int }

func (h *countdown) Factorize(_ context.Context, _ float64, out *float64) error {
	if h.left--; h.left == 0 {
		*out = 1
	}
	return nil
}

// All returns the five workloads.
func All() []Workload {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float32 {
		data := make([]float32, n)
		for i := range data {
			data[i] = 0.9 + 0.2*rng.Float32()
		}
		return data
	}
	matrix := func(rows, cols int) tensor.Matrix[float32] {
		return tensor.Matrix[float32]{Rows: rows, Cols: cols, Data: random(rows * cols)}
	}
	var (
		hessian  fivegen.HessianCall
		scan     fivegen.ScanGradCall
		refactor fivegen.RefactorCall
		pick     fivegen.PickCall
		fit      fivegen.FitCall

		x      = matrix(8, 4)
		params = fivegen.Params{Gain: matrix(300, 400), H0: matrix(300, 400)}
		xs     = tensor.Dense[float32]{Shape: []int{200, 300, 400}, Data: random(200 * 300 * 400)}
		host   = new(countdown)
		a, b   = random(100), random(100)
		start  = []float64{0}
	)
	return []Workload{
		{"Hessian", "8x4", 1, func() error { return hessian.Run(ctx, x) },
			func() string { return fmt.Sprintf("shape %v, h[0,0,0,0] = %g", hessian.H.Shape, hessian.H.Data[0]) }},
		{"ScanGrad", "200x300x400", 1, func() error { return scan.Run(ctx, params, xs) },
			func() string { return fmt.Sprintf("loss = %g, grad.H0[0,0] = %g", scan.Loss, scan.Grad.H0.Data[0]) }},
		{"Refactor", "a callback", callbacks, func() error { host.left = callbacks; return refactor.Run(ctx, host) },
			func() string { return fmt.Sprintf("x = %g after %d callbacks", refactor.X, callbacks-host.left) }},
		{"Pick", "100", 1, func() error { return pick.Run(ctx, 1, a, b) },
			func() string { return fmt.Sprintf("picked[0] = %g, y[0] = %g", pick.Picked[0], b[0]) }},
		{"Fit", "1", 1, func() error { return fit.Run(ctx, start, 3) },
			func() string { return fmt.Sprintf("x = %v, converged = %t", fit.X, fit.Converged) }},
	}
}

// Time returns the nanoseconds for one unit, and the number of calls made. Like the
// JAX peer, it takes the lowest mean over five batches of at least 0.1 s.
func (w Workload) Time() (best float64, total int, err error) {
	for batch := range 5 {
		calls, start := 0, time.Now()
		for run := 1; time.Since(start) < 100*time.Millisecond; run = min(2*run, 1+calls/8) {
			for range run {
				if err := w.Run(); err != nil {
					return 0, 0, err
				}
			}
			calls += run
		}
		if mean := float64(time.Since(start)) / float64(calls*w.Units); batch == 0 || mean < best {
			best = mean
		}
		total += calls
	}
	return best, total, nil
}

// Duration prints nanoseconds to three figures.
func Duration(ns float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if ns < 999.5 {
			return fmt.Sprintf("%.3g %s", ns, unit)
		}
		ns /= 1000
	}
	return fmt.Sprintf("%.3g s", ns)
}
