package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// This file tells how much of an array its uses touch.

// Indexed reports whether carry i of a loop is a large array that outlasts a step, and of
// which a step reads or updates a small part.
func (vs *Versions) Indexed(loop *ir.Op, i int) bool {
	return Keeps(loop, i) && vs.indexes(operandParam(loop, i), flow.Set{})
}

// indexes reports whether a Gather or Scatter takes a small part of v, of a view of it, or of a row.
func (vs *Versions) indexes(v *ir.Value, seen flow.Set) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	for version := range vs.Later(v) {
		for _, u := range vs.uses[version] {
			var part *ir.Value
			switch {
			case u.op != nil && u.place == 0 && isView(u.op) && vs.indexes(u.op.Results[0], seen):
				return true
			case u.is(ir.Gather, ir.Slice):
				part = u.op.Results[0]
			case u.is(ir.Scatter):
				part = u.op.Args[1]
			case u.isRows() && vs.indexes(operandParam(u.op, u.place), seen):
				return true
			}
			if part != nil && axes.Fewer(part.Shape, version.Shape) {
				return true
			}
		}
	}
	return false
}

// isRows reports whether the use gives a row to each step of a Scan, or each element of a Vmap.
func (u use) isRows() bool {
	return u.op != nil && repeats(u.op) && u.op.Carries <= u.place && u.place < len(u.op.Operands())
}

// OnlyRead reports whether all that is done with v, in any region, is to gather from it.
func (vs *Versions) OnlyRead(v *ir.Value) bool {
	return !slices.ContainsFunc(vs.uses[v], func(u use) bool {
		return !u.is(ir.Gather) && (u.captures() == nil || slices.ContainsFunc(u.captures(), func(p *ir.Value) bool { return !vs.OnlyRead(p) }))
	})
}

// trial reports whether all that is done with v is to gather from it and from updates of
// it, which are then dropped. It also reports whether there is such an update.
func (vs *Versions) trial(v *ir.Value) (only, updated bool) {
	for _, u := range vs.uses[v] {
		next := u.captures()
		switch {
		case u.is(ir.Gather):
		case u.is(ir.Scatter) && undoable(u.op):
			next, updated = u.op.Results, true
		case next == nil || !repeats(u.op) && !branches(u.op):
			return false, false
		}
		for _, later := range next {
			laterOnly, laterUpdated := vs.trial(later)
			if !laterOnly {
				return false, false
			}
			updated = updated || laterUpdated
		}
	}
	return true, updated
}

// isView reports whether op only picks or arranges elements of its first operand.
func isView(op *ir.Op) bool {
	return ir.Is(ir.Gather, ir.Transpose, ir.Reshape, ir.Slice, ir.Pad)(op) && axes.Large(op.Args[0].Shape)
}

// lasting returns the arrays that a step of a loop has not paid for: what the loop captures,
// the carries that it indexes, and versions and views of those. So are the rows that an
// element of a Vmap gathers from what all elements share.
func (vs *Versions) lasting(r *ir.Region) flow.Set {
	lasting, shared := flow.Set{}, flow.Set{}
	common := flow.Set{} // the values that are the same for all elements, and so are worked out once
	var visit func(r *ir.Region)
	visit = func(r *ir.Region) {
		mapped := vs.within(r, ir.Is(ir.Vmap))
		for _, op := range r.Ops {
			for i, v := range op.Args {
				u := use{op, i}
				for _, param := range u.captures() {
					common[param] = common[v] || op.Kind == ir.Vmap
				}
				if !axes.Large(v.Shape) {
					continue
				}
				for _, param := range u.captures() {
					lasting[param], shared[param] = lasting[v] || op.Kind.IsLoop(), shared[v] || op.Kind == ir.Vmap
				}
				switch {
				case i < op.Carries:
					lasting[operandParam(op, i)] = vs.Indexed(op, i) || lasting[v] && Keeps(op, i)
				case u.isRows():
					lasting[operandParam(op, i)] = lasting[v]
				case i == 0 && isView(op):
					lasting[op.Results[0]], shared[op.Results[0]] = lasting[v] || shared[v] && op.Kind == ir.Gather, shared[v]
				}
			}
			for _, inner := range op.Regions {
				visit(inner)
			}
			for _, v := range op.Results {
				common[v] = mapped && len(common.Indices(op.Args)) == len(op.Args)
				shared[v] = shared[v] || common[v] || isPicked(v) && shared.Any(op.Args)
				if axes.Large(v.Shape) && lasting.Any(op.Args) && lasting.Any(earlier(v)) {
					lasting[v] = true
				}
			}
		}
	}
	visit(r)
	return lasting
}
