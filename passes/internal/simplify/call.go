package simplify

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// call copies a Call. In a loop, the part of its callee that is the same on every step
// becomes a call of its own, which hoist then moves out.
//
//	scan(h; w) { call {mul h, exp w} }  =>  e = call {exp w}; scan(h; e) { call {mul h, e} }
func call(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	fixed := slices.DeleteFunc(ir.Range(0, len(args)), func(i int) bool { return args[i].Owner == b.Region })
	if !b.Within.IsLoop() || len(fixed) == len(args) || len(invariants(op.Callee.Body, fixed)) == 0 {
		return ir.Copy(b, op, args)
	}
	hoisted := b.Derive(op, "invariant", flow.Spread(len(args), fixed, flow.Pick(args, fixed)),
		func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
			return b.Replace(body, params, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
				if slices.Contains(args, nil) || !hoistable(op) {
					return make([]*ir.Value, len(op.Results))
				}
				return ir.Copy(b, op, args)
			}).Get(invariants(body, fixed))
		})
	return b.Derive(op, fmt.Sprint("varying", fixed), slices.Concat(args, hoisted),
		func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
			given := ir.Env{}
			given.Set(invariants(body, fixed), params[len(args):])
			return b.InlineWith(body, params[:len(args)], func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
				if len(op.Results) > 0 && given[op.Results[0]] != nil {
					return given.Get(op.Results)
				}
				return ir.Copy(b, op, args)
			})
		})
}

// invariants returns the values of r that take work to compute, and need only the parameters at the given places.
func invariants(r *ir.Region, places []int) (costly []*ir.Value) {
	known := flow.Set{}
	for _, v := range flow.Pick(r.Params, places) {
		known[v] = true
	}
	cheap := flow.Cheap(r.Ops)
	for _, op := range r.Ops {
		if len(known.Indices(op.Args)) < len(op.Args) || !hoistable(op) {
			continue
		}
		for _, v := range op.Results {
			known[v] = true
		}
		if !op.Kind.Has(ir.Source|ir.Layout) && !cheap.Any(op.Results) && !slices.ContainsFunc(op.Results, (*ir.Value).IsFixed) {
			costly = append(costly, op.Results...)
		}
	}
	return costly
}
