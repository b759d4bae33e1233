package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A role is a way in which a carry does not tie the steps to each other. Every step starts from start and
// gives its outputs, and finish makes the last carry of those, which are stacked.
type role struct {
	start   *ir.Value // nil for the carry's first value
	outputs []*ir.Value
	finish  func(stacked []*ir.Value) *ir.Value

	isSum bool // which is added up as it is computed, and so is its gradient

	// rewrite, if set, copies the ops that read or write the carry, which it is not worth copying whole.
	rewrite ir.Rule
	owns    []*ir.Op
}

// roles returns that of each carry, or nil if the steps must run in order.
func (l *loop) roles() []*role {
	roles := make([]*role, len(l.inits))
	for k := range roles {
		if roles[k] == nil {
			l.contest(k, roles)
		}
		for _, find := range []func(int) *role{l.unchanged, l.overwritten, l.accumulated, l.added, l.ownElements, l.scattered} {
			if roles[k] == nil {
				roles[k] = find(k)
			}
		}
	}
	if slices.Contains(roles, nil) || l.stacksTooMuch(l.plan(roles)) {
		return nil
	}
	return roles
}

func (l *loop) unchanged(k int) *role {
	if before, after := l.carry(k); before != after {
		return nil
	}
	return &role{finish: func([]*ir.Value) *ir.Value { return l.inits[k] }}
}

// overwritten is the role of a variable that each step sets before it reads it. Most often nothing reads its last value.
func (l *loop) overwritten(k int) *role {
	before, after := l.carry(k)
	if len(l.users[before]) > 0 {
		return nil
	}
	return &role{finish: func([]*ir.Value) *ir.Value {
		return l.b.Apply(ir.Select, l.hasSteps(), l.at(l.lastStep(), after)[0], l.inits[k])
	}}
}

// A plan is what each step does when they all run together.
type plan struct {
	starts, outputs []*ir.Value
	ops             []*ir.Op
	rules           map[*ir.Op]ir.Rule
}

func (l *loop) plan(roles []*role) plan {
	p := plan{starts: slices.Clone(l.inits), rules: map[*ir.Op]ir.Rule{}}
	for k, r := range roles {
		if p.outputs = append(p.outputs, r.outputs...); r.start != nil {
			p.starts[k] = r.start
		}
		for _, op := range r.owns {
			p.rules[op] = r.rewrite
		}
	}
	p.ops = needed(l.body, p.outputs, func(op *ir.Op) bool { return acts(op) && l.assurance(op) == nil })
	return p
}

func (p plan) copy(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if p.rules[op] != nil {
		return p.rules[op](b, op, args)
	}
	return ir.Copy(b, op, args)
}

// together emits all the steps at once.
func (l *loop) together(roles []*role) (results []*ir.Value) {
	defer func(pos ir.Pos) { l.b.Pos = pos }(l.b.Pos) // each role finishes at its own line
	l.checkEnds()
	p := l.plan(roles)
	stacked := l.each(l.keepsApart(p), func(b *ir.Builder, step *ir.Value) []*ir.Value {
		return l.copyOps(b, p.ops, step, p.starts, p.copy).Get(p.outputs)
	})
	for _, r := range roles {
		results, stacked = append(results, r.finish(stacked[:len(r.outputs)])), stacked[len(r.outputs):]
	}
	return results
}

// each emits the steps, and stacks their results. They share threads either way, and are also batched unless they are kept apart.
func (l *loop) each(apart bool, step func(b *ir.Builder, step *ir.Value) []*ir.Value) []*ir.Value {
	if apart {
		return l.b.Scan(l.n, nil, nil, func(b *ir.Builder, i *ir.Value, _, _ []*ir.Value) []*ir.Value { return step(b, i) })
	}
	region := l.b.Body([]ir.Type{{DType: ir.I64}}, func(b *ir.Builder, params []*ir.Value) []*ir.Value { return step(b, params[0]) })
	types := ir.Map(region.Results, func(v *ir.Value) ir.Type { return v.Stacked(l.n) })
	return l.b.Emit(ir.Attrs{Kind: ir.Vmap, Sizes: ir.Shape{l.n}}, []*ir.Value{l.b.Iota(l.n)}, types, region)
}
