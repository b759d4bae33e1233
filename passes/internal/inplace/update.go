package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// updateWhole makes the updates of a view into updates of the array behind it. Each later
// version of the view, in loops and branches too, is held as a version of that array.
//
//	scatter x, (scatter (gather x, r), v, i), r  =>  scatter x, v, r, i
//	scatter (transpose x), v, j                  =>  transpose (scatter x, v, iota, j)
//
// A row's index has been checked, so the row is really there to be updated.
func updateWhole(f subject) *ir.Func {
	vs := f.versions()
	lasting := f.lasting()
	u := updater{viewOf: map[*ir.Value]*ir.Op{}, copies: map[*ir.Op]*ir.Op{}, wholes: map[*ir.Value]whole{}, latest: map[inRegion]*ir.Value{}}
	f.Body.Walk(func(op *ir.Op) {
		if !isView(op) || !lasting[op.Results[0]] || u.viewOf[op.Args[0]] != nil || !axes.Large(op.Results[0].Shape) {
			return
		}
		versions := vs.Later(op.Results[0])
		for v := range versions {
			if u.viewOf[v] != nil {
				return // it joins a version of another view, and must wait for the next round
			}
			if v.Op != nil && branches(v.Op) && isHiddenIn(v.Op, op) {
				return
			}
		}
		if vs.worthUpdatingWhole(op, versions) {
			for v := range versions {
				u.viewOf[v] = op
			}
		}
	})
	if len(u.viewOf) == 0 {
		return f.Func
	}
	return f.Transform(u.op)
}

// isHiddenIn reports whether a view is taken within a branch, and the code around it could not take the same one. The earlier
// cases are copied before it is. Other cases have no array for a row to go back into, and what follows lacks an index that is worked out inside.
func isHiddenIn(branch, view *ir.Op) bool {
	at := slices.IndexFunc(branch.Regions, func(r *ir.Region) bool { return r.Contains(func(op *ir.Op) bool { return op == view }) })
	hidesRow := func(index *ir.Value) bool {
		return len(branch.Regions) > 1 || index.Op != nil || index.Owner != branch.Regions[0]
	}
	return at > 0 || at == 0 && slices.ContainsFunc(view.Args[1:], hidesRow)
}

// worthUpdatingWhole reports whether a view is updated, and its array can be updated in its stead with no copy.
func (vs *Versions) worthUpdatingWhole(view *ir.Op, versions flow.Set) bool {
	isRow := view.Kind == ir.Gather && view.Args[1].Rank() == 0
	sameSource := func(x, y *ir.Value) bool { return vs.source(x) == vs.source(y) }
	var updated, writtenBack, passedOn bool
	for v := range versions {
		passedOn = passedOn || v.Op != nil && len(v.Op.Regions) > 0
		for _, u := range vs.uses[v] {
			updated = updated || u.is(ir.Scatter)
			writtenBack = writtenBack || isRow && u.place == 1 && writesBack(u.op, view, sameSource)
		}
	}
	if view.Kind == ir.Transpose || view.Kind == ir.Reshape {
		return updated || passedOn
	}
	onlyTried, _ := vs.trial(view.Results[0])
	return writtenBack || isRow && updated && onlyTried
}

// writesBack reports whether op replaces the row that a Gather took.
func writesBack(op, gather *ir.Op, same func(x, y *ir.Value) bool) bool {
	return op != nil && op.Kind == ir.Scatter && op.Fn == ir.NoFn && gather.Kind == ir.Gather &&
		same(op.Args[0], gather.Args[0]) && slices.EqualFunc(op.Args[2:], gather.Args[1:], same)
}

// An updater copies a function. For a version of a view it gives the view of the array
// that holds it, which is dead code unless something needs all of that version.
type updater struct {
	viewOf map[*ir.Value]*ir.Op // of each version, in the old function
	copies map[*ir.Op]*ir.Op    // of those view ops
	wholes map[*ir.Value]whole  // behind each version, in the new function
	latest map[inRegion]*ir.Value
}

// A whole is an array, and the op that first took a view of it.
type whole struct {
	array *ir.Value
	view  *ir.Op
}

type inRegion struct {
	view   *ir.Op
	region *ir.Region
}

// open returns the view of an array.
func (u updater) open(b *ir.Builder, view *ir.Op, array *ir.Value) *ir.Value {
	part := ir.Copy(b, view, slices.Concat([]*ir.Value{array}, view.Args[1:]))[0]
	u.wholes[part], u.latest[inRegion{view, b.Region}] = whole{array, view}, array
	return part
}

// close returns an array whose view is part.
func (u updater) close(b *ir.Builder, view *ir.Op, part *ir.Value) *ir.Value {
	switch w := u.wholes[part]; {
	case w.view == view:
		return w.array
	case view.Kind == ir.Transpose:
		return b.Transpose(part, axes.Targets(view))
	case view.Kind == ir.Reshape:
		return b.Reshape(part, view.Args[0].Shape)
	}
	// Every version has the same other rows. The latest is the one that can be overwritten.
	in := b
	for u.latest[inRegion{view, in.Region}] == nil {
		in = in.Parent
	}
	return b.Scatter(ir.NoFn, u.latest[inRegion{view, in.Region}], part, view.Args[1:]...)
}

// each applies open or close to the values whose matches in like are versions of a view.
func (u updater) each(b *ir.Builder, convert func(*ir.Builder, *ir.Op, *ir.Value) *ir.Value, values, like []*ir.Value) []*ir.Value {
	values = slices.Clone(values)
	for i, v := range like {
		if view := u.viewOf[v]; view != nil {
			values[i] = convert(b, u.copies[view], values[i])
		}
	}
	return values
}

func (u updater) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	identical := func(x, y *ir.Value) bool { return x == y }
	switch {
	case len(op.Results) == 1 && u.viewOf[op.Results[0]] == op:
		u.copies[op] = ir.Copy(b, op, args)[0].Op
		return []*ir.Value{u.open(b, u.copies[op], args[0])}
	case op.Kind == ir.Scatter && u.viewOf[op.Results[0]] != nil:
		view := u.copies[u.viewOf[op.Results[0]]]
		array := u.close(b, view, args[0])
		return []*ir.Value{u.open(b, view, b.Scatter(op.Fn, array, args[1], locate(b, view, args[2:])...))}
	case op.Kind == ir.Scatter && u.wholes[args[1]].view != nil && writesBack(&ir.Op{Attrs: op.Attrs, Args: args}, u.wholes[args[1]].view, identical):
		return []*ir.Value{u.wholes[args[1]].array}
	case op.Kind.IsLoop():
		like := op.Results[:op.Carries]
		start := u.each(b, u.close, operands[:op.Carries], like)
		return u.each(b, u.open, b.Loop(op.Attrs, start, operands[op.Carries:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			params := slices.Concat([]*ir.Value{step}, u.each(b, u.open, carries, like), rows, captures)
			return u.each(b, u.close, b.InlineWith(op.Regions[0], params, u.op), like)
		}), like)
	case branches(op):
		return u.each(b, u.open, b.Branch(op.Attrs, operands, ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value {
				return u.each(b, u.close, b.InlineWith(r, captures, u.op), op.Results)
			})
		})...), op.Results)
	}
	return b.CopyWith(op, args, u.op)
}
