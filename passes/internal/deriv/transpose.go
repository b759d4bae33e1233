package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// transpose carries c, the cotangent of y, back through an array op.
func (s *sweep) transpose(op *ir.Op, args []*ir.Value, y *ir.Value, c cotangent) {
	switch op.Kind {
	case ir.Gather:
		s.gather(op.Args[0], args[1:], c)
	case ir.Scatter:
		s.scatter(op, args, c)
	case ir.Logged:
		s.add(op.Args[1], c)
	case ir.Dot:
		for _, i := range s.active.Indices(op.Args) {
			s.add(op.Args[i], s.dotCotangent(args, c, i))
		}
	default:
		for i, x := range op.Args {
			if s.active[x] {
				s.add(x, operandCotangent(s.b, op, args, y, c, i))
			}
		}
	}
}

func operandCotangent(b *ir.Builder, op *ir.Op, args []*ir.Value, y *ir.Value, c cotangent, i int) cotangent {
	x := args[i]
	slice := func(start ir.Size) cotangent {
		return c.moved(func(v *ir.Value) *ir.Value { return b.Slice(v, op.Axes[0], start, x.Shape[op.Axes[0]]) })
	}
	switch op.Kind {
	case ir.Elementwise:
		return c.through(b, partialOf(b, op.Fn, args, y, i), x.DType)
	case ir.Broadcast:
		return c.summed(b, ir.OtherAxes(y.Rank(), op.Axes))
	case ir.Transpose:
		inverse := ir.Map(ir.Range(0, x.Rank()), func(axis int) int { return slices.Index(op.Axes, axis) })
		return c.moved(func(v *ir.Value) *ir.Value { return b.Transpose(v, inverse) })
	case ir.Reshape:
		return c.moved(func(v *ir.Value) *ir.Value { return b.Reshape(v, x.Shape) })
	case ir.Slice:
		return c.withMask(b).moved(func(v *ir.Value) *ir.Value { return b.Pad(v, op.Axes[0], op.Sizes[0], x.Shape[op.Axes[0]]) })
	case ir.Window:
		return overlap(b, op, c)
	case ir.Pad:
		return slice(op.Sizes[0])
	case ir.Concat:
		var start ir.Size
		for _, before := range args[:i] {
			start = start.Add(before.Shape[op.Axes[0]])
		}
		return slice(start)
	case ir.Reduce:
		c = c.moved(func(v *ir.Value) *ir.Value { return b.Unreduce(v, x.Shape, op.Axes) })
		if op.Fn == ir.Add {
			return c
		}
		return c.through(b, extremePartial(b, op, x, y), x.DType)
	default:
		panic(ir.NoRule("reverse derivative", op.Kind))
	}
}

// overlap transposes a Window. Each element of the operand gathers from the windows that may hold it.
func overlap(b *ir.Builder, op *ir.Op, c cotangent) cotangent {
	axis := op.Axes[0]
	window, j := holders(b, op)
	spread := c.withMask(b).moved(func(v *ir.Value) *ir.Value {
		leading := b.MoveAxis(b.MoveAxis(v, axis, 0), axis+1, 1)
		return b.MoveAxis(b.MoveAxis(b.Gather(leading, window, j), 1, axis+1), 0, axis)
	})
	return spread.summed(b, []int{axis + 1})
}

// dotCotangent returns the cotangent of operand i of a Dot. A row or column of the
// other operand that reaches only discarded results is left out, so a NaN in it
// does no harm.
func (s *sweep) dotCotangent(args []*ir.Value, c cotangent, i int) cotangent {
	// Selecting the product costs a pass over it, and in a loop keeps it from being summed tile by tile.
	// So if only an empty axis leaves c unreached, a NaN in the other operand is left to spread.
	back := cotangent{all: c.all, dirty: c.all != nil && !s.inLoop && !onSizes(c.all)}
	b, last := s.b, args[0].Rank()-1
	own, shared := last-1+i, last-i // the result's axes that come from this operand, and from the other
	other := args[1-i]
	if c.hasMask() {
		c, back.all = c.withMask(b), nil
		other = masked(b, b.Unreduce(b.Usage(c.mask, own), other.Shape, []int{own}), other)
		back.mask = b.Unreduce(b.Reduce(ir.Or, c.mask, []int{shared}), args[i].Shape, []int{shared})
		back.dirty = true
	}
	other = b.MoveAxis(other, last, last-1)
	if i == 0 {
		back.value = b.Dot(c.clean(b), other)
	} else {
		back.value = b.Dot(other, c.clean(b))
	}
	if s.inLoop && i == 0 {
		return back // the left operand is most often the loop's state, which is not worth a select at each step
	}
	return back.unlessEmpty(b, c.value.Shape[shared])
}

// gather adds c into x's accumulator at the indices, and touches no other element.
func (s *sweep) gather(x *ir.Value, indices []*ir.Value, c cotangent) {
	b, old := s.b, s.cts[x]
	base := old.realValue(b, x.Type)
	sum := cotangent{value: b.Scatter(ir.Add, base, b.Convert(c.clean(b), base.DType), indices...), all: old.all}
	if old.partly() {
		sum.mask = b.Scatter(ir.Or, maskOrNone(b, old, x.Shape), c.realMask(b, c.value.Shape), indices...)
	}
	s.cts[x] = sum
}

// maskOrNone returns c's mask, or one that is all false.
func maskOrNone(b *ir.Builder, c cotangent, shape ir.Shape) *ir.Value {
	if c.hasMask() {
		return c.mask
	}
	return b.Zeros(ir.Type{DType: ir.Bool, Shape: shape})
}

// scatter gives the updates their elements of c. Nothing reaches the elements that they replace.
func (s *sweep) scatter(op *ir.Op, args []*ir.Value, c cotangent) {
	needLinear(op)
	b, updates, indices := s.b, args[1], args[2:]
	picked := c.moved(func(v *ir.Value) *ir.Value { return b.Gather(v, indices...) })
	if op.Fn == ir.NoFn {
		if !distinct(indices) {
			picked = picked.through(b, partial{unchanged, lastWrites(b, args[0], updates, indices)}, updates.DType)
		}
		c = c.withMask(b).moved(func(v *ir.Value) *ir.Value {
			return b.Scatter(ir.NoFn, v, b.Zeros(ir.Type{DType: v.DType, Shape: updates.Shape}), indices...)
		})
	}
	s.add(op.Args[1], picked)
	s.add(op.Args[0], c)
}

// distinct reports whether indices are known to name no element twice: along each of their
// axes, one of them counts.
func distinct(indices []*ir.Value) bool {
	counted := slices.Concat(ir.Map(indices, countsAlong)...)
	return !slices.ContainsFunc(axes.Long(indices[0].Shape), func(axis int) bool { return !slices.Contains(counted, axis) })
}

// countsAlong returns the axis along which i is an Iota plus some number, if there is one.
func countsAlong(i *ir.Value) []int {
	uniform := func(v *ir.Value) bool { return v.From(ir.Broadcast) != nil && v.Op.Args[0].Rank() == 0 }
	switch op := i.Op; {
	case op == nil:
	case op.Kind == ir.Iota:
		return []int{0}
	case op.Kind == ir.Broadcast:
		return flow.Pick(op.Axes, countsAlong(op.Args[0]))
	case op.Kind != ir.Elementwise || op.Fn != ir.Add && op.Fn != ir.Sub:
	case uniform(op.Args[1]):
		return countsAlong(op.Args[0])
	case uniform(op.Args[0]):
		return countsAlong(op.Args[1])
	}
	return nil
}

// lastWrites is true for the updates that no later one overwrites.
func lastWrites(b *ir.Builder, x, updates *ir.Value, indices []*ir.Value) *ir.Value {
	order, last := lastWriters(b, x, indices)
	return b.Broadcast(b.Apply(ir.Eq, last, order), updates.Shape, ir.Range(0, order.Rank()))
}

// lastWriters numbers the indices in order, and gives each the number of the last that names the same element of x.
// It takes time for the indices only, as it fills no other element of a large table.
func lastWriters(b *ir.Builder, x *ir.Value, indices []*ir.Value) (order, last *ir.Value) {
	shape := indices[0].Shape
	order = b.Reshape(b.Iota(shape.Elements()), shape)
	none := b.Zeros(ir.Type{DType: ir.I64, Shape: x.Shape[:len(indices)]})
	writers := b.Emit(ir.Attrs{Kind: ir.Scatter, Unfilled: axes.Large(none.Shape)}, slices.Concat([]*ir.Value{none, order}, indices), []ir.Type{none.Type})[0]
	return order, b.Gather(writers, indices...)
}
