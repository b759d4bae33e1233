package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/aotc/aotc/examples/five/fivegen"
	"github.com/aotc/aotc/runtime/tensor"
)

// largest is the greatest size in a round.
const largest = 9

// A caller makes rounds of calls, and checks their results. It allocates nothing itself.
type caller struct {
	hessian  fivegen.HessianCall
	scan     fivegen.ScanGradCall
	refactor fivegen.RefactorCall
	pick     fivegen.PickCall
	each     fivegen.PickEachCall
	fit      fivegen.FitCall

	plain        bool // drop the Calls' memory, and use the plain forms
	values, ones []float32
	start        [largest]float64
	kinds        [largest]int32
	shape        [3]int
	left         int
}

func newCaller(elements int) *caller {
	c := &caller{values: make([]float32, largest*largest), ones: make([]float32, max(elements, largest*largest*largest))}
	for i := range c.ones {
		c.ones[i] = 1
	}
	return c
}

func (c *caller) Factorize(_ context.Context, _ float64, out *float64) error {
	if c.left--; c.left == 0 {
		*out = float64(c.values[0])
	}
	return nil
}

func matrix(data []float32, rows, cols int) tensor.Matrix[float32] {
	return tensor.Matrix[float32]{Rows: rows, Cols: cols, Data: data[:rows*cols]}
}

func expect(name string, got, want float64) error {
	if math.Abs(got-want) <= 1e-5*math.Abs(want) {
		return nil
	}
	return fmt.Errorf("%s gave %v, want %v", name, got, want)
}

// round calls each program once. Round 0 has the largest sizes.
func (c *caller) round(i int) error {
	ctx, m, n, value := context.Background(), largest-i%largest, largest-i/largest%largest, float32(1+i%1000)
	c.values[0], c.kinds[0], c.left = value, int32(i%2), m
	items := fivegen.Items{Kind: c.kinds[:m], X: matrix(c.values, m, n), Y: matrix(c.ones, m, n)}
	var errs [5]error
	if c.plain {
		c.hessian.H, errs[0] = fivegen.Hessian(items.X)
		c.refactor.X, errs[1] = fivegen.Refactor(c)
		c.pick.Picked, errs[2] = fivegen.Pick(c.kinds[0], c.values[:n], c.ones[:n])
		c.each.Picked, errs[3] = fivegen.PickEach(items)
		c.fit.X, c.fit.Converged, errs[4] = fivegen.Fit(c.start[:n], float64(value))
	} else {
		errs = [...]error{
			c.hessian.Run(ctx, items.X), c.refactor.Run(ctx, c), c.pick.Run(ctx, c.kinds[0], c.values[:n], c.ones[:n]),
			c.each.Run(ctx, items), c.fit.Run(ctx, c.start[:n], float64(value)),
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	picked := float64([]float32{value, 1}[i%2])
	return errors.Join(
		expect("Hessian", float64(c.hessian.H.Data[0]), 2/float64(m*n)), expect("Refactor", c.refactor.X, float64(value)),
		expect("Pick", float64(c.pick.Picked[0]), picked), expect("PickEach", float64(c.each.Picked.Data[0]), picked),
		expect("Fit", c.fit.X[n-1], float64(value)), c.scanGrad(m, n, m))
}

// scanGrad runs a recurrence in which every factor is 1.
func (c *caller) scanGrad(t, b, h int) (err error) {
	c.shape = [3]int{t, b, h}
	p := fivegen.Params{Gain: matrix(c.ones, b, h), H0: matrix(c.ones, b, h)}
	xs := tensor.Dense[float32]{Shape: c.shape[:], Data: c.ones[:t*b*h]}
	if c.plain {
		c.scan.Loss, c.scan.Grad, err = fivegen.ScanGrad(p, xs)
	} else {
		err = c.scan.Run(context.Background(), p, xs)
	}
	if err != nil {
		return err
	}
	return errors.Join(expect("ScanGrad", float64(c.scan.Loss), float64(t*b*h+1)),
		expect("ScanGrad's gradient", float64(c.scan.Grad.Gain.Data[b*h-1]), float64(t*(t+1)/2)))
}
