package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// orderReads moves the ops that read a version of an array in front of the op that updates
// it, in the bodies of loops. Ops that can fail or call back keep their order.
//
//	y = scatter x, ...; v = gather x, i  =>  v = gather x, i; y = scatter x, ...
func orderReads(f subject) *ir.Func {
	vs := f.versions()
	orders := map[*ir.Region][]*ir.Op{}
	for r := range vs.owner {
		if vs.inLoop(r) && slices.ContainsFunc(r.Ops, func(op *ir.Op) bool { return len(overwrites(op)) > 0 }) {
			if ops := readsFirst(r, vs); !slices.Equal(ops, r.Ops) {
				orders[r] = ops
			}
		}
	}
	if len(orders) == 0 {
		return f.Func
	}
	var region ir.RegionRule
	region = func(b *ir.Builder, r *ir.Region, params []*ir.Value) []*ir.Value {
		if ops := orders[r]; ops != nil {
			r = &ir.Region{Params: r.Params, Ops: ops, Results: r.Results}
		}
		return b.InlineWith(r, params, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value { return b.Remake(op, args, region) })
	}
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value { return region(b, f.Body, params) })
}

// An orderer lists the ops of a region, each after those that it needs.
type orderer struct {
	vs      *Versions
	needs   map[*ir.Op][]*ir.Op
	started map[*ir.Op]bool
	listed  map[*ir.Op]bool
	ops     []*ir.Op
}

func readsFirst(r *ir.Region, vs *Versions) []*ir.Op {
	o := &orderer{vs: vs, needs: map[*ir.Op][]*ir.Op{}, started: map[*ir.Op]bool{}, listed: map[*ir.Op]bool{}}
	var lastEffect *ir.Op
	for _, op := range r.Ops {
		for _, v := range op.Args {
			if v.Op != nil {
				o.needs[op] = append(o.needs[op], v.Op)
			}
		}
		if op.Contains((*ir.Op).Acts) {
			if lastEffect != nil {
				o.needs[op] = append(o.needs[op], lastEffect)
			}
			lastEffect = op
		}
	}
	for _, op := range r.Ops {
		o.list(op)
	}
	return o.ops
}

func (o *orderer) list(op *ir.Op) {
	if o.started[op] {
		return
	}
	o.started[op] = true
	for _, needed := range o.needs[op] {
		o.list(needed)
	}
	for _, v := range overwrites(op) {
		for _, u := range o.vs.uses[v] {
			if u.op != nil && !o.waits(u.op, map[*ir.Op]bool{}) && !slices.Contains(overwrites(u.op), v) {
				o.list(u.op)
			}
		}
	}
	o.listed[op], o.ops = true, append(o.ops, op)
}

// waits reports whether op needs one that is started but not yet listed.
func (o *orderer) waits(op *ir.Op, seen map[*ir.Op]bool) bool {
	if o.listed[op] || seen[op] {
		return false
	}
	seen[op] = true
	return o.started[op] || slices.ContainsFunc(o.needs[op], func(needed *ir.Op) bool { return o.waits(needed, seen) })
}
