package translate

import (
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A place is a part of a cell, such as points[i].X.
type place struct {
	cell *cell
	path []step
}

// A step selects an element, or else a field.
type step struct {
	index *ir.Value
	field int
	row   bool // the field is rowElements
}

func (p place) field(i int) place { return place{p.cell, append(slices.Clip(p.path), step{field: i})} }

func (p place) element(i *ir.Value) place {
	return place{p.cell, append(slices.Clip(p.path), step{index: i})}
}

// rowElements returns the place of the elements of the slice at p, which is itself an element.
func (p place) rowElements() place {
	return place{p.cell, append(slices.Clip(p.path), step{field: rowElements, row: true})}
}

func (p place) isInRow() bool { return slices.ContainsFunc(p.path, func(s step) bool { return s.row }) }

// indices returns those of p's elements. They index the leading axes of each number in the part that its fields select.
func (p place) indices() (all []*ir.Value) {
	for _, s := range p.path {
		if s.index != nil {
			all = append(all, s.index)
		}
	}
	return all
}

func (p place) withIndices(indices []*ir.Value) place {
	return place{p.cell, ir.Map(p.path, func(s step) step {
		if s.index != nil {
			s.index, indices = indices[0], indices[1:]
		}
		return s
	})}
}

// alike reports whether two places differ at most in their indices.
func (p place) alike(q place) bool {
	return p.cell == q.cell && slices.EqualFunc(p.path, q.path, func(a, b step) bool { return a.field == b.field && (a.index == nil) == (b.index == nil) })
}

// selected returns the part of v that a path's fields select.
func selected(v value, path []step) value {
	for _, s := range path {
		if s.index == nil {
			v = v.(record)[s.field]
		}
	}
	return v
}

// updated returns v with f applied to that part.
func updated(v value, path []step, f func(value) value) value {
	switch {
	case len(path) == 0:
		return f(v)
	case path[0].index != nil:
		return updated(v, path[1:], f)
	}
	fields := slices.Clone(v.(record))
	fields[path[0].field] = updated(fields[path[0].field], path[1:], f)
	return fields
}

// arrays returns all that p's indices choose from.
func (t *translator) arrays(p place) value {
	held := t.cells[p.cell]
	if held.fault != nil {
		panic(held.fault)
	}
	return selected(held.value, p.path)
}

// load returns the value at p, which has this type.
func (t *translator) load(p place, typ types.Type) value {
	indices := p.indices()
	if len(indices) == 0 {
		return mapSlices(t.arrays(p), func(s slice) slice { return s.readFrom(p.cell) })
	}
	switch typ := t.underlying(typ).(type) {
	case *types.Struct:
		return record(ir.Map(ir.Range(0, typ.NumFields()), func(i int) value { return t.load(p.field(i), typ.Field(i).Type()) }))
	case *types.Slice:
		return t.row(p)
	}
	return mapNumbers(t.arrays(p), func(x *ir.Value) *ir.Value { return t.gather(x, indices) })
}

// store puts v at p.
func (t *translator) store(p place, v value) {
	if len(p.indices()) == 0 {
		t.overwrite(p, func(value) value { return v })
		return
	}
	if s, isSlice := v.(slice); isSlice {
		t.storeRow(p, s)
	} else if fields, isRecord := v.(record); isRecord {
		for i, field := range fields {
			t.store(p.field(i), field)
		}
	} else {
		t.overwrite(p, func(old value) value { return t.scatter(ir.NoFn, old, v, p.indices()) })
	}
}

// overwrite applies f to all that p's indices choose from.
func (t *translator) overwrite(p place, f func(old value) value) {
	t.arrays(p) // it must be sound
	t.set(p.cell, updated(t.cells[p.cell].value, p.path, f))
	t.spoilTwins(p)
}

// scatter returns arrays with the elements at some indices replaced by v, or combined with it by fn. Rows are padded to fit.
func (t *translator) scatter(fn ir.Fn, arrays, v value, indices []*ir.Value) value {
	return zipNumbers(func(xs ...*ir.Value) *ir.Value {
		array, update, own := xs[0], xs[1], indices[0].Rank()
		row := widest(array.Shape[len(indices):], update.Shape[own:])
		array = padded(t.b, array, slices.Concat(array.Shape[:len(indices)], row))
		return t.b.Scatter(fn, array, padded(t.b, update, slices.Concat(update.Shape[:own], row)), indices...)
	}, arrays, v)
}

// maxLookBack is how many writes a read at a constant index is traced past. It keeps a long run of them from taking quadratic time.
const maxLookBack = 64

// gather returns the element of x at some scalar indices, which are in range. Where it can tell which value was
// put there, it returns that, so that a small array such as a [3]float64 is only its elements.
func (t *translator) gather(x *ir.Value, indices []*ir.Value) *ir.Value {
	if len(indices) == 0 {
		return x
	}
	for range maxLookBack {
		write := x.From(ir.Scatter)
		if write == nil || write.Fn != ir.NoFn || len(write.Args[2:]) != len(indices) || write.Args[2].Rank() > 0 {
			break
		}
		if slices.EqualFunc(write.Args[2:], indices, t.same) {
			return write.Args[1]
		}
		if slices.EqualFunc(write.Args[2:], indices, mayBeEqual) {
			break
		}
		x = write.Args[0]
	}
	i, known := indices[0].Uniform()
	if all := x.From(ir.Broadcast); all != nil && len(all.Axes) == 0 {
		return t.b.Broadcast(all.Args[0], x.Shape[len(indices):], nil)
	} else if stack := x.From(ir.Concat); known && stack != nil && isStack(stack) && i < ir.Scalar(len(stack.Args)) {
		return t.gather(stack.Args[i].Op.Args[0], indices[1:])
	}
	return t.shared(ir.Attrs{Kind: ir.Gather}, ir.Type{DType: x.DType, Shape: x.Shape[len(indices):]}, append([]*ir.Value{x}, indices...))
}

// isStack reports whether a Concat is one that stack has made.
func isStack(op *ir.Op) bool {
	return op.Axes[0] == 0 && !slices.ContainsFunc(op.Args, func(row *ir.Value) bool {
		return row.From(ir.Broadcast) == nil || !row.Shape[0].Is(1) || !slices.Equal(row.Op.Axes, ir.Range(1, row.Rank()))
	})
}

// stack joins arrays along a new first axis.
func (t *translator) stack(rows ...*ir.Value) *ir.Value {
	if slices.ContainsFunc(rows, func(x *ir.Value) bool { return x.From(ir.Const) == nil }) {
		return t.b.Concat(0, ir.Map(rows, func(x *ir.Value) *ir.Value { return t.b.Repeat(x, ir.Int(1)) })...)
	}
	data := slices.Concat(ir.Map(rows, func(x *ir.Value) []ir.Scalar { return x.Op.Data })...)
	return t.b.Const(rows[0].Stacked(ir.Int(len(rows))), data...)
}

func isData(v *ir.Value) bool {
	_, known := v.Uniform()
	return !known
}

func sameConstant(a, b *ir.Value) bool { return !isData(a) && !isData(b) && mayBeEqual(a, b) }

func mayBeEqual(a, b *ir.Value) bool {
	x, xKnown := a.Uniform()
	y, yKnown := b.Uniform()
	return !xKnown || !yKnown || x == y
}
