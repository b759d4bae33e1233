// Package gpuwork holds the programs by which the GPU back end's speed is judged: by package
// gpufit in the tests, and by the clock where there is a GPU. Each has a twin in JAX, in gpucheck's peer.py.
package gpuwork

import (
	"math"
	"slices"

	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/export"
)

// Work is one program, with its inputs.
type Work struct {
	Name  string
	Trace func() (*export.Export, error)
	// Real are the sizes at which it is judged, of which the first is the one to grow. Tiny are some for the executor.
	Real, Tiny []int
	// TwinError, if set, gives how far its results may be from its twin's, as a part of the largest of each.
	TwinError func(sizes []int) float64

	args func(d *draw, sizes []int) arrays
	// fit has what is special about its case.
	fit gpufit.Case
}

type arrays = []gpufit.Array

// All returns the programs, given the exports of bench/workloads. With no exports, it leaves the workloads out.
func All(workloads []*export.Export) []Work {
	if len(workloads) == 0 {
		return slices.Concat(Loops(), Shapes(), Library())
	}
	return slices.Concat(Loops(), Shapes(), Workloads(workloads), Library())
}

// Args returns an argument for each leaf, at some sizes. They are the same each time.
func (w Work) Args(sizes ...int) []gpufit.Array { return w.args(new(draw), sizes) }

// Case returns the call at the real sizes.
func (w Work) Case() gpufit.Case {
	c := w.fit
	c.Size, c.Args = w.Real[0], func(n int) arrays { return w.Args(slices.Concat([]int{n}, w.Real[1:])...) }
	return c
}

func tracer[F any](signature string, f F) func() (*export.Export, error) {
	return func() (*export.Export, error) { return testkit.TryTrace(signature, f) }
}

var blocked = gpufit.Case{Growth: gpufit.PerBlock}

var fewColumns = blockedBut(gpufit.Wide, "with a warp for each column beside a block, there are fewer than 1024")

// blockedBut is the case of a blocked factorisation that cannot keep a rule.
func blockedBut(rule gpufit.Rule, reason string) gpufit.Case {
	return gpufit.Case{Growth: gpufit.PerBlock, Waive: map[gpufit.Rule]string{rule: reason}}
}

// scattered is the case of a program that has so many accesses at random addresses for each unit of its first size.
func scattered(each int) gpufit.Case {
	return gpufit.Case{Scattered: func(n int) int { return each * n }}
}

// A draw gives each random argument a seed of its own, counting from 1.
type draw uint64

func (d *draw) seed() uint64 {
	*d++
	return uint64(*d)
}

// within returns numbers from -scale to scale.
func (d *draw) within(scale float64, shape ...int) gpufit.Array {
	return gpufit.Random(d.seed(), shape...).Map(func(x float64) float64 { return scale * x })
}

// near returns numbers within 0.1 of a centre.
func (d *draw) near(centre float64, shape ...int) gpufit.Array {
	return d.within(0.1, shape...).Map(func(x float64) float64 { return centre + x })
}

func (d *draw) indices(limit, n int) gpufit.Array { return gpufit.Indices(d.seed(), limit, n) }

// layers returns the weights and the bias of a layer for each pair of sizes.
func (d *draw) layers(sizes ...int) (all arrays) {
	for pair := range slices.Chunk(sizes, 2) {
		all = append(all, d.within(2/math.Sqrt(float64(pair[0])), pair...), d.within(0.1, pair[1]))
	}
	return all
}

// lattice returns n points near those of a cubic grid.
func (d *draw) lattice(n int) gpufit.Array {
	noise, side := d.within(0.1, n, 3), int(math.Round(math.Cbrt(float64(n))))
	return gpufit.Array{Shape: noise.Shape, At: func(i int) float64 {
		point := i / 3
		return noise.At(i) + 1.2*float64([3]int{point / side / side, point / side % side, point % side}[i%3])
	}}
}

func vector(xs ...float64) gpufit.Array {
	return gpufit.Array{Shape: []int{len(xs)}, At: func(i int) float64 { return xs[i] }}
}

// one is the arguments of a program that takes one array, whose shape is the sizes.
func one(d *draw, sizes []int) arrays { return arrays{d.within(1, sizes...)} }
