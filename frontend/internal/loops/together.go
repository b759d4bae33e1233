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

	// rewrite, if set, copies the ops that read or write the carry, which it is not worth copying whole.
	rewrite ir.Rule
	owns    []*ir.Op
}

// roles returns that of each carry, or nil unless all have one.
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
	if slices.Contains(roles, nil) {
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

// together emits all the steps at once, unless that would take much more memory than one at a time.
func (l *loop) together(roles []*role) (results []*ir.Value, ok bool) {
	defer func(pos ir.Pos) { l.b.Pos = pos }(l.b.Pos) // each role finishes at its own line
	var outputs []*ir.Value
	starts, rules := slices.Clone(l.inits), map[*ir.Op]ir.Rule{}
	for k, r := range roles {
		if outputs = append(outputs, r.outputs...); r.start != nil {
			starts[k] = r.start
		}
		for _, op := range r.owns {
			rules[op] = r.rewrite
		}
	}
	ops := needed(l.body, outputs, func(op *ir.Op) bool { return acts(op) && !l.holdsBetweenEnds(op) })
	stores := slices.ContainsFunc(ops, func(op *ir.Op) bool { return rules[op] == nil && l.storesArrays(op) })
	if stores && slices.ContainsFunc(outputs, func(v *ir.Value) bool { return !IsSmall(outputOf(v, rules)) }) {
		return nil, false
	}
	l.checkEnds()
	stacked := l.each(stores, func(b *ir.Builder, step *ir.Value) []*ir.Value {
		return l.copyOps(b, ops, step, starts, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			if rules[op] != nil {
				return rules[op](b, op, args)
			}
			return ir.Copy(b, op, args)
		}).Get(outputs)
	})
	for _, r := range roles {
		results, stacked = append(results, r.finish(stacked[:len(r.outputs)])), stacked[len(r.outputs):]
	}
	return results, true
}

// outputOf returns a value of the type that an output will have, which for a rewritten write is that of the element.
func outputOf(v *ir.Value, rules map[*ir.Op]ir.Rule) *ir.Value {
	if write := v.From(ir.Scatter); rules[write] != nil {
		return write.Args[1]
	}
	return v
}

// storesArrays reports whether op needs a large array of its own in memory. A Vmap would have one for each step.
func (l *loop) storesArrays(op *ir.Op) bool {
	isLarge := func(v *ir.Value) bool { return !IsSmall(v) }
	controls := func(op *ir.Op) bool { return len(op.Regions) > 0 && op.Kind != ir.Vmap }
	if op.Contains(controls) && slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return l.varies[v] && isLarge(v) }) {
		return true
	}
	return op.Contains(func(op *ir.Op) bool {
		return (controls(op) || op.Kind == ir.Scatter) && slices.ContainsFunc(op.Results, isLarge)
	})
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
