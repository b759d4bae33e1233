package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// The function that is given to a derivative, to a custom rule or to Call is applied only to the arguments at hand. So
// a size that it computes has one value, and may leave it. The size is then computed ahead of it, in the body around it:
//
//	jvp x, dx { x -> m = gt x 0; k = count m; gather x, places m k }
//	=>   m = gt x 0; k = count m; jvp x, dx { x -> gather x, places m k }

// applied notes that some parameters will be given these arguments, so that equal expressions of them give the same size.
func (g *Graph) applied(params, args []Array) {
	for i, x := range args {
		g.numbering.aliases[params[i].v] = g.use(x)
	}
}

// leaving returns the scopes of the body being traced, up to the last whose size one of its results has.
func (g *Graph) leaving(results []Array) []scope {
	scopes := g.scopes[g.b.Region]
	for i, s := range slices.Backward(scopes) {
		if s.count != nil && ir.Mention(g.useAll(results), s.name) {
			return scopes[:i+1]
		}
	}
	return nil
}

// letLeave computes, in the body around this one, the sizes that its results have. The integers and bools that it finds on the
// way replace this body's own, which might have rounded the other way. It returns what then stands for the results.
func (g *Graph) letLeave(results []Array) []Array {
	scopes, r := g.leaving(results), g.b.Region
	if scopes == nil {
		return results
	}
	counts := slices.DeleteFunc(ir.Map(scopes, func(s scope) *ir.Value { return s.count }), func(v *ir.Value) bool { return v == nil })
	needed := r.Behind(counts)
	if i := slices.IndexFunc(needed, func(op *ir.Op) bool { return op.Contains(ir.Is(ir.Callback)) }); i >= 0 {
		panic(&ir.Error{
			Pos: needed[i].Pos, Remedy: "make the callback outside that function, and let it capture the result",
			Message: "a size that depends on this callback cannot leave the function given to " + g.bodyCall.name,
		})
	}
	outer := g.copyOut(needed, scopes, ir.Silent)
	replaced := func(v *ir.Value) *ir.Value {
		if v.DType.IsFloat() || v.Op == nil {
			return v
		}
		return outer(v)
	}
	for _, op := range r.Ops {
		op.Args = ir.Map(op.Args, replaced)
	}
	for i, s := range g.scopes[r] {
		if s.count != nil {
			g.scopes[r][i].count = replaced(s.count)
		}
	}
	return g.wrapAll(ir.Map(g.useAll(results), replaced))
}

// moveOut moves all of the body being traced into the one around it, and returns what stands for some values there.
func (g *Graph) moveOut(values []Array) []Array {
	r := g.b.Region
	g.release(r)
	outer := g.copyOut(r.Ops, g.scopes[r], ir.Copy)
	r.Ops = nil
	return g.wrapAll(ir.Map(g.useAll(values), outer))
}

// copyOut copies some ops of the body being traced into the one around it, and moves its first scopes there.
// It returns a function that gives a value's copy, or the value itself if it has none.
func (g *Graph) copyOut(ops []*ir.Op, scopes []scope, rule ir.Rule) func(*ir.Value) *ir.Value {
	inner, copies := g.b, ir.Env{}
	for _, param := range inner.Region.Params {
		copies[param] = g.numbering.aliases[param]
	}
	outer := func(v *ir.Value) *ir.Value {
		if copies[v] == nil {
			return v
		}
		return copies[v]
	}
	defer func(pos ir.Pos) { g.b, inner.Pos = inner, pos }(inner.Pos)
	g.b = inner.Parent
	done := 0
	copyUpTo := func(end int) {
		for _, op := range inner.Region.Ops[done:end] {
			if len(ops) > 0 && op == ops[0] {
				g.b.Pos, ops = op.Pos, ops[1:]
				copies.Set(op.Results, rule(g.b, op, ir.Map(op.Args, outer)))
			}
		}
		done = end
	}
	for _, s := range scopes {
		copyUpTo(s.first)
		s.first, s.count = len(g.b.Region.Ops), outer(s.count)
		g.open(s)
	}
	copyUpTo(len(inner.Region.Ops))
	g.scopes[inner.Region] = g.scopes[inner.Region][len(scopes):]
	for _, offered := range g.numbering.offered {
		copy(offered, ir.Map(offered, outer))
	}
	return outer
}
