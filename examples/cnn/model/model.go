// Package model is a small convolutional network that tells shapes apart, and its training step.
package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/random"
)

//go:generate go tool aotc build

// Net has two convolutions of 3 by 3 pixels, which give c and then d channels, and a linear map to the scores of k classes.
type Net struct {
	First      aot.Array `aot:"f32[3,3,1,c]"`
	FirstBias  aot.Array `aot:"f32[c]"`
	Second     aot.Array `aot:"f32[3,3,c,d]"`
	SecondBias aot.Array `aot:"f32[d]"`
	Out        aot.Array `aot:"f32[d,k]"`
	OutBias    aot.Array `aot:"f32[k]"`
}

// scores gives a row for each image. It asks only how strongly each feature appears anywhere, so the images may have any size.
func (net Net) scores(images aot.Array) aot.Array {
	layer := func(x, kernel, bias aot.Array) aot.Array {
		return aot.Maximum(nn.Conv(x, kernel, nn.Window{Same: true}).Add(bias), 0)
	}
	edges := layer(images.Unsqueeze(3), net.First, net.FirstBias)
	halved := nn.MaxPool(edges, []int{2, 2}, nn.Window{Stride: []int{2, 2}})
	return layer(halved, net.Second, net.SecondBias).Max(1, 2).Dot(net.Out).Add(net.OutBias)
}

// State is all that training carries from one step to the next.
type State struct {
	Net  Net
	Adam opt.AdamState[Net]
}

// Init returns a random net.
//
//aotc:export seed:i64
func Init(g *aot.Graph, seed aot.Array, c, d, k aot.Dim) (state State) {
	keys := random.Split(random.NewKey(g, seed), 3)
	weights := func(i int, inputs aot.Size, shape ...aot.Size) aot.Array {
		return random.Normal(keys.At(i), aot.F32, shape...).Div(g.Full(aot.F32, inputs).Sqrt())
	}
	net := Net{
		weights(0, 9, 3, 3, 1, c), g.Zeros(aot.F32, c),
		weights(1, c.Mul(9), 3, 3, c, d), g.Zeros(aot.F32, d),
		weights(2, d, d, k), g.Zeros(aot.F32, k),
	}
	return State{net, opt.NewAdam(net)}
}

// Classify returns the likeliest class of each image.
//
//aotc:export images:f32[n,h,w]
func Classify(net Net, images aot.Array) (classes aot.Array) { return net.scores(images).ArgMax(1) }

// Train takes one step of Adam down the cross-entropy of b images, which it picks at random.
//
//aotc:export images:f32[n,h,w] classes:i64[n] rate:f32
func Train(state State, images, classes, rate aot.Array, b aot.Dim) (next State, loss aot.Array) {
	picks := random.Integers(random.NewKey(images.Graph(), state.Adam.Steps), 0, images.Dim(0), b)
	loss, grad := aot.ValueAndGrad(state.Net, func(net Net) aot.Array {
		scores := net.scores(images.At(picks))
		right := scores.TakeAlong(1, classes.At(picks).Unsqueeze(1)).Squeeze(1)
		return scores.LogSumExp(1).Sub(right).Mean()
	})
	next.Net, next.Adam = opt.Adam(state.Net, grad, state.Adam, opt.AdamSettings{Rate: rate})
	return next, loss
}
