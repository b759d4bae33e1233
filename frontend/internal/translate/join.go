package translate

import (
	"cmp"
	"strconv"

	"github.com/aotc/aotc/ir"
)

// A side is one of two ways to reach a point: the sides of an if, or the entry to a loop and the end of its body.
type side struct {
	*state
	b     *ir.Builder
	facts []ir.Size // sizes that are not negative this way
}

// A phi is a value that depends on the side. Until there is an op to give it, the joined state has a placeholder.
type phi struct {
	slot        slot
	from        [2]*ir.Value
	placeholder *ir.Value
}

// A slot names a part of a cell, in a way that holds each time a loop is translated.
type slot struct {
	site site
	path string
}

func (s slot) part(name string) slot { return slot{s.site, s.path + "." + name} }

// A carrySet is what is known to change in a loop.
type carrySet struct {
	slots map[slot]bool
	// cells has one for each slice that is given another array. It holds whichever that is.
	cells map[slotOf]*cell
}

// slotOf is a slot of one very cell.
type slotOf struct {
	holder *cell
	slot   slot
}

// A join is a state that stands for either of two.
type join struct {
	*state
	phis []phi

	t       *translator
	sides   [2]side
	carried *carrySet          // of a loop
	sources map[*cell][2]*cell // the cell that each stands for on each side, or nil
	holder  *cell              // that is being joined
	escape  *ir.Error          // set when an array cannot leave its side
}

func (j *join) placeholders() []*ir.Value {
	return ir.Map(j.phis, func(p phi) *ir.Value { return p.placeholder })
}

// join joins two states. It keeps the cells that both have, and the arrays of their slices.
func (t *translator) join(sides [2]side, carried *carrySet) *join {
	j := &join{t: t, sides: sides, carried: carried, sources: map[*cell][2]*cell{}}
	j.state = &state{map[*cell]content{}, map[[2]*cell]overlap{}, union(sides[0].jumps, sides[1].jumps), sides[0].jumped}
	for _, c := range sides[0].ordered() {
		if other, shared := sides[1].cells[c]; shared {
			j.holder = c
			j.fill(c, slot{site: c.site}, [2]*cell{c, c}, [2]value{sides[0].cells[c].value, other.value})
		}
	}
	for i := range sides {
		j.findTwins(i)
	}
	return j
}

// fill gives c the join of two values, which come from the given cells.
func (j *join) fill(c *cell, at slot, sources [2]*cell, values [2]value) {
	a, b, outer := j.sides[0].cells[sources[0]], j.sides[1].cells[sources[1]], j.escape
	j.escape = nil
	v := j.value(at, values)
	j.cells[c], j.sources[c] = content{v, cmp.Or(a.fault, b.fault, j.escape), max(a.version, b.version)}, sources
	j.escape = outer
}

// findTwins pairs the cells that stand for one cell, or for twins, on one side.
func (j *join) findTwins(side int) {
	standFor := map[*cell][]*cell{}
	for c, sources := range j.sources {
		if source := sources[side]; source != nil {
			for _, other := range standFor[source] {
				j.twins[[2]*cell{c, other}] |= anyPart
				j.twins[[2]*cell{other, c}] |= anyPart
			}
			standFor[source] = append(standFor[source], c)
		}
	}
	for twins, shared := range j.sides[side].twins {
		for _, a := range standFor[twins[0]] {
			for _, b := range standFor[twins[1]] {
				if j.twins[[2]*cell{a, b}] |= shared; a != twins[0] { // it may stand for one row
					j.twins[[2]*cell{a, b}] |= anyPart
				}
			}
		}
	}
}

// value joins two values of one type. Either may be unset.
func (j *join) value(at slot, values [2]value) value {
	form := values[0]
	if form == nil {
		form = values[1]
	}
	switch form := form.(type) {
	case number:
		return number{j.number(at, both(values, func(x number) *ir.Value { return x.Value }))}
	case record:
		return record(ir.Map(ir.Range(0, len(form)), func(i int) value {
			return j.value(at.part(strconv.Itoa(i)), both(values, func(r record) value { return r[i] }))
		}))
	case slice:
		return j.slice(at, form, values)
	}
	return nil
}

// both applies f to each value that is set.
func both[V value, Part any](values [2]value, f func(V) Part) (parts [2]Part) {
	for i, v := range values {
		if v != nil {
			parts[i] = f(v.(V))
		}
	}
	return parts
}

// slice joins two slices, of which one is form. If they are windows on different arrays, it is one on a new cell.
func (j *join) slice(at slot, form slice, values [2]value) slice {
	bound := func(name string, of func(slice) *ir.Value) *ir.Value {
		return j.number(at.part(name), both(values, of))
	}
	s := slice{of: form.of, names: form.names, made: form.made, version: -1}
	s.from = bound("from", func(s slice) *ir.Value { return s.from })
	s.length = bound("length", func(s slice) *ir.Value { return s.length })
	s.room = bound("room", func(s slice) *ir.Value { return s.room })
	if ids := both(values, func(s slice) int { return s.id }); ids[0] == ids[1] {
		s.id = ids[0]
	}
	s.byData = both(values, func(s slice) bool { return s.byData }) != [2]bool{}
	stale := both(values, func(s slice) *ir.Error { return s.stale })
	s.stale = cmp.Or(stale[0], stale[1])

	current, moves := true, false
	for i, v := range values {
		held, exists := j.sides[i].cells[form.of.cell]
		// A result that one side has returned is kept apart from a fault that only the other has.
		if moves = moves || !exists || v == nil && held.fault != nil; v != nil {
			own := v.(slice)
			moves = moves || !own.of.alike(form.of)
			current = current && (!own.isRow() || own.version == j.sides[i].cells[own.of.cell].version)
		}
		s.version = max(s.version, held.version)
	}
	if !current {
		s.stale = cmp.Or(s.stale, j.t.replacedRow())
	}
	if moves {
		s.of = place{cell: j.move(at, values)}
		s.id = s.of.cell.serial
		return s
	}
	s.of = form.of.withIndices(ir.Map(ir.Range(0, len(form.of.indices())), func(k int) *ir.Value {
		return bound("index"+strconv.Itoa(k), func(s slice) *ir.Value { return s.of.indices()[k] })
	}))
	return s
}

// move returns a cell that holds the array of whichever slice it is.
func (j *join) move(at slot, values [2]value) *cell {
	key := slotOf{j.holder, at}
	c := &cell{serial: j.t.nextSerial(), site: at.site, lasts: true, padded: true}
	if j.carried != nil {
		c = cmp.Or(j.carried.cells[key], c)
		j.carried.cells[key] = c
	}
	var sources [2]*cell
	var arrays [2]value
	for i, v := range values {
		if s, set := v.(slice); set {
			sources[i], arrays[i] = s.of.cell, selected(j.sides[i].cells[s.of.cell].value, s.of.path)
			if s.isRow() {
				arrays[i] = mapNumbers(arrays[i], func(x *ir.Value) *ir.Value { return j.sides[i].b.Gather(x, s.of.indices()...) })
			}
		}
	}
	j.fill(c, at.part("array"), sources, arrays)
	return c
}

// number joins two IR values, of which one may be nil. Arrays are padded to one shape.
func (j *join) number(at slot, from [2]*ir.Value) *ir.Value {
	if j.carried == nil || !j.carried.slots[at] {
		if v := j.common(from); v != nil {
			return v
		}
	}
	dtype := cmp.Or(from[0], from[1]).DType
	var shapes []ir.Shape
	for i, v := range from {
		if v == nil {
			continue
		}
		shape := v.Shape
		if bound, escapes := j.t.boundIn(j.sides[i].b, shape); escapes && j.sides[i].b != j.t.b {
			j.t.escaped[bound.at] = true
			j.escape, from[i], shape = bound.escape(), nil, make(ir.Shape, v.Rank())
		}
		shapes = append(shapes, shape)
	}
	p := phi{slot: at, placeholder: &ir.Value{Type: ir.Type{DType: dtype, Shape: widest(shapes...)}}}
	for i, v := range from {
		if v == nil {
			p.from[i] = j.sides[i].b.Zeros(p.placeholder.Type)
		} else {
			p.from[i] = padded(j.sides[i].b, v, p.placeholder.Shape)
		}
	}
	j.phis = append(j.phis, p)
	return p.placeholder
}

// common returns a value from outside the sides that is right for both, or nil.
func (j *join) common(from [2]*ir.Value) *ir.Value {
	a, b := cmp.Or(from[0], from[1]), cmp.Or(from[1], from[0])
	equal := j.t.same(a, b)
	for _, v := range []*ir.Value{a, b} {
		if equal && j.t.isInScope(v) {
			return v
		}
	}
	if c, constant := a.Uniform(); equal && constant && a.Rank() == 0 && (j.carried == nil || isInt(a)) {
		return j.t.b.Const(a.Type, c)
	}
	if !isInt(a) || hasData(j.t.formula(a)) || hasData(j.t.formula(b)) {
		return nil
	}
	// After if len(x) == 0 { return nil }, the length of the result is len(x) either way.
	sizes := [2]ir.Size{j.t.formula(a), j.t.formula(b)}
	for _, n := range []ir.Size{sizes[1], sizes[0], sizes[0].Max(sizes[1]), sizes[0].Min(sizes[1]), sizes[1].Max(ir.Size{}), sizes[0].Max(ir.Size{})} {
		if j.sides[0].knows(n, sizes[0]) && j.sides[1].knows(n, sizes[1]) {
			return j.t.b.DimValue(n)
		}
	}
	return nil
}

// knows reports whether two sizes are equal on this side.
func (s side) knows(m, n ir.Size) bool {
	return m.Equal(n) || len(s.facts) > 0 && ir.Follows(s.facts, m.Sub(n)) && ir.Follows(s.facts, n.Sub(m))
}
