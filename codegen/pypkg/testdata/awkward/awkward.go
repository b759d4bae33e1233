// Package awkward has names and text that must not disturb Python, and trees as JAX makes them.
package awkward

import "github.com/aotc/aotc/frontend/aot"

// Layer has """three quotes""", a \N{backslash}, a \u12 and 100%s. It ends in a quote"
type Layer struct {
	Kernel aot.Array `aot:"f32[d]"` // ends in a backslash \
	Bias   aot.Array `aot:"f32"`
}

// Model has a field with a type's name, fields that Python or C cannot have, and one with no value.
type Model struct {
	Layer, Last    Layer
	None, None_, I aot.Array `aot:"f64"`
	Unused         aot.None
}

// True is a keyword, and returns its model."""; raise SystemExit("a comment ran"); """
//
//aotc:export
func True(model Model) Model { return model }

// Keywords stacks its parameters.
//
//aotc:export lambda:f64 lambda_:f64 from:f64 ℓ:f64 l:f64 _export1:f64 _np:f64
func Keywords(lambda, lambda_, from, ℓ, l, _export1, _np aot.Array) (in, list, count aot.Array) {
	return aot.Stack(0, lambda, lambda_, from, ℓ, l, _export1, _np), lambda, from
}

// State is what a tuple of two different things becomes.
type State struct {
	Item0 aot.Array `aot:"i32"`
	Item1 [2]Layer
}

// Step counts, and swaps the layers.
//
//aotc:export
func Step(state State) State {
	return State{state.Item0.Add(1), [2]Layer{state.Item1[1], state.Item1[0]}}
}

// Haiku has the fields that the keys mlp/~/linear_0, 0 and _scale become.
type Haiku struct {
	Mlp___linear_0, X0, X_scale aot.Array `aot:"f64"`
}

// Keys stacks its fields.
//
//aotc:export
func Keys(h Haiku) aot.Array { return aot.Stack(0, h.Mlp___linear_0, h.X0, h.X_scale) }

// Lists has an array of each kind of element.
type Lists struct {
	B   aot.Array `aot:"bool[a]"`
	I32 aot.Array `aot:"i32[b]"`
	U64 aot.Array `aot:"u64[c]"`
	F32 aot.Array `aot:"f32[d]"`
	F64 aot.Array `aot:"f64[m,n]"`
}

// Echo returns its argument.
//
//aotc:export
func Echo(lists Lists) Lists { return lists }

// Reread returns x as it is after a callback, which shows if it was copied.
//
//aotc:export x:f32[n]
func Reread(x aot.Array) aot.Array {
	return x.Add(aot.Callback("None", aot.None{}, x.Graph().Zeros(aot.F32)))
}

// Around makes a callback between two loops that threads share.
//
//aotc:export x:f64[n]
func Around(x aot.Array) aot.Array {
	total := x.Square().Sum()
	return x.Mul(aot.Callback("Layer", total, total)).Sum()
}

// Count counts to each of its limits. A negative one is never met.
//
//aotc:export limits:i64[n]
func Count(limits aot.Array) aot.Array {
	return aot.Vmap(limits, func(limit aot.Array) aot.Array {
		return aot.While(limit.ZerosLike(), func(i aot.Array) aot.Array { return i.Ne(limit) }, func(i aot.Array) aot.Array { return i.Add(1) })
	})
}

// Positive fails with an awkward message.
//
//aotc:export x:f64
func Positive(x aot.Array) { aot.Assert(x.Gt(0), "100%s \"é\" \\ {x}") }

// Squares looks up a table that is large enough to be kept as data.
//
//aotc:export i:i64[n]
func Squares(i aot.Array) aot.Array {
	table := make([]int64, 1000)
	for n := range table {
		table[n] = int64(n * n)
	}
	return aot.Vmap(i, func(i aot.Array) aot.Array { return i.Graph().Const(table).At(i) })
}
