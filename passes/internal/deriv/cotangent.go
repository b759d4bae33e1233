package deriv

import "github.com/aotc/aotc/ir"

// A cotangent is the sum so far of what has flowed back into a value. Its zero
// value is a symbolic zero.
//
// What a program discards has no derivative, even if the ops that made it have
// infinite or NaN ones. So a cotangent knows which of its elements have been reached, and is
// selected against zero only where it is added, reduced or contracted: a chain of
// elementwise ops costs one select. A mask that nothing reads is dead code.
//
// An element has been reached if mask or all says so. If both are nil, it is certain that every one has.
type cotangent struct {
	value *ir.Value
	mask  *ir.Value // a bool for each element, from a Where, an index, a Set or a branch
	all   *ir.Value // one bool, from a loop that may have no steps or an axis that may be empty
	dirty bool      // value may be other than zero where it has not been reached
}

func (c cotangent) absent() bool { return c.value == nil }

func (c cotangent) certain() bool { return !c.absent() && c.mask == nil && c.all == nil }

// partly reports whether there may be elements into which nothing has flowed.
func (c cotangent) partly() bool { return !c.certain() }

func (c cotangent) hasMask() bool { return c.mask != nil }

// clean returns the cotangent's true value, or nil for a symbolic zero.
func (c cotangent) clean(b *ir.Builder) *ir.Value {
	if c.dirty {
		return masked(b, c.realMask(b, c.value.Shape), c.value)
	}
	return c.value
}

// withMask returns c with a mask that alone says what has been reached.
func (c cotangent) withMask(b *ir.Builder) cotangent {
	c.mask, c.all = c.realMask(b, c.value.Shape), nil
	return c
}

// through returns what flows back through an elementwise op to an operand of type t.
func (c cotangent) through(b *ir.Builder, p partial, t ir.DType) cotangent {
	back := c
	back.value = b.Convert(p.scale(c.value), t)
	switch {
	case p.mask != nil && c.certain():
		back.mask = p.mask
	case p.mask != nil:
		back.mask, back.all = b.Apply(ir.And, c.realMask(b, c.value.Shape), p.mask), nil
	}
	back.dirty = c.dirty || p.mask != nil || c.partly() && back.value != c.value
	return back
}

// moved applies f, which moves elements and adds none, to the value and the mask.
func (c cotangent) moved(f func(*ir.Value) *ir.Value) cotangent {
	c.value = f(c.value)
	if c.mask != nil {
		c.mask = f(c.mask)
	}
	if holdsUnlessEmpty(c.all, c.value.Shape) {
		return cotangent{value: c.value}
	}
	return c
}

// summed adds up c along some axes.
func (c cotangent) summed(b *ir.Builder, axes []int) cotangent {
	sum := cotangent{value: b.Reduce(ir.Add, c.clean(b), axes), all: c.all}
	if c.hasMask() {
		sum.mask = b.Reduce(ir.Or, c.mask, axes)
	}
	return sum.unlessEmpty(b, c.value.Shape.Pick(axes)...)
}

// unlessEmpty returns c, a sum over axes of the given sizes, as not reached if one of them is 0.
func (c cotangent) unlessEmpty(b *ir.Builder, sizes ...ir.Size) cotangent {
	for _, n := range sizes {
		if !positiveUnlessEmpty(n, c.value.Shape) && (c.certain() || c.all != nil) {
			c.all = combined(b, ir.And, c.all, positive(b, n))
		}
	}
	return c
}

// plus adds d to c, which may be kept in a wider type.
func (c cotangent) plus(b *ir.Builder, d cotangent) cotangent {
	switch {
	case c.absent():
		return d
	case d.absent():
		return c
	}
	sum := cotangent{value: b.Apply(ir.Add, c.clean(b), b.Convert(d.clean(b), c.value.DType))}
	if c.partly() && d.partly() {
		sum.mask, sum.all = combined(b, ir.Or, c.mask, d.mask), combined(b, ir.Or, c.all, d.all)
	}
	if sum.hasMask() && sum.all != nil && onSizes(sum.all) {
		// The mask would matter only where an axis is empty, and would cost every other call.
		return cotangent{value: sum.value}
	}
	return sum
}

// realMask returns a bool for each element of a cotangent of the given shape, which says if it has been reached.
func (c cotangent) realMask(b *ir.Builder, shape ir.Shape) *ir.Value {
	t := ir.Type{DType: ir.Bool, Shape: shape}
	switch {
	case c.absent():
		return b.Zeros(t)
	case c.certain():
		return b.Full(t, 1)
	case c.all == nil:
		return c.mask
	}
	return combined(b, ir.Or, c.mask, b.Broadcast(c.all, shape, nil))
}

// realValue returns the true value of a cotangent of type t.
func (c cotangent) realValue(b *ir.Builder, t ir.Type) *ir.Value {
	if c.absent() {
		return b.Zeros(t)
	}
	return c.clean(b)
}

// reached returns a scalar that is true if anything has flowed into c.
func (c cotangent) reached(b *ir.Builder) *ir.Value { return c.reachedAlong(b, nil, nil) }

// reachedAlong is reached for each index of some axes of c, which has the given shape.
func (c cotangent) reachedAlong(b *ir.Builder, shape ir.Shape, axes []int) *ir.Value {
	if c.hasMask() {
		c.mask = b.Reduce(ir.Or, c.mask, ir.OtherAxes(c.mask.Rank(), axes))
	}
	return c.realMask(b, shape.Pick(axes))
}

// pack flattens cotangents for the values like, so that they can cross the edge of
// a region. Each gives its value and its mask.
func pack(b *ir.Builder, cts []cotangent, like []*ir.Value) []*ir.Value {
	var values []*ir.Value
	for i, c := range cts {
		values = append(values, c.realValue(b, like[i].Type), c.realMask(b, like[i].Shape))
	}
	return values
}

// unpack undoes pack. It keeps only the masks for which hasMask holds.
func unpack(values []*ir.Value, hasMask []bool) []cotangent {
	cts := make([]cotangent, len(hasMask))
	for i, has := range hasMask {
		cts[i].value = values[2*i]
		if has {
			cts[i].mask = values[2*i+1]
		}
	}
	return cts
}
