// Package probe holds small exports that test the generated code's contract.
package probe

import "github.com/aotc/aotc/frontend/aot"

//go:generate go tool aotc build

// Spin never ends.
//
//aotc:export x:f64
func Spin(x aot.Array) aot.Array {
	return aot.While(x, func(x aot.Array) aot.Array { return x.Eq(x) }, func(x aot.Array) aot.Array { return x })
}

// SpinEach never ends, on every thread.
//
//aotc:export xs:f64[n]
func SpinEach(xs aot.Array) aot.Array { return aot.Vmap(xs, Spin) }

// Advance adds x[i] to every element of x.
//
//aotc:export x:f64[n] i:i64
func Advance(x, i aot.Array) (next aot.Array) { return x.Add(x.At(i)) }

// Table returns an n by n table of zeros, and the first two elements of x.
//
//aotc:export x:f64[m]
func Table(n aot.Dim, x aot.Array) (table, head aot.Array) {
	return x.Graph().Zeros(aot.F64, n, n), x.Slice(0, 0, 2)
}

// Decay returns the gradient of n steps of a recurrence, whose tape depends on the data.
//
//aotc:export x:f64[d] n:i64
func Decay(x, n aot.Array) aot.Array {
	return aot.Grad(x, func(x aot.Array) aot.Array {
		return aot.For(n, x, func(_, x aot.Array) aot.Array { return x.Sub(x.Square().Mul(x.Sum())) }).Sum()
	})
}

// Layer is one layer of a network.
type Layer struct {
	W aot.Array `aot:"f32[d,d]"` // the weights
	B aot.Array `aot:"f32[d]"`
}

// Pair is any two trees.
type Pair[T any] struct{ First, Second T }

// Swap returns its layers in the other order, and their sums. Its parameters have the
// names that the generated code would like for itself.
//
//aotc:export c[1].B:f32[e] native.First:i32 native.Second:like(native.First) call:bool[2,1,2]
func Swap(c []Layer, native Pair[aot.Array], call aot.Array) ([]Layer, Pair[aot.Array], aot.Array) {
	return []Layer{c[1], c[0]}, Pair[aot.Array]{native.Second, native.First}, call.Not()
}

// Converse makes callbacks of every form.
//
//aotc:export x:f64[n]
func Converse(x aot.Array) (y, total aot.Array) {
	aot.Callback("Note", x.Sum(), aot.None{})
	y = aot.Callback("Fill", aot.None{}, x)
	reply := aot.Callback("Exchange", []aot.Array{x, y}, Pair[aot.Array]{x, x.Sum()})
	return reply.First, reply.Second
}
