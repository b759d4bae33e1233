package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A scope starts in the middle of a body, where a size is computed or where an inequality on such a size is checked.
// Ops go on being appended to the body. When that ends, those that mention the size move into an op: a Sized, which binds it,
// or a guard, which keeps them in bounds. Each is as small as it can be, since reverse mode runs it again for each that it is in.
type scope struct {
	first int // how many ops of the body come before it
	pos   ir.Pos
	// A binding has these, and a guard has checks.
	name   string
	count  *ir.Value
	checks []sizeCheck
}

func (s scope) slacks() ir.Shape { return ir.Map(s.checks, sizeCheck.slack) }

// open adds a scope to the body being traced.
func (g *Graph) open(s scope) {
	r := g.b.Region
	if s.count != nil {
		g.computedSizes[s.name].region = r
	}
	g.scopes[r] = append(g.scopes[r], s)
	slices.SortStableFunc(g.scopes[r], func(s, t scope) int { return s.first - t.first })
}

// known returns the sizes that have been checked not to be negative, by the time that a call gets to what b emits.
func (g *Graph) known(b *ir.Builder) []ir.Size {
	sizes := ir.Map(g.export.Requires, func(r export.Requirement) ir.Size { return r.Size })
	for ; b != nil; b = b.Parent {
		for _, s := range g.scopes[b.Region] {
			sizes = append(sizes, s.slacks()...)
		}
	}
	return sizes
}

// guard makes a check at this point of the body being traced, and lets the ops that follow rely on it.
// It joins the guard before, if no call could tell.
func (g *Graph) guard(c sizeCheck) {
	ops, scopes := g.b.Region.Ops, g.scopes[g.b.Region]
	if n := len(scopes) - 1; n >= 0 && scopes[n].count == nil && !(&ir.Region{Ops: ops[scopes[n].first:]}).Contains((*ir.Op).Acts) {
		scopes[n].checks = append(scopes[n].checks, c)
		return
	}
	g.open(scope{first: len(ops), pos: c.pos, checks: []sizeCheck{c}})
}

// seal ends the scopes of the body being traced, and returns what then stands for its results.
func (g *Graph) seal(results []*ir.Value) []*ir.Value {
	b := g.b
	if len(g.scopes[b.Region]) == 0 {
		return results
	}
	g.needToStay(results)
	g.liftGuards(results)
	defer func(pos ir.Pos) { b.Pos = pos }(b.Pos)
	ops := slices.Clone(b.Region.Ops)
	for len(g.scopes[b.Region]) > 0 {
		scopes := g.scopes[b.Region]
		s := scopes[len(scopes)-1]
		g.scopes[b.Region], b.Pos = scopes[:len(scopes)-1], s.pos
		if s.count == nil {
			results = g.sealGuard(s, results)
		} else {
			results = g.sealBinding(s, results)
		}
	}
	delete(g.scopes, b.Region)
	for _, op := range ops {
		if len(op.Results) > 0 && op.Results[0].Owner != b.Region {
			g.ended[op.Results[0].Owner] = g.bodyCall.call
		}
	}
	return results
}

func (g *Graph) sealBinding(s scope, results []*ir.Value) []*ir.Value {
	b := g.b
	return b.Enclose(s.first, []string{s.name}, results, func(inside *ir.Region) []*ir.Value {
		if unproved := g.unproved(s.name, inside); len(unproved.checks) > 0 {
			guarded := inside
			inside = b.Block(func(b *ir.Builder) []*ir.Value {
				unproved.emitChecks(b)
				return b.Guard(unproved.slacks(), guarded)
			})
		}
		return b.Branch(ir.Attrs{Kind: ir.Sized, Names: []string{s.name}}, []*ir.Value{s.count}, inside)
	})
}

// unproved is [Graph.requireBounds] for a computed size. It returns a guard for what the verifier cannot prove of it in an open region.
func (g *Graph) unproved(name string, r *ir.Region) (s scope) {
	f := ir.Func{Sizes: append(slices.Clone(g.export.Func.Sizes), name), Requires: g.known(g.b), Body: r}
	for b := g.b; b != nil; b = b.Parent {
		for _, outer := range g.scopes[b.Region] {
			f.Sizes = append(f.Sizes, outer.name)
		}
	}
	for _, op := range r.Ops {
		for _, v := range op.Args {
			if v.Owner != r {
				f.Requires = append(f.Requires, v.Shape...)
			}
		}
	}
	for _, need := range f.Needs() {
		if need.Size.Mentions(name) {
			s.checks = append(s.checks, g.sizeCheck(need.Op.Pos, ir.Size{}, need.Size, describeNeed(need)))
		}
	}
	return s
}

func (s scope) emitChecks(b *ir.Builder) {
	for _, c := range s.checks {
		c.emit(b)
	}
}

func (g *Graph) sealGuard(s scope, results []*ir.Value) []*ir.Value {
	b := g.b
	later := slices.Clone(b.Region.Ops[s.first:])
	b.Region.Ops = b.Region.Ops[:s.first]
	s.emitChecks(b)
	first := len(b.Region.Ops)
	b.Region.Ops = append(b.Region.Ops, later...)
	return b.Enclose(first, g.computedIn(s.slacks()...), results, func(inside *ir.Region) []*ir.Value {
		if len(inside.Ops) == 0 {
			return nil
		}
		return b.Guard(s.slacks(), inside)
	})
}

// liftGuards hands to the body around this one the checks that its results need in order to exist, as one of k-1 elements does.
func (g *Graph) liftGuards(results []*ir.Value) {
	b := g.b
	var needed []string
	for _, v := range results {
		for _, n := range v.Shape {
			if names := g.computedIn(n); len(names) > 0 && !ir.Follows(g.known(b.Parent), n) {
				needed = append(needed, names...)
			}
		}
	}
	defer func() { g.b = b }()
	g.b = b.Parent
	own := func(name string) bool { return g.computedSizes[name].region == b.Region }
	for _, s := range g.scopes[b.Region] {
		for _, c := range s.checks {
			if slack := c.slack(); (ir.Shape{slack}).Mentions(needed...) && !slices.ContainsFunc(g.computedIn(slack), own) {
				g.guard(c)
			}
		}
	}
}
