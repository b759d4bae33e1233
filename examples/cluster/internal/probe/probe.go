// Package probe has what the tests of aotbeam need of generated code: each kind of leaf, and each way to fail.
package probe

import "github.com/aotc/aotc/frontend/aot"

//go:generate go tool aotc build

// A Tree has no tags, so its generated type has no name.
type Tree struct {
	Vector, Matrix, Cube, Count, Large aot.Array
	Layers                             []Layer
}

// A Layer keeps its name.
type Layer struct {
	W aot.Array `aot:"f32[n]"`
}

// Grow returns a tree that is made of x, after asking the host for a factor.
//
//aotc:export x:f64[n] y:f64[n]
func Grow(x, y aot.Array) (tree Tree) {
	aot.Assert(y.Ge(0), "y must not be negative")
	x = x.Mul(aot.Callback("Factor", y.Sum(), y.Sum()))
	outer := x.Unsqueeze(1).Mul(y)
	return Tree{
		Vector: x,
		Matrix: outer,
		Cube:   outer.Unsqueeze(0),
		Count:  x.OnesLike().As(aot.U64).Sum(),
		Large:  x.Gt(50),
		Layers: []Layer{{x.As(aot.F32)}, {y.As(aot.F32)}},
	}
}
