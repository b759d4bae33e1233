package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// CustomJVP returns f(x), with rule in place of f's own derivative. The rule is given
// x, y = f(x) and a tangent dx, and returns the tangent of y. It must be linear in dx,
// and then serves reverse mode too. Nothing that f captures may be differentiated.
func CustomJVP[X, Y any](x X, f func(X) Y, rule func(x X, y Y, dx X) Y) Y {
	return custom(ir.CustomJVP, x, f, func(in, out tree) ([]ir.Type, func(X, Y, []Array) []Array) {
		return in.types(), func(x X, y Y, dx []Array) []Array {
			return out.matching(flatten(rule(x, y, unflatten[X](in, dx))), "the result and the rule's tangent")
		}
	})
}

// CustomVJP returns f(x), with pullback in place of f's own derivative. The pullback is
// given x, y = f(x) and a cotangent dy, and returns the cotangent of x. It need not be
// linear, and may use a Callback. The result has no JVP: [Jacobian], [Hessian] and [HVP]
// take reverse mode through it. Nothing that f captures may be differentiated.
func CustomVJP[X, Y any](x X, f func(X) Y, pullback func(x X, y Y, dy Y) X) Y {
	return custom(ir.CustomVJP, x, f, func(in, out tree) ([]ir.Type, func(X, Y, []Array) []Array) {
		return out.types(), func(x X, y Y, dy []Array) []Array {
			return in.matching(flatten(pullback(x, y, unflatten[Y](out, dy))), "x and the pullback's cotangent")
		}
	})
}

// custom emits an op with a rule. Once f is traced, makeRule gives the types of the
// rule's last parameters, and its body.
func custom[X, Y any](kind ir.Kind, x X, f func(X) Y, makeRule func(in, out tree) ([]ir.Type, func(X, Y, []Array) []Array)) Y {
	in := flatten(x)
	g, n := graphIn(in.leaves), len(in.leaves)
	var out tree
	value := g.body(in.types(), func(params []Array) []Array {
		g.applied(params, in.leaves)
		out = flatten(f(unflatten[X](in, params)))
		return g.letLeave(out.leaves)
	})
	last, rule := makeRule(in, out)
	slope := g.body(slices.Concat(in.types(), out.types(), last), func(params []Array) []Array {
		g.applied(params, in.leaves)
		return rule(unflatten[X](in, params), unflatten[Y](out, params[n:]), params[n+len(out.leaves):])
	})
	return unflatten[Y](out, g.wrapAll(g.builder().Emit(ir.Attrs{Kind: kind}, g.useAll(in.leaves), out.types(), value, slope)))
}

// CustomRoot returns x, which the caller has found to be a zero of residual, by any
// means. Its derivatives, of every order, are those that keep it a zero as the values
// that residual captures change; how it was found is not differentiated.
//
// With J the Jacobian of residual at x, solve(x, b) must return the v for which
// J v = b, and solveTransposed the same for J transposed. They are not differentiated
// either, and may use a Callback. If J is symmetric, solveTransposed may be nil.
func CustomRoot(x Array, residual func(x Array) Array, solve, solveTransposed func(x, b Array) Array) Array {
	return customRoot(nil, x, residual, solve, solveTransposed)
}

// customRoot is CustomRoot for a separate system at each index of some axes. One that is discarded then has no derivative.
func customRoot(separate []int, x Array, residual func(x Array) Array, solve, solveTransposed func(x, b Array) Array) Array {
	g, t, like := x.need(ir.Floats).g, x.typ(), flatten(x)
	var equation *ir.Region
	g.silently(func() {
		equation = g.body([]ir.Type{t}, func(x []Array) []Array { return like.matching(flatten(residual(x[0])), "x and its residual") })
	})
	solver := func(solve func(x, b Array) Array) function {
		return g.function([]ir.Type{t, t}, func(args []Array) []Array {
			return like.matching(flatten(solve(args[0], args[1])), "x and the solver's result")
		})
	}
	forward := solver(solve)
	backward := forward
	if solveTransposed != nil {
		backward = solver(solveTransposed)
	}
	regions := []*ir.Region{equation, g.body(forward.params(), forward.call), g.body(backward.params(), backward.call)}
	return g.wrap(g.builder().Emit(ir.Attrs{Kind: ir.Root, Axes: separate}, []*ir.Value{x.v}, []ir.Type{t}, regions...)[0])
}

// LinearSolve returns the x for which matvec(x) = b, where matvec is linear. It is
// found by solve, which is never differentiated and may use a Callback, such as a
// sparse factorisation of the host's. The derivatives, by b and by whatever matvec
// captures, call solve or solveTransposed again with other right-hand sides. If the
// matrix is symmetric, solveTransposed may be nil.
func LinearSolve(matvec func(x Array) Array, b Array, solve, solveTransposed func(b Array) Array) Array {
	return linearSolve(nil, matvec, b, solve, solveTransposed)
}

func linearSolve(separate []int, matvec func(x Array) Array, b Array, solve, solveTransposed func(b Array) Array) Array {
	var transposed func(_, b Array) Array
	if solveTransposed != nil {
		transposed = func(_, b Array) Array { return solveTransposed(b) }
	}
	x := flatten(b).matching(flatten(solve(b)), "b and the solver's result")[0]
	return customRoot(separate, x, func(x Array) Array { return matvec(x).Sub(b) }, func(_, b Array) Array { return solve(b) }, transposed)
}
