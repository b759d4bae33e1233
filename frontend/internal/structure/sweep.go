package structure

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A function has been traced for its sweeps.
type function struct {
	g        *aot.Graph
	region   *ir.Region // closed
	captures []aot.Array
	x, y     aot.Array // arrays of the types that it takes and gives
}

func trace(x aot.Array, f func(aot.Array) aot.Array) function {
	traced := function{g: x.Graph(), x: x}
	b := common.Tracer.Builder(traced.g)
	defer func(outer bool) { b.ForPattern = outer }(b.ForPattern)
	b.ForPattern = true
	common.Tracer.Silently(traced.g, func() {
		traced.region, traced.captures = common.Tracer.Function(traced.g, []ir.Type{common.TypeOf(x)}, func(x []aot.Array) []aot.Array {
			return []aot.Array{f(x[0])}
		})
	})
	traced.y = common.Tracer.Arrays(traced.g, []*ir.Value{b.Zeros(traced.region.Results[0].Type)})[0]
	return traced
}

// apply copies f into the trace.
func (f function) apply(x aot.Array) aot.Array {
	args := common.Tracer.Values(f.g, slices.Concat([]aot.Array{x}, f.captures))
	return common.Tracer.Arrays(f.g, common.Tracer.Builder(f.g).InlineWith(f.region, args, choices{}.leaveOpen))[0]
}

// forward is the sweep of f's Jacobian.
func (f function) forward(seeds aot.Array) aot.Array {
	return f.sweep(f.x, seeds, func(x, dx aot.Array) aot.Array {
		_, dy := aot.JVP(x, dx, f.apply)
		return dy
	})
}

// reverse is the sweep of the transpose of f's Jacobian.
func (f function) reverse(seeds aot.Array) aot.Array {
	return f.sweep(f.y, seeds, func(x, dy aot.Array) aot.Array {
		_, pullback := aot.VJP(x, f.apply)
		return pullback(dy)
	})
}

// second is the sweep of f's Hessian.
func (f function) second(seeds aot.Array) aot.Array {
	return f.sweep(f.x, seeds, func(x, v aot.Array) aot.Array { return aot.HVP(x, v, f.apply) })
}

// sweep follows seeds through a product of a derivative at x with vectors of some type. It is a call, so that all of a search's sweeps are compiled once.
func (f function) sweep(like, seeds aot.Array, product func(x, v aot.Array) aot.Array) aot.Array {
	return aot.Call(seeds, func(seeds aot.Array) aot.Array {
		b := common.Tracer.Builder(f.g)
		region := b.Body([]ir.Type{common.TypeOf(f.x), common.TypeOf(like)}, func(b *ir.Builder, params []*ir.Value) []*ir.Value {
			return common.Tracer.Within(f.g, b, func() []aot.Array {
				args := common.Tracer.Arrays(f.g, params)
				return []aot.Array{product(args[0], args[1])}
			})
		})
		words := ir.Type{DType: ir.U64, Shape: region.Results[0].Shape}
		return common.Tracer.Arrays(f.g, b.Emit(ir.Attrs{Kind: ir.Reach}, common.Tracer.Values(f.g, []aot.Array{seeds}), []ir.Type{words}, region))[0]
	})
}
