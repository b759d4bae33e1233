package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/linear"
	"github.com/aotc/aotc/passes/internal/flow"
)

// This file gives forward mode to a function that has only a pullback P(x, dy), as one imported from JAX does. P is linear in dy,
// so its transpose is the tangent T(x, dx). T is found by reversing P's own ops, which is exact, since no custom rule or
// stopped gradient can matter along a linear path. But those do matter by x, so T gets a pullback in turn, which asks P for its derivative:
//
//	<u, T(x, dx)> = <P(x, u), dx>,  so that  (cotangent of x, cotangent of dx) = (VJP by x of P(x, u) for dx, P(x, u))

// transposed returns the tangents of a Transposable CustomVJP's results.
func transposed(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) []*ir.Value {
	x, captures := op.Split(args)
	moving := slices.DeleteFunc(ir.Range(0, len(x)), func(i int) bool { return tangents[i] == nil })
	in, out := ir.Types(x), ir.Types(op.Results)
	slopes := flow.Pick(in, moving)
	pullback := func(b *ir.Builder, x, u []*ir.Value, rule ir.Rule) []*ir.Value {
		return flow.Pick(b.InlineWith(op.Regions[1], slices.Concat(x, ir.Map(out, b.Zeros), u, captures), rule), moving)
	}
	// reversed returns f's results at a point, and then the point's cotangents for the seeds dx.
	reversed := func(b *ir.Builder, at, dx []*ir.Value, f func(*ir.Builder, []*ir.Value) []*ir.Value) (results, cotangents []*ir.Value) {
		all := b.Emit(ir.Attrs{Kind: ir.VJP}, slices.Concat(at, dx), slices.Concat(slopes, ir.Types(at)), b.Body(ir.Types(at), f))
		return all[:len(dx)], all[len(dx):]
	}
	tangent := b.Body(slices.Concat(in, slopes), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		x, dx := params[:len(in)], params[len(in):]
		_, dy := reversed(b, ir.Map(out, b.Zeros), dx, func(b *ir.Builder, u []*ir.Value) []*ir.Value { return pullback(b, x, u, withoutPullbacks) })
		return dy
	})
	itsPullback := b.Body(slices.Concat(in, slopes, out, out), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		x, dx, u := params[:len(in)], params[len(in):len(in)+len(slopes)], params[len(params)-len(out):]
		byDx, byX := reversed(b, x, dx, func(b *ir.Builder, x []*ir.Value) []*ir.Value { return pullback(b, x, u, ir.Copy) })
		return slices.Concat(byX, byDx)
	})
	return b.Emit(op.Attrs, slices.Concat(x, flow.Pick(tangents, moving)), out, tangent, itsPullback)
}

// withoutPullbacks copies an op so that its own ops are what is differentiated.
func withoutPullbacks(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind == ir.CustomVJP {
		return b.InlineWith(op.Regions[0], args, withoutPullbacks)
	}
	return b.CopyWith(op, args, withoutPullbacks)
}

// forUsedResults returns the rule with which to copy a CustomVJP's pullback. That of an imported function is spared the results that have no cotangent.
func forUsedResults(op *ir.Op, cts []cotangent) ir.Rule {
	pullback := op.Regions[1]
	dy := op.Own(pullback)[len(op.Operands())+len(op.Results):]
	absent := slices.DeleteFunc(slices.Clone(dy), func(v *ir.Value) bool { return !cts[slices.Index(dy, v)].absent() })
	if !op.IsImported() || len(absent) == 0 {
		return ir.Copy
	}
	return linear.Without(pullback, dy, absent)
}

// missing returns the derivatives of what a Missing op stands for, which are missing too.
func missing(b *ir.Builder, op *ir.Op, args, like []*ir.Value) []*ir.Value {
	return b.Emit(op.Attrs, slices.DeleteFunc(slices.Clone(args), func(v *ir.Value) bool { return v == nil }), ir.Types(like))
}
