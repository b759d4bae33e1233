package translate

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// This file finds the writes that are seen through two names. Writing is no fault in itself. It
// spoils the other name, and the build stops, at the line of the write, only if that name is used again.

const twoNamesRemedy = "give it one name, or make a second slice with make and copy"

// readFrom returns s as it is read from a variable.
func (s slice) readFrom(variable *cell) slice {
	s.names = append(slices.DeleteFunc(slices.Clone(s.names), func(c *cell) bool { return c.depth >= variable.depth }), variable)
	return s
}

// usable stops the build unless s's elements are those that Go would see.
func (t *translator) usable(s slice) {
	if s.stale != nil {
		panic(s.stale)
	}
	if s.isRow() && s.version != t.cells[s.of.cell].version {
		panic(t.replacedRow())
	}
}

func (t *translator) replacedRow() *ir.Error {
	return t.fault("index the slice of slices again, after the rows are replaced; to swap two, write a[i], a[j] = a[j], a[i]",
		"cannot translate the use of a row that was read before a row was replaced")
}

// spoilNames notes a write through s. The variables that hold the same slice, and did not pass it on, are then stale.
func (t *translator) spoilNames(s slice) {
	if s.id == 0 || len(s.names) == 0 {
		return
	}
	for c, held := range t.cells {
		if c.name == "" || slices.Contains(s.names, c) {
			continue
		}
		t.set(c, mapSlices(held.value, func(other slice) slice {
			if other.stale == nil && other.id == s.id {
				other.stale = t.fault(twoNamesRemedy, "cannot translate this write: %s is another name for the slice, and is used afterwards", c.name)
			}
			return other
		}))
	}
}

// spoilTwins notes a write to p, which the cells that may be the same array in Go have missed.
func (t *translator) spoilTwins(p place) {
	for _, twin := range t.twinsOf(p.cell) {
		concerned := p.isInRow() || t.twins[[2]*cell{p.cell, twin}]&anyPart != 0
		if held, exists := t.cells[twin]; exists && held.fault == nil && concerned {
			held.fault = t.fault(twoNamesRemedy, "cannot translate this write: the slice may have another name, which is used afterwards")
			t.cells[twin] = held
		}
	}
}

func (s slice) isRow() bool { return len(s.of.indices()) > 0 }

// row returns a window on the slice that is the element at p.
func (t *translator) row(p place) slice {
	length := t.gather(scalarOf(t.arrays(p.field(rowLengths))), p.indices())
	return slice{of: p.rowElements(), from: t.b.Int(0), length: length, room: length, version: t.cells[p.cell].version, made: t.b.Pos}
}

// storeRow makes a copy of s the element at p. In Go the two would share their elements, so they become twins.
func (t *translator) storeRow(p place, s slice) {
	t.replaceRow(p, t.copyOfRow(s))
	putBack := s.of.alike(p.rowElements()) && slices.EqualFunc(s.of.indices(), p.indices(), t.same) // as by a[i] = scale(a[i])
	if putBack || isZero(s.room) {
		return
	}
	for _, twin := range append(t.twinsOf(s.of.cell), s.of.cell) {
		t.twins[[2]*cell{p.cell, twin}] |= rowsOnly
		if twin != p.cell {
			t.twins[[2]*cell{twin, p.cell}] |= anyPart
		}
	}
}

func (t *translator) copyOfRow(s slice) record {
	width, known := t.asSize(s.length)
	if !known {
		width = t.backingSize(s)
	}
	return record{rowLengths: number{s.length}, rowElements: t.elements(s, width.Max(ir.Size{}))}
}

func (t *translator) replaceRow(p place, row value) {
	t.arrays(p) // it must be sound
	rows := updated(t.cells[p.cell].value, p.path, func(old value) value { return t.scatter(ir.NoFn, old, row, p.indices()) })
	t.cells[p.cell] = content{value: rows, version: t.nextSerial()}
	t.spoilTwins(p)
}
