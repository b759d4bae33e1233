// Package layers is a program whose length is set when it is traced. It is under
// testdata so that only the benchmark of compile time builds it.
package layers

import (
	"os"
	"strconv"

	"github.com/aotc/aotc/frontend/aot"
)

// Gradient differentiates as many dense layers as the variable LAYERS says. The Go
// loop is unrolled, and each layer has weights of its own. If CALLS is true, each goes through aot.Call.
//
//aotc:export weights:f32[l,d,d] biases:f32[l,d] x:f32[n,d]
func Gradient(weights, biases, x aot.Array) (byWeights, byBiases aot.Array) {
	depth, err := strconv.Atoi(os.Getenv("LAYERS"))
	if err != nil {
		panic("LAYERS must be a number")
	}
	type layer struct{ weights, bias aot.Array }
	layers := make([]layer, depth)
	for i := range layers {
		layers[i] = layer{weights.At(i), biases.At(i)}
	}
	var eachWeights, eachBias []aot.Array
	for _, grad := range aot.Grad(layers, func(layers []layer) aot.Array {
		h := x
		for _, l := range layers {
			dense := func(h aot.Array) aot.Array { return h.Dot(l.weights).Add(l.bias).Tanh() }
			if os.Getenv("CALLS") == "true" {
				h = aot.Call(h, dense)
			} else {
				h = dense(h)
			}
		}
		return h.Square().Sum()
	}) {
		eachWeights, eachBias = append(eachWeights, grad.weights), append(eachBias, grad.bias)
	}
	return aot.Stack(0, eachWeights...), aot.Stack(0, eachBias...)
}
