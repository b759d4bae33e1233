package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An index that depends on the point may still be one of a few, as that of an upwind scheme is, or of a write
// that a condition may pass over. It then reaches those places. Any other reaches all of its axis.

// options returns those of the integers that an array op gives, or nil if there are too many.
func (w walker) options(b *ir.Builder, op *ir.Op, args []fact) []*ir.Value {
	if op.Kind == ir.Elementwise && op.Fn == ir.Select && args[0].exact == nil {
		return union(args[1:])
	}
	each := ir.Map(args, fact.candidates)
	if op.Kind == ir.Elementwise && op.Fn == ir.Convert && op.Args[0].DType == ir.Bool {
		each[0] = []*ir.Value{b.Zeros(op.Args[0].Type), b.Full(op.Args[0].Type, 1)}
	}
	var operands [][]*ir.Value
	switch {
	case slices.ContainsFunc(each, isEmpty):
	case op.Kind == ir.Concat: // each element comes from one operand, so they need not be tried in every combination
		for i := range slices.Max(ir.Map(each, func(list []*ir.Value) int { return len(list) })) {
			operands = append(operands, ir.Map(each, func(list []*ir.Value) *ir.Value { return list[i%len(list)] }))
		}
	case op.Kind.Has(ir.Fusible):
		operands = combinations(each)
	}
	if len(operands) > tuning.IndexOptions {
		return nil
	}
	return ir.Map(operands, func(args []*ir.Value) *ir.Value { return ir.Copy(b, op, args)[0] })
}

func isEmpty(values []*ir.Value) bool { return len(values) == 0 }

// union returns the options of an integer that may have any one of these facts.
func union(cases []fact) (options []*ir.Value) {
	each := ir.Map(cases, fact.candidates)
	for _, v := range slices.Concat(each...) {
		if !slices.Contains(options, v) {
			options = append(options, v)
		}
	}
	if slices.ContainsFunc(each, isEmpty) || len(options) > tuning.IndexOptions {
		return nil
	}
	return options
}

// combinations returns each way to take one value from every list.
func combinations(lists [][]*ir.Value) [][]*ir.Value {
	ways := [][]*ir.Value{nil}
	for _, list := range lists {
		var longer [][]*ir.Value
		for _, way := range ways {
			for _, v := range list {
				longer = append(longer, append(slices.Clip(way), v))
			}
		}
		ways = longer
	}
	return ways
}

// places returns the axes of x along which indices may lie anywhere, and each set of indices that the other axes may have.
func (w walker) places(x *ir.Value, indices []fact) (anywhere []int, ways [][]*ir.Value) {
	var known [][]*ir.Value
	for axis, index := range indices {
		if isEmpty(index.candidates()) || w.hasVague(x.Shape[axis]) {
			anywhere = append(anywhere, axis)
		} else {
			known = append(known, index.candidates())
		}
	}
	if len(known) == 0 {
		return anywhere, nil
	}
	return anywhere, combinations(known)
}

func (w walker) gather(b *ir.Builder, op *ir.Op, x *ir.Value, indices []fact) (bits *ir.Value) {
	anywhere, ways := w.places(op.Args[0], indices)
	x = b.Reduce(ir.Or, x, anywhere)
	if ways == nil {
		return b.Unreduce(x, w.shapeOf(op.Results[0]), ir.Range(0, op.Args[1].Rank()))
	}
	for _, at := range ways {
		bits = or(b, bits, w.read(b, x, at))
	}
	return bits
}

// scatter replaces the bits of an element only if it is certain to be replaced.
func (w walker) scatter(b *ir.Builder, op *ir.Op, x, updates *ir.Value, indices []fact) *ir.Value {
	anywhere, ways := w.places(op.Args[0], indices)
	if len(anywhere) == 0 {
		fn := ir.Or
		if op.Fn == ir.NoFn && len(ways) == 1 {
			fn = ir.NoFn
		}
		for _, at := range ways {
			x = w.write(b, fn, x, updates, at)
		}
		return x
	}
	var added *ir.Value // to every place along those axes
	if ways == nil {
		added = b.Reduce(ir.Or, updates, ir.Range(0, op.Args[2].Rank()))
	} else {
		added = b.Zeros(ir.Type{DType: x.DType, Shape: x.Shape.Pick(ir.OtherAxes(x.Rank(), anywhere))})
	}
	for _, at := range ways {
		added = b.Scatter(ir.Or, added, updates, at...)
	}
	return or(b, x, b.Unreduce(added, x.Shape, anywhere))
}
