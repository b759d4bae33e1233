package gmm_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/bench/gradbench/gmm/gmmgen"
	"github.com/aotc/aotc/runtime/tensor"
)

// With one component in one dimension, the model is a normal distribution.
func TestOneNormalDistribution(t *testing.T) {
	one := func(x float64) tensor.Matrix[float64] {
		return tensor.Matrix[float64]{Rows: 1, Cols: 1, Data: []float64{x}}
	}
	const mu, q, x = 0.5, 0.25, 2.0
	p := gmmgen.Params{Alpha: []float64{3}, Mu: one(mu), Q: one(q), L: tensor.Matrix[float64]{Rows: 1}}
	objective, err := gmmgen.Objective(p, one(x), 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	grad, err := gmmgen.Gradient(p, one(x), 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	precision := math.Exp(2 * q)
	for name, pair := range map[string][2]float64{
		"objective": {objective, q - precision*(x-mu)*(x-mu)/2 - math.Log(2*math.Pi)/2 - math.Ln2 - precision/2},
		"alpha":     {grad.Alpha[0], 0},
		"mu":        {grad.Mu.Data[0], precision * (x - mu)},
		"q":         {grad.Q.Data[0], 1 - precision*(x-mu)*(x-mu) - precision},
	} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-13) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}
