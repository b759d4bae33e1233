package aot

import (
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// traceAt traces f, to be differentiated at x.
func traceAt[X, Y any](x tree, f func(X) Y) (function, tree) {
	var y tree
	g := graphIn(x.leaves)
	traced := g.function(x.types(), func(params []Array) []Array {
		g.applied(params, x.leaves)
		y = flatten(f(unflatten[X](x, params)))
		return g.letLeave(y.leaves)
	})
	return traced.at(x.leaves), y
}

// Grad returns the gradient of f, a scalar function, at x, as a tree like x. Integer and
// bool leaves get zeros. What f captures is held constant.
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
// It returns the value, that result and the gradient.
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
		if !value.typ().DType.IsFloat() {
			defer adviseInstead("integers and bools have no derivative: convert x with As(aot.F64) before it is differentiated, and compute the result in floats")
		}
		return result{value.need(ir.Floats), aux}
	})
	traced.g.warnOfNoFloats(in.leaves)
	y, grad := traced.vjp(in.leaves, []Array{traced.g.Ones(DType(traced.results()[0].DType))})
	r := unflatten[result](out, y)
	return r.value, r.aux, unflatten[X](in, grad)
}

// warnOfNoFloats warns of a gradient by integers alone. It is allowed, since a tree may hold counters beside its weights.
func (g *Graph) warnOfNoFloats(leaves []Array) {
	if slices.ContainsFunc(asOperands(leaves), isFloatArray) {
		return
	}
	if at := g.here(); strings.Contains(at.name, "Grad") {
		g.warn(at.pos, "convert x with As(aot.F64) before it is differentiated", at.prefix()+"the gradient is always zero, as x holds no floats")
	}
}

// JVP returns f(x) and its derivative in the direction dx, which has the types and
// shapes of x. This is forward mode.
func JVP[X, Y any](x, dx X, f func(X) Y) (y, dy Y) {
	in := flatten(x)
	tangents := in.matching(flatten(dx), "x and its tangent")
	traced, out := traceAt(in, f)
	values, slopes := traced.jvp(in.leaves, tangents)
	return unflatten[Y](out, values), unflatten[Y](out, slopes)
}

// VJP returns f(x), and a function that multiplies a tree like it by f's Jacobian at x.
// This is reverse mode. The pullback may be called any number of times.
func VJP[X, Y any](x X, f func(X) Y) (y Y, pullback func(Y) X) {
	in := flatten(x)
	traced, out := traceAt(in, f)
	again := traced.silenced()
	return unflatten[Y](out, traced.call(in.leaves)), func(dy Y) X {
		_, dx := again.vjp(in.leaves, out.matching(flatten(dy), "the result and its cotangent"))
		return unflatten[X](in, dx)
	}
}

// HVP returns the product of f's Hessian at x with v, without forming the Hessian.
func HVP[X any](x, v X, f func(X) Array) X {
	in := flatten(x)
	direction := in.matching(flatten(v), "x and v")
	gradient, _ := traceAt(in, func(x X) X { return Grad(x, f) })
	_, product := gradient.symmetricProduct(in.leaves, direction)
	return unflatten[X](in, product)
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
	traced = traced.printedAt(at)
	g, in, out := x.g, x.typ(), traced.results()[0]
	shape := slices.Concat(out.Shape, in.Shape)
	forward := func() Array {
		return g.overBasis(in, func(dx []Array) (_, _ []Array) { return traced.jvp(at, dx) }).moveAxis(0, -1).reshape(shape)
	}
	reverse := func() Array {
		return g.overBasis(out, func(dy []Array) (_, _ []Array) { return traced.vjp(at, dy) }).reshape(shape).As(DType(out.DType))
	}
	switch inputs, outputs := in.Shape.Elements(), out.Shape.Elements(); {
	case inputs.AtMost(outputs) && !traced.region.ReverseOnly():
		return forward()
	case outputs.AtMost(inputs), outputs.Is(1), traced.region.ReverseOnly():
		return reverse()
	default:
		return Cond(g.operand(g.dim(inputs), ir.I64).Le(g.dim(outputs)), forward, reverse)
	}
}

// Hessian returns the second derivatives of f, a scalar function. Its shape is x's, twice.
func Hessian(x Array, f func(Array) Array) Array {
	at := []Array{x.need(ir.Floats)}
	gradient, _ := traceAt(flatten(x), func(x Array) Array { return Grad(x, f) })
	gradient = gradient.printedAt(at)
	rows := x.g.overBasis(x.typ(), func(dx []Array) (_, _ []Array) { return gradient.symmetricProduct(at, dx) })
	return rows.reshape(slices.Concat(x.typ().Shape, x.typ().Shape))
}

// StopGradient returns x, with no derivative.
func StopGradient[X any](x X) X {
	return MapTree(func(leaf ...Array) Array { return leaf[0].unary((*ir.Builder).StopGradient) }, x)
}
