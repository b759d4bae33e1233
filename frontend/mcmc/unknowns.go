package mcmc

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// unknowns relates the user's tree to the one vector that a sampler moves. That is f32 if all the leaves are, and otherwise f64.
type unknowns[X any] struct {
	start aot.Array
	like  X
	split func(aot.Array) padded[X]
}

// padded has a leaf even if X has none, as Ravel and ValueAndGrad need one.
type padded[X any] struct {
	tree  X
	empty aot.Array
}

func flatten[X any](g *aot.Graph, x0 X) unknowns[X] {
	t := aot.F32
	for _, leaf := range common.Leaves(x0) {
		if common.NeedFloats("NUTS", leaf.DType()); leaf.DType() == aot.F64 {
			t = aot.F64
		}
	}
	start, split := ravelAs(t, padded[X]{x0, g.Zeros(t, 0)})
	return unknowns[X]{start, x0, split}
}

func ravelAs[X any](t aot.DType, x X) (aot.Array, func(aot.Array) X) {
	return aot.Ravel(aot.MapTree(func(leaf ...aot.Array) aot.Array { return leaf[0].As(t) }, x))
}

func (u unknowns[X]) unravel(x aot.Array) X {
	return aot.MapTree(func(pair ...aot.Array) aot.Array { return pair[0].As(pair[1].DType()) }, u.split(x).tree, u.like)
}

// A density returns the logarithm of a density at a vector, in f64, and the gradient of that.
type density func(x aot.Array) (logDensity, gradient aot.Array)

func (u unknowns[X]) density(logDensity func(X) aot.Array) density {
	return func(x aot.Array) (aot.Array, aot.Array) {
		// The gradient by the tree is joined in one pass. That by the vector would be a sum of padded parts.
		value, gradient := aot.ValueAndGrad(padded[X]{u.unravel(x), x.Graph().Zeros(x.DType(), 0)}, func(p padded[X]) aot.Array {
			value := logDensity(p.tree)
			if value.Rank() != 0 {
				common.Refuse("add up its terms with Sum", "NUTS: logDensity must return a scalar, not %s", value)
			}
			common.NeedFloats("NUTS: logDensity's result", value.DType())
			return value
		})
		flat, _ := ravelAs(x.DType(), gradient)
		return value.As(aot.F64), flat
	}
}
