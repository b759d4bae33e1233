package simplify

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// Prune drops the ops, carries and results that neither f's results nor its effects need.
func Prune(f *ir.Func) *ir.Func {
	return f.Transform(newPruner(f.Body, f.Body.Results, effects{}).op)
}

type pruner struct {
	live flow.Set
	effects
}

// effects holds, for each callee, the places of the parameters that its checks and endless loops need.
type effects map[ir.Digest][]int

func (e effects) of(c *ir.Callee) []int {
	if _, known := e[c.Digest()]; !known {
		e[c.Digest()] = newPruner(c.Body, nil, e).live.Indices(c.Body.Params)
	}
	return e[c.Digest()]
}

func newPruner(r *ir.Region, results []*ir.Value, e effects) pruner {
	needed := slices.Clone(results)
	r.Walk(func(op *ir.Op) {
		switch {
		case !op.Contains((*ir.Op).Acts):
		case op.Kind == ir.Call:
			needed = append(needed, flow.Pick(op.Args, e.of(op.Callee))...)
		case len(op.Regions) == 0:
			needed = append(needed, op.Args...)
		case op.Kind.Has(ir.ForDerivatives):
			needed = append(needed, op.Args...)
			for _, r := range op.Regions {
				needed = append(needed, r.Results...)
			}
		default:
			needed = append(needed, flow.Deciders(op)...)
		}
	})
	return pruner{flow.Dependence(r).Before(needed), e}
}

// call gives the callee only the results that are kept, and so only the parameters that those need.
func (p pruner) call(b *ir.Builder, op *ir.Op, args []*ir.Value, kept []int) []*ir.Value {
	if len(kept) == len(op.Results) && !slices.Contains(args, nil) && isTidy(op.Callee.Body) {
		return ir.Copy(b, op, args)
	}
	return b.Derive(op, fmt.Sprint("only", kept), args, func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
		return flow.Pick(b.InlineWith(body, params, newPruner(body, flow.Pick(body.Results, kept), p.effects).op), kept)
	})
}

// isTidy reports whether a callee uses each parameter, and works out each result for itself.
func isTidy(r *ir.Region) bool {
	used, given := flow.Set{}, flow.Set{}
	for _, op := range r.Ops {
		for _, v := range op.Args {
			used[v] = true
		}
	}
	for _, v := range r.Results {
		if v.Op == nil || given[v] || v.IsFixed() {
			return false
		}
		given[v] = true
	}
	return len(used.Indices(r.Params)) == len(r.Params)
}

func (p pruner) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if !p.live.Any(op.Results) && !op.Contains((*ir.Op).Acts) {
		return make([]*ir.Value, len(op.Results))
	}
	operands, captures := op.Split(args)
	kept := p.live.Indices(op.Results)
	var made []*ir.Value
	switch op.Kind {
	case ir.Scan, ir.While:
		body, n := op.Regions[0], op.Carries
		carried := p.live.Indices(body.Params[1 : 1+n])
		read := p.live.Indices(body.Params[1+n : 1+len(operands)])
		kept = slices.Concat(carried, slices.DeleteFunc(kept, func(i int) bool { return i < n }))
		made = b.Loop(op.Attrs, flow.Pick(operands, carried), flow.Pick(operands[n:], read),
			func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
				params := slices.Concat(flow.Spread(n, carried, carries), flow.Spread(len(operands)-n, read, rows))
				return flow.Pick(b.InlineWith(body, slices.Concat([]*ir.Value{step}, params, captures), p.op), kept)
			})
	case ir.Tile:
		body, attrs := op.Regions[0], op.Attrs
		carried := p.live.Indices(op.Own(body))
		joined := p.live.Indices(op.Results[op.Carries:])
		kept = slices.Concat(carried, slices.DeleteFunc(kept, func(i int) bool { return i < op.Carries }))
		attrs.Carries, attrs.Axes, operands = len(carried), flow.Pick(op.Axes, joined), flow.Pick(operands, carried)
		made = b.Emit(attrs, operands, ir.Types(flow.Pick(op.Results, kept)), b.Body(ir.Types(operands), func(b *ir.Builder, carries []*ir.Value) []*ir.Value {
			return flow.Pick(b.InlineWith(body, slices.Concat(flow.Spread(op.Carries, carried, carries), captures), p.op), kept)
		}))
	case ir.Switch, ir.Sized:
		made = b.Emit(op.Attrs, operands, ir.Types(flow.Pick(op.Results, kept)), ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value { return flow.Pick(b.InlineWith(r, captures, p.op), kept) })
		})...)
	case ir.Call:
		made = p.call(b, op, args, kept)
	default:
		return b.CopyWith(op, args, p.op)
	}
	return flow.Spread(len(op.Results), kept, made)
}
