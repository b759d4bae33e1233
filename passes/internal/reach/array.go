package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// array returns the fact of the result of an op that computes one array.
func (w walker) array(b *ir.Builder, op *ir.Op, args []fact) (result fact) {
	if !op.Kind.Has(ir.OneArray) {
		panic(ir.NoRule("rule for patterns", op.Kind))
	}
	out := op.Results[0]
	switch exact := exactValues(args); {
	case w.isVague(op):
	case exact != nil:
		result.exact = ir.Copy(b, op, exact)[0]
	case out.DType.IsInt():
		result.options = w.options(b, op, args)
	}

	anyBits := false
	for i, arg := range args {
		anyBits = anyBits || arg.bits != nil && (op.Args[i].DType == ir.Bool) == (out.DType == ir.Bool)
	}
	switch {
	case out.DType != ir.Bool && !anyBits:
	case out.DType == ir.Bool && result.exact != nil && !anyBits && (keepsTruth(op) || !w.fickle[out]):
	case out.DType == ir.Bool && !keepsTruth(op):
		result.bits = w.bitsOf(b, fact{}, out)
	default:
		result.bits = w.bits(b, op, args)
	}
	return result
}

// keepsTruth reports whether op, which gives bools, can only give more that are true if it is given more.
func keepsTruth(op *ir.Op) bool {
	switch op.Kind {
	case ir.Elementwise:
		return op.Fn == ir.And || op.Fn == ir.Or || op.Fn == ir.Select
	case ir.Reduce:
		return op.Fn == ir.Or
	default:
		return !op.Kind.Has(ir.Source)
	}
}

// bits returns those of the result of an array op.
func (w walker) bits(b *ir.Builder, op *ir.Op, args []fact) *ir.Value {
	operand := func(i int) *ir.Value { return w.bitsOf(b, args[i], op.Args[i]) }
	switch op.Kind {
	case ir.Elementwise:
		return w.elementwise(b, op, args)
	case ir.Reduce:
		return b.Reduce(ir.Or, operand(0), op.Axes)
	case ir.Dot:
		// An element is reached from all of a row of the left operand, and all of a column of the right.
		last := op.Results[0].Rank() - 1
		return or(b, w.smear(b, operand(0), op.Results[0], last, 1, 1), w.smear(b, operand(1), op.Results[0], last-1, 1, 1))
	case ir.Gather:
		return w.gather(b, op, operand(0), args[1:])
	case ir.Scatter:
		return w.scatter(b, op, operand(0), operand(1), args[2:])
	default:
		return w.moved(b, op, ir.Map(ir.Range(0, len(args)), operand))
	}
}

func (w walker) elementwise(b *ir.Builder, op *ir.Op, args []fact) (bits *ir.Value) {
	operand := func(i int) *ir.Value { return w.bitsOf(b, args[i], op.Args[i]) }
	switch {
	case op.Fn == ir.Select && args[0].decided():
		return b.Apply(ir.Select, args[0].exact, operand(1), operand(2))
	case op.Fn == ir.Select:
		// A cotangent's mask may be known to be false in some places, but none is known to be true.
		then := operand(1)
		return or(b, b.Apply(ir.Select, operand(0), then, b.Zeros(then.Type)), operand(2))
	case op.Results[0].DType == ir.Bool:
		return b.Apply(op.Fn, operand(0), operand(1))
	}
	for _, arg := range args {
		bits = or(b, bits, arg.bits)
	}
	return bits
}

// moved returns the bits of an op that only arranges the elements of its operands, perhaps among zeros.
func (w walker) moved(b *ir.Builder, op *ir.Op, operands []*ir.Value) *ir.Value {
	in, out := op.Args[0], op.Results[0]
	axisIsVague := func(v *ir.Value) bool { return w.hasVague(v.Shape[op.Axes[0]]) }
	switch op.Kind {
	case ir.Broadcast, ir.Transpose:
	case ir.Reshape:
		if w.hasVague(slices.Concat(in.Shape, out.Shape)...) {
			before, after := sharedEnds(in.Shape, out.Shape)
			return w.smear(b, operands[0], out, before, in.Rank()-before-after, out.Rank()-before-after)
		}
	case ir.Slice, ir.Pad, ir.Concat, ir.Window:
		axis, made := op.Axes[0], 1+out.Rank()-in.Rank()
		if w.hasVague(slices.Concat(op.Sizes, out.Shape[axis:axis+made])...) || slices.ContainsFunc(op.Args, axisIsVague) {
			var all *ir.Value
			for _, x := range operands {
				all = or(b, all, w.smear(b, x, out, axis, 1, made))
			}
			return all
		}
	default:
		panic(ir.NoRule("rule for patterns", op.Kind))
	}
	return b.Emit(op.Attrs, operands, []ir.Type{{DType: operands[0].DType, Shape: w.shapeOf(out)}})[0]
}

// sharedEnds counts the first axes that two shapes have in common, and then the last.
func sharedEnds(s, t ir.Shape) (first, last int) {
	most := min(len(s), len(t))
	for first < most && s[first].Equal(t[first]) {
		first++
	}
	for first+last < most && s[len(s)-1-last].Equal(t[len(t)-1-last]) {
		last++
	}
	return first, last
}

// smear returns bits for out, in which each place along some of its axes has all the bits from some axes of x. Both runs of axes start at first.
func (w walker) smear(b *ir.Builder, x, out *ir.Value, first, taken, made int) *ir.Value {
	return b.Unreduce(b.Reduce(ir.Or, x, ir.Range(first, first+taken)), w.shapeOf(out), ir.Range(first, first+made))
}
