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
func (vs *Versions) inLoop(r *ir.Region) bool { return vs.within(r, ir.Is(ir.Scan, ir.While)) }

// within reports whether r is in some op that passes the test, at any depth.
func (vs *Versions) within(r *ir.Region, is func(*ir.Op) bool) bool {
	for op := vs.owner[r]; op != nil; op = vs.owner[vs.parent[op]] {
		if is(op) {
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
