package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// readWhole makes a read of a few elements of a view into a read of the array behind it.
// The view need not then be copied, and its gradient is not an array of zeros.
//
//	gather (gather x, r), i  =>  gather x, r, i
//	gather (transpose x), j  =>  gather x, iota, j
//	slice x, 0:2             =>  gather x, iota 2
//
// A view that a branch needs whole is taken in that branch, which may seldom run.
func readWhole(f subject) *ir.Func {
	vs := f.versions()
	r := reader{vs: vs, lasting: f.lasting(), views: flow.Set{}, blocked: map[*ir.Op]bool{}}
	if !f.Body.Contains(func(op *ir.Op) bool { return r.readsView(op) || r.shortSlice(op) || r.capturesView(op) }) {
		return f.Func
	}
	return f.Transform(r.op)
}

type reader struct {
	vs      *Versions
	lasting flow.Set
	views   flow.Set        // the copies of the views that may be read through
	blocked map[*ir.Op]bool // what outlivesArray has found
}

// transparent reports whether op makes a view that is better read through.
func (r reader) transparent(op *ir.Op) bool {
	if op == nil || !isView(op) || !r.lasting[op.Results[0]] || !axes.Large(op.Results[0].Shape) {
		return false
	}
	if _, known := r.blocked[op]; !known {
		r.blocked[op] = op.Kind == ir.Gather && r.outlivesArray(op)
	}
	return !r.blocked[op]
}

func (r reader) readsView(op *ir.Op) bool {
	return op.Kind == ir.Gather && r.transparent(r.vs.source(op.Args[0]).Op) && axes.Fewer(op.Results[0].Shape, op.Args[0].Shape)
}

func (r reader) capturesView(op *ir.Op) bool {
	return op.Kind == ir.Switch && slices.ContainsFunc(op.Captured(), func(v *ir.Value) bool { return r.transparent(r.vs.source(v).Op) })
}

func (r reader) shortSlice(op *ir.Op) bool {
	return op.Kind == ir.Slice && r.lasting[op.Args[0]] && !axes.Large(op.Results[0].Shape.Pick(op.Axes)) && axes.Fewer(op.Results[0].Shape, op.Args[0].Shape)
}

// outlivesArray reports whether some rows are still needed once a loop or branch has begun
// to update their array. It is then cheaper to copy them than to keep the array as it was.
func (r reader) outlivesArray(gather *ir.Op) bool {
	ops := gather.Results[0].Owner.Ops
	versions, views, updated := flow.Set{gather.Args[0]: true}, flow.Set{gather.Results[0]: true}, flow.Set{}
	for _, op := range ops[slices.Index(ops, gather)+1:] {
		updates := len(op.Regions) > 0 && versions.Any(op.Args) && versions.Any(overwrites(op))
		if views.Any(op.Args) && (updated.Any(op.Args) || updates && repeats(op)) {
			return true
		}
		for _, v := range op.Results {
			versions[v] = op.Kind == ir.Scatter && versions[op.Args[0]]
			views[v] = isView(op) && views[op.Args[0]] && axes.Large(v.Shape)
			updated[v] = updates || updated.Any(op.Args)
		}
	}
	return false
}

func (r reader) op(b *ir.Builder, op *ir.Op, args []*ir.Value) (results []*ir.Value) {
	switch {
	case r.shortSlice(op):
		slice := &ir.Op{Attrs: op.Attrs, Args: args, Results: op.Results}
		results = []*ir.Value{r.gather(b, args[0], locate(b, slice, []*ir.Value{b.Iota(op.Results[0].Shape[0])}))}
	case r.readsView(op):
		results = []*ir.Value{r.gather(b, args[0], args[1:])}
	case op.Kind == ir.Switch:
		results = b.Remake(op, args, func(b *ir.Builder, branch *ir.Region, captures []*ir.Value) []*ir.Value {
			return b.InlineWith(branch, ir.Map(captures, func(v *ir.Value) *ir.Value { return r.takeAgain(b, v) }), r.op)
		})
	default:
		results = b.CopyWith(op, args, r.op)
	}
	if r.transparent(op) {
		r.views[results[0]] = true
	}
	return results
}

// takeAgain returns v, or a copy of it in b's region if it is a view.
func (r reader) takeAgain(b *ir.Builder, v *ir.Value) *ir.Value {
	if !r.views[v] {
		return v
	}
	again := ir.Copy(b, v.Op, slices.Concat([]*ir.Value{r.takeAgain(b, v.Op.Args[0])}, v.Op.Args[1:]))[0]
	r.views[again] = true
	return again
}

// gather reads x, or the array behind it.
func (r reader) gather(b *ir.Builder, x *ir.Value, indices []*ir.Value) *ir.Value {
	for ; r.views[x]; x = x.Op.Args[0] {
		indices = locate(b, x.Op, indices)
	}
	return b.Gather(x, indices...)
}
