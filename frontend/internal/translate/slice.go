package translate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

// allocate returns a slice of a new array.
func (t *translator) allocate(elements value, length *ir.Value) slice {
	c := t.newCell(token.NoPos, elements)
	c.lasts = true
	return slice{of: place{cell: c}, from: t.b.Int(0), length: length, room: length, made: t.b.Pos, id: t.nextSerial()}
}

// makeSlice is make(typ, length, room).
func (t *translator) makeSlice(typ types.Type, length, room *ir.Value) slice {
	t.check(t.apply(ir.And, t.apply(ir.Le, t.b.Int(0), length), t.apply(ir.Le, length, room)), "make: the length {0} is out of range", length)
	// A length of its own could not leave its loop or branch, so the array is as long as it may have to be, if that is known.
	size, padded := t.upperBound(room, t.escaped[t.b.Pos])
	if _, exact := t.asSize(room); exact || !padded {
		size, padded = t.sizeFor(room), false
	}
	size = size.Max(ir.Size{})
	s := t.allocate(t.zero(t.elemType(typ), size), length)
	s.room, s.of.cell.padded, s.byData = room, padded, !padded && hasData(t.formula(length)) || t.byData[length]
	return s
}

// cloneSlice returns a new slice with the elements of s, which has this type.
func (t *translator) cloneSlice(typ types.Type, s slice) slice {
	length := t.length(s)
	own := t.makeSlice(typ, length, length)
	t.set(own.of.cell, t.elements(s, t.backingSize(own)))
	return own
}

// isPadded reports whether s starts an array that is only as long as it can be, as a row does.
func (s slice) isPadded() bool { return (s.of.cell.padded || s.isRow()) && isZero(s.from) }

// length is len(s). If that is data but has a bound, it says so, for the sake of a slice that is made as long.
func (t *translator) length(s slice) *ir.Value {
	if _, exact := t.asSize(s.length); exact || !s.isPadded() || t.cells[s.of.cell].fault != nil {
		return s.length
	}
	size := t.backingSize(s)
	if slices.ContainsFunc(size.Names(), t.isBindingName) {
		return s.length
	}
	// The bound is true of this new value wherever it is used. The length itself may be any integer, as k is in x[:k].
	bounded := t.apply(ir.Min, s.length, t.size(size))
	t.atMost[bounded], t.byData[bounded] = size, s.byData
	return bounded
}

// window returns a slice of the whole array at p.
func (t *translator) window(p place, array *types.Array) slice {
	p.cell.lasts = true
	n := t.b.Int(array.Len())
	return slice{of: p, from: t.b.Int(0), length: n, room: n, version: t.cells[p.cell].version, made: t.b.Pos, id: t.nextSerial()}
}

// elementsOf returns a slice with the elements of e, which is a slice or an array.
func (t *translator) elementsOf(e ast.Expr) slice {
	if array, ok := t.typeOf(e).(*types.Array); ok {
		return t.window(t.place(e), array)
	}
	return t.expr(e).(slice)
}

// checkIndex fails the call unless 0 <= i < length.
func (t *translator) checkIndex(i, length *ir.Value) {
	// As unsigned numbers, the negative ones are above every length.
	t.check(t.apply(ir.Lt, t.cast(i, ir.U64), t.cast(length, ir.U64)), "index {0} is out of range for length {1}", i, length)
}

// element returns the place of s[i], which is in range.
func (t *translator) element(s slice, i *ir.Value) place {
	t.usable(s)
	return s.of.element(t.apply(ir.Add, s.from, i))
}

// reslice is s[low:high:limit].
func (t *translator) reslice(e *ast.SliceExpr) slice {
	s := t.elementsOf(e.X)
	bound := func(e ast.Expr, otherwise *ir.Value) *ir.Value {
		if e == nil {
			return otherwise
		}
		return t.integer(e)
	}
	low, high, limit := bound(e.Low, t.b.Int(0)), bound(e.High, s.length), bound(e.Max, s.room)
	t.at(e)
	ok := t.apply(ir.And, t.apply(ir.Le, t.b.Int(0), low), t.apply(ir.Le, low, high))
	ok = t.apply(ir.And, ok, t.apply(ir.And, t.apply(ir.Le, high, limit), t.apply(ir.Le, limit, s.room)))
	t.check(ok, "the slice bounds [{0}:{1}] are out of range for capacity {2}", low, high, s.room)
	s.from, s.length, s.room = t.apply(ir.Add, s.from, low), t.apply(ir.Sub, high, low), t.apply(ir.Sub, limit, low)
	s.made, s.id, s.byData = t.b.Pos, t.nextSerial(), e.High == nil && s.byData || e.High != nil && hasData(t.formula(high))
	return s
}

// backingSize returns the length of the array that s is a window on.
func (t *translator) backingSize(s slice) ir.Size {
	arrays := numbersOf(t.arrays(s.of))
	if len(arrays) == 0 { // its elements are empty structs
		return ir.Size{}
	}
	return arrays[0].Shape[len(s.of.indices())]
}

// span returns the indices of the first n elements of s.
func (t *translator) span(s slice, n ir.Size) []*ir.Value {
	along := t.b.Iota(n)
	if !isZero(s.from) {
		along = t.b.Apply(ir.Add, s.from, along)
	}
	return append(ir.Map(s.of.indices(), func(i *ir.Value) *ir.Value { return t.b.Repeat(i, n) }), along)
}

// elements returns the first n elements of s, as an array.
func (t *translator) elements(s slice, n ir.Size) value {
	t.usable(s)
	from, fixed := t.asSize(s.from)
	inRange := fixed && !s.isRow() && ir.Size{}.AtMost(from) && ir.Size{}.AtMost(n) && ir.Follows(nil, t.backingSize(s).Sub(from).Sub(n))
	return mapNumbers(t.arrays(s.of), func(x *ir.Value) *ir.Value {
		if inRange {
			return t.b.Slice(x, 0, from, n)
		}
		return t.b.Gather(x, t.span(s, n)...)
	})
}

// setElements replaces the first n elements of s.
func (t *translator) setElements(s slice, n ir.Size, elements value) {
	t.usable(s)
	t.overwrite(s.of, func(old value) value { return t.scatter(ir.NoFn, old, elements, t.span(s, n)) })
	t.spoilNames(s)
}
