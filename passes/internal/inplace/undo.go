package inplace

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// undoUpdates keeps only one version of an array at a time, in the bodies of loops. An update
// saves the elements that it overwrites. When an older version is needed they are written
// back, and the newer one is saved in the same way.
//
//	y = scatter x, v, i            old = gather x, i; y = scatter x, v, i
//	switch p { y } { x }    =>     switch p { y } { scatter y, old, i }
//
// A loop or branch that updates what it captures, only to read the result, borrows the
// array: it takes it in, and gives it back as it was.
func undoUpdates(f subject) *ir.Func {
	u := undoer{vs: f.versions(), versions: map[*ir.Value]version{}, copied: flow.Set{}, changed: new(false)}
	if !f.Body.Contains(func(op *ir.Op) bool { return repeats(op) && op.Contains(undoable) }) {
		return f.Func
	}
	if next := f.Transform(u.op); *u.changed {
		return next
	}
	return f.Func
}

// undoable reports whether op is an update that is cheaper to undo than its array is to copy.
func undoable(op *ir.Op) bool {
	return op.Kind == ir.Scatter && !op.Unfilled && axes.Fewer(op.Args[1].Shape, op.Args[0].Shape)
}

// A version is either the one that is held, or what comes of another by writing some elements.
type version struct {
	held *ir.Value

	from     *ir.Value
	elements *ir.Value
	indices  []*ir.Value
}

// An undoer copies a function. A version goes by the value that first stood for it in the copy.
type undoer struct {
	vs       *Versions
	versions map[*ir.Value]version
	copied   flow.Set // what the loops around the region capture and have not borrowed, and so must copy to update
	repeated bool     // the region is in a loop
	changed  *bool
}

// inner returns the undoer for a region, whose changes of version end with it.
func (u undoer) inner(repeated bool) undoer {
	u.versions, u.copied, u.repeated = maps.Clone(u.versions), maps.Clone(u.copied), u.repeated || repeated
	return u
}

// held returns the version of v's array that is held.
func (u undoer) held(v *ir.Value) *ir.Value {
	for u.versions[v].from != nil {
		v = u.versions[v].from
	}
	return v
}

// get makes v the version that is held, and returns it.
func (u undoer) get(b *ir.Builder, v *ir.Value) *ir.Value {
	switch wanted, known := u.versions[v]; {
	case !known:
		return v
	case wanted.from != nil:
		*u.changed = true
		u.versions[v] = version{held: u.update(b, ir.NoFn, wanted.from, wanted.elements, wanted.indices)}
		u.redirect(wanted.from, v)
	}
	return u.versions[v].held
}

// update scatters into the version old, and saves what it overwrites. The caller must redirect old.
func (u undoer) update(b *ir.Builder, fn ir.Fn, old, elements *ir.Value, indices []*ir.Value) *ir.Value {
	array := u.get(b, old)
	u.versions[old] = version{elements: b.Gather(array, indices...), indices: indices}
	return b.Scatter(fn, array, elements, indices...)
}

// redirect notes the version from which old can be got back.
func (u undoer) redirect(old, from *ir.Value) {
	saved := u.versions[old]
	saved.from = from
	u.versions[old] = saved
}

func (u undoer) getAll(b *ir.Builder, values []*ir.Value) []*ir.Value {
	return ir.Map(values, func(v *ir.Value) *ir.Value { return u.get(b, v) })
}

// region copies r, and returns its results followed by the arrays that it has borrowed.
func (u undoer) region(b *ir.Builder, r *ir.Region, params, borrowed []*ir.Value) []*ir.Value {
	return u.getAll(b, slices.Concat(b.InlineWith(r, params, u.op), borrowed))
}

func (u undoer) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch {
	case u.repeated && undoable(op) && !u.copied[args[0]]:
		others := u.getAll(b, args[1:])
		next := u.update(b, op.Fn, args[0], others[0], others[1:])
		u.redirect(args[0], next)
		return []*ir.Value{next}
	case isPremature(op):
		return ir.Copy(b, op, u.getAll(b, args))
	case branches(op):
		return u.branch(b, op, args)
	case repeats(op):
		return u.loop(b, op, args)
	}
	return b.Remake(op, u.getAll(b, args), func(b *ir.Builder, r *ir.Region, params []*ir.Value) []*ir.Value {
		return u.afresh().region(b, r, params, nil)
	})
}

// isPremature reports whether op is better left for the next level, because it captures an array from a Vmap or a
// derivative that is not expanded yet. That may turn out to pass an array through, whose views can then be read through.
// A borrowing cannot be taken back, and op would by then have the same array as a carry and as a capture.
func isPremature(op *ir.Op) bool {
	transforms := ir.Is(ir.Vmap, ir.JVP, ir.VJP)
	unsettled := func(v *ir.Value) bool { return v.Op != nil && axes.Large(v.Shape) && v.Op.Contains(transforms) }
	return slices.ContainsFunc(op.Captured(), unsettled) && !op.Contains(transforms)
}

// afresh returns the undoer for a region that knows of no versions outside it.
func (u undoer) afresh() undoer {
	u.versions = map[*ir.Value]version{}
	return u
}

// prepare readies the arrays that op captures. One that op only reads in one version is got
// now. It returns those that op borrows, each in the version that is held.
func (u undoer) prepare(b *ir.Builder, op *ir.Op, captures []*ir.Value) (borrowed []*ir.Value) {
	overwritten := overwrites(op)
	for i, v := range captures {
		if !axes.Large(v.Shape) || slices.Contains(borrowed, u.held(v)) {
			continue
		}
		versions, onlyTried, updated, overwrites := 0, true, false, false
		for j, other := range captures {
			if u.held(other) != u.held(v) {
				continue
			}
			versions++
			overwrites = overwrites || branches(op) && slices.Contains(overwritten, op.Captured()[j])
			for _, param := range (use{op, len(op.Operands()) + j}).captures() {
				only, updates := u.vs.trial(param)
				onlyTried, updated = onlyTried && only, updated || updates
			}
		}
		switch {
		case overwrites: // each branch gets the version that it needs
		case onlyTried && (updated || versions > 1) && (u.repeated || repeats(op)):
			borrowed, *u.changed = append(borrowed, u.held(v)), true
		default:
			captures[i] = u.get(b, v)
		}
	}
	return borrowed
}

// hold notes the values that now stand for some versions, which are the ones held.
func (u undoer) hold(versions, values []*ir.Value) {
	for i, v := range versions {
		u.versions[v] = version{held: values[i]}
	}
}

func (u undoer) branch(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	borrowed := u.prepare(b, op, captures)
	out := b.Branch(op.Attrs, operands, ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return b.Block(func(b *ir.Builder) []*ir.Value { return u.inner(false).region(b, r, captures, borrowed) })
	})...)
	u.hold(borrowed, out[len(op.Results):])
	return out[:len(op.Results)]
}

// loop copies a loop or a Vmap. A Vmap that borrows becomes a Scan.
func (u undoer) loop(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	operands = u.getAll(b, operands)
	borrowed, n := u.prepare(b, op, captures), op.Carries
	attrs := op.Attrs
	if op.Kind == ir.Vmap {
		if len(borrowed) == 0 {
			return b.Remake(op, slices.Concat(operands, captures), func(b *ir.Builder, r *ir.Region, params []*ir.Value) []*ir.Value {
				return u.afresh().region(b, r, params, nil)
			})
		}
		attrs.Kind = ir.Scan
	}
	start := slices.Concat(operands[:n], u.getAll(b, borrowed))
	out := b.Loop(attrs, start, operands[n:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		inner := u.inner(true)
		for _, v := range captures {
			if !slices.Contains(borrowed, u.held(v)) {
				delete(inner.versions, v) // it has been got already
				inner.copied[v] = true
			}
		}
		for _, v := range borrowed {
			delete(inner.copied, v)
		}
		inner.hold(borrowed, carries[n:])
		params := slices.Concat(carries[:n], rows, captures)
		if op.Kind != ir.Vmap {
			params = slices.Insert(params, 0, step)
		}
		next := inner.region(b, op.Regions[0], params, borrowed)
		return slices.Concat(next[:n], next[len(op.Results):], next[n:len(op.Results)])
	})
	u.hold(borrowed, out[n:])
	return slices.Concat(out[:n], out[n+len(borrowed):])
}
