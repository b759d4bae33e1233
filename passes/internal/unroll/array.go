package unroll

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An arrayOp is an op with one result and no regions, whose operands are in pieces.
type arrayOp struct {
	b *ir.Builder
	*ir.Op
	args []pieces
}

// piece builds one piece of the result.
func (o arrayOp) piece(at selector) *ir.Value {
	b, t := o.b, at.typeOf(o.Results[0].Type)
	switch o.Kind {
	case ir.Const, ir.Iota, ir.DimValue:
		return intact(ir.Copy(b, o.Op, nil)[0]).at(b, at)
	case ir.Elementwise:
		return b.Emit(o.Attrs, o.each(at), []ir.Type{t})[0]
	case ir.Broadcast:
		return b.Broadcast(o.args[0].at(b, flow.Pick(at, o.Axes)), t.Shape, at.renumber(o.Axes))
	case ir.Transpose:
		from := selector(flow.Pick(at, axes.Targets(o.Op)))
		return b.Transpose(o.args[0].at(b, from), from.renumber(o.Axes))
	case ir.Reshape:
		return o.reshape(at)
	case ir.Window:
		return intact(ir.Copy(b, o.Op, wholes(b, o.args))[0]).at(b, at)
	case ir.Reduce:
		return o.reduce(at)
	case ir.Gather:
		return o.gather(at)
	case ir.Slice, ir.Pad, ir.Concat:
		return o.window(at)
	default:
		panic(ir.NoRule("rule for unrolling", o.Kind))
	}
}

// inPieces reports whether piece has a rule for op. Any other op is given its operands whole.
func inPieces(op *ir.Op) bool {
	return op.Kind.Has(ir.Pointwise|ir.Layout) || ir.Is(ir.Reduce, ir.Gather, ir.Pad, ir.Concat)(op)
}

func (o arrayOp) each(at selector) []*ir.Value {
	return ir.Map(o.args, func(p pieces) *ir.Value { return p.at(o.b, at) })
}

// within builds a piece by cutting it from the larger one that keeps the given axes.
func (o arrayOp) within(at selector, kept ...int) *ir.Value {
	larger := slices.Clone(at)
	for _, axis := range kept {
		larger[axis] = all
	}
	return intact(o.piece(larger)).at(o.b, flow.Pick(at, larger.free()))
}

// window builds a piece of a Slice, Pad or Concat.
func (o arrayOp) window(at selector) *ir.Value {
	b, axis, t := o.b, o.Axes[0], at.typeOf(o.Results[0].Type)
	i := at[axis]
	if i == all {
		attrs := o.Attrs
		attrs.Axes = at.renumber(o.Axes)
		return b.Emit(attrs, o.each(at), []ir.Type{t})[0]
	}
	sizes := slices.Concat(o.Sizes, ir.Map(o.args, func(p pieces) ir.Size { return p.Shape[axis] }))
	if o.Kind == ir.Slice {
		sizes = o.Sizes
	}
	if slices.ContainsFunc(sizes, func(n ir.Size) bool { return len(n.Names()) > 0 }) {
		return o.within(at, axis)
	}
	switch o.Kind {
	case ir.Slice:
		return o.args[0].at(b, at.with(axis, i+length(o.Sizes[0])))
	case ir.Pad:
		i -= length(o.Sizes[0])
	default:
	}
	for _, p := range o.args {
		if n := length(p.Shape[axis]); i >= n {
			i -= n
		} else if i >= 0 {
			return p.at(b, at.with(axis, i))
		}
	}
	return b.Zeros(t)
}

func (o arrayOp) reshape(at selector) *ir.Value {
	x, to := o.args[0], o.Results[0].Shape
	from := make(selector, x.Rank())
	for _, run := range axes.Runs(x.Shape, to) {
		free := len(at.among(run.To))
		if free > 0 && free < len(run.To) || free == 0 && len(x.Shape.Pick(run.From).Elements().Names()) > 0 {
			return o.within(at, run.To...)
		}
		offset := 0
		for _, axis := range run.To {
			offset = offset*length(to[axis]) + at[axis]
		}
		for _, axis := range slices.Backward(run.From) {
			if from[axis] = all; free == 0 {
				from[axis], offset = offset%length(x.Shape[axis]), offset/length(x.Shape[axis])
			}
		}
	}
	return o.b.Reshape(x.at(o.b, from), at.typeOf(o.Results[0].Type).Shape)
}

// reduce combines the pieces first, and then reduces the axes that they have left.
func (o arrayOp) reduce(at selector) (total *ir.Value) {
	b, x := o.b, o.args[0]
	from := everything(x.Rank())
	for i, axis := range ir.OtherAxes(x.Rank(), o.Axes) {
		from[axis] = at[i]
	}
	unrolled := slices.DeleteFunc(slices.Clone(o.Axes), func(axis int) bool {
		tiny := axes.Within(x.Shape[axis:].Elements(), tuning.SmallAxis)
		return !tiny && !slices.Contains(x.axes, axis)
	})
	terms := from.selectors(x.Shape, unrolled)
	for _, term := range terms {
		switch v := x.at(b, term); {
		case total == nil:
			total = v
		case o.Fn == ir.Add && v.DType.IsFloat() && v.Op != nil && v.Op.Fn == ir.Mul:
			total = b.Apply(ir.FMA, v.Op.Args[0], v.Op.Args[1], total)
		default:
			total = b.Apply(o.Fn, total, v)
		}
	}
	if o.Usage && len(unrolled) == 0 {
		return b.Usage(total, from.renumber(o.Axes)[0])
	}
	return b.Reduce(o.Fn, total, terms[0].renumber(o.Axes))
}
