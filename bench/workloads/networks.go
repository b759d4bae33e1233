// Package workloads holds 21 everyday programs, written as a user of JAX would first write them. Each has a twin in
// workloads_jax.py. The rows that time builds also compile them with an earlier release, so they use nothing newer.
package workloads

import "github.com/aotc/aotc/frontend/aot"

//go:generate go tool aotc build

// A Layer is an affine map.
type Layer struct{ W, B aot.Array }

func (l Layer) apply(x aot.Array) aot.Array { return x.Dot(l.W).Add(l.B) }

func relu(x aot.Array) aot.Array { return aot.Maximum(x, 0) }

func mlp(layers []Layer, x aot.Array, activation func(aot.Array) aot.Array) aot.Array {
	for _, l := range layers[:len(layers)-1] {
		x = activation(l.apply(x))
	}
	return layers[len(layers)-1].apply(x)
}

func crossEntropy(logits, labels aot.Array) aot.Array {
	return logits.LogSumExp(-1).Sub(logits.TakeAlong(-1, labels.Unsqueeze(-1)).Squeeze(-1)).Mean()
}

// MLP takes one step of gradient descent with momentum.
//
//aotc:export p[0].W:f32[d,h] p[0].B:f32[h] p[1].W:f32[h,k] p[1].B:f32[k] p[2].W:f32[k,c] p[2].B:f32[c]
//aotc:export momentum:like(p) x:f32[n,d] labels:i32[n]
func MLP(p, momentum []Layer, x, labels aot.Array) (loss aot.Array, next, nextMomentum []Layer) {
	loss, grad := aot.ValueAndGrad(p, func(p []Layer) aot.Array { return crossEntropy(mlp(p, x, relu), labels) })
	momentum = aot.MapTree(func(a ...aot.Array) aot.Array { return a[0].Mul(0.9).Add(a[1]) }, momentum, grad)
	return loss, aot.MapTree(func(a ...aot.Array) aot.Array { return a[0].Sub(a[1].Mul(0.1)) }, p, momentum), momentum
}

// PerExample returns the gradient of each example's loss.
//
//aotc:export p[0].W:f32[d,h] p[0].B:f32[h] p[1].W:f32[h,c] p[1].B:f32[c] x:f32[n,d] labels:i32[n]
func PerExample(p []Layer, x, labels aot.Array) (grads []Layer) {
	return aot.Vmap([2]aot.Array{x, labels}, func(e [2]aot.Array) []Layer {
		return aot.Grad(p, func(p []Layer) aot.Array { return crossEntropy(mlp(p, e[0], aot.Array.Tanh), e[1]) })
	})
}

// conv is a padded 3×3 convolution of x[n,h,w,in], as a product with its patches. l.W is [9*in,out].
func conv(l Layer, x aot.Array) aot.Array {
	padded := x.Pad(1, 1, 1).Pad(2, 1, 1)
	var patches []aot.Array
	for i := range 3 {
		for j := range 3 {
			patches = append(patches, padded.Slice(1, i, x.Dim(1).Add(i)).Slice(2, j, x.Dim(2).Add(j)))
		}
	}
	return l.apply(aot.Concat(3, patches...))
}

func maxPool(x aot.Array) aot.Array {
	return x.Reshape(x.Dim(0), x.Dim(1).Div(2), 2, x.Dim(2).Div(2), 2, x.Dim(3)).Max(2, 4)
}

// CNN differentiates two convolutions, each with pooling, and a dense layer.
//
//aotc:export p[0].W:f32[9*c,a] p[0].B:f32[a] p[1].W:f32[9*a,b] p[1].B:f32[b] p[2].W:f32[s*s*b,k] p[2].B:f32[k]
//aotc:export x:f32[n,4*s,4*s,c] labels:i32[n]
func CNN(p []Layer, x, labels aot.Array, s aot.Dim) (loss aot.Array, grad []Layer) { //nolint:revive // the directive uses s
	return aot.ValueAndGrad(p, func(p []Layer) aot.Array {
		y := maxPool(relu(conv(p[1], maxPool(relu(conv(p[0], x))))))
		return crossEntropy(p[2].apply(y.Reshape(x.Dim(0), p[2].W.Dim(0))), labels)
	})
}

// A Block holds the weights of a transformer block with h heads of size e.
type Block struct {
	Q, K, V      aot.Array `aot:"f32[d,h,e]"`
	Out          aot.Array `aot:"f32[h,e,d]"`
	Up           aot.Array `aot:"f32[d,f]"`
	Down         aot.Array `aot:"f32[f,d]"`
	Gain1, Gain2 aot.Array `aot:"f32[d]"`
}

func layerNorm(x, gain aot.Array) aot.Array {
	return x.Sub(x.Mean(-1).Unsqueeze(-1)).Div(x.Variance(-1).Add(1e-5).Sqrt().Unsqueeze(-1)).Mul(gain)
}

func gelu(x aot.Array) aot.Array {
	return x.Add(x.Square().Mul(x).Mul(0.044715)).Mul(0.7978845608028654).Tanh().Add(1).Mul(x).Mul(0.5)
}

// Transformer differentiates one block with causal attention.
//
//aotc:export x:f32[b,t,d]
func Transformer(g *aot.Graph, p Block, x aot.Array) (loss aot.Array, grad Block) {
	return aot.ValueAndGrad(p, func(p Block) aot.Array {
		y, at := layerNorm(x, p.Gain1), g.Iota(aot.I32, x.Dim(1))
		heads := func(w aot.Array) aot.Array { return aot.Einsum("btd,dhe->bhte", y, w) }
		scores := aot.Einsum("bhte,bhse->bhts", heads(p.Q), heads(p.K)).Div(g.Full(aot.F32, p.Q.Dim(2)).Sqrt())
		mixed := aot.Where(at.Unsqueeze(1).Ge(at), scores, -1e30).Softmax(-1).Dot(heads(p.V))
		z := x.Add(aot.Einsum("bhte,hed->btd", mixed, p.Out))
		return z.Add(gelu(layerNorm(z, p.Gain2).Dot(p.Up)).Dot(p.Down)).Square().Mean()
	})
}

// A Net holds the weights of a graph network.
type Net struct {
	Table  aot.Array `aot:"f32[v,d]"`
	W1, W2 aot.Array `aot:"f32[d,d]"`
}

// GNN differentiates an embedding and two rounds of weighted message passing.
//
//aotc:export tokens:i32[n] from:i32[e] to:i32[e] weight:f32[e]
func GNN(p Net, tokens, from, to, weight aot.Array) (loss aot.Array, grad Net) {
	return aot.ValueAndGrad(p, func(p Net) aot.Array {
		h := p.Table.At(tokens)
		for _, w := range []aot.Array{p.W1, p.W2} {
			h = h.Add(h.ZerosLike().AddAt(h.At(from).Mul(weight.Unsqueeze(1)), to).Dot(w).Tanh())
		}
		return h.Square().Mean()
	})
}

// PINN differentiates the residual of Poisson's equation by a network's weights.
//
//aotc:export p[0].W:f32[2,h] p[0].B:f32[h] p[1].W:f32[h,h] p[1].B:f32[h] p[2].W:f32[h,h] p[2].B:f32[h]
//aotc:export p[3].W:f32[h,1] p[3].B:f32[1] x:f32[n,2]
func PINN(p []Layer, x aot.Array) (loss aot.Array, grad []Layer) {
	return aot.ValueAndGrad(p, func(p []Layer) aot.Array {
		u := func(x aot.Array) aot.Array { return mlp(p, x, aot.Array.Tanh).At(0) }
		return aot.Vmap(x, func(x aot.Array) aot.Array { return aot.Hessian(x, u).Trace().Sub(x.Sin().Sum()) }).Square().Mean()
	})
}
