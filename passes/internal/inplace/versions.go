package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// Versions says which values of a region, and of those in it, are versions of one array.
type Versions struct {
	owner  map[*ir.Region]*ir.Op
	parent map[*ir.Op]*ir.Region
	uses   map[*ir.Value][]use
}

// A use is an argument of an op or, if op is nil, a result of a region.
type use struct {
	op    *ir.Op
	place int
}

// VersionsIn studies r.
func VersionsIn(r *ir.Region) *Versions {
	vs := &Versions{map[*ir.Region]*ir.Op{}, map[*ir.Op]*ir.Region{}, map[*ir.Value][]use{}}
	note := func(r *ir.Region) {
		for _, op := range r.Ops {
			vs.parent[op] = r
		}
		for i, v := range r.Results {
			vs.uses[v] = append(vs.uses[v], use{nil, i})
		}
	}
	note(r)
	r.Walk(func(op *ir.Op) {
		for i, v := range op.Args {
			vs.uses[v] = append(vs.uses[v], use{op, i})
		}
		for _, inner := range op.Regions {
			vs.owner[inner] = op
			note(inner)
		}
	})
	return vs
}

// is reports whether the use is the array that an op of the given kind indexes or rearranges.
func (u use) is(kinds ...ir.Kind) bool {
	return u.op != nil && u.place == 0 && slices.Contains(kinds, u.op.Kind)
}

// captures returns the parameters that a use becomes, if it is a capture.
func (u use) captures() []*ir.Value {
	if u.op == nil || u.place < len(u.op.Operands()) {
		return nil
	}
	fromEnd := len(u.op.Args) - u.place
	return ir.Map(u.op.Regions, func(r *ir.Region) *ir.Value { return r.Params[len(r.Params)-fromEnd] })
}

// operandParam returns the parameter for operand i of a loop or a Vmap.
func operandParam(op *ir.Op, i int) *ir.Value {
	if op.Kind.IsLoop() {
		i++ // the step comes first
	}
	return op.Regions[0].Params[i]
}

// outside returns the value that v stands for, if v is a capture, and otherwise nil.
func (vs *Versions) outside(v *ir.Value) *ir.Value {
	op := vs.owner[v.Owner]
	if v.Op != nil || op == nil {
		return nil
	}
	if i := slices.Index(v.Owner.Params, v) - len(op.Own(v.Owner)); i >= 0 {
		return op.Captured()[i]
	}
	return nil
}

// source follows captures outward as far as they go.
func (vs *Versions) source(v *ir.Value) *ir.Value {
	for outer := vs.outside(v); outer != nil; outer = vs.outside(v) {
		v = outer
	}
	return v
}

// inLoop reports whether r is in the body of a loop, at any depth.
func (vs *Versions) inLoop(r *ir.Region) bool {
	for op := vs.owner[r]; op != nil; op = vs.owner[vs.parent[op]] {
		if op.Kind.IsLoop() {
			return true
		}
	}
	return false
}

// history returns the updates that made v, last first, and the version that they started from.
func history(v *ir.Value) (updates []*ir.Op, first *ir.Value) {
	for ; v.From(ir.Scatter) != nil && undoable(v.Op); v = v.Op.Args[0] {
		updates = append(updates, v.Op)
	}
	return updates, v
}

// earlier returns the values of v's region of which v may be the next version. A row that a
// Scan or Vmap stacks counts as its array's.
func earlier(v *ir.Value) (values []*ir.Value) {
	op := v.Op
	switch {
	case op == nil:
	case op.Kind == ir.Scatter, op.Kind == ir.Transpose, op.Kind == ir.Reshape:
		return op.Args[:1]
	case branches(op):
		for _, r := range op.Regions {
			for _, param := range origins(r.Results[slices.Index(op.Results, v)]) {
				values = append(values, op.Captured()[slices.Index(r.Params, param)])
			}
		}
	case repeats(op):
		i := slices.Index(op.Results, v)
		from := origins(op.Regions[0].Results[i])
		for j, x := range op.Operands() {
			if (j == i || min(i, j) >= op.Carries) && slices.Contains(from, operandParam(op, j)) {
				values = append(values, x)
			}
		}
	}
	return values
}

// origins returns the parameters of v's region of which v may be a later version, or itself.
func origins(v *ir.Value) (params []*ir.Value) {
	if !axes.Large(v.Shape) {
		return nil
	}
	seen := flow.Set{}
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		if v := work[0]; !seen[v] {
			if seen[v] = true; v.Op == nil {
				params = append(params, v)
			}
			work = append(work, earlier(v)...)
		}
	}
	return params
}

// overwrites returns the arrays that op would update in place.
func overwrites(op *ir.Op) []*ir.Value {
	switch {
	case op.Kind == ir.Scatter && axes.Large(op.Args[0].Shape):
		return op.Args[:1]
	case branches(op), repeats(op):
		return slices.Concat(ir.Map(op.Results, earlier)...)
	}
	return nil
}

// Later returns v and its later versions: what comes of it by updates, also in the regions that
// it enters and by way of their results.
func (vs *Versions) Later(v *ir.Value) flow.Set {
	found := flow.Set{}
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		v := work[0]
		if found[v] {
			continue
		}
		found[v] = true
		for _, u := range vs.uses[v] {
			switch owner := vs.owner[v.Owner]; {
			case u.is(ir.Scatter):
				work = append(work, u.op.Results[0])
			case u.op == nil && owner != nil && branches(owner):
				work = append(work, owner.Results[u.place])
			case u.op == nil:
			case u.place < u.op.Carries && Keeps(u.op, u.place):
				work = append(work, operandParam(u.op, u.place), u.op.Results[u.place])
			default:
				work = append(work, u.captures()...)
			}
		}
	}
	return found
}

// Keeps reports whether a step of a loop may give back the array that is its carry i, or a later version of it.
func Keeps(loop *ir.Op, i int) bool {
	return slices.Contains(origins(loop.Regions[0].Results[i]), operandParam(loop, i))
}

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
// element of a Vmap gathers from what it captures.
func (vs *Versions) lasting(r *ir.Region) flow.Set {
	lasting, shared := flow.Set{}, flow.Set{}
	var visit func(r *ir.Region)
	visit = func(r *ir.Region) {
		for _, op := range r.Ops {
			for i, v := range op.Args {
				if !axes.Large(v.Shape) {
					continue
				}
				u := use{op, i}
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
				if axes.Large(v.Shape) && lasting.Any(op.Args) && lasting.Any(earlier(v)) {
					lasting[v] = true
				}
			}
		}
	}
	visit(r)
	return lasting
}
