package main

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/aotc/aotc/examples/flax/model/modelgen"
	"github.com/aotc/aotc/runtime/tensor"
	"github.com/aotc/aotc/runtime/weights"
)

func flatten(p modelgen.PeriodParams) []float32 {
	return slices.Concat(p.Dense_0.Kernel.Data, p.Dense_0.Bias, p.Dense_1.Kernel.Data, p.Dense_1.Bias,
		p.LayerNorm_0.Scale, p.LayerNorm_0.Bias, p.Dense_2.Kernel.Data, p.Dense_2.Bias)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// agree allows for the rounding of float32, in numbers of about 1 or less.
func agree(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(want) == 0 || !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 3e-6 }) {
		t.Errorf("the %s: got %v, but Flax gave %v", what, got, want)
	}
}

func TestNumbersAreThoseOfFlax(t *testing.T) {
	var flax struct {
		X, Measured, Periods []float32
		Loss                 float32
	}
	var params, flaxGrad modelgen.PeriodParams
	text, err := os.ReadFile("testdata/flax.json")
	must(t, err)
	must(t, json.Unmarshal(text, &flax))
	must(t, weights.Load(files, "earth.npz", &params))
	must(t, weights.Load(os.DirFS("testdata"), "grad.npz", &flaxGrad))

	for _, n := range []int{1, len(flax.Periods)} {
		periods, err := modelgen.Period(params, tensor.Matrix[float32]{Rows: n, Cols: 2, Data: flax.X[:2*n]})
		must(t, err)
		agree(t, "periods", periods, flax.Periods[:n])
	}
	loss, grad, err := modelgen.LossGrad(params, tensor.Matrix[float32]{Rows: len(flax.Measured), Cols: 2, Data: flax.X}, flax.Measured)
	must(t, err)
	agree(t, "loss", []float32{loss}, []float32{flax.Loss})
	agree(t, "gradient", flatten(grad), flatten(flaxGrad))
}

func TestTuningMovesToMars(t *testing.T) {
	misses, err := run(io.Discard)
	must(t, err)
	// Earth's periods are sqrt(3.71/9.81) of those on Mars, which is 38.5% less.
	if onEarth, before, after := misses[0], misses[1], misses[2]; onEarth > 0.01 || math.Abs(before-0.385) > 0.01 || after > 0.01 {
		t.Errorf("the relative errors are %v", misses)
	}
}
