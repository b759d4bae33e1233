package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// traceAt traces f, to be differentiated at x.
func traceAt[X, Y any](x tree[X], f func(X) Y) (function, tree[Y]) {
	var y tree[Y]
	traced := graphIn(x.leaves).function(x.types(), func(params []Array) []Array {
		y = flatten(f(x.with(params)))
		return y.leaves
	})
	return traced.at(x.leaves), y
}

// Grad returns the gradient of f, a scalar function, at x. Integer and bool leaves get zeros.
func Grad[X any](x X, f func(X) Array) X {
	_, grad := ValueAndGrad(x, f)
	return grad
}

// ValueAndGrad returns f(x) and the gradient there.
func ValueAndGrad[X any](x X, f func(X) Array) (Array, X) {
	value, _, grad := ValueAndGradAux(x, func(x X) (Array, None) { return f(x), None{} })
	return value, grad
}

// ValueAndGradAux is ValueAndGrad for a function with a second result, which is passed on.
func ValueAndGradAux[X, A any](x X, f func(X) (Array, A)) (Array, A, X) {
	type result struct {
		value Array
		aux   A
	}
	in := flatten(x)
	traced, out := traceAt(in, func(x X) result {
		value, aux := f(x)
		if value.Rank() > 0 {
			fail("reduce it with Sum or Mean, or use Jacobian", "the function must return a scalar, not %s", value)
		}
		return result{value.need(ir.Floats), aux}
	})
	y, grad := traced.vjp(in.leaves, []Array{traced.g.Ones(DType(traced.results()[0].DType))})
	r := out.with(y)
	return r.value, r.aux, in.with(grad)
}

// JVP returns f(x) and its derivative in the direction dx.
func JVP[X, Y any](x, dx X, f func(X) Y) (y, dy Y) {
	in := flatten(x)
	tangents := in.matching(dx, "x and its tangent")
	traced, out := traceAt(in, f)
	values, slopes := traced.jvp(in.leaves, tangents)
	return out.with(values), out.with(slopes)
}

// VJP returns f(x), and a function that multiplies a tree like it by f's Jacobian at x.
func VJP[X, Y any](x X, f func(X) Y) (y Y, pullback func(Y) X) {
	in := flatten(x)
	traced, out := traceAt(in, f)
	return out.with(traced.call(in.leaves)), func(dy Y) X {
		_, dx := traced.vjp(in.leaves, out.matching(dy, "the result and its cotangent"))
		return in.with(dx)
	}
}

// HVP returns the product of f's Hessian at x with v, without forming the Hessian.
func HVP[X any](x, v X, f func(X) Array) X {
	_, product := JVP(x, v, func(x X) X { return Grad(x, f) })
	return product
}

// overBasis stacks f of each unit array of type t.
func (g *Graph) overBasis(t ir.Type, f func([]Array) (_, _ []Array)) Array {
	return Vmap(g.Eye(DType(t.DType), g.dim(t.Shape.Elements())), func(unit Array) Array {
		_, out := f([]Array{unit.reshape(t.Shape)})
		return out[0]
	})
}

// Jacobian returns the derivative of each element of f(x) by each element of x. Its
// shape is f's followed by x's. It takes forward mode if x has no more elements than
// f(x), and reverse mode otherwise, deciding at run time if need be.
func Jacobian(x Array, f func(Array) Array) Array {
	at := []Array{x.need(ir.Floats)}
	traced, _ := traceAt(flatten(x), func(x Array) Array { return f(x).need(ir.Floats) })
	g, in, out := x.g, x.typ(), traced.results()[0]
	shape := slices.Concat(out.Shape, in.Shape)
	forward := func() Array {
		return g.overBasis(in, func(dx []Array) (_, _ []Array) { return traced.jvp(at, dx) }).moveAxis(0, -1).reshape(shape)
	}
	reverse := func() Array {
		return g.overBasis(out, func(dy []Array) (_, _ []Array) { return traced.vjp(at, dy) }).reshape(shape).As(DType(out.DType))
	}
	switch inputs, outputs := in.Shape.Elements(), out.Shape.Elements(); {
	case inputs.AtMost(outputs):
		return forward()
	case outputs.AtMost(inputs), outputs.Is(1):
		return reverse()
	default:
		return Cond(g.operand(g.dim(inputs), ir.I64).Le(g.dim(outputs)), forward, reverse)
	}
}

// Hessian returns the second derivatives of f, a scalar function. Its shape is x's, twice.
func Hessian(x Array, f func(Array) Array) Array {
	at := []Array{x.need(ir.Floats)}
	gradient, _ := traceAt(flatten(x), func(x Array) Array { return Grad(x, f) })
	rows := x.g.overBasis(x.typ(), func(dx []Array) (_, _ []Array) { return gradient.jvp(at, dx) })
	return rows.reshape(slices.Concat(x.typ().Shape, x.typ().Shape))
}

// StopGradient returns x, with no derivative.
func StopGradient[X any](x X) X {
	return MapTree(func(leaf ...Array) Array { return leaf[0].unary((*ir.Builder).StopGradient) }, x)
}

// CustomJVP returns f(x), with rule in place of f's own derivative. The rule is given
// x, y = f(x) and a tangent dx, and returns the tangent of y. It must be linear in dx,
// and then serves reverse mode too. Nothing that f captures may be differentiated.
func CustomJVP[X, Y any](x X, f func(X) Y, rule func(x X, y Y, dx X) Y) Y {
	in := flatten(x)
	g, n := graphIn(in.leaves), len(in.leaves)
	var out tree[Y]
	value := g.body(in.types(), func(params []Array) []Array {
		out = flatten(f(in.with(params)))
		return out.leaves
	})
	results := ir.Types(value.Results)
	slope := g.body(slices.Concat(in.types(), results, in.types()), func(params []Array) []Array {
		dy := rule(in.with(params), out.with(params[n:]), in.with(params[n+len(results):]))
		return out.matching(dy, "the result and the rule's tangent")
	})
	return out.with(g.wrapAll(g.builder().Emit(ir.Attrs{Kind: ir.CustomJVP}, g.useAll(in.leaves), results, value, slope)))
}

// CustomRoot returns x, which the caller has found to be a zero of residual, by any
// means. Its derivatives, of every order, are those that keep it a zero as the values
// that residual captures change; how it was found is not differentiated.
//
// With J the Jacobian of residual at x, solve(x, b) must return the v for which
// J v = b, and solveTransposed the same for J transposed. They are not differentiated
// either, and may use a Callback. If J is symmetric, solveTransposed may be nil.
func CustomRoot(x Array, residual func(x Array) Array, solve, solveTransposed func(x, b Array) Array) Array {
	g, t, like := x.need(ir.Floats).g, x.typ(), flatten(x)
	equation := g.body([]ir.Type{t}, func(x []Array) []Array { return like.matching(residual(x[0]), "x and its residual") })
	solver := func(solve func(x, b Array) Array) function {
		return g.function([]ir.Type{t, t}, func(args []Array) []Array {
			return like.matching(solve(args[0], args[1]), "x and the solver's result")
		})
	}
	forward := solver(solve)
	backward := forward
	if solveTransposed != nil {
		backward = solver(solveTransposed)
	}
	regions := []*ir.Region{equation, g.body(forward.params(), forward.call), g.body(backward.params(), backward.call)}
	return g.wrap(g.builder().Emit(ir.Attrs{Kind: ir.Root}, []*ir.Value{x.v}, []ir.Type{t}, regions...)[0])
}
