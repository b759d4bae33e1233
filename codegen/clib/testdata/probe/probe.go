// Package probe holds small exports that probe.c tests the C runtime with.
package probe

import "github.com/aotc/aotc/frontend/aot"

// SpinEach never ends, on every thread.
//
//aotc:export xs:f64[n]
func SpinEach(xs aot.Array) aot.Array {
	return aot.Vmap(xs, func(x aot.Array) aot.Array {
		return aot.While(x, func(x aot.Array) aot.Array { return x.Eq(x) }, func(x aot.Array) aot.Array { return x })
	})
}

// Advance adds x[i] to every element of x, and appends a zero.
//
//aotc:export x:f64[n] i:i64
func Advance(x, i aot.Array) (next aot.Array) { return x.Add(x.At(i)).Pad(0, 0, 1) }

// Table returns an n by n table of zeros, and the first two elements of x.
//
//aotc:export x:f64[m]
func Table(n aot.Dim, x aot.Array) (table, head aot.Array) {
	return x.Graph().Zeros(aot.F64, n, n), x.Slice(0, 0, 2)
}

// Triangle has a size that is worked out.
//
//aotc:export x:f64[d] pairs:f64[d*(d-1)/2]
func Triangle(x, pairs aot.Array) aot.Array { return x.Sum().Add(pairs.Sum()) }

// Cube needs scratch memory for n cubed elements.
//
//aotc:export
func Cube(g *aot.Graph, n aot.Dim) aot.Array {
	return g.Iota(aot.F64, n).BroadcastTo(n, n, n).CumSum(0).At(0, 0, 0)
}

// Decay returns the gradient of n steps of a recurrence, whose tape depends on the data.
//
//aotc:export x:f64[d] n:i64
func Decay(x, n aot.Array) aot.Array {
	return aot.Grad(x, func(x aot.Array) aot.Array {
		return aot.For(n, x, func(_, x aot.Array) aot.Array { return x.Sub(x.Square().Mul(x.Sum())) }).Sum()
	})
}

// Rows sums a function of the sorted rows that it is told to, in a parallel loop whose tasks need scratch memory and can fail.
//
//aotc:export x:f64[n,d] picks:i64[k]
func Rows(x, picks aot.Array) (sums, total aot.Array) {
	sums = aot.Vmap(picks, func(i aot.Array) aot.Array {
		return aot.Cond(i.Ne(0), func() aot.Array { return x.At(i).Sort(0).CumSum(0).Sin().Sum() }, i.As(aot.F64).ZerosLike)
	})
	return sums, sums.Sum()
}

// Late counts to each of its limits, and only then uses it as an index.
//
//aotc:export x:f64[d] limits:i64[n]
func Late(x, limits aot.Array) aot.Array {
	return aot.Vmap(limits, func(limit aot.Array) aot.Array {
		return aot.Cond(limit.Gt(0), func() aot.Array { // the branch keeps the index in the task that counts
			return x.At(aot.While(limit.ZerosLike(), func(i aot.Array) aot.Array { return i.Lt(limit) }, func(i aot.Array) aot.Array { return i.Add(1) }))
		}, limit.As(aot.F64).ZerosLike)
	})
}

// Kinds has every element type.
type Kinds struct {
	B   aot.Array `aot:"bool"`
	I32 aot.Array `aot:"i32"`
	I64 aot.Array `aot:"i64"`
	U32 aot.Array `aot:"u32"`
	U64 aot.Array `aot:"u64"`
	F32 aot.Array `aot:"f32"`
	F64 aot.Array `aot:"f64"`
}

// Double doubles the numbers and flips the bools, and also gives two of each.
//
//aotc:export mask:bool[2,1,n]
func Double(k Kinds, mask aot.Array) (doubled, pairs Kinds, flipped aot.Array) {
	doubled = aot.MapTree(func(x ...aot.Array) aot.Array {
		if x[0].DType() == aot.Bool {
			return x[0].Not()
		}
		return x[0].Add(x[0])
	}, k)
	return doubled, aot.MapTree(func(x ...aot.Array) aot.Array { return aot.Stack(0, x...) }, k, doubled), mask.Not()
}

// Layer is one layer of a network.
type Layer struct {
	W aot.Array `aot:"f32[d]"` // the weights
}

// Net is a struct whose slice has another length in each export.
type Net struct{ Layers []Layer }

// Pair is any two trees.
type Pair[T any] struct{ First, Second T }

// Swap returns its layers and its pair in the other order.
//
//aotc:export layers[1].W:f32[e] pair.First:i32 pair.Second:i32
func Swap(layers []Layer, pair Pair[aot.Array], nothing aot.None) ([]Layer, Pair[aot.Array], aot.None) {
	return []Layer{layers[1], layers[0]}, Pair[aot.Array]{pair.Second, pair.First}, aot.None{}
}

// Deepen adds a layer.
//
//aotc:export net.Layers[0].W:f32[d]
func Deepen(net Net) (deeper Net) { return Net{append(net.Layers, Layer{net.Layers[0].W.Neg()})} }

// Converse makes callbacks of every form.
//
//aotc:export x:f64[n]
func Converse(x aot.Array) (y, total aot.Array) {
	aot.Callback("Note", x.Sum(), aot.None{})
	y = aot.Callback("Fill", aot.None{}, x)
	reply := aot.Callback("Exchange", []aot.Array{x, y}, Pair[aot.Array]{x, x.Sum()})
	return reply.First, reply.Second
}

// Scaled returns the value, gradient and Hessian of the sum of (x * the product of n answers of the host) squared.
// It asks in a branch in a loop, which a derivative runs again.
//
//aotc:export x:f64[d] n:i64
func Scaled(x, n aot.Array) (value, grad, hessian aot.Array) {
	f := func(x aot.Array) aot.Array {
		return aot.For(n, x, func(i, y aot.Array) aot.Array {
			return aot.Cond(i.Ge(0), func() aot.Array { return y.Mul(aot.Callback("Ask", i, x.ZerosLike())) }, func() aot.Array { return y })
		}).Square().Sum()
	}
	value, grad = aot.ValueAndGrad(x, f)
	return value, grad, aot.Hessian(x, f)
}

// Sift returns the elements of x that are not 0, their sum, and a table of their products with the host's weights.
//
//aotc:export x:f64[n]
func Sift(x aot.Array) (kept, total, table aot.Array) {
	kept = x.At(x.Nonzero())
	return kept, kept.Sum(), kept.Unsqueeze(1).Mul(aot.Callback("Weigh", kept, kept))
}

// Nest has a frame of scratch memory for each of two computed sizes, one within the other.
//
//aotc:export x:f64[n]
func Nest(x aot.Array) aot.Array {
	kept := x.At(x.Nonzero())
	long := kept.At(kept.Gt(0).Nonzero()).Pad(0, 0, x.Dim(0).Mul(40))
	return aot.For(2, long, func(_, y aot.Array) aot.Array { return y.Add(y.Max()) }).Max()
}
