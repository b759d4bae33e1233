package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// postponeUpdates takes the updates out of a branch or an inner loop, if the version that it
// starts from is still needed. It gives their indices and elements instead, and they are made
// after it, where they can be undone. A branch that is not taken gives an index out of range.
//
//	y = switch p { scatter x, v, i } { x }  =>  v, i = switch p { v, i } { 0, -1 }; y = scatter x, v, i
//	y = scan(x) { c -> scatter c, v, i }    =>  vs, is = scan { v, i }; y = scatter x, vs, is
func postponeUpdates(f subject) *ir.Func {
	vs := f.versions()
	chosen := map[*ir.Op]postponement{}
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind != ir.Switch && op.Kind != ir.Scan || !vs.inLoop(vs.parent[op]) {
			return
		}
		for i := range op.Results {
			if p, ok := vs.postponable(op, i); ok {
				chosen[op] = p
			}
		}
	})
	return rewrite(f.Func, chosen, func(b *ir.Builder, op *ir.Op, args []*ir.Value, p postponement, rule ir.Rule) []*ir.Value {
		if op.Kind == ir.Switch {
			return p.afterBranch(b, op, args, rule)
		}
		return p.afterLoop(b, op, args, rule)
	})
}

// A postponement lists the updates that make one result of an op from one of its arguments.
type postponement struct {
	result, argument int
	updates          []*ir.Op // in order
}

func (vs *Versions) postponable(op *ir.Op, result int) (p postponement, ok bool) {
	from := slices.Compact(earlier(op.Results[result]))
	if len(from) != 1 || op.Kind == ir.Scan && result >= op.Carries || !vs.neededAfter(from[0], op) {
		return p, false
	}
	p = postponement{result: result, argument: slices.Index(op.Args, from[0])}
	for _, r := range op.Regions {
		updates, first := history(r.Results[result])
		if op.Kind == ir.Scan && first != operandParam(op, result) || op.Kind == ir.Switch && vs.outside(first) != from[0] {
			return p, false
		}
		slices.Reverse(updates)
		p.updates = append(p.updates, updates...)
		// The steps of a loop must not read what earlier ones wrote, and their updates must stay in order.
		if op.Kind == ir.Scan && (len(updates) != 1 || len(vs.uses[first]) > 1 || len(vs.uses[r.Results[result]]) > 1) {
			return p, false
		}
	}
	return p, len(p.updates) > 0
}

// neededAfter reports whether v is still to be read once op has begun to update it.
func (vs *Versions) neededAfter(v *ir.Value, op *ir.Op) bool {
	ops := vs.parent[op].Ops
	return slices.ContainsFunc(vs.uses[v], func(u use) bool {
		return u.op == nil || slices.Index(ops, u.op) > slices.Index(ops, op) || u.op == op && repeats(op) && u.captures() != nil
	})
}

func (p postponement) afterBranch(b *ir.Builder, op *ir.Op, args []*ir.Value, rule ir.Rule) []*ir.Value {
	operands, captures := op.Split(args)
	out := b.Branch(op.Attrs, operands, ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return b.Block(func(b *ir.Builder) []*ir.Value {
			env := b.Replace(r, captures, rule)
			results := env.Get(r.Results)
			for _, update := range p.updates {
				for _, v := range update.Args[1:] {
					if v.Owner == r {
						results = append(results, env[v])
					} else {
						results = append(results, b.Broadcast(b.Convert(b.Int(-1), v.DType), v.Shape, nil))
					}
				}
			}
			return results
		})
	})...)
	array, given := args[p.argument], out[len(op.Results):]
	for _, update := range p.updates {
		n := len(update.Args) - 1
		array, given = b.Scatter(update.Fn, array, given[0], given[1:n]...), given[n:]
	}
	out[p.result] = array
	return out[:len(op.Results)]
}

func (p postponement) afterLoop(b *ir.Builder, op *ir.Op, args []*ir.Value, rule ir.Rule) []*ir.Value {
	operands, captures := op.Split(args)
	body, update := op.Regions[0], p.updates[0]
	out := b.Loop(op.Attrs, operands[:op.Carries], operands[op.Carries:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		env := b.Replace(body, slices.Concat([]*ir.Value{step}, carries, rows, captures), rule)
		return env.Get(slices.Concat(body.Results, update.Args[1:]))
	})
	given := out[len(op.Results):]
	if steps := op.Sizes[0]; op.Reverse {
		backward := b.Apply(ir.Sub, b.DimValue(steps.Sub(ir.Int(1))), b.Iota(steps))
		given = ir.Map(given, func(v *ir.Value) *ir.Value { return b.Gather(v, backward) })
	}
	out[p.result] = b.Scatter(update.Fn, operands[p.result], given[0], given[1:]...)
	return out[:len(op.Results)]
}
